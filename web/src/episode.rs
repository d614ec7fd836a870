//! An episode as the page draws it, folded from the agent's progress.

use hopscotch_agent::{Event, Finding, Passage, Progress, Stage};

/// What is known so far.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Episode {
    /// The plan, once it has begun.
    pub plan: Option<Writing<Vec<String>>>,
    /// The hops that have begun.
    pub hops: Vec<Hop>,
    /// The answer, once it has begun.
    pub answer: Option<Writing<String>>,
    /// Each answer given, and whether the passages hold it.
    pub findings: Vec<Finding>,
}

/// One search and what came of it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Hop {
    /// What was searched for.
    pub question: String,
    /// What was found, once the search is back.
    pub passages: Option<Vec<Passage>>,
    /// What the model made of it.
    pub answer: Writing<String>,
}

/// A reply of the model: a growing draft, then a result.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Writing<T> {
    /// The raw text so far.
    pub draft: String,
    /// What the agent read in the finished text.
    pub result: Option<T>,
    /// How the reply broke the protocol, if it did.
    pub problems: Vec<String>,
}

impl Episode {
    /// Takes in one more piece of progress.
    pub fn apply(&mut self, progress: Progress) {
        match progress {
            Progress::Text { stage, text } => {
                if let Some((draft, _)) = self.writing(stage) {
                    draft.push_str(&text);
                }
            }
            Progress::Event(event) => self.record(event),
            _ => {}
        }
    }

    fn record(&mut self, event: Event) {
        match (event, self.hops.last_mut()) {
            (Event::Plan { steps, .. }, _) => {
                self.plan.get_or_insert_default().result = Some(steps)
            }
            (Event::Query { text, .. }, _) => {
                self.hops.push(Hop { question: text, ..Hop::default() })
            }
            (Event::Passages { passages, .. }, Some(hop)) => hop.passages = Some(passages),
            (Event::SubAnswer { text, .. }, Some(hop)) => hop.answer.result = Some(text),
            (Event::Answer { text, findings, .. }, _) => {
                self.findings = findings;
                self.answer.get_or_insert_default().result = Some(text)
            }
            (Event::Malformed { stage, problem, .. }, _) => {
                if let Some((_, problems)) = self.writing(stage) {
                    problems.push(problem);
                }
            }
            _ => {}
        }
    }

    fn writing(&mut self, stage: Stage) -> Option<(&mut String, &mut Vec<String>)> {
        fn parts<T>(writing: &mut Writing<T>) -> (&mut String, &mut Vec<String>) {
            (&mut writing.draft, &mut writing.problems)
        }
        match stage {
            Stage::Plan => Some(parts(self.plan.get_or_insert_default())),
            Stage::Hop(_) => Some(parts(&mut self.hops.last_mut()?.answer)),
            Stage::Answer => Some(parts(self.answer.get_or_insert_default())),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use hopscotch_agent::{Finish, Generation};
    use serde_json::json;

    use super::*;

    #[test]
    fn text_and_results_land_in_the_hop_under_way() {
        let text = |hop, text: &str| Progress::Text { stage: Stage::Hop(hop), text: text.into() };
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
