//! Everything that can be asked of one passage.

use hopscotch_agent::Passage;

use super::sentences::sentences;
use super::subject::Subject;
use super::{clauses, echo, relations};

/// Stands for the passage's subject, by name or by description.
pub(super) const SUBJECT: &str = "{subject}";
/// Stands for the noun that the answer's own passage calls it.
pub(super) const KIND: &str = "{kind}";

/// How a question is worded, the best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Form {
    /// "When did the mill open?"
    Natural,
    /// "The mill opened in what year?"
    Echo,
    /// "Which word fills the gap: the ___ opened?"
    Gap,
}

pub(super) struct Fact {
    pub ask: String,
    pub answer: String,
    /// Describes the answer without naming it: "the director of {subject}".
    pub role: Option<String>,
    pub form: Form,
}

impl Fact {
    pub fn new(ask: String, answer: &str) -> Self {
        Self { ask, answer: answer.to_owned(), role: None, form: Form::Natural }
    }

    /// Whether its role is a relative clause: "the city where {subject} grew up".
    pub fn has_clause(&self) -> bool {
        self.role.as_ref().is_some_and(|role| role.contains(KIND))
    }

    pub fn with_role(self, role: String) -> Self {
        Self { role: Some(role), ..self }
    }
}

pub(super) struct Reading {
    pub subject: Subject,
    /// In the passage's order.
    pub facts: Vec<Fact>,
}

impl Reading {
    pub fn of(passage: &Passage) -> Self {
        let sentences = sentences(&passage.text);
        let subject = Subject::new(&passage.title, sentences.first());
        let (mut facts, mut follows_one) = (Vec::new(), false);
        for (at, sentence) in sentences.iter().enumerate() {
            let words = &sentence.words;
            let predicate = match at {
                0 => subject.introduction(words),
                _ => subject.mention(words, follows_one),
            };
            if at == 0 && subject.is_person {
                facts.extend(relations::life(&sentence.aside));
            }
            let before = facts.len();
            match predicate {
                Some(predicate) => {
                    facts.extend(relations::of(predicate, &subject));
                    facts.extend(clauses::inverted(SUBJECT, predicate));
                }
                None => {
                    facts.extend(relations::credits(words).filter(|_| subject.is_introduced));
                    facts.extend(clauses::about_another(words, &subject.name));
                }
            }
            if facts.len() == before {
                facts.extend(echo::echoes(words, &subject.name));
                facts.extend(echo::gap(words, &subject.name));
            }
            follows_one = predicate.is_some();
        }
        Self { subject, facts: unambiguous(facts) }
    }
}

/// One question for each answer, and none to which the passage gives two answers.
fn unambiguous(facts: Vec<Fact>) -> Vec<Fact> {
    let is_kept = |(at, fact): (usize, &Fact)| {
        facts.iter().all(|other| other.ask != fact.ask || other.answer == fact.answer)
            && facts[..at].iter().all(|other| other.answer != fact.answer || other.form > fact.form)
    };
    let kept: Vec<bool> = facts.iter().enumerate().map(is_kept).collect();
    facts.into_iter().zip(kept).filter_map(|(fact, is_kept)| is_kept.then_some(fact)).collect()
}
