//! Mending the plans of models that were never trained to write them.
//!
//! None of this is in the paper, and each part is off unless the pack turns it on. The rules read English.

use std::ops::Range;

use serde::Deserialize;

use crate::metrics::normalize;
use crate::plan::{references, rewrite};
use crate::words::{Word, compares, wants_yes_or_no, words};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Repair {
    pub max_steps: Option<usize>,
    /// Drop a last line that the token limit cut short.
    pub drop_unfinished: bool,
    drop_repeats: bool,
    /// Drop what follows once the steps have used every content word of the question.
    drop_surplus: bool,
    /// Make a step that should use the previous answer do so.
    link: bool,
}

impl Repair {
    /// Mends `steps`, and returns a sentence on each change.
    pub fn apply(&self, question: &str, steps: &mut Vec<String>) -> Vec<String> {
        let asked = words(question);
        let mut changes = Vec::new();
        if self.drop_repeats && drop_repeats(steps) {
            changes.push("The plan repeats itself; the repeats were dropped.".to_owned());
        }
        let may_drop = self.drop_surplus && !compares(question);
        let enough = if may_drop { steps_to_cover(&asked, steps) } else { None };
        let limit = enough.into_iter().chain(self.max_steps).min();
        if let Some(limit) = limit.filter(|&limit| limit < steps.len()) {
            steps.truncate(limit);
            changes.push(format!("The plan runs on; it was cut after step {limit}."));
        }
        if self.link && !compares(question) {
            for previous in 1..steps.len() {
                if let Some(linked) = link(question, &asked, &steps[..previous], &steps[previous]) {
                    let number = previous + 1;
                    changes.push(format!(
                        "Step {number} ignores the step before it; it now reads \"{linked}\"."
                    ));
                    steps[previous] = linked;
                }
            }
        }
        changes
    }
}

/// Whether each step feeds the next, so that the last one's answer answers `question`.
pub(crate) fn is_chain(question: &str, steps: &[String]) -> bool {
    let asked = words(question);
    let wants_a_fact = !compares(question) && !wants_yes_or_no(&asked);
    if let [only] = steps {
        return normalize(only) == normalize(question)
            || (wants_a_fact && steps_to_cover(&asked, steps).is_some());
    }
    let follows = |(previous, step): (usize, &String)| {
        references(step).count() > 0 && references(step).all(|k| k == previous)
    };
    wants_a_fact && steps.iter().enumerate().skip(1).all(follows)
}

fn drop_repeats(steps: &mut Vec<String>) -> bool {
    let mut numbers: Vec<usize> = Vec::new();
    for step in std::mem::take(steps) {
        let step =
            rewrite(&step, |k| numbers.get(k.checked_sub(1)?).map(|number| format!("#{number}")));
        let is_same = |kept: &String| normalize(kept) == normalize(&step);
        let place = steps.iter().position(is_same).unwrap_or(steps.len());
        numbers.push(place + 1);
        if place == steps.len() {
            steps.push(step);
        }
    }
    steps.len() < numbers.len()
}

/// How many steps it takes to use each content word of the question, as often as the question does.
fn steps_to_cover(asked: &[Word], steps: &[String]) -> Option<usize> {
    let mut missing: Vec<&Word> = asked.iter().filter(|word| word.is_content()).collect();
    let last = steps.iter().position(|step| {
        for word in words(step) {
            if let Some(place) = missing.iter().position(|wanted| wanted.is_like(&word)) {
                missing.swap_remove(place);
            }
        }
        missing.is_empty()
    })?;
    Some(last + 1)
}

/// `step` made to use the answer before it, unless it does or it has a subject of its own.
fn link(question: &str, asked: &[Word], earlier: &[String], step: &str) -> Option<String> {
    let previous = format!("#{}", earlier.len());
    let is_own = |k: usize| references(question).all(|literal| literal != k);
    if references(step).any(is_own) {
        // A step can only look back: pointing at itself or ahead is a miscount.
        let mended = rewrite(step, |k| {
            (is_own(k) && !(1..=earlier.len()).contains(&k)).then(|| previous.clone())
        });
        return (mended != step).then_some(mended);
    }
    let said = words(step);
    let replace = |span: Range<usize>, with: &str| {
        Some(format!("{}{with}{}", &step[..span.start], &step[span.end..]))
    };

    // A name that the question does not give is the model's guess at the bridge.
    let is_given = |word: &Word| word.capitalised && word.is_content() && word.is_in(asked);
    let names = names(&said);
    if let Some(name) = names.iter().find(|name| !name.iter().any(is_given)) {
        // In "the director of Vertigo", the step before has already found the director.
        let start = name.first()?.span.start;
        let role = step[..start].rfind("the ").filter(|&at| {
            step[..start].ends_with(" of ")
                && earlier.last().is_some_and(|e| e.contains(&step[at..start]))
        });
        return replace(role.unwrap_or(start)..name.last()?.span.end, &previous);
    }
    let used = words(&earlier.join(" "));
    if names.iter().flat_map(|name| name.iter()).any(|word| is_given(word) && !word.is_in(&used)) {
        return None;
    }
    let pronoun = |any_of: &[&str]| said.iter().find(|word| !word.capitalised && word.is(any_of));
    if let Some(word) = pronoun(&["he", "she", "it", "they", "him", "them"]) {
        return replace(word.span.clone(), &previous);
    }
    if let Some(word) = pronoun(&["his", "her", "its", "their"]) {
        return replace(word.span.clone(), &format!("{previous}'s"));
    }
    Some(format!("{step} ({previous})"))
}

/// The runs of capitalised words after the first word, joined across particles such as "van".
fn names(words: &[Word]) -> Vec<&[Word]> {
    let is_particle =
        |word: &Word| word.is(&["da", "de", "del", "der", "di", "du", "la", "van", "von"]);
    let runs =
        words.get(1..).unwrap_or_default().split(|word| !word.capitalised && !is_particle(word));
    runs.filter(|run| run.iter().any(|word| word.capitalised)).collect()
}
