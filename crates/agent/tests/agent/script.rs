//! A model that says what it is told to, and a corpus whose passages name their query and rank.

use std::cell::RefCell;

use futures::future::LocalBoxFuture;
use hopscotch_agent::*;

pub const QUESTION: &str = "Where was the director of Jaws born?";

/// Replies in order, then with nothing. A reply ending in "…" has hit its token limit.
struct Script<'a> {
    replies: &'a [&'a str],
    calls: RefCell<Vec<Call>>,
}

impl Policy for Script<'_> {
    fn info(&self) -> PolicyInfo {
        let mut info = PolicyInfo::default();
        (info.model, info.adapter) = ("script".into(), Some("round-1".into()));
        info
    }

    fn reply<'a>(
        &'a self,
        call: Call,
        on_text: &'a mut dyn FnMut(&str),
    ) -> LocalBoxFuture<'a, Result<Generation>> {
        let text = self.replies.get(call.number as usize).copied().unwrap_or_default();
        let (text, finish) =
            text.strip_suffix('…').map_or((text, Finish::End), |text| (text, Finish::Length));
        text.split_inclusive(' ').for_each(on_text);
        let mut generation = Generation::new(text, finish);
        generation.prompt_ids = vec![call.number];
        generation.ids = text.bytes().map(u32::from).collect();
        generation.logprobs = text.bytes().map(|byte| -f32::from(byte) / 7.0).collect();
        self.calls.borrow_mut().push(call);
        Box::pin(async { Ok(generation) })
    }
}

struct Echo;

impl Retriever for Echo {
    fn name(&self) -> String {
        "echo".into()
    }

    fn retrieve<'a>(
        &'a self,
        query: &'a str,
        k: usize,
    ) -> LocalBoxFuture<'a, Result<Vec<Passage>>> {
        let passage = move |rank| {
            Passage::new(format!("{rank}"), "Title", format!("{query}/{rank}"), 1.0 / rank as f32)
        };
        Box::pin(async move { Ok((1..=k).map(passage).collect()) })
    }
}

#[derive(Debug)]
pub struct Played {
    pub trace: Trace,
    pub calls: Vec<Call>,
    pub progress: Vec<Progress>,
}

impl Played {
    /// The last user message of a call.
    pub fn message(&self, call: usize) -> String {
        let text = |segment: &Segment| match segment {
            Segment::Template(text) | Segment::Text(text) => text.clone(),
            Segment::Ids(ids) => format!("{ids:?}"),
        };
        self.calls[call].prompt.turns.last().unwrap().segments.iter().map(text).collect()
    }

    pub fn queries(&self) -> Vec<String> {
        self.trace.steps().into_iter().map(|step| step.question).collect()
    }

    pub fn malformed(&self) -> Vec<Stage> {
        let stage = |event: &Event| {
            if let Event::Malformed { stage, .. } = event { Some(*stage) } else { None }
        };
        self.trace.events.iter().filter_map(stage).collect()
    }
}

pub fn try_play(method: Method, pack: &Pack, question: &str, replies: &[&str]) -> Result<Played> {
    let script = Script { replies, calls: RefCell::default() };
    let mut progress = Vec::new();
    let trace = pollster::block_on(run(method, question, pack, &script, Some(&Echo), |heard| {
        progress.push(heard)
    }))?;
    Ok(Played { trace, calls: script.calls.take(), progress })
}

/// `decompose` with the default pack, whose plans are begun with "### Q1:".
pub fn play(question: &str, replies: &[&str]) -> Played {
    try_play(Method::Decompose, &Pack::default(), question, replies).unwrap()
}

/// The text of the pack with the paper's settings, edited.
pub fn paper_with(old: &str, new: &str) -> String {
    let toml = include_str!("../../packs/paper.toml");
    assert!(toml.contains(old), "the pack has no {old:?}");
    toml.replacen(old, new, 1)
}

pub fn play_paper(old: &str, new: &str, replies: &[&str]) -> Played {
    try_play(
        Method::Decompose,
        &Pack::parse("paper", &paper_with(old, new)).unwrap(),
        QUESTION,
        replies,
    )
    .unwrap()
}
