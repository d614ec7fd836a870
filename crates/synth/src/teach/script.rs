//! What a teacher says in one episode.

use hopscotch_agent::{Method, Pack};
use itertools::Itertools;

use crate::Part;

#[derive(Default)]
pub(super) struct Script {
    pub method: Method,
    pub hops: Vec<Hop>,
    /// False for a plan that is only a way to reach the later calls.
    pub teaches_plan: bool,
    /// Whether the plan is a guess, to be taught only if its searches find the evidence unaided.
    pub is_plan_on_trial: bool,
    /// What leads to `answer`, said where the pack leaves room for it.
    pub reasoning: Option<String>,
    /// The final reply's answer, if that reply is taught.
    pub answer: Option<String>,
    pub program: Option<String>,
}

#[derive(Clone)]
pub(super) struct Hop {
    /// Its line of the plan.
    pub question: String,
    /// Its accepted answers, the preferred one first; none if the set does not say.
    pub answers: Vec<String>,
    pub source: Source,
}

/// Where a hop's answer is to be read.
#[derive(Clone)]
pub(super) enum Source {
    /// In the passage with this id.
    Id(String),
    /// In the supporting passage whose title is most like this.
    About(String),
    /// In any supporting passage.
    Any,
    /// In all of them together.
    All,
}

impl Script {
    pub fn new(method: Method) -> Self {
        Self { method, ..Self::default() }
    }

    pub fn plan(&self, pack: &Pack) -> String {
        write_plan(
            pack,
            self.method,
            &self.hops.iter().map(|hop| hop.question.clone()).collect_vec(),
        )
    }

    pub fn may_teach(&self, part: Part) -> bool {
        match part {
            Part::ContextQa => self.hops.iter().any(|hop| !hop.answers.is_empty()),
            Part::Decomposition => self.teaches_plan,
            Part::ChainOfThought => self.answer.is_some(),
            Part::ProgramOfThought => self.program.is_some(),
            Part::Chat => false,
        }
    }
}

impl Hop {
    pub fn unanswered(question: &str) -> Self {
        Self { question: question.to_owned(), answers: Vec::new(), source: Source::Any }
    }
}

/// The reply that gives these steps as a plan.
pub(crate) fn write_plan(pack: &Pack, method: Method, steps: &[String]) -> String {
    if let (Some(word), [_]) = (pack.unsplit(method), steps) {
        return word.to_owned();
    }
    let steps = steps.iter().map(|step| step.split_whitespace().join(" "));
    steps.zip(1..).map(|(step, number)| format!("### Q{number}: {step}")).join("\n")
}
