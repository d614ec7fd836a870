//! The scores of what a user is shown: an answer, or that there is none.

use hopscotch_agent::Scoring;
use hopscotch_agent::metrics::{cover_match, is_yes_or_no, normalize, parse_number};

use crate::episode::Attempt;
use crate::{ByMetric, Item, Metric};

/// More would let a whole passage pass for an answer.
const MOST_OTHER_WORDS: usize = 5;

/// An attempt that failed has neither answered nor declined. `ans_f1` is `None` with no gold answer.
pub(crate) fn scores(item: &Item, attempt: &Attempt, ans_f1: Option<f64>) -> ByMetric {
    let answer = attempt.answers.first().filter(|_| !attempt.is_declined);
    let right = answer.zip(attempt.scoring).map_or(0.0, |(answer, scoring)| match scoring {
        Scoring::ExactMatch => is_right(item, answer).into(),
        Scoring::Verdict | Scoring::Number => item.accepts(answer).into(),
        Scoring::AnswerSet => ans_f1.unwrap_or(0.0),
    });
    let mut scores = ByMetric::from([
        (Metric::Answered, answer.is_some().into()),
        match item.golden_answers.is_empty() {
            true => (Metric::Declined, attempt.is_declined.into()),
            false => (Metric::Right, right),
        },
    ]);
    scores.extend(answer.map(|_| (Metric::Precision, right)));
    scores
}

/// Whether the answer holds a gold one with few other words. A yes or a no must come first, and a
/// label or a bare number is right only if it is accurate.
fn is_right(item: &Item, answer: &str) -> bool {
    if item.has_spelt_label() {
        return item.accepts(answer);
    }
    let length = |text: &str| normalize(text).split_whitespace().count();
    let is_brief = |gold: &str| length(answer) <= length(gold) + MOST_OTHER_WORDS;
    item.golden_answers.iter().any(|gold| {
        if is_yes_or_no(gold) {
            return is_brief(gold) && normalize(first_word(answer)) == normalize(gold);
        }
        let are_numbers = parse_number(answer).and(parse_number(gold)).is_some();
        item.accepts(answer) || (!are_numbers && is_brief(gold) && cover_match(answer, &[gold]))
    })
}

/// "No-one" is not a no.
fn first_word(text: &str) -> &str {
    let mut words = text.split(|c: char| !c.is_alphanumeric() && c != '-');
    words.find(|word| word.contains(char::is_alphanumeric)).unwrap_or_default()
}
