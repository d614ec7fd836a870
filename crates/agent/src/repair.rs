//! Mending a plan that runs on. This is not in the paper, and each part is off unless the pack turns it on.

use serde::Deserialize;

use crate::metrics::normalize;
use crate::plan::{references, rewrite};
use crate::question::{Wanted, wanted};
use crate::words::compares;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Repair {
    pub max_steps: Option<usize>,
    /// Drop a last line that the token limit cut short.
    pub drop_unfinished: bool,
    drop_repeats: bool,
    /// Stored packs have these two keys, which do nothing.
    #[serde(rename = "drop_surplus")]
    _drop_surplus: bool,
    #[serde(rename = "link")]
    _link: bool,
}

impl Repair {
    /// Mends `steps`, and returns a sentence on each change.
    pub fn apply(&self, steps: &mut Vec<String>) -> Vec<String> {
        let mut changes = Vec::new();
        if self.drop_repeats && drop_repeats(steps) {
            changes.push("The plan repeats itself; the repeats were dropped.".to_owned());
        }
        if let Some(limit) = self.max_steps.filter(|&limit| limit < steps.len()) {
            steps.truncate(limit);
            changes.push(format!("The plan runs on; it was cut after step {limit}."));
        }
        changes
    }
}

/// Whether each step feeds the next, so that the last one's answer answers `question`.
pub(crate) fn is_chain(question: &str, steps: &[String]) -> bool {
    if let [only] = steps {
        return normalize(only) == normalize(question);
    }
    let follows = |(previous, step): (usize, &String)| {
        references(step).count() > 0 && references(step).all(|k| k == previous)
    };
    let wants_a_fact = !compares(question) && wanted(question) != Wanted::YesOrNo;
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
