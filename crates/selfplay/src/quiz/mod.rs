//! Questions made from a corpus by rules of English, with no labels and no model.
//!
//! A sentence yields facts, each a question with a short answer. Where an answer is another
//! passage's title, the next question describes that passage's subject instead of naming it.

mod clauses;
mod facts;
mod lexicon;
mod relations;
mod sentences;
mod spans;
mod subject;

use std::collections::HashMap;
use std::sync::OnceLock;

use fastrand::Rng;
use hopscotch_agent::Passage;
use hopscotch_agent::metrics::cover_match;
use hopscotch_data::Question;

use self::facts::{Fact, Form, KIND, Reading, SUBJECT};
use crate::chain::{Link, chain_question};

/// A question with more reads as a riddle.
const MOST_HOPS: u32 = 4;
/// Passages drawn in search of a chain, before settling for a shorter one.
const CHAIN_TRIES: usize = 400;
/// Passages drawn in search of one question, before settling for a plainer form.
const FORM_TRIES: usize = 32;

/// Questions built by rule from a corpus alone.
pub struct Quiz {
    passages: Vec<Passage>,
    /// The passages under each name that only one title has.
    by_name: OnceLock<HashMap<String, Vec<usize>>>,
}

impl Quiz {
    /// Reads nothing until a question is asked for.
    pub fn new(passages: Vec<Passage>) -> Self {
        Self { passages, by_name: OnceLock::new() }
    }

    /// The question that `seed` draws, with its gold steps. It has fewer than `hops` hops if no
    /// such chain turns up, and is `None` if no usable sentence does.
    pub fn question(&self, hops: u32, seed: u64) -> Option<Question> {
        let mut rng = Rng::with_seed(seed);
        // Now and then a plainer form goes first, or a small corpus would give the same few questions.
        let forms = &[Form::Natural, Form::Echo, Form::Gap][usize::from(rng.u8(..8) == 0)..];
        let chains = (2..=hops.min(MOST_HOPS)).rev().map(|hops| (hops, Form::Natural, CHAIN_TRIES));
        let singles = forms.iter().map(|&form| (1, form, FORM_TRIES));
        let (asked, links) = chains.chain(singles).find_map(|(hops, form, tries)| {
            (0..tries).find_map(|_| self.chain(hops, form, &mut rng))
        })?;
        Some(chain_question(format!("quiz-{hops}-{seed}"), &asked, &links.last()?.answer, &links))
    }

    /// One try at a question and its hops, from a passage drawn at random.
    fn chain(&self, hops: u32, plainest: Form, rng: &mut Rng) -> Option<(String, Vec<Link<'_>>)> {
        let mut reading = Reading::of(&self.passages[draw(self.passages.len(), rng)?]);
        let mut links: Vec<Link> = Vec::new();
        // What the whole question calls the present subject, and what this hop calls it.
        let (mut described, mut named) =
            (reading.subject.name.clone(), reading.subject.name.clone());
        for hop in 1..hops {
            let is_new = |next: &Reading| {
                let mut seen = links.iter().map(|link| link.passage).chain([reading.passage]);
                seen.all(|passage| passage.title != next.passage.title)
            };
            let mut onward: Vec<_> = (reading.facts.iter())
                .filter_map(|fact| Some((fact, fact.role.as_ref()?, self.about(&fact.answer)?)))
                .filter(|(_, _, next)| is_new(next))
                .collect();
            let (fact, role, next) = onward.swap_remove(draw(onward.len(), rng)?);
            links.push(link(fact, &named, reading.passage));
            described = role.replace(KIND, &next.subject.kind).replacen(SUBJECT, &described, 1);
            (named, reading) = (format!("#{hop}"), next);
        }

        let is_usable =
            |fact: &&Fact| fact.form <= plainest && (hops == 1 || fact.ask.contains(SUBJECT));
        let usable: Vec<&Fact> = reading.facts.iter().filter(is_usable).collect();
        // Early sentences are favoured: a proposer is shown only the start of a passage.
        let fact = usable[draw(usable.len(), rng)?.min(draw(usable.len(), rng)?)];
        links.push(link(fact, &named, reading.passage));
        let asked = fact.ask.replacen(SUBJECT, &described, 1);
        let is_fair =
            |link: &Link| link.passage.holds(&link.answer) && !cover_match(&asked, &[&link.answer]);
        links.iter().all(is_fair).then_some((asked, links))
    }

    /// The passage that introduces what `name` names.
    fn about(&self, name: &str) -> Option<Reading<'_>> {
        let places = self.by_name.get_or_init(|| by_name(&self.passages)).get(name)?;
        let mut readings = places.iter().take(4).map(|&at| Reading::of(&self.passages[at]));
        readings.find(|reading| reading.subject.is_introduced)
    }
}

fn by_name(passages: &[Passage]) -> HashMap<String, Vec<usize>> {
    let mut by_name: HashMap<String, Vec<usize>> = HashMap::new();
    for (at, passage) in passages.iter().enumerate() {
        by_name.entry(subject::split_title(&passage.title).0.to_owned()).or_default().push(at);
    }
    by_name.retain(|_, own| own.iter().all(|&at| passages[at].title == passages[own[0]].title));
    by_name
}

fn link<'a>(fact: &Fact, subject: &str, passage: &'a Passage) -> Link<'a> {
    Link { question: fact.ask.replacen(SUBJECT, subject, 1), answer: fact.answer.clone(), passage }
}

/// A place below `count`. It is drawn as a `u64`, so that 32-bit targets draw the same.
fn draw(count: usize, rng: &mut Rng) -> Option<usize> {
    (count > 0).then(|| rng.u64(..count as u64) as usize)
}
