//! Whether the proposer is collapsing on to a few questions.

use std::collections::HashSet;

use hopscotch_agent::metrics::normalize;
use serde::Serialize;

/// Each share is 1 when nothing repeats. They fall as the set grows, so compare sets of one size.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Diversity {
    /// The share of the questions that are distinct.
    pub questions: f32,
    /// The share of their pairs of neighbouring words that are.
    pub bigrams: f32,
    /// The share of their first two words that are.
    pub openings: f32,
    /// The share of their answers that are.
    pub answers: f32,
}

impl Diversity {
    /// Of questions, each with its answer.
    pub fn of<'a>(asked: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let normalised =
            asked.into_iter().map(|(asked, answer)| (normalize(asked), normalize(answer)));
        let (questions, answers): (Vec<_>, Vec<_>) = normalised.unzip();
        let words: Vec<Vec<&str>> = questions.iter().map(|it| it.split(' ').collect()).collect();
        Self {
            questions: distinct(questions.iter()),
            bigrams: distinct(words.iter().flat_map(|words| words.windows(2))),
            openings: distinct(words.iter().map(|words| &words[..words.len().min(2)])),
            answers: distinct(answers.iter()),
        }
    }
}

fn distinct<T: Eq + std::hash::Hash>(items: impl Iterator<Item = T>) -> f32 {
    let mut count = 0_usize;
    let kinds: HashSet<T> = items.inspect(|_| count += 1).collect();
    kinds.len() as f32 / count.max(1) as f32
}
