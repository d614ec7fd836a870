//! Plans that have been played, for the final call to hold against their question.

use fastrand::Rng;
use hopscotch_data::Question;

use super::comparisons::{country, date, years};
use super::phrases::DESCRIPTIONS;
use super::slots::pick;
use super::{NewName, plans, worked};
use crate::english::capitalised;

/// The question, and whether its plan's last step asks for something else. Other plans go a step
/// too far, so that an earlier step has the answer.
pub(super) fn draw(name: NewName, rng: &mut Rng) -> (Question, bool) {
    let (question, mut steps) = plans::split(&name(rng), rng);
    let answering = steps.len() - 1;
    let [_, other] = plans::end(pick(DESCRIPTIONS, rng).1, rng);
    let other = |hop: usize| capitalised(&other.replace('_', &format!("#{hop}")));
    let share = if answering == 0 { 0 } else { rng.u32(..100) };
    let strays = (15..35).contains(&share) && opening(&other(1)) != opening(&steps[answering]);
    if strays {
        steps[answering] = other(answering);
    } else if share < 15 {
        steps.push(other(steps.len()));
    }
    let answers: Vec<String> = steps.iter().map(|step| answer(step, name, rng)).collect();
    let answer = answers[answering].clone();
    let steps = steps.into_iter().zip(answers.into_iter().map(Some)).collect();
    (worked(&question, steps, &answer), strays)
}

/// The kind of thing that a step asks for, as far as its first word tells.
fn opening(step: &str) -> &str {
    step.split(' ').next().filter(|word| ["Who", "When", "How"].contains(word)).unwrap_or("")
}

fn answer(step: &str, name: NewName, rng: &mut Rng) -> String {
    let says = |any: &[&str]| any.iter().any(|words| step.contains(words));
    if says(&["When", " year", " date"]) {
        date(years(rng)[0], rng)
    } else if says(&["How", "population"]) {
        // Figures would be taken for the result of a sum.
        (*pick(&["several", "a few", "dozens", "many"], rng)).into()
    } else if says(&["country", "nationality"]) {
        country(rng)[usize::from(says(&["country"]))].into()
    } else {
        name(rng)
    }
}
