//! Questions from any plain clause whose verb is known, by turning it round.

use super::facts::{Fact, KIND};
use super::lexicon::{
    self, ARTICLES, COPULAS, FILLERS, JOINTS, LOCATIVES, MODALS, PEOPLE_FOLLOW, POINTERS,
    PREPOSITIONS, ROLES_FOLLOW,
};
use super::sentences::{Word, join, uncapitalised};
use super::spans::{Sort, Span, span, unit, without_hedge};
use super::subject::{located, verb_at};

/// The most words between a verb and the answer.
const MOST_BETWEEN: usize = 8;
/// The most words from the verb on that may be left hanging, as in "What is X the capital of?".
const MOST_HANGING: usize = 5;
/// The same inside a description, as in "the city that X moved to".
const MOST_IN_ROLE: usize = 4;
const MOST_SUBJECT_WORDS: usize = 5;

/// A question for each span that `predicate` reaches without a pause or a new clause.
pub(super) fn inverted(subject: &str, predicate: &[Word]) -> Vec<Fact> {
    let predicate: Vec<Word> = predicate.iter().filter(|word| !word.is(FILLERS)).cloned().collect();
    let mut facts = Vec::new();
    let mut at = 1;
    while at < predicate.len().min(MOST_BETWEEN + 2) {
        if predicate[at - 1].pause.is_some() || predicate[at].is(JOINTS) {
            break;
        }
        let (before, rest) = predicate.split_at(at);
        let found = span(rest);
        facts.extend(found.as_ref().and_then(|answer| match answer.sort {
            Sort::Number => count(subject, without_hedge(before), answer, rest),
            _ if !answer.stands_alone(rest) => None,
            Sort::Date | Sort::Year => time(subject, before, answer),
            Sort::Name | Sort::Code => object(subject, before, answer, rest),
        }));
        at += found.map_or(1, |found| found.length);
    }
    facts
}

/// For a sentence with a subject of its own. The title says where to look, and what "the" means.
pub(super) fn about_another(words: &[Word], title: &str) -> Vec<Fact> {
    let Some(verb) = verb_at(words).filter(|&verb| verb <= MOST_SUBJECT_WORDS) else {
        return Vec::new();
    };
    let (head, predicate) = words.split_at(verb);
    let leans = |word: &Word| {
        word.pause.is_some() || [POINTERS, JOINTS, FILLERS].iter().any(|own| word.is_any_case(own))
    };
    let is_full_name = verb > 1 && span(head).is_some_and(|name| name.length == verb);
    let is_noun_phrase =
        (verb > 1 && head[0].is_any_case("the a an each every")) || head[0].is_code;
    if head.iter().any(leans) || !(is_noun_phrase || is_full_name) {
        return Vec::new();
    }
    let place = |fact: Fact| Fact::new(located(title, &fact.ask), &fact.answer);
    inverted(&uncapitalised(head), predicate).into_iter().map(place).collect()
}

// Below, `before` runs from the verb to the answer, and `rest` from the answer on.

fn count(subject: &str, before: &[Word], answer: &Span, rest: &[Word]) -> Option<Fact> {
    let ask = match (before, unit(answer, rest)) {
        ([has, a, noun, of], None) if has.is("has had") && a.is("a an") && of.is("of") => {
            let be = if has.is("has") { "is" } else { "was" };
            let ask = || format!("What {be} the {} of {subject}?", noun.text);
            answer.stands_alone(rest).then(ask)?
        }
        (_, Some(unit)) if can_hang(before) && !before.iter().any(|word| word.is("a an one")) => {
            format!("How many {} {}?", join(unit), turn(subject, before)?)
        }
        _ => return None,
    };
    Some(Fact::new(ask, &answer.text))
}

fn time(subject: &str, before: &[Word], answer: &Span) -> Option<Fact> {
    let clause = less(before, "in on").filter(|_| !is_description(before))?;
    Some(Fact::new(format!("{} {}?", answer.when(), turn(subject, clause)?), &answer.text))
}

fn object(subject: &str, before: &[Word], answer: &Span, rest: &[Word]) -> Option<Fact> {
    // "In the" and a name is seldom a place: "in the Navy".
    let is_in_the = less(before, "the").and_then(|before| less(before, "in")).is_some();
    let before = less(before, "the").unwrap_or(before);
    let says = |list| before.iter().any(|word| word.is(list));
    let fact = |asks: &str, clause: &[Word], relative: &str| {
        let mut fact = Fact::new(format!("{asks} {}?", turn(subject, clause)?), &answer.text);
        let role = format!("the {KIND} {relative} {subject} {}", join(clause));
        fact.role = (clause.len() <= MOST_IN_ROLE).then_some(role);
        Some(fact)
    };
    if let Some(clause) = less(before, "in at").filter(|_| answer.sort == Sort::Name)
        && !is_description(before)
        && (says(LOCATIVES) || (can_hang(before) && !is_in_the && !says(ROLES_FOLLOW)))
    {
        return fact("Where", clause, "where");
    }
    // "Is a town in X" does not turn round as "is a member of X" does.
    if answer.opens_list(rest)
        || !can_hang(before)
        || (is_description(before) && less(before, "of").is_none())
    {
        return None;
    }
    if says("married") && before.len() <= 3 && less(before, "in at").is_none() {
        let fact = Fact::new(format!("Who did {subject} marry?"), &answer.text);
        return Some(fact.with_role(format!("the spouse of {subject}")));
    }
    let is_person = says(PEOPLE_FOLLOW) && !says(LOCATIVES) && less(before, "in").is_none();
    fact(if is_person { "Who" } else { "What" }, before, "that")
}

/// `words` without the last, if that is on `list` and is not the verb.
fn less<'a>(words: &'a [Word], list: &str) -> Option<&'a [Word]> {
    let (last, rest) = words.split_last()?;
    (last.is(list) && !rest.is_empty()).then_some(rest)
}

fn is_description(before: &[Word]) -> bool {
    matches!(before, [verb, article, ..] if verb.is(COPULAS) && article.is(ARTICLES))
}

/// Whether a question that ends so reads well: a verb alone, or a few words and one preposition.
fn can_hang(before: &[Word]) -> bool {
    match less(before, "of for to from with by in on at into as") {
        Some(clause) => {
            before.len() <= MOST_HANGING
                && !clause.iter().any(|word| word.is(PREPOSITIONS) || word.is_capital())
        }
        None => matches!(before, [verb] if !verb.is(COPULAS) && !verb.is(MODALS)),
    }
}

/// "did X win" from "X won". `clause` begins with the verb.
fn turn(subject: &str, clause: &[Word]) -> Option<String> {
    let (verb, rest) = clause.split_first()?;
    let is_participle = |word: &Word| {
        word.text.ends_with("ed") || word.is_verb() || word.is("been run written taken given")
    };
    let is_perfect = verb.is("has had") && rest.first().is_some_and(is_participle);
    let turned = if verb.is(COPULAS) || verb.is(MODALS) || is_perfect {
        format!("{} {subject}", verb.text)
    } else {
        let (auxiliary, plain) = lexicon::conjugate(&verb.text)?;
        format!("{auxiliary} {subject} {plain}")
    };
    Some(format!("{turned} {}", join(rest)).trim_end().to_owned())
}
