//! From stages and the loop to the rounds of a run, in order.

use hopscotch_agent::Method;
use itertools::Itertools;

use super::{Recipe, StageConfig};
use crate::stages::{Input, StageKind};

/// One turn of a stage.
#[derive(Clone)]
pub(crate) struct Round<'a> {
    pub stage: &'a StageConfig,
    /// What the logs and files call it.
    pub name: String,
    /// How many of the stage's rounds came before, here or in the run that this carries on from.
    pub number: usize,
    /// Whether it is the first of the loop, or of a stage outside it. Changes are measured from there.
    pub opens: bool,
}

impl Recipe {
    pub(crate) fn rounds(&self) -> Vec<Round<'_>> {
        let mut rounds = Vec::new();
        for stages in self.stages.chunk_by(|a, b| a.timing.repeat && b.timing.repeat) {
            let (first, earlier) = (rounds.len(), self.first_iteration.saturating_sub(1));
            let iterations =
                if stages[0].timing.repeat { earlier..earlier + self.iterations } else { 0..1 };
            for iteration in iterations {
                for stage in stages.iter().filter(|stage| self.runs(stage)) {
                    let own = stage.kind.rounds(self);
                    let numbered = own.is_some() || stage.timing.repeat;
                    let own = own.unwrap_or(0..1);
                    for number in (own.start + iteration * own.len()..).take(own.len()) {
                        let name = match numbered {
                            true => format!("{}-{}", stage.name, number + 1),
                            false => stage.name.clone(),
                        };
                        rounds.push(Round { stage, name, number, opens: rounds.len() == first });
                    }
                }
            }
        }
        rounds
    }

    /// Whether `stage` has any round.
    pub(crate) fn runs(&self, stage: &StageConfig) -> bool {
        let is_idle = stage.kind.rounds(self).is_some_and(|rounds| rounds.is_empty());
        !(is_idle || stage.timing.skip || (stage.timing.repeat && self.iterations == 0))
    }

    /// The stage that `set` names, if one before `reader` has that name.
    pub(crate) fn maker(&self, reader: &StageConfig, set: &str) -> Option<&StageConfig> {
        self.before(reader).find(|stage| stage.name == set)
    }

    /// The stages that are listed before `stage`.
    pub(crate) fn before(&self, stage: &StageConfig) -> impl Iterator<Item = &StageConfig> {
        self.stages[..self.stages.iter().take_while(|it| it.name != stage.name).count()].iter()
    }

    /// The stages that have any round.
    pub(crate) fn running(&self) -> impl Iterator<Item = &StageConfig> {
        self.stages.iter().filter(|stage| self.runs(stage))
    }

    /// Whether any of the sets of `stage` is an earlier stage.
    pub(crate) fn is_handed_questions(&self, stage: &StageConfig) -> bool {
        stage.draw.sets.used().any(|(name, _)| self.maker(stage, name).is_some())
    }

    /// The sets and files that the questions of `stage` come from, through any stages between.
    pub(crate) fn origins<'a>(&'a self, stage: &'a StageConfig) -> Vec<&'a str> {
        let of_set = |(name, _)| self.maker(stage, name).map_or(vec![name], |it| self.origins(it));
        stage.draw.sets.used().flat_map(of_set).collect()
    }

    /// The other models that it calls on, as `--model` names them, each once.
    pub fn other_models(&self) -> Vec<String> {
        let mut stages: Vec<_> = self.running().cloned().collect();
        let names = stages.iter_mut().flat_map(StageConfig::other_models);
        names.map(std::mem::take).sorted().dedup().collect()
    }

    pub(crate) fn has(&self, is_wanted: impl Fn(&StageKind) -> bool) -> bool {
        self.running().any(|stage| is_wanted(&stage.kind))
    }

    /// Whether dev is made from documents that are kept out of training.
    pub(crate) fn holds_out(&self) -> bool {
        self.dev.sets.is_empty() && self.dev.held_out > 0.0
    }

    /// What dev is played by: `dev.method`, or that of the last stage to train the solver. `None`
    /// leaves it to each question's gold.
    pub(crate) fn method(&self) -> Option<Method> {
        let mut training = self.stages.iter().filter(|stage| stage.kind.trains_solver());
        let last = training.clone().rfind(|stage| self.runs(stage)).or(training.next_back());
        let methods = last.map(|stage| stage.kind.info().methods).unwrap_or_default();
        self.dev.method.or(methods.into_iter().find(|method| Method::ALL.contains(method)))
    }

    /// Whether it makes questions of its own from the corpus.
    pub(crate) fn makes_questions(&self) -> bool {
        self.holds_out() || self.running().any(|stage| stage.kind.makes_questions(stage))
    }

    /// Whether it names something to search.
    pub(crate) fn has_index(&self) -> bool {
        self.index.is_some() || self.corpus.is_some()
    }

    /// Whether its `index` is the address of a retrieval server.
    pub fn searches_server(&self) -> bool {
        self.index.as_ref().is_some_and(|index| index.contains("://"))
    }

    /// Whether it has a proposer beside the solver.
    pub(crate) fn proposes(&self) -> bool {
        self.has(|kind| kind.info().input == Input::Passages)
    }
}
