//! Has the proposer write a set of questions for later stages.

use std::collections::BTreeMap;

use futures::future::try_join_all;
use hopscotch_agent::metrics::normalize;
use hopscotch_agent::{Method, Trace};
use hopscotch_data::Question;
use hopscotch_selfplay::dr_zero::{self, Diversity};
use hopscotch_selfplay::proposed_question;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::json;
use smart_default::SmartDefault;

use super::sources::Sources;
use crate::Result;
use crate::recipe::{Checked, StageConfig, hops, sampling, within};
use crate::run::episodes::{Episodes, episode, tokens};
use crate::run::{Training, Weights, questions};
use crate::stages::{Input, Stage, StageInfo};

/// The proposer writes a question on each of some passages.
#[derive(Clone, Debug, SmartDefault, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Write {
    /// How many passages.
    #[default(100)]
    passages: usize,
    /// Tries at each, of which the best formed is kept.
    #[default(5)]
    proposals: usize,
    /// Of those.
    #[default(1.0)]
    temperature: f64,
    #[serde(flatten)]
    sources: Sources,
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
        self.report(training, &written, diversity)?;
        questions::hand_on(training, &written)
    }

    fn info(&self) -> StageInfo<'_> {
        let (hops, plays) = (Some(self.sources.most_hops()), StageInfo::playing(Method::Propose));
        StageInfo { input: Input::Passages, hops, trains: None, ..plays }
    }

    fn check(&self, _: &StageConfig) -> Checked {
        within("passages", self.passages, 1..=10_000_000)?;
        sampling("proposals", self.proposals, self.temperature)?;
        hops(&self.sources.hops)
    }
}

impl Write {
    fn report(
        &self,
        training: &mut Training,
        written: &[Question],
        diversity: Diversity,
    ) -> Result<()> {
        let (name, passages, kept) = (training.name(), self.passages, written.len());
        let types = BTreeMap::from_iter(written.iter().counts_by(questions::type_of));
        let each = types.iter().map(|(kind, count)| format!("{count} {kind}")).join(", ");
        training.note(match kept {
            0 => format!(
                "{name}: no usable question from {passages} passages. Every proposal lacked a \
                 question or an answer, gave its answer away, or was in dev; warm up for longer."
            ),
            _ => format!(
                "{name}: {kept} model-written questions from {passages} passages ({each}); distinct \
                 word pairs {:.0}%, openings {:.0}%, answers {:.0}%",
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
