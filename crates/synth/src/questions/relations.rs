//! The facts that reference works state in set phrases: who made a thing, and when and where.

use super::facts::{Fact, KIND, SUBJECT};
use super::lexicon::{
    AGENTS, EVENTS, JOINTS, LOCATIVES, NATIONALITIES, PLACES, RECORDINGS, WORKS, WRITINGS,
};
use super::sentences::{Word, words};
use super::spans::{Sort, Span, span};
use super::subject::{Subject, description};

/// Birth and death, from the brackets after a name: "4 May 1902 in Kessling – 1980".
pub(super) fn life(aside: &str) -> Vec<Fact> {
    let dates = aside.rsplit(';').next().unwrap_or_default().replace(" - ", "–");
    let (birth, death) = match dates.split_once('–') {
        Some(both) => both,
        None => (dates.split_once("born ").map_or("", |(_, birth)| birth), ""),
    };
    let mut facts = Vec::new();
    for (part, asked, noun) in [
        (birth.trim().trim_start_matches("born"), format!("was {SUBJECT} born"), "birthplace"),
        (death, format!("did {SUBJECT} die"), "place of death"),
    ] {
        let part = words(part);
        let Some(date) = span(&part).filter(Span::is_time) else { continue };
        facts.push(Fact::new(format!("{} {asked}?", date.when()), &date.text));
        if let [within, rest @ ..] = &part[date.length..]
            && let Some(place) = name(rest).filter(|_| within.is("in"))
        {
            let fact = Fact::new(format!("Where {asked}?"), &place.text);
            facts.push(fact.with_role(format!("the {noun} of {SUBJECT}")));
        }
    }
    facts
}

/// What the set phrases of `predicate` say of `subject`.
pub(super) fn of(predicate: &[Word], subject: &Subject) -> Vec<Fact> {
    let mut facts = described(predicate, subject);
    // Past a word that brings in something else, a participle may be about that.
    let digresses = |(at, word): (usize, &Word)| {
        (word.is(JOINTS) && !word.is("and") && !(word.is("who") && subject.is_person))
            || (at > 1 && word.is("based from of for about to"))
    };
    let end = predicate.iter().enumerate().position(digresses).unwrap_or(predicate.len());
    for at in 1..end {
        // "Written and directed by" credits one name twice.
        let (verb, preposition, rest) = match &predicate[at..] {
            [verb, and, _, preposition, rest @ ..] if and.is("and") => (verb, preposition, rest),
            [verb, preposition, rest @ ..] => (verb, preposition, rest),
            _ => continue,
        };
        if preposition.is("by") && !subject.is_person {
            facts.extend(agent(verb, rest));
        } else if verb.is(EVENTS)
            && preposition.is("in on at")
            && (at == 1 || verb.is("born") == subject.is_person)
        {
            facts.extend(event(verb, rest));
        }
    }
    facts
}

/// From "is a 1962 drama", "is a town in Teravia", "was a French poet" and "is a novel by".
fn described(predicate: &[Word], subject: &Subject) -> Vec<Fact> {
    let phrase = description(predicate);
    let (Some(first), Some(noun)) = (phrase.first(), phrase.last()) else { return Vec::new() };
    let mut facts = Vec::new();
    if noun.is(WORKS) && span(phrase).is_some_and(|year| year.sort == Sort::Year) {
        facts.push(Fact::new(format!("In what year did {SUBJECT} come out?"), &first.text));
    }
    if subject.is_person
        && first.is(NATIONALITIES)
        && phrase.get(1).is_some_and(|next| !next.is_capital())
    {
        let ask = format!("What nationality {} {SUBJECT}?", predicate[0].text);
        facts.push(Fact::new(ask, &first.text));
    }
    let [preposition, rest @ ..] = &predicate[2 + phrase.len()..] else { return facts };
    let (found, ask, role) = match preposition.text.as_str() {
        "by" if noun.is(WRITINGS) => (maker(rest), "Who wrote", "author of"),
        "by" if noun.is(RECORDINGS) => (maker(rest), "Who performed", "performer of"),
        "in" if noun.is(PLACES) => (name(rest), "Where is", &*format!("{KIND} that contains")),
        "of" if noun.is("son daughter") => (maker(rest), "Who was the parent of", "parent of"),
        _ => return facts,
    };
    facts.extend(found.map(|found| {
        Fact::new(format!("{ask} {SUBJECT}?"), &found.text)
            .with_role(format!("the {role} {SUBJECT}"))
    }));
    facts
}

fn agent(participle: &Word, rest: &[Word]) -> Option<Fact> {
    let [_, past, doer] = AGENTS.iter().find(|[own, ..]| *own == participle.text)?;
    let fact = Fact::new(format!("Who {past} {SUBJECT}?"), &maker(rest)?.text);
    Some(fact.with_role(format!("the {doer} of {SUBJECT}")))
}

/// From "released in 1962" and "born in Kessling on 4 May 1902". `rest` follows the preposition.
fn event(participle: &Word, mut rest: &[Word]) -> Vec<Fact> {
    let is_lasting = participle.is("located situated headquartered buried");
    let (be, done) = (if is_lasting { "is" } else { "was" }, &participle.text);
    let role = match done.as_str() {
        "born" => format!("the birthplace of {SUBJECT}"),
        "located" | "situated" => format!("the {KIND} that contains {SUBJECT}"),
        _ => format!("the {KIND} where {SUBJECT} {be} {done}"),
    };
    let (mut facts, mut has_place) = (Vec::new(), false);
    while let Some(found) = span(past_the(rest)).filter(|found| found.stands_alone(past_the(rest)))
    {
        if found.is_time() {
            facts.push(Fact::new(format!("{} {be} {SUBJECT} {done}?", found.when()), &found.text));
        } else if found.sort == Sort::Name && participle.is(LOCATIVES) && !has_place {
            let fact = Fact::new(format!("Where {be} {SUBJECT} {done}?"), &found.text);
            facts.push(fact.with_role(role.clone()));
            has_place = true;
        }
        // A town may be followed by its country, and either by the date.
        rest = match &past_the(rest)[found.length..] {
            [within, next @ ..] if within.is("in on at") => next,
            next if found.sort == Sort::Name => next,
            _ => break,
        };
    }
    facts
}

fn past_the(words: &[Word]) -> &[Word] {
    &words[usize::from(words.first().is_some_and(|word| word.is("the")))..]
}

/// From "Tomas Renn directed it" and "Lia Corvane composed its score".
pub(super) fn credits(words: &[Word]) -> Option<Fact> {
    let who = span(words).filter(|who| who.sort == Sort::Name && !words[0].is("The"))?;
    let [verb, object, rest @ ..] = &words[who.length..] else { return None };
    let [_, past, doer] = AGENTS.iter().find(|[_, past, _]| *past == verb.text)?;
    let made = match rest {
        _ if object.is("it") => SUBJECT.to_owned(),
        [part, ..] if object.is("its the") && part.is("score music screenplay script") => {
            format!("the {} of {SUBJECT}", part.text)
        }
        _ => return None,
    };
    let fact = Fact::new(format!("Who {past} {made}?"), &who.text);
    Some(fact.with_role(format!("the {doer} of {made}")))
}

/// The whole name that `words` begins with, after any "the".
fn name(words: &[Word]) -> Option<Span> {
    let words = past_the(words);
    span(words).filter(|name| name.sort == Sort::Name && name.stands_alone(words))
}

/// The one name after "by", past a description such as "the French poet".
fn maker(words: &[Word]) -> Option<Span> {
    let words = past_the(words);
    for at in 0..words.len().min(6) {
        if let Some(name) = name(&words[at..]) {
            let is_whole = at == 0 || !words[at - 1].is_capital();
            return (is_whole && !name.opens_list(&words[at..])).then_some(name);
        }
        if words[at].ends_phrase() || words[at].pause.is_some() {
            break;
        }
    }
    None
}
