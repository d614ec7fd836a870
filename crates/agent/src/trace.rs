//! The record of an episode: what the terminal prints, the page draws and a trainer learns from.
//!
//! Everything here passes unchanged through JSON and `serde-wasm-bindgen`: no maps, no 64-bit integers.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, Serialize, de};

use crate::{Citation, Event, Finding, Method, Passage};

/// A finished episode.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Trace {
    /// The format's version; reading any other than [`Trace::VERSION`] fails.
    #[serde(deserialize_with = "known_version")]
    pub version: u32,
    /// The method played.
    pub method: Method,
    /// The question, trimmed: the one asked, or the one that the proposer wrote.
    pub question: String,
    /// What made this trace.
    pub origin: Origin,
    /// What happened, in order. The last event is the answer.
    pub events: Vec<Event>,
}

/// The model, adapter, prompt pack and index behind a trace.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Origin {
    /// The base model.
    pub model: String,
    /// The adapter, if any.
    pub adapter: Option<String>,
    /// The pack's name and a hash of its text.
    pub pack: String,
    /// The index, unless the method does not search.
    pub index: Option<String>,
    /// The model that gave feedback, if not the same one.
    #[serde(default)]
    pub critic: Option<String>,
}

/// One reply. The model wrote exactly the tokens in `ids`, and none of `prompt_ids`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Generation {
    /// What the model wrote, without the begun reply or a stop string.
    pub text: String,
    /// Everything the model read, the begun reply included.
    pub prompt_ids: Vec<u32>,
    /// The sampled tokens, the one that ended the reply included.
    pub ids: Vec<u32>,
    /// The log-probability of each of `ids`, after the penalty and the temperature.
    pub logprobs: Vec<f32>,
    /// 0 is greedy, whose log-probabilities are taken at 1.
    pub temperature: f32,
    /// 1 is none.
    pub repetition_penalty: f32,
    /// Why the reply ended.
    pub finish: Finish,
    /// The stop string that ended it, if one did.
    #[serde(default)]
    pub stop: Option<String>,
}

impl Generation {
    /// A reply whose token fields are still to be filled.
    pub fn new(text: impl Into<String>, finish: Finish) -> Self {
        Self {
            text: text.into(),
            prompt_ids: Vec::new(),
            ids: Vec::new(),
            logprobs: Vec::new(),
            temperature: 0.0,
            repetition_penalty: 1.0,
            finish,
            stop: None,
        }
    }
}

/// Why a reply ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Finish {
    /// The model ended its turn.
    End,
    /// It wrote a stop string.
    Stop,
    /// It ran out of tokens.
    Length,
    /// The context was full, so the model was never called.
    Skipped,
}

/// A hop, gathered from its events.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    /// What was searched for and asked.
    pub question: String,
    /// The hop's answer, or its guess.
    pub answer: String,
    /// Whether it is only a guess.
    #[serde(default)]
    pub declined: bool,
    /// What the model read.
    pub passages: Vec<Passage>,
}

impl Trace {
    /// The version that this build writes and reads.
    pub const VERSION: u32 = 1;

    /// The final answer, or the guess if it [is declined](Self::is_declined); empty if there is neither.
    pub fn answer(&self) -> &str {
        let answer = self.events.iter().rev().find_map(|event| match event {
            Event::Answer { text, .. } => Some(text.as_str()),
            _ => None,
        });
        answer.unwrap_or_default()
    }

    /// Whether a user is told that there is no answer: the passages do not say, or the model gave none.
    pub fn is_declined(&self) -> bool {
        let is_withheld = matches!(self.events.last(), Some(Event::Answer { declined: true, .. }));
        is_withheld || self.answer().is_empty()
    }

    /// How likely the answer is to be right, from 0 to 1, if the pack estimates that.
    pub fn confidence(&self) -> Option<f32> {
        match self.events.last() {
            Some(Event::Answer { confidence, .. }) => *confidence,
            _ => None,
        }
    }

    /// The quotes that the answer rests on.
    pub fn citations(&self) -> &[Citation] {
        match self.events.last() {
            Some(Event::Answer { citations, .. }) => citations,
            _ => &[],
        }
    }

    /// Gives `source` to the quotes from the document that came with the question.
    pub fn with_document_source(mut self, source: &str) -> Self {
        if let Some(Event::Answer { citations, .. }) = self.events.last_mut() {
            citations.iter_mut().filter(|it| it.hop == 0).for_each(|it| it.source = source.into());
        }
        self
    }

    /// Every answer, each with its evidence. Only `ambiguous` gives more than one.
    pub fn findings(&self) -> &[Finding] {
        match self.events.last() {
            Some(Event::Answer { findings, .. }) => findings,
            _ => &[],
        }
    }

    /// The text of every answer.
    pub fn answers(&self) -> Vec<String> {
        self.findings().iter().map(|finding| finding.text.clone()).collect()
    }

    /// The hops in order. Where hops have no answers of their own, the last has the final answer.
    pub fn steps(&self) -> Vec<Step> {
        let mut steps = BTreeMap::new();
        for event in &self.events {
            match event {
                Event::Query { hop, text, .. } => {
                    let (question, answer) = (text.clone(), String::new());
                    steps.insert(
                        hop,
                        Step { question, answer, declined: false, passages: Vec::new() },
                    );
                }
                Event::Passages { hop, passages } => {
                    steps.entry(hop).and_modify(|step| step.passages.clone_from(passages));
                }
                Event::SubAnswer { hop, text, declined, .. } => {
                    steps
                        .entry(hop)
                        .and_modify(|it| (it.answer, it.declined) = (text.clone(), *declined));
                }
                _ => {}
            }
        }
        let answered = self.events.iter().any(|event| matches!(event, Event::SubAnswer { .. }));
        if let Some(last) = steps.values_mut().last().filter(|_| !answered) {
            (last.answer, last.declined) = (self.answer().to_owned(), self.is_declined());
        }
        steps.into_values().collect()
    }

    /// Every reply of the model, in order.
    pub fn generations(&self) -> impl Iterator<Item = &Generation> {
        self.events.iter().flat_map(|event| {
            let doubted = if let Event::Plan { doubted, .. } = event { doubted } else { &None };
            doubted.as_deref().into_iter().chain(event.generation())
        })
    }
}

fn known_version<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u32, D::Error> {
    match u32::deserialize(deserializer)? {
        Trace::VERSION => Ok(Trace::VERSION),
        other => Err(de::Error::custom(format!(
            "this trace has version {other} and this Hopscotch reads version {}; use the release that wrote it",
            Trace::VERSION
        ))),
    }
}
