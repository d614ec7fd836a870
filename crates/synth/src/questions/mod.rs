//! Questions made from a corpus by rules of English, with no labels and no model.
//!
//! A sentence yields facts, each a question with a short answer. Where an answer is another
//! passage's title, the next question describes that passage's subject instead of naming it.

mod clauses;
mod echo;
mod facts;
pub(crate) mod lexicon;
mod relations;
mod sentences;
mod spans;
mod subject;

use std::collections::HashMap;
use std::sync::OnceLock;

use fastrand::Rng;
use hopscotch_agent::Passage;
use hopscotch_agent::metrics::substring_match;
use hopscotch_data::Question;
use hopscotch_selfplay::{Link, chain_question};
use itertools::Itertools;

use self::facts::{Fact, Form, KIND, Reading, SUBJECT};

/// A question with more reads as a riddle.
const MOST_HOPS: u32 = 4;
/// Passages drawn in search of a chain, before settling for a shorter one.
const CHAIN_TRIES: usize = 600;
/// Passages drawn in search of each form. A corpus with few natural questions soon moves on to
/// echoes, or it would give the same few again and again.
const FORM_TRIES: [(Form, usize); 3] = [(Form::Natural, 6), (Form::Echo, 32), (Form::Gap, 200)];
/// The longest question that may wrap a description with a clause of its own.
const MOST_WRAPPING_WORDS: usize = 6;

/// Questions built by rule from a corpus alone.
pub struct QuestionGenerator {
    passages: Vec<Passage>,
    /// What each passage says, once it has been drawn.
    readings: Vec<OnceLock<Box<Reading>>>,
    /// The passages under each name that only one title has.
    by_name: OnceLock<HashMap<String, Vec<usize>>>,
}

impl QuestionGenerator {
    /// Reads nothing until a question is asked for.
    pub fn new(passages: Vec<Passage>) -> Self {
        let readings = passages.iter().map(|_| OnceLock::new()).collect();
        Self { passages, readings, by_name: OnceLock::new() }
    }

    /// The question that `seed` draws, with its gold steps. It has fewer than `hops` hops if no
    /// such chain turns up, and is `None` if no usable sentence does.
    pub fn question(&self, hops: u32, seed: u64) -> Option<Question> {
        let mut rng = Rng::with_seed(seed);
        let chains = (2..=hops.min(MOST_HOPS)).rev().map(|hops| (hops, Form::Natural, CHAIN_TRIES));
        let singles = FORM_TRIES.map(|(form, tries)| (1, form, tries));
        let (asked, links) = chains.chain(singles).find_map(|(hops, form, tries)| {
            (0..tries).find_map(|_| self.chain(hops, form, &mut rng))
        })?;
        Some(chain_question(format!("quiz-{hops}-{seed}"), &asked, &links.last()?.answer, &links))
    }

    /// One try at a question and its hops, from a passage drawn at random.
    fn chain(&self, hops: u32, plainest: Form, rng: &mut Rng) -> Option<(String, Vec<Link<'_>>)> {
        let mut at = draw(self.passages.len(), rng)?;
        let mut links: Vec<Link> = Vec::new();
        // What the whole question calls the present subject, and what this hop calls it.
        let mut described = self.reading(at).subject.name.clone();
        let mut named = described.clone();
        let mut has_clause = false;
        for hop in 1..hops {
            // One clause inside another is too hard to read.
            let facts =
                self.reading(at).facts.iter().filter(|fact| !(has_clause && fact.has_clause()));
            let mut onward: Vec<_> =
                facts.filter_map(|fact| Some((fact, self.follow(fact)?))).collect();
            let (fact, (next, role)) = onward.swap_remove(draw(onward.len(), rng)?);
            links.push(link(fact, &named, &self.passages[at]));
            if links.iter().any(|link| link.passage.title == self.passages[next].title) {
                return None;
            }
            has_clause |= fact.has_clause();
            described = role.replacen(SUBJECT, &described, 1);
            (named, at) = (format!("#{hop}"), next);
        }

        let is_usable =
            |fact: &&Fact| fact.form <= plainest && (hops == 1 || wraps(fact, has_clause));
        let usable: Vec<&Fact> = self.reading(at).facts.iter().filter(is_usable).collect();
        // Early sentences are favoured: a proposer is shown only the start of a passage.
        let fact = usable[draw(usable.len(), rng)?.min(draw(usable.len(), rng)?)];
        links.push(link(fact, &named, &self.passages[at]));
        let asked = fact.ask.replacen(SUBJECT, &described, 1);
        let is_fair = |link: &Link| {
            link.passage.holds(&link.answer) && !substring_match(&asked, &[&link.answer])
        };
        links.iter().all(is_fair).then_some((asked, links))
    }

    fn reading(&self, at: usize) -> &Reading {
        self.readings[at].get_or_init(|| Box::new(Reading::of(&self.passages[at])))
    }

    /// The passage that introduces the answer to `fact`, and how a question may describe that
    /// answer. A title with brackets may be a namesake's, unless they say what the role does.
    fn follow(&self, fact: &Fact) -> Option<(usize, String)> {
        let role = fact.role.as_ref()?;
        let places = self.by_name.get_or_init(|| by_name(&self.passages)).get(&fact.answer)?;
        let at =
            places.iter().copied().take(4).find(|&at| self.reading(at).subject.is_introduced)?;
        if let (_, Some(qualifier)) = subject::split_title(&self.passages[at].title) {
            role.split(' ').find(|word| qualifier.rsplit(' ').next() == Some(word))?;
        }
        match &self.reading(at).subject.kind {
            Some(kind) => Some((at, role.replace(KIND, kind))),
            None => (!role.contains(KIND)).then(|| (at, role.clone())),
        }
    }
}

/// Whether `fact` can be asked of a description. "Where is the birthplace of X?" would be answered
/// by the birthplace itself.
fn wraps(fact: &Fact, has_clause: bool) -> bool {
    fact.ask.contains(SUBJECT)
        && !fact.ask.starts_with("Where is")
        && (!has_clause || fact.ask.split(' ').count() <= MOST_WRAPPING_WORDS)
}

fn by_name(passages: &[Passage]) -> HashMap<String, Vec<usize>> {
    let name = |&at: &usize| subject::split_title(&passages[at].title).0.to_owned();
    let mut by_name = (0..passages.len()).into_group_map_by(name);
    by_name.retain(|_, own| own.iter().map(|&at| &passages[at].title).all_equal());
    by_name
}

fn link<'a>(fact: &Fact, subject: &str, passage: &'a Passage) -> Link<'a> {
    Link { question: fact.ask.replacen(SUBJECT, subject, 1), answer: fact.answer.clone(), passage }
}

/// A place below `count`. It is drawn as a `u64`, so that 32-bit targets draw the same.
fn draw(count: usize, rng: &mut Rng) -> Option<usize> {
    (count > 0).then(|| rng.u64(..count as u64) as usize)
}
