//! Questions from any plain clause: turned round where its verb is known, and else echoed.

use super::facts::{Fact, Form, KIND};
use super::lexicon::{
    self, ARTICLES, COPULAS, FILLERS, HEDGES, JOINTS, LOCATIVES, MODALS, POINTERS, PREPOSITIONS,
};
use super::relations::when;
use super::sentences::{Word, join};
use super::spans::{Sort, Span, span};
use super::subject::verb_at;

/// The most words between a verb and the answer.
const MOST_BETWEEN: usize = 8;
/// The lengths of a clause that can be echoed.
const ECHO_WORDS: std::ops::RangeInclusive<usize> = 5..=22;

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
        facts.extend(found.as_ref().and_then(|found| invert(subject, before, found, rest)));
        at += found.map_or(1, |found| found.length);
    }
    facts
}

/// `before` runs from the verb to the answer, and `rest` from the answer on.
fn invert(subject: &str, before: &[Word], answer: &Span, rest: &[Word]) -> Option<Fact> {
    let ends_with = |words: &[Word], list| words.len() > 1 && words[words.len() - 1].is(list);
    let less_one = |words: &'_ [Word]| words.len() - 1;
    let spare = if answer.sort == Sort::Number { HEDGES } else { "the" };
    let before = if ends_with(before, spare) { &before[..less_one(before)] } else { before };
    let bare = &before[..less_one(before)];
    // "Is a town in X" does not turn round as "is a member of X" does.
    let describes = before[0].is(COPULAS) && before.get(1).is_some_and(|next| next.is(ARTICLES));
    if describes && !(ends_with(before, "of") && before.len() <= 5 && answer.sort != Sort::Number) {
        return None;
    }
    let is_object = before.len() == 1 || ends_with(before, PREPOSITIONS);
    let fact = |asks: &str, clause| {
        Some(Fact::new(format!("{asks} {}?", turn(subject, clause)?), &answer.text))
    };
    if answer.sort == Sort::Number {
        let unit = unit(&rest[answer.length - 1..]).filter(|_| is_object && !before[0].is(COPULAS));
        return match before {
            [has, a, noun, of]
                if has.is("has had") && a.is("a an") && of.is("of") && unit.is_none() =>
            {
                let be = if has.is("has") { "is" } else { "was" };
                let ask = format!("What {be} the {} of {subject}?", noun.text);
                answer.stands_alone(rest).then(|| Fact::new(ask, &answer.text))
            }
            _ => fact(&format!("How many {}", join(unit?)), before),
        };
    }
    if !is_object || !answer.stands_alone(rest) {
        return None;
    }
    if answer.is_time() {
        return ends_with(before, "in on").then(|| fact(when(answer), bare))?;
    }
    if ends_with(before, "in at") && bare.last()?.is(LOCATIVES) {
        let role = format!("the {KIND} where {subject} {}", join(bare));
        return Some(fact("Where", bare)?.with_role(role));
    }
    if answer.opens_list(rest) {
        return None;
    }
    if before.iter().any(|word| word.is("married"))
        && before.len() <= 3
        && !ends_with(before, "in at")
    {
        let fact = Fact::new(format!("Who did {subject} marry?"), &answer.text);
        return Some(fact.with_role(format!("the spouse of {subject}")));
    }
    let is_person = ends_with(before, "by")
        || before.iter().any(|word| {
            word.is(
                "stars starred succeeded wife husband father mother brother sister son daughter",
            )
        });
    let fact = fact(if is_person && !ends_with(before, "in") { "Who" } else { "What" }, before)?;
    Some(fact.with_role(format!("the {KIND} that {subject} {}", join(before))))
}

/// "did X win" from "X won". `clause` begins with the verb.
fn turn(subject: &str, clause: &[Word]) -> Option<String> {
    let (verb, rest) = clause.split_first()?;
    let is_participle = |word: &Word| word.text.ends_with("ed") || word.is("been won written sold");
    let is_perfect = verb.is("has had") && rest.first().is_some_and(is_participle);
    let turned = if verb.is(COPULAS) || verb.is(MODALS) || is_perfect {
        format!("{} {subject}", verb.text)
    } else {
        let (auxiliary, plain) = lexicon::conjugate(&verb.text)?;
        format!("{auxiliary} {subject} {plain}")
    };
    Some(format!("{turned} {}", join(rest)).trim_end().to_owned())
}

/// What a number counts: "studio albums". `words` begins with the number's last word.
fn unit(words: &[Word]) -> Option<&[Word]> {
    let is_past = |&at: &usize| words[at - 1].pause.is_some() || words[at].ends_phrase();
    let phrase = &words[1..(1..words.len()).find(is_past).unwrap_or(words.len())];
    let is_plural = |word: &Word| {
        word.text.ends_with('s') || word.is("people children men women feet KB MB GB")
    };
    let noun = phrase.iter().take(3).position(is_plural)?;
    Some(&phrase[..=noun])
}

/// For a sentence with a subject of its own. The title says where to look, and what "the" means.
pub(super) fn about_another(words: &[Word], title: &str) -> Vec<Fact> {
    let Some(verb) = verb_at(words).filter(|&verb| verb <= 5) else { return Vec::new() };
    let (head, predicate) = words.split_at(verb);
    let leans = |word: &Word| {
        word.pause.is_some()
            || word.is_any_case(POINTERS)
            || word.is_any_case(JOINTS)
            || word.is(FILLERS)
    };
    let is_noun_phrase = head[0].is_any_case("the a an each every")
        || head[0].is_code
        || span(head).is_some_and(|name| name.length == verb && verb > 1);
    if head.iter().any(leans) || !is_noun_phrase {
        return Vec::new();
    }
    let place = |fact: Fact| Fact::new(located(title, &fact.ask, true), &fact.answer);
    inverted(&uncapitalised(head), predicate).into_iter().map(place).collect()
}

/// The sentence's first clause with a question word in place of a span, or else with a gap.
pub(super) fn echo(words: &[Word], title: &str) -> Vec<Fact> {
    let ends = |word: &Word| matches!(word.pause, Some(';' | ':'));
    let words = words.split_inclusive(ends).next().unwrap_or_default();
    if !ECHO_WORDS.contains(&words.len()) {
        return Vec::new();
    }
    let asked = |at: usize, length: usize, stand_in: &str| {
        let mut words = words.to_vec();
        let pause = words[at + length - 1].pause;
        words.splice(at..at + length, [Word { text: stand_in.into(), pause, is_code: false }]);
        format!("{}?", uncapitalised(&words))
    };
    let stands_alone = !words.iter().take(4).any(|word| word.is_any_case(POINTERS));
    let mut facts = Vec::new();
    for at in (2..words.len()).filter(|_| stands_alone) {
        let (before, rest) = (&words[at - 1], &words[at..]);
        let Some(found) = span(rest).filter(|found| !found.opens_list(rest)) else { continue };
        let is_object = found.stands_alone(rest)
            && (before.is_verb() || (before.is(PREPOSITIONS) && !before.is("of")));
        let stand_in = match found.sort {
            Sort::Number
                if unit(&rest[found.length - 1..]).is_some()
                    && !before.is_capital()
                    && !before.is(ARTICLES) =>
            {
                "how many"
            }
            Sort::Year if is_object => "what year",
            Sort::Date if is_object => "what date",
            Sort::Name if is_object && before.is("by") => "whom",
            Sort::Name | Sort::Code if is_object => "what",
            _ => continue,
        };
        let ask = located(title, &asked(at, found.length, stand_in), false);
        facts.push(Fact { form: Form::Echo, ..Fact::new(ask, &found.text) });
    }
    let is_plain = |&at: &usize| words[at].text.chars().all(char::is_alphabetic);
    if let Some(at) = (1..words.len()).filter(is_plain).max_by_key(|&at| words[at].text.len()) {
        let ask =
            located(title, &format!("which word fills the gap: {}", asked(at, 1, "___")), false);
        facts.push(Fact { form: Form::Gap, ..Fact::new(ask, &words[at].text) });
    }
    facts
}

/// Puts the title before `ask`, unless that names it. `lowers` is for one that opens with a question word.
fn located(title: &str, ask: &str, lowers: bool) -> String {
    let mut letters = ask.chars();
    let first = letters.next().unwrap_or_default();
    match title.is_empty() || ask.contains(title) {
        true => first.to_uppercase().chain(letters).collect(),
        false if lowers => format!("In {title}, {}{}", first.to_lowercase(), letters.as_str()),
        false => format!("In {title}, {ask}"),
    }
}

/// The words as they stand inside a sentence. Only a grammar word is known not to be a name.
fn uncapitalised(words: &[Word]) -> String {
    let mut words = words.to_vec();
    let lists = [ARTICLES, PREPOSITIONS, JOINTS, "each every all most some"];
    if let Some(first) =
        words.first_mut().filter(|first| lists.iter().any(|list| first.is_any_case(list)))
    {
        first.text = first.text.to_lowercase();
    }
    join(&words)
}
