//! The fallback for any sentence: say it again, with a question word or a gap for the answer.

use std::ops::{Range, RangeInclusive};

use super::facts::{Fact, Form};
use super::lexicon::{COPULAS, HEDGES, JOINTS, POINTERS, PREPOSITIONS};
use super::sentences::{Word, uncapitalised};
use super::spans::{Sort, span, unit};
use super::subject::{located, verb_at};

/// A shorter question says too little to search for, and a longer one is hard to read.
const LENGTHS: RangeInclusive<usize> = 4..=20;
/// A shorter word is seldom worth asking for.
const FEWEST_LETTERS: usize = 4;

/// Each span after the main verb, asked for in its place: "the mill opened in what year?"
pub(super) fn echoes(words: &[Word], title: &str) -> Vec<Fact> {
    let words = first_clause(words);
    let leans = words.iter().take(4).any(|word| word.is_any_case(POINTERS));
    let echo = |at: usize| {
        let (before, rest) = (&words[at - 1], &words[at..]);
        let found = span(rest).filter(|found| !found.opens_list(rest) && before.pause.is_none())?;
        let is_governed = before.is_verb() || (before.is(PREPOSITIONS) && !before.is("of"));
        let is_object = is_governed && found.stands_alone(rest);
        let is_count = unit(&found, rest).is_some()
            && (is_governed || before.is(HEDGES) || before.is("most least of"));
        // "JSON" and "Q4_0" are neither people nor places.
        let is_proper = is_object
            && found.text.contains(char::is_lowercase)
            && !found.text.contains(char::is_numeric);
        let stand_in = match found.sort {
            Sort::Number if is_count => "how many",
            Sort::Year if is_object => "what year",
            Sort::Date if is_object => "what date",
            Sort::Name if is_proper && before.is("by") => "whom",
            Sort::Name if is_proper && before.is("in at near") => "which place",
            Sort::Name if is_object && !before.is(COPULAS) => "what",
            Sort::Code if is_object => "what",
            _ => return None,
        };
        // The question ends with the answer's own clause.
        let ends = |&end: &usize| words[end - 1].pause.is_some() || words[end].is(JOINTS);
        let end = (at + found.length..words.len()).find(ends).unwrap_or(words.len());
        let asked = asked(&words[..end], at..at + found.length, stand_in)?;
        Some(Fact { form: Form::Echo, ..Fact::new(located(title, &asked), &found.text) })
    };
    // After an "or" or a "which", the verb is seldom the main one.
    let is_main =
        |&verb: &usize| !words[..verb].iter().any(|word| word.is_any_case("so or which that who"));
    let verb = verb_at(words).filter(|verb| !leans && is_main(verb));
    let after_verb = verb.map_or(words.len(), |verb| verb + 1);
    (after_verb..words.len()).filter_map(echo).collect()
}

/// The longest word left out. It needs no grammar, and so serves any language that has spaces.
pub(super) fn gap(words: &[Word], title: &str) -> Option<Fact> {
    let words = first_clause(words);
    let words = &words[..words.len().min(*LENGTHS.end())];
    let letters = |&at: &usize| words[at].text.chars().count();
    let is_plain = |at: &usize| {
        letters(at) >= FEWEST_LETTERS && words[*at].text.chars().all(char::is_alphabetic)
    };
    let at = (1..words.len()).filter(is_plain).max_by_key(letters)?;
    let ask = format!("Which word fills the gap: {}", asked(words, at..at + 1, "___")?);
    Some(Fact { form: Form::Gap, ..Fact::new(located(title, &ask), &words[at].text) })
}

fn first_clause(words: &[Word]) -> &[Word] {
    words.split_inclusive(|word| matches!(word.pause, Some(';' | ':'))).next().unwrap_or_default()
}

fn asked(words: &[Word], answer: Range<usize>, stand_in: &str) -> Option<String> {
    let mut words = words.to_vec();
    let pause = words[answer.end - 1].pause;
    words.splice(answer, [Word { text: stand_in.into(), pause, is_code: false }]);
    LENGTHS.contains(&words.len()).then(|| format!("{}?", uncapitalised(&words)))
}
