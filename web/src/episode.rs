//! An episode as the page draws it, folded from the agent's progress.

use hopscotch_agent::{Action, CallKind, Event, Fault, Finding, Generation, Passage, Progress};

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
    pub answer: Option<Writing<String>>,
    /// Each answer given, and whether the passages hold it.
    pub findings: Vec<Finding>,
    /// The limits that were met.
    pub notices: Vec<String>,
}

/// One search and what came of it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Hop {
    /// What was searched for.
    pub question: String,
    /// What was found, once the search is back.
    pub passages: Option<Vec<Passage>>,
    /// What the model made of it, in a method whose hops have answers.
    pub answer: Writing<String>,
    /// How many turns came before it.
    pub after_turns: usize,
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

impl Episode {
    /// The episode after `events`.
    pub fn of(events: &[Event]) -> Self {
        let mut episode = Self::default();
        events.iter().for_each(|event| episode.record(event.clone()));
        episode
    }

    /// Takes in one more piece of progress.
    pub fn apply(&mut self, progress: Progress) {
        match progress {
            Progress::Text { stage, text } => {
                if let Some((draft, _)) = self.writing(stage) {
                    draft.push_str(&text);
                }
            }
            Progress::Event(event) => self.record(event),
        }
    }

    /// The steps of the plan; none until it is finished.
    pub fn steps(&self) -> &[String] {
        self.plan.as_ref().and_then(|plan| plan.result.as_deref()).unwrap_or_default()
    }

    /// The answer to a hop, counted from 1, if it has one that a later hop can use.
    pub fn sub_answer(&self, hop: usize) -> Option<&str> {
        self.hops.get(hop.checked_sub(1)?)?.answer.result.as_deref().filter(|it| !it.is_empty())
    }

    /// Every passage that was read, in order.
    pub fn passages(&self) -> impl Iterator<Item = &Passage> {
        self.hops.iter().flat_map(|hop| hop.passages.iter().flatten())
    }

    fn record(&mut self, event: Event) {
        match (event, self.hops.last_mut()) {
            (Event::Plan { steps, generation }, _) => {
                self.plan.get_or_insert_default().finish(steps, generation)
            }
            (Event::Query { text: question, .. }, _) => {
                self.hops.push(Hop { question, after_turns: self.turns.len(), ..Hop::default() })
            }
            (Event::Passages { passages, .. }, Some(hop)) => hop.passages = Some(passages),
            (Event::SubAnswer { text, generation, .. }, Some(hop)) => {
                hop.answer.finish(text, generation)
            }
            (Event::Turn { text, thought, action, generation, .. }, _) => {
                let reply = self.open_turn();
                reply.draft = text;
                reply.finish((thought, action), generation);
            }
            (Event::Feedback { text, generation }, _) => {
                if let Some(turn) = self.turns.last_mut() {
                    turn.feedback.get_or_insert_default().finish(text, generation);
                }
            }
            (Event::Program { source, value, error, generation, .. }, _) => self
                .program
                .get_or_insert_default()
                .finish(Program { source, value, error }, generation),
            (Event::Answer { text, findings, generation, .. }, _) => {
                self.findings = findings;
                self.answer.get_or_insert_default().finish(text, generation)
            }
            // The program's own event has this error.
            (Event::Malformed { stage: CallKind::Program, kind: Fault::Failed, .. }, _) => {}
            (Event::Malformed { stage, problem, .. }, _) => {
                if let Some((_, problems)) = self.writing(stage) {
                    problems.push(problem);
                }
            }
            (Event::Notice { text, .. }, _) => self.notices.push(text),
            (Event::Passages { .. } | Event::SubAnswer { .. }, None) => {}
            // Only the proposer has these, and its lesson draws them itself.
            (Event::Source { .. } | Event::Proposal { .. }, _) => {}
        }
    }

    fn open_turn(&mut self) -> &mut Writing<(Option<String>, Option<Action>)> {
        if self.turns.last().is_none_or(|turn| turn.reply.result.is_some()) {
            self.turns.push(Turn::default());
        }
        let last = self.turns.len() - 1;
        &mut self.turns[last].reply
    }

    fn writing(&mut self, stage: CallKind) -> Option<(&mut String, &mut Vec<String>)> {
        Some(match stage {
            CallKind::Plan => self.plan.get_or_insert_default().parts(),
            CallKind::Hop(_) => self.hops.last_mut()?.answer.parts(),
            CallKind::Answer => self.answer.get_or_insert_default().parts(),
            CallKind::Turn(number) if number as usize > self.turns.len() => {
                self.open_turn().parts()
            }
            CallKind::Turn(_) => self.turns.last_mut()?.reply.parts(),
            CallKind::Feedback => self.turns.last_mut()?.feedback.get_or_insert_default().parts(),
            CallKind::Program => self.program.get_or_insert_default().parts(),
        })
    }
}

#[cfg(test)]
mod tests {
    use hopscotch_agent::{Finish, Generation};
    use serde_json::json;

    use super::*;

    #[test]
    fn text_and_results_land_in_the_hop_under_way() {
        let text =
            |hop, text: &str| Progress::Text { stage: CallKind::Hop(hop), text: text.into() };
        let event = |json| Progress::Event(serde_json::from_value(json).unwrap());
        let query =
            |hop: u32, text: &str| event(json!({"type": "query", "hop": hop, "text": text}));
        let generation = Generation::new(" Oslo.", Finish::End);
        let answered = event(
            json!({"type": "sub_answer", "hop": 1, "text": "Oslo", "generation": generation}),
        );
        let mut episode = Episode::default();
        for progress in [
            query(1, "Where?"),
            text(1, " Oslo."),
            answered,
            query(2, "When?"),
            text(2, "19"),
            text(2, "05"),
        ] {
            episode.apply(progress);
        }
        let [first, second] = &episode.hops[..] else { panic!("{episode:?}") };
        assert_eq!(first.answer.result.as_deref(), Some("Oslo"));
        assert_eq!((second.answer.draft.as_str(), &second.answer.result), ("1905", &None));
        assert_eq!((episode.plan, episode.answer), (None, None));
    }
}
