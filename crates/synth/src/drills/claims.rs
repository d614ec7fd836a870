//! Claims and questions of yes or no, each split into steps whose made-up answers settle it.

use fastrand::Rng;
use hopscotch_data::Question;

use super::comparisons::{country, date, years};
use super::phrases::Sort::{self, Group, Person, Place, Work};
use super::plans::describe;
use super::slots::{fill, pick};
use super::{NewName, worked};
use crate::english::capitalised;

#[derive(Clone, Copy)]
enum Value {
    Name,
    Year,
    Amount,
    Country,
    Nationality,
    /// One of a slot's words.
    Word(&'static str),
}

use Value::{Amount, Country, Name, Nationality, Word, Year};

type Statement = (Sort, Value, &'static str);

/// What is said of `_`, with `@` for the value.
#[rustfmt::skip]
const STATEMENTS: &[Statement] = &[
    (Work, Name, "_ was {made:2} by @"),
    (Work, Name, "_ was {made:2} by @"),
    (Work, Name, "@ {made:1} _"),
    (Work, Name, "@ {doer:1} _"),
    (Work, Name, "@ {did} _"),
    (Work, Name, "_ is a {work} by @"),
    (Work, Name, "@ {is} the {doer} of _"),
    (Work, Name, "the {role} of _ {is} @"),
    (Work, Name, "_ {placed} {placed:1} in @"),
    (Work, Name, "_ {stands:1} in @"),
    (Work, Year, "_ was {made:2} in @"),
    (Work, Year, "_ {came out,appeared,premiered} in @"),
    (Work, Year, "_ is a @ {work}"),
    (Work, Amount, "_ is @ {metres,feet,kilometres} {tall,long,high}"),
    (Person, Name, "_ was born in @"),
    (Person, Name, "_ {stayed:1} in @"),
    (Person, Name, "_ {met:1} @"),
    (Person, Name, "_ {joined:1} @"),
    (Person, Name, "@ {is} the {kin} of _"),
    (Person, Year, "_ was born in @"),
    (Person, Year, "_ {stayed:1} in @"),
    (Person, Country, "_ was born in @"),
    (Person, Country, "_ {is,was,comes,came} from @"),
    (Person, Nationality, "_ {is} @"),
    (Person, Nationality, "_ {is} a @ {person}"),
    (Person, Word("{person}"), "_ {is} a @"),
    (Place, Name, "the {part} of _ is @"),
    (Place, Name, "@ is the {part} of _"),
    (Place, Name, "_ {is,lies,is located} in @"),
    (Place, Name, "_ {stands:1} on the @"),
    (Place, Name, "the @ flows through _"),
    (Place, Country, "_ {is,lies,is located} in @"),
    (Place, Country, "_ is a {city,town,mountain,lake,island} in @"),
    (Place, Amount, "_ has @ {things}"),
    (Group, Name, "_ {placed} {placed:1} in @"),
    (Group, Name, "the {detail} of _ is @"),
    (Group, Year, "_ was {founded,formed,opened} in @"),
    (Group, Amount, "_ {has,had} @ {things}"),
];

/// That `_` is earlier than `@`, that it is later, and the question that dates each.
#[rustfmt::skip]
const ORDERS: &[[&str; 3]] = &[
    ["_ was born {before,earlier than} @", "_ was born {after,later than} @", "When was _ born?"],
    ["_ is older than @", "_ is younger than @", "When was _ born?"],
    ["_ is older than @", "_ is younger than @", "When was _ born?"],
    ["_ was {founded,built} before @", "_ was {founded,built} after @", "When was _ {founded,built}?"],
    ["_ died before @", "_ died after @", "When did _ die?"],
    ["_ {came out,was released} before @", "_ {came out,was released} after @", "When was _ released?"],
    ["_ was {made:2} before @", "_ was {made:2} after @", "When was _ {made:2}?"],
];

/// The claim, its steps with their answers, and any reasoning from those.
type Parts = (String, Vec<(String, String)>, Option<String>);

pub(super) fn draw(name: NewName, rng: &mut Rng) -> Question {
    let (holds, asks) = (rng.bool(), rng.bool());
    let (claim, steps, reasoning) = match rng.u32(..100) {
        0..40 => order(holds, asks, name, rng),
        40..50 => two_facts(holds, name, rng),
        50..62 => two_subjects(holds, asks, name, rng),
        share => one_fact(holds, asks, share < 88, name, rng),
    };
    let steps =
        steps.into_iter().map(|(step, answer)| (capitalised(&step), Some(answer))).collect();
    let answer = match (claim.ends_with('?'), holds) {
        (true, _) => verdict(holds),
        (false, true) => "supported".into(),
        (false, false) => "refuted".into(),
    };
    let mut claim = worked(&claim, steps, &answer);
    claim.metadata.insert("facts".into(), Vec::from_iter(reasoning).into());
    claim
}

fn verdict(holds: bool) -> String {
    if holds { "yes" } else { "no" }.into()
}

/// A statement about `_` as a sentence: a question if one `asks`, and its verb can be put first.
fn sentence(statement: &str, asks: bool) -> String {
    let verb = ["is", "was", "are"].into_iter().find_map(|verb| {
        Some((verb, statement.split_once(&format!(" {verb} ")).filter(|_| asks)?))
    });
    match verb {
        Some((verb, (subject, rest))) => format!("{verb} {subject} {rest}?"),
        None => format!("{statement}."),
    }
}

fn one_fact(holds: bool, asks: bool, is_bridged: bool, name: NewName, rng: &mut Rng) -> Parts {
    let (mut sort, mut steps) = (pick(STATEMENTS, rng).0, Vec::new());
    let mut described = name(rng);
    let mut named = described.clone();
    if is_bridged {
        let (next, [description, step]) = describe(sort, true, rng);
        steps.push((step.replace('_', &named), name(rng)));
        (sort, described, named) = (next, description.replace('_', &described), "#1".into());
    }
    let said = sentence(&fact(|it| it.0 == sort, name, rng), asks);
    steps.push((said.replace('_', &named), verdict(holds)));
    (said.replace('_', &described), steps, None)
}

/// Two verdicts, of which a false claim has one or both wrong.
fn halves(holds: bool, rng: &mut Rng) -> [String; 2] {
    let wrong = if holds { 0 } else { rng.u32(1..4) };
    [wrong & 1 == 0, wrong & 2 == 0].map(verdict)
}

fn two_facts(holds: bool, name: NewName, rng: &mut Rng) -> Parts {
    let (subject, sort) = (name(rng), pick(STATEMENTS, rng).0);
    let facts = [(); 2].map(|()| fact(|it| it.0 == sort && it.2.starts_with("_ "), name, rng));
    let claim = format!("{} and{}.", facts[0].replace('_', &subject), facts[1].replace('_', ""));
    let steps = facts.map(|it| sentence(&it, false).replace('_', &subject));
    (claim, steps.into_iter().zip(halves(holds, rng)).collect(), None)
}

fn two_subjects(holds: bool, asks: bool, name: NewName, rng: &mut Rng) -> Parts {
    let [a, b] = [name(rng), name(rng)];
    let kind = fill([*pick(&["{person}", "{work}", "{group}"], rng)], rng).concat();
    let nationality = country(rng)[0];
    let (of_both, of_each) = match rng.u32(..3) {
        0 => (nationality.to_owned(), nationality.to_owned()),
        _ => (format!("{kind}s"), format!("a {kind}")),
    };
    let claim =
        sentence(&format!("_ are both {of_both}"), asks).replace('_', &format!("{a} and {b}"));
    let steps = [a, b].map(|it| sentence(&format!("_ is {of_each}"), asks).replace('_', &it));
    (claim, steps.into_iter().zip(halves(holds, rng)).collect(), None)
}

fn order(holds: bool, asks: bool, name: NewName, rng: &mut Rng) -> Parts {
    let (names, years) = ([name(rng), name(rng)], years(rng));
    let says_later = (years[0] > years[1]) == holds;
    let phrases = pick(ORDERS, rng);
    let [claim, step] = fill([phrases[usize::from(says_later)], phrases[2]], rng);
    let steps = [0, 1].map(|side| (step.replace('_', &names[side]), date(years[side], rng)));
    let (way, winner) = (if says_later { "Later" } else { "Earlier" }, usize::from(!holds));
    let ([a, b], [of_a, of_b]) = (years, &names);
    // As a choice between two is worded, so that what is learnt for one serves the other.
    let reasoning = format!(
        "{a} for {of_a}, {b} for {of_b}. {way}: {} for {}. Asked: {of_a}.",
        years[winner], names[winner]
    );
    (sentence(&claim, asks).replace('@', of_b).replace('_', of_a), steps.into(), Some(reasoning))
}

/// A statement about `_`.
fn fact(fits: impl Fn(&Statement) -> bool, name: NewName, rng: &mut Rng) -> String {
    let fitting: Vec<_> = STATEMENTS.iter().filter(|it| fits(it)).collect();
    let &&(_, value, statement) = pick(&fitting, rng);
    let value = match value {
        Name => name(rng),
        Year => years(rng)[0].to_string(),
        Amount => {
            let most = *pick(&[12, 100, 9000], rng);
            rng.u32(2..most).to_string()
        }
        Country | Nationality => country(rng)[usize::from(matches!(value, Country))].into(),
        Word(slot) => fill([slot], rng).concat(),
    };
    fill([statement], rng).concat().replace('@', &value)
}
