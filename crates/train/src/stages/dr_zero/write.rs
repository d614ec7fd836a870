//! Has the proposer write a set of questions for later stages.

use std::collections::BTreeMap;

use futures::future::try_join_all;
use hopscotch_agent::metrics::normalize;
use hopscotch_agent::{Method, Pack, Trace};
use hopscotch_data::Question;
use hopscotch_selfplay::dr_zero::{self, Diversity};
use hopscotch_selfplay::proposed_question;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::sources::Sources;
use crate::Result;
use crate::recipe::{Checked, StageConfig, hops, sampling, within};
use crate::run::episodes::{Episodes, episode, tokens};
use crate::run::{Training, Weights, questions};
use crate::stages::{Input, Stage};

/// The proposer writes a question on each of some passages.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Write {
    /// How many passages.
    passages: usize,
    /// Tries at each, of which the best formed is kept.
    proposals: usize,
    /// Of those.
    temperature: f64,
    #[serde(flatten)]
    sources: Sources,
}

impl Default for Write {
    fn default() -> Self {
        Self { passages: 100, proposals: 5, temperature: 1.0, sources: Sources::default() }
    }
}

impl Stage for Write {
    fn run(&self, training: &mut Training) -> Result<()> {
        let sampling = training.sampling("writing", self.temperature, 1.0);
        let sources = self.sources.draw(training, self.passages, sampling.seed);
        let proposer = training.session(Weights::Proposer, sampling)?;
        let play = async |place: usize| {
            let (passage, hops) = &sources[place];
            let propose = |number| proposer.propose(passage, *hops, episode(place, number), |_| {});
            try_join_all((0..self.proposals as u64).map(propose)).await
        };
        let (mut written, ids) = (Vec::new(), sources.iter().map(|(passage, _)| &*passage.id));
        let episodes = Episodes::new(ids, "writing questions", self.proposals);
        episodes.play(training, play, |_, traces: Vec<Trace>, _| {
            written.extend(dr_zero::best_written(&traces).as_ref().and_then(proposed_question));
            traces.iter().map(tokens).sum()
        })?;

        let asked =
            written.iter().filter_map(|it| Some((&*it.question, &**it.golden_answers.first()?)));
        let (diversity, mut seen) = (Diversity::of(asked), training.dev_wordings());
        written.retain(|question| seen.insert(normalize(&question.question)));
        for (question, number) in written.iter_mut().zip(1..) {
            question.id = format!("{}-{number}", training.name());
            question.metadata.insert("written_by".into(), "model".into());
        }
        self.report(training, &written, &diversity)?;
        questions::hand_on(training, &written)
    }

    fn check(&self, _: &StageConfig) -> Checked {
        within("passages", self.passages, 1..=10_000_000)?;
        sampling("proposals", self.proposals, self.temperature)?;
        hops(&self.sources.hops)
    }

    fn check_pack(&self, pack: &Pack) -> Result<()> {
        self.sources.check_pack(pack)
    }

    fn methods(&self) -> Vec<Method> {
        vec![Method::Propose]
    }

    fn trains(&self) -> Option<Weights> {
        None
    }

    fn input(&self) -> Input {
        Input::Passages
    }
}

impl Write {
    fn report(
        &self,
        training: &mut Training,
        written: &[Question],
        diversity: &Diversity,
    ) -> Result<()> {
        let (name, passages, kept) = (training.name(), self.passages, written.len());
        let mut types = BTreeMap::new();
        for question in written {
            *types.entry(questions::type_of(question)).or_insert(0) += 1;
        }
        let each: Vec<_> = types.iter().map(|(kind, count)| format!("{count} {kind}")).collect();
        training.note(match kept {
            0 => format!(
                "{name}: no usable question from {passages} passages. Every proposal lacked a \
                 question or an answer, gave its answer away, or was in dev; warm up for longer."
            ),
            _ => format!(
                "{name}: {kept} model-written questions from {passages} passages ({}); distinct \
                 word pairs {:.0}%, openings {:.0}%, answers {:.0}%",
                each.join(", "),
                100.0 * diversity.bigrams,
                100.0 * diversity.openings,
                100.0 * diversity.answers,
            ),
        });
        let figures =
            json!({"passages": passages, "kept": kept, "types": types, "diversity": diversity});
        training.record("questions", figures)
    }
}
