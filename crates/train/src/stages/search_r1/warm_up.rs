//! The warm-up: whole episodes to imitate, on a set's questions or on some built from the corpus.

use std::borrow::Cow;
use std::collections::BTreeMap;

use hopscotch_agent::Method;
use hopscotch_agent::metrics::normalize;
use hopscotch_data::Question;
use hopscotch_grad::Example;
use hopscotch_synth::demonstrate;
use itertools::Itertools;
use pollster::block_on;
use serde::{Deserialize, Serialize};
use serde_json::json;
use smart_default::SmartDefault;

use crate::Result;
use crate::error::require;
use crate::learn::learn_from;
use crate::recipe::{COUNT, Checked, Sets, StageConfig, USUAL_HOPS, hops, within};
use crate::run::mixing::{hop_counts, interleave};
use crate::run::{Training, questions};
use crate::stages::{Input, Stage, StageInfo};

/// The methods that a teacher can demonstrate.
const METHODS: [Method; 5] =
    [Method::Search, Method::Ambiguous, Method::Feedback, Method::Propose, Method::Decompose];
/// A method is given up on after this many questions in a row that teach it nothing.
const MOST_BARREN: usize = 200;

/// Whole episodes to imitate. With no sets, its questions are built by rule from the corpus.
#[derive(Clone, Debug, SmartDefault, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct WarmUp {
    /// The methods, each with its share of the tokens.
    #[default(Sets([(Method::Search.to_string(), 1.0)].into()))]
    methods: Sets,
    /// The most tokens, prompts included.
    #[default(60_000)]
    tokens: usize,
    /// The shares of one hop, two and so on, among questions built by rule.
    #[default(USUAL_HOPS.into())]
    hops: Vec<f64>,
    /// For `ambiguous`, the share of the questions that have several answers, while those last.
    #[default(0.5)]
    several: f64,
}

/// One method's share of the tokens.
struct Quota {
    method: Method,
    weight: f64,
    tokens: usize,
    /// The questions that it has had.
    asked: usize,
    barren: usize,
}

impl Stage for WarmUp {
    fn run(&self, training: &mut Training) -> Result<()> {
        learn_from(training, |training| training.setup.ranks.on_main(|| self.examples(training)))
    }

    fn info(&self) -> StageInfo<'_> {
        let methods = self.quotas().map(|quota| quota.method).collect();
        StageInfo { input: Input::OptionalSets, methods, ..StageInfo::default() }
    }

    fn check(&self, _: &StageConfig) -> Checked {
        let known = METHODS.map(Method::name);
        if self.methods.is_empty() || self.methods.0.keys().any(|it| !known.contains(&it.as_str()))
        {
            return Err(format!("`methods` must name some of {}", known.join(", ")));
        }
        for (name, &weight) in &self.methods.0 {
            within(&format!("methods.{name}"), weight, 0.0..=1e9)?;
        }
        within("tokens", self.tokens, COUNT)?;
        within("several", self.several, 0.0..=1.0)?;
        hops(&self.hops)
    }

    fn makes_questions(&self, stage: &StageConfig) -> bool {
        stage.draw.sets.is_empty()
    }
}

impl WarmUp {
    fn quotas(&self) -> impl Iterator<Item = Quota> {
        METHODS.into_iter().filter_map(|method| {
            let weight = *self.methods.0.get(method.name()).filter(|weight| **weight > 0.0)?;
            Some(Quota { method, weight, tokens: 0, asked: 0, barren: 0 })
        })
    }

    pub(crate) fn examples(&self, training: &mut Training) -> Result<Vec<Example>> {
        let (stage, name, longest) = (training.stage(), training.name(), training.longest());
        let most = stage.draw.questions.unwrap_or(usize::MAX);
        let mut gold = questions::draw(training, stage, false)?;
        if self.info().methods.contains(&Method::Ambiguous) {
            // Questions with several answers are few, and only they teach a list.
            let (several, one) = gold.into_iter().partition(|it| it.answer_groups.len() > 1);
            gold = interleave([(several, self.several), (one, 1.0 - self.several)]);
        }
        gold.truncate(most);
        let generator = self.makes_questions(stage).then(|| training.passages.generator());
        let supply = if generator.is_some() { most } else { gold.len() };
        let (mut random, in_dev) = (training.random(name), training.dev_wordings());
        let mut question = |place: usize| -> Option<Cow<Question>> {
            let Some(generator) = &generator else {
                return gold.get(place % gold.len()).map(Cow::Borrowed);
            };
            let hops = *hop_counts(&self.hops, 1, &mut random).first()?;
            let built = generator.question(hops, random.u64(..))?;
            (!in_dev.contains(&normalize(&built.question))).then_some(Cow::Owned(built))
        };
        let mut quotas: Vec<_> = self.quotas().collect();
        // Each method begins at its own place, so that the model reads as many passages as it can.
        // The questions with several answers are at the start.
        quotas.sort_by_key(|quota| quota.method != Method::Ambiguous);
        let apart = gold.len() / quotas.len().max(1);

        let (mut examples, mut roles) = (Vec::new(), BTreeMap::<_, usize>::new());
        let (mut tokens, mut too_long, student) = (0, 0, training.student());
        training.watch.begin("making demonstrations", 0, self.tokens);
        'filling: while let Some((at, quota)) = most_behind(&mut quotas, supply) {
            let question = question(at * apart + quota.asked);
            let shown = question.map(|it| block_on(demonstrate(&it, quota.method, student)));
            (quota.asked, quota.barren) = (quota.asked + 1, quota.barren + 1);
            for shown in shown.transpose()?.into_iter().flatten() {
                let (role, example) = (shown.role, Example::Turns { turns: shown.turns });
                let length = example.tokens();
                if length > longest {
                    too_long += 1;
                    continue;
                }
                if tokens + length > self.tokens {
                    break 'filling;
                }
                (tokens, quota.tokens, quota.barren) = (tokens + length, quota.tokens + length, 0);
                *roles.entry(role).or_default() += 1;
                examples.push(example);
                training.watch.advance(length, 0);
            }
        }

        let origin =
            if generator.is_some() { "questions built by rule from the corpus" } else { "gold" };
        let left_out = training.left_out(too_long);
        require(!examples.is_empty(), || {
            format!(
                "{name} could make no demonstration from {origin}. It needs answers that stand in \
                 the passages, and the rules need English sentences with names, dates or numbers; \
                 check `tokens` too.{left_out}"
            )
        })?;
        let parts = roles.iter().map(|(role, count)| format!("{count} {role}")).join(", ");
        let made = format!("{tokens} tokens of demonstrations from {origin} ({parts})");
        training.note(format!("{name}: {made}.{left_out}"));
        for Quota { method, .. } in quotas.iter().filter(|quota| quota.tokens == 0) {
            training.note(format!("None could be made for {method}, which stays untaught."));
        }
        let figures = json!({"examples": roles, "tokens": tokens, "too_long": too_long});
        training.record("lessons", figures)?;
        Ok(examples)
    }
}

/// Of the methods that still have questions, the one furthest short of its share, and its place.
fn most_behind(quotas: &mut [Quota], supply: usize) -> Option<(usize, &mut Quota)> {
    let open = quotas.iter_mut().enumerate();
    let open = open.filter(|(_, it)| it.asked < supply && it.barren < MOST_BARREN);
    let progress = |quota: &Quota| quota.tokens as f64 / quota.weight;
    open.min_by(|a, b| progress(a.1).total_cmp(&progress(b.1)))
}
