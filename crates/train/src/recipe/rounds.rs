//! From stages and the loop to the rounds of a run, in order.

use hopscotch_agent::Method;

use super::{Frozen, Recipe, Stage, Work};

/// One turn of a stage.
#[derive(Clone)]
pub(crate) struct Round<'a> {
    pub stage: &'a Stage,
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
                    let (count, skipped, numbered) = match &stage.work {
                        Work::AceSearcher(it) => {
                            (it.rounds, it.first_round.saturating_sub(1), true)
                        }
                        _ => (1, 0, stage.timing.repeat),
                    };
                    for number in (skipped + iteration * count..).take(count) {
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
    pub(crate) fn runs(&self, stage: &Stage) -> bool {
        let is_idle = match &stage.work {
            Work::AceSearcher(play) => play.rounds == 0,
            Work::Rdpo(_) => self.frozen == Some(Frozen::Critic),
            _ => false,
        };
        !(is_idle || stage.timing.skip || (stage.timing.repeat && self.iterations == 0))
    }

    /// The stage that `set` names, if one before `reader` has that name.
    pub(crate) fn maker(&self, reader: &Stage, set: &str) -> Option<&Stage> {
        let mut earlier = self.stages.iter().take_while(|stage| stage.name != reader.name);
        earlier.find(|stage| stage.name == set)
    }

    /// Whether any of the sets of `stage` is an earlier stage.
    pub(crate) fn is_handed_questions(&self, stage: &Stage) -> bool {
        stage.draw.sets.used().any(|(name, _)| self.maker(stage, name).is_some())
    }

    /// The sets and files that the questions of `stage` come from, through any stages between.
    pub(crate) fn origins<'a>(&'a self, stage: &'a Stage) -> Vec<&'a str> {
        let of_set = |(name, _)| self.maker(stage, name).map_or(vec![name], |it| self.origins(it));
        stage.draw.sets.used().flat_map(of_set).collect()
    }

    /// The other models that it calls on, as `--model` names them, each once.
    pub fn advisors(&self) -> Vec<String> {
        let mut names = Vec::new();
        for stage in self.stages.iter().filter(|stage| self.runs(stage)) {
            names.extend(stage.work.clone().advisors_mut().into_iter().map(std::mem::take));
        }
        names.sort();
        names.dedup();
        names
    }

    pub(crate) fn has(&self, is_wanted: impl Fn(&Work) -> bool) -> bool {
        self.stages.iter().any(|stage| self.runs(stage) && is_wanted(&stage.work))
    }

    /// Whether dev is made from documents that are kept out of training.
    pub(crate) fn holds_out(&self) -> bool {
        self.dev.sets.is_empty() && self.dev.held_out > 0.0
    }

    /// What dev is played by: `dev.method`, or that of the last stage to train the solver. `None`
    /// leaves it to each question's gold.
    pub(crate) fn method(&self) -> Option<Method> {
        let mut training = self.stages.iter().filter(|stage| stage.work.trains_solver());
        let last = training.clone().rfind(|stage| self.runs(stage)).or(training.next_back());
        let methods = last.map(|stage| stage.work.methods()).unwrap_or_default();
        self.dev.method.or(methods.into_iter().find(|method| Method::ALL.contains(method)))
    }

    /// Whether it makes questions of its own from the corpus.
    pub(crate) fn makes_questions(&self) -> bool {
        let builds = |stage: &Stage| match &stage.work {
            Work::WarmUp(_) => stage.draw.sets.is_empty(),
            Work::Sft(sft) => sft.drills.need_corpus(),
            _ => false,
        };
        self.holds_out()
            || self.proposes()
            || self.stages.iter().any(|it| self.runs(it) && builds(it))
    }

    /// Whether its `index` is the address of a retrieval server.
    pub fn searches_server(&self) -> bool {
        self.index.as_ref().is_some_and(|index| index.contains("://"))
    }

    /// Whether it has a proposer beside the solver.
    pub(crate) fn proposes(&self) -> bool {
        self.has(|work| matches!(work, Work::Proposer(_) | Work::Write(_)))
    }
}
