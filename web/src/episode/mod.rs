//! An episode as the page draws it, folded from the agent's progress.

mod fold;
#[cfg(test)]
mod tests;

use hopscotch_agent::{Action, Citation, Finding, Generation, Passage, nearest};

/// What is known so far.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Episode {
    /// The plan, once it has begun.
    pub plan: Option<Writing<Vec<String>>>,
    /// The hops that have begun.
    pub hops: Vec<Hop>,
    /// The turns of a multi-turn method.
    pub turns: Vec<Turn>,
    /// The program, once it has begun.
    pub program: Option<Writing<Program>>,
    /// The answer, once it has begun.
    pub answer: Option<Writing<Answer>>,
    /// Each answer given.
    pub findings: Vec<Finding>,
    /// Whether it is known to end in a decline, though that may not be on show yet.
    pub ends_declined: bool,
    /// The notice that a hop found nothing, until the next hop takes it up.
    pub setback: Option<String>,
    /// The other limits that were met.
    pub notices: Vec<String>,
}

/// One search and what came of it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Hop {
    /// What was searched for.
    pub question: String,
    /// The step that it takes, from 0, in a method that plans.
    pub step: Option<usize>,
    /// Why it asks the hop before in another way, if it does.
    pub setback: Option<String>,
    /// Whether its question holds an earlier hop's guess, which all that it finds would give away.
    pub rests_on_guess: bool,
    /// What was found, once the search is back.
    pub passages: Option<Vec<Passage>>,
    /// What the model made of it, in a method whose hops have answers.
    pub answer: Writing<Answer>,
    /// How many turns came before it.
    pub after_turns: usize,
}

/// The answer to a hop or to the question.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Answer {
    /// If it is `declined`, a guess that is shown only on request.
    pub text: String,
    /// Whether the passages were found not to say.
    pub declined: bool,
    /// The quotes that it rests on.
    pub citations: Vec<Citation>,
}

/// A turn, and the critic's reply if it asked for one.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Turn {
    /// Its thought, and what it asked for.
    pub reply: Writing<(Option<String>, Option<Action>)>,
    /// The critic's advice.
    pub feedback: Option<Writing<String>>,
}

/// A program that has been run.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Program {
    /// Its Python.
    pub source: String,
    /// The value of `ans`.
    pub value: Option<String>,
    /// Why it did not run to its end, in the evaluator's words.
    pub error: Option<String>,
}

impl Program {
    /// Why it gave no value, for a reader who knows no Python.
    pub fn failure(&self) -> Option<&'static str> {
        let Some(error) = &self.error else {
            return self.value.is_none().then_some("ended without a result");
        };
        let class =
            error.strip_prefix("the program raised ").and_then(|it| it.split([' ', ':']).next());
        Some(match class {
            Some("KeyError" | "IndexError") => {
                "looked for a row or a column that it could not find"
            }
            Some("ZeroDivisionError") => "divided by zero",
            Some("NameError") => "used a number that it had not copied from the table",
            _ => "has a mistake, and could not be run to its end",
        })
    }
}

/// A reply of the model: a growing draft, then a result.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Writing<T> {
    /// The raw text so far.
    pub draft: String,
    /// What the agent read in the finished text.
    pub result: Option<T>,
    /// The finished reply in tokens.
    pub generation: Option<Generation>,
    /// How the reply broke the protocol, if it did.
    pub problems: Vec<String>,
}

impl<T> Writing<T> {
    fn finish(&mut self, result: T, generation: impl Into<Option<Generation>>) {
        (self.result, self.generation) = (Some(result), generation.into());
    }

    fn parts(&mut self) -> (&mut String, &mut Vec<String>) {
        (&mut self.draft, &mut self.problems)
    }
}

impl Hop {
    /// Its answer, if it has one that may be shown.
    pub fn answer(&self) -> Option<&str> {
        let answer = self.answer.result.as_ref().filter(|it| !it.declined && !it.text.is_empty());
        answer.filter(|_| !self.rests_on_guess).map(|it| &*it.text)
    }
}

/// Hops count from 1. Those past the last that has begun stand for the steps still to come.
impl Episode {
    /// The plan's steps, once it is finished.
    pub fn steps(&self) -> &[String] {
        self.plan.as_ref().and_then(|it| it.result.as_deref()).unwrap_or_default()
    }

    /// The step that a hop takes, or will take.
    pub fn step(&self, hop: usize) -> Option<usize> {
        match hop.checked_sub(self.hops.len() + 1) {
            None => self.hops.get(hop.checked_sub(1)?)?.step,
            Some(ahead) => self.next_step().map(|next| next + ahead),
        }
    }

    /// A hop as the plan words it. None for one that was not planned, or asks in another way.
    pub fn planned(&self, hop: usize) -> Option<&str> {
        let step = self.steps().get(self.step(hop)?)?;
        self.hops.get(hop - 1).is_none_or(|it| it.setback.is_none()).then_some(step.as_str())
    }

    /// What takes the place of `#k` in a hop.
    pub fn needed(&self, hop: usize, k: usize) -> Option<&str> {
        self.referred_to(hop, k)?.answer()
    }

    /// The last try at step `k`, if that comes before the hop's own step.
    fn referred_to(&self, hop: usize, k: usize) -> Option<&Hop> {
        self.step(hop).filter(|&own| (1..=own).contains(&k))?;
        self.hops.iter().rfind(|it| it.step == Some(k - 1))
    }

    /// The passages that came nearest to answering.
    pub fn nearest(&self) -> Vec<&Passage> {
        let hops = self.hops.iter().filter(|hop| !hop.rests_on_guess);
        nearest(&Vec::from_iter(hops.filter_map(|hop| hop.passages.as_deref())))
    }

    fn next_step(&self) -> Option<usize> {
        self.plan.as_ref()?;
        Some(self.hops.last().and_then(|hop| hop.step).map_or(0, |step| step + 1))
    }
}
