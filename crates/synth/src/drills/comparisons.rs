//! Questions that set two things side by side, with made-up dates, counts and countries.

use fastrand::Rng;
use hopscotch_data::Question;

use super::slots::{fill, pick, with_words};
use super::worked;
use crate::countries::COUNTRIES;
use crate::questions::lexicon::MONTHS;

#[derive(Clone, Copy)]
enum Measure {
    /// With the words that ask for the lesser, and for the greater.
    Date(&'static str, &'static str),
    Amount(&'static str, &'static str),
    Country,
}

const WHEN: Measure = Measure::Date("{first,earlier}", "{later,later,last,more recently}");
const AGE: Measure = Measure::Date("older", "younger");

/// A question about `A` and `B`, in which `%` says which way round; and its step.
#[rustfmt::skip]
const DIRECT: &[(Measure, &str, &str)] = &[
    (WHEN, "Who was born %, A or B?", "When was _ born?"),
    (WHEN, "Was A or B born %?", "When was _ born?"),
    (WHEN, "Which {person} was born %, A or B?", "When was _ born?"),
    (WHEN, "{Between,Of,Out of} A and B, who was born %?", "When was _ born?"),
    (WHEN, "Who died %, A or B?", "When did _ die?"),
    (WHEN, "Which {film,film,album,song,game} {came out,was released} %, A or B?", "When was _ released?"),
    (WHEN, "Which {film,film,album,song,game} {came out,was released} %, A or B?", "When was _ released?"),
    (WHEN, "Which {work} was {made:2} %, A or B?", "When was _ {made:2}?"),
    (WHEN, "Which was {founded,built} %, A or B?", "When was _ {founded,built}?"),
    (WHEN, "Which {group} was {founded,established,formed,started} %, A or B?", "When was _ {founded,established,formed,started}?"),
    (WHEN, "Which {open/opened,close/closed,happen/happened,begin/began:1} %, A or B?", "When did _ {open/opened,close/closed,happen/happened,begin/began}?"),
    (AGE, "Who is %, A or B?", "When was _ born?"),
    (AGE, "Who is %, A or B?", "When was _ born?"),
    (AGE, "Which {person} is %, A or B?", "When was _ born?"),
    (Measure::Date("older", "newer"), "Which {group} is %, A or B?", "When was _ founded?"),
    (Measure::Amount("fewer", "more"), "Which {group} has % {things}, A or B?", "How many {things} does _ have?"),
    (Measure::Amount("{shorter,lower}", "{taller,higher}"), "Which {mountain ,building ,}is %, A or B?", "How tall is _?"),
    (Measure::Amount("shorter", "longer"), "Which {river ,bridge ,}is %, A or B?", "How long is _?"),
    (Measure::Country, "{Are,Were} {both ,}A and B from the same country?", "What nationality is _?"),
    (Measure::Country, "{Do,Did} A and B {have,share} the same nationality?", "What nationality is _?"),
    (Measure::Country, "Are {both ,}A and B located in the same country?", "Which country is _ in?"),
    (Measure::Country, "Are the {films,bands,movies} A and B from the same country?", "Which country is _ from?"),
];

/// The same, about whoever made `A` and `B`.
#[rustfmt::skip]
const BRIDGED: &[(Measure, &str, &str)] = &[
    (WHEN, "Which film has the {maker} {who was ,}born %, A or B?", "When was _ born?"),
    (WHEN, "Which {work} has the {maker} who died %, A or B?", "When did _ die?"),
    (WHEN, "Which film has the {maker} {who ,}died %, A or B?", "When did _ die?"),
    (WHEN, "Whose {maker} was born %, A or B?", "When was _ born?"),
    (AGE, "Which film {has the/who is,whose/is} {maker} {has the/who is,whose/is:1} %, A or B?", "When was _ born?"),
    (Measure::Country, "Are the {maker}s of A and B from the same country?", "What nationality is _?"),
    (Measure::Country, "Do the {maker} of A and the {maker} of B {have,share} the same nationality?", "What nationality is _?"),
];

pub(super) fn draw(names: [&str; 2], bridges: [&str; 2], rng: &mut Rng) -> Question {
    let is_bridged = rng.u32(..10) < 3;
    let &(measure, question, step) = pick(if is_bridged { BRIDGED } else { DIRECT }, rng);
    let wants_greater = rng.bool();
    let (way, values, answer) = match measure {
        Measure::Country => {
            let (values, is_same) = countries(rng);
            ("", values, if is_same { "yes" } else { "no" })
        }
        Measure::Date(lesser, greater) | Measure::Amount(lesser, greater) => {
            let is_date = matches!(measure, Measure::Date(..));
            let numbers = if is_date { years(rng) } else { amounts(rng) };
            let winner = usize::from((numbers[1] > numbers[0]) == wants_greater);
            let values = numbers.map(|it| if is_date { date(it, rng) } else { it.to_string() });
            (if wants_greater { greater } else { lesser }, values, names[winner])
        }
    };
    let [question, step, first] =
        fill([&question.replace('%', way), step, "Who {maker:1} _?"], rng);
    let ask = |step: &str, subjects: [&str; 2], answers: [&str; 2]| {
        [0, 1].map(|side| (step.replace('_', subjects[side]), Some(answers[side].to_owned())))
    };
    let values = values.each_ref().map(String::as_str);
    let steps = match is_bridged {
        true => [ask(&first, names, bridges), ask(&step, ["#1", "#2"], values)].concat(),
        false => ask(&step, names, values).to_vec(),
    };
    worked(&with_words(&question, ["A", "B"], names), steps, answer)
}

/// Near years are as common as far ones, so that every digit comes to decide some.
pub(super) fn years(rng: &mut Rng) -> [u32; 2] {
    let later = if rng.u32(..10) == 0 { rng.u32(1200..1870) } else { rng.u32(1870..2022) };
    let gap = *pick(&[9, 30, 30, 110], rng);
    in_any_order([later, later - rng.u32(1..=gap)], rng)
}

fn amounts(rng: &mut Rng) -> [u32; 2] {
    let most = *pick(&[9, 40, 300, 3000], rng);
    let lesser = rng.u32(2..most);
    in_any_order([lesser, lesser + rng.u32(1..most)], rng)
}

fn in_any_order([a, b]: [u32; 2], rng: &mut Rng) -> [u32; 2] {
    if rng.bool() { [a, b] } else { [b, a] }
}

pub(super) fn date(year: u32, rng: &mut Rng) -> String {
    let (day, month) = (rng.u32(1..29), *pick(&MONTHS.split(' ').collect::<Vec<_>>(), rng));
    match rng.u32(..3) {
        0 => year.to_string(),
        1 => format!("{day} {month} {year}"),
        _ => format!("{month} {day}, {year}"),
    }
}

/// Its adjective, and then its names. The list begins with those that passages name most.
pub(super) fn country(rng: &mut Rng) -> Vec<&'static str> {
    let count = COUNTRIES.len() as u64;
    COUNTRIES[rng.u64(..count).min(rng.u64(..count)) as usize].split('/').collect()
}

/// Two countries under any of their names, and whether they are one.
fn countries(rng: &mut Rng) -> ([String; 2], bool) {
    let (first, other) = (country(rng), country(rng));
    let second = if rng.bool() { &first } else { &other };
    ([&first, second].map(|names| pick(names, rng).to_string()), first == *second)
}
