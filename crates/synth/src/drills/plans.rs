//! Questions that describe a thing instead of naming it, with the steps that unwrap them.

use fastrand::Rng;
use hopscotch_data::Question;

use super::phrases::{ANY_ENDS, CLOSINGS, DESCRIPTIONS, ENDS, OPENINGS, RELATIVES, Sort};
use super::slots::{fill, pick};
use super::worked;
use crate::english::capitalised;

/// How many descriptions a question wraps round its name. With none, it is its own only step.
const DEPTHS: [usize; 10] = [0, 0, 1, 1, 1, 1, 1, 1, 1, 2];

pub(super) fn draw(name: &str, rng: &mut Rng) -> Question {
    let (question, steps) = split(name, rng);
    worked(&question, steps.into_iter().map(|step| (step, None)).collect(), name)
}

/// A question about `name`, and its steps.
pub(super) fn split(name: &str, rng: &mut Rng) -> (String, Vec<String>) {
    let (question, steps) = match rng.u32(..100) {
        0..5 => relative(name, rng),
        5..15 => statement(name, rng),
        _ => nested(name, *pick(&DEPTHS, rng), rng),
    };
    (question, steps.iter().map(|step| capitalised(step)).collect())
}

fn nested(name: &str, depth: usize, rng: &mut Rng) -> (String, Vec<String>) {
    let mut sort = pick(DESCRIPTIONS, rng).0;
    let mut described = match sort {
        Sort::Work if rng.u32(..5) == 0 => fill(["the {work} "], rng).concat() + name,
        _ => name.to_owned(),
    };
    let (mut named, mut steps) = (described.clone(), Vec::new());
    for number in 1..=depth {
        let (next, [description, step]) = describe(sort, number == 1, rng);
        steps.push(step.replace('_', &named));
        (sort, described, named) =
            (next, description.replace('_', &described), format!("#{number}"));
    }
    let [asked, step] = loop {
        let [asked, step] = end(sort, rng);
        // "The director of Jaws's father" would be read the wrong way.
        if depth == 0 || !asked.contains("_'s") {
            break [asked, step];
        }
    };
    steps.push(step.replace('_', &named));
    (asked.replace('_', &described), steps)
}

pub(super) fn describe(sort: Sort, is_of_name: bool, rng: &mut Rng) -> (Sort, [String; 2]) {
    let fits =
        |own: Sort, description: &str| own == sort && (is_of_name || !description.contains("_'s"));
    let fitting: Vec<_> = DESCRIPTIONS.iter().filter(|it| fits(it.0, it.2)).collect();
    let &&(_, next, description, step) = pick(&fitting, rng);
    (next, fill([description, step], rng))
}

/// The outermost question, and the step that asks it.
pub(super) fn end(sort: Sort, rng: &mut Rng) -> [String; 2] {
    let asked = match rng.u32(..10) {
        0 => pick(ANY_ENDS, rng),
        1..4 => {
            let (found, [description, step]) = describe(sort, true, rng);
            let word = if found == Sort::Person { "Who" } else { "What" };
            let is_plain = description.ends_with(" of _") || description.starts_with("_'s");
            let asked = format!("{word} {} {description}?", pick(&["is", "was"], rng));
            return [if is_plain { asked } else { step.clone() }, step];
        }
        _ => &pick(&ENDS.iter().filter(|(own, _)| *own == sort).collect::<Vec<_>>(), rng).1,
    };
    fill([asked, asked], rng)
}

fn statement(name: &str, rng: &mut Rng) -> (String, Vec<String>) {
    let &(sort, opening, first) = pick(OPENINGS, rng);
    let fitting: Vec<_> = CLOSINGS.iter().filter(|(own, ..)| *own == sort).collect();
    let &&(_, closing, second) = pick(&fitting, rng);
    let ([opening, first], [closing, second]) =
        (fill([opening, first], rng), fill([closing, second], rng));
    let steps = vec![first.replace('_', name), second.replace('_', "#1")];
    (format!("{} {closing}", opening.replace('_', name)), steps)
}

fn relative(name: &str, rng: &mut Rng) -> (String, Vec<String>) {
    let [relative, first, second] = pick(RELATIVES, rng);
    let question = match rng.bool() {
        true => format!("Who is {name}'s {relative}?"),
        false => format!("Who is the {relative} of {name}?"),
    };
    let steps = [format!("Who is the {first} of {name}?"), format!("Who is the {second} of #1?")];
    (question, steps.into())
}
