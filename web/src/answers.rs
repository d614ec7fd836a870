//! The same questions, as each of a run's checkpoints answered them.

use hopscotch_agent::{Trace, metrics::cover_match};
use serde::{Deserialize, Serialize};

use crate::episode::{Episode, Hop};

/// Checkpoints in the order trained.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct AnswerHistory {
    /// Each has the same questions in the same order.
    pub checkpoints: Vec<Answers>,
}

/// One checkpoint's answers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Answers {
    /// What to call it.
    pub name: String,
    /// One for each question.
    pub attempts: Vec<Attempt>,
}

/// An episode in brief.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attempt {
    /// What was asked.
    pub question: String,
    /// The right answer, as it is shown.
    pub gold: String,
    /// Each hop's question and answer.
    pub hops: Vec<(String, String)>,
    /// The final answer, or all of a list. Empty if it declined.
    pub answer: String,
    /// Whether it declined. It is then its guess that was scored.
    #[serde(default)]
    pub declined: bool,
    /// Whether it was accepted.
    pub right: bool,
}

/// A line of a run's `dev/step-N.jsonl`.
#[derive(Deserialize)]
pub struct Scored {
    /// The accepted answers.
    pub golden_answers: Vec<String>,
    /// Whether the trace's is one.
    pub right: bool,
    /// The episode.
    pub trace: Trace,
}

impl From<Scored> for Attempt {
    fn from(Scored { golden_answers, right, trace }: Scored) -> Self {
        let episode = Episode::of(&trace.events, usize::MAX);
        let hop = |it: &Hop| (it.question.clone(), it.answer().unwrap_or_default().into());
        Self {
            gold: golden_answers.into_iter().next().unwrap_or_default(),
            hops: episode.hops.iter().filter(|it| !it.rests_on_guess).map(hop).collect(),
            answer: if episode.ends_declined { String::new() } else { trace.answers().join("; ") },
            declined: episode.ends_declined,
            question: trace.question,
            right,
        }
    }
}

impl Attempt {
    /// Whether its answer holds the right one, perhaps among other words.
    pub fn is_close(&self) -> bool {
        cover_match(&self.answer, &[&self.gold])
    }
}

impl Answers {
    /// How many it got right.
    pub fn right(&self) -> usize {
        self.attempts.iter().filter(|attempt| attempt.right).count()
    }
}

impl AnswerHistory {
    /// Keeps the questions that every checkpoint was asked.
    pub fn new(mut checkpoints: Vec<Answers>) -> Self {
        let find = |checkpoint: &Answers, question: &str| {
            checkpoint.attempts.iter().find(|attempt| attempt.question == question).cloned()
        };
        let first = checkpoints.first().map(|first| first.attempts.as_slice()).unwrap_or_default();
        let mut shared: Vec<String> = first.iter().map(|it| it.question.clone()).collect();
        shared.retain(|question| checkpoints.iter().all(|it| find(it, question).is_some()));
        for checkpoint in &mut checkpoints {
            checkpoint.attempts = shared.iter().filter_map(|it| find(checkpoint, it)).collect();
        }
        Self { checkpoints }
    }

    /// For each question, 1 if the last checkpoint mended the first's answer, and -1 if it spoilt it.
    pub fn changes(&self) -> Vec<f64> {
        let Some((first, last)) = self.checkpoints.first().zip(self.checkpoints.last()) else {
            return Vec::new();
        };
        let pairs = first.attempts.iter().zip(&last.attempts);
        pairs.map(|(before, after)| f64::from(after.right) - f64::from(before.right)).collect()
    }

    /// An earlier checkpoint, and the place of a question that it got right and the last did not.
    /// A wrong fact comes before an answer that is wordy or cut short.
    pub fn relapse(&self) -> Option<(&Answers, usize)> {
        let (last, earlier) = self.checkpoints.split_last()?;
        let missed = || (0..last.attempts.len()).filter(|&place| !last.attempts[place].right);
        let relapses = earlier.iter().flat_map(|it| missed().map(move |place| (it, place)));
        let relapses = relapses.filter(|(it, place)| it.attempts[*place].right);
        relapses.min_by_key(|&(_, place)| {
            let attempt = &last.attempts[place];
            attempt.is_close() || attempt.gold.contains(&attempt.answer)
        })
    }

    /// The mean of [`AnswerHistory::changes`], and its paired 95% interval.
    pub fn gain(&self) -> Option<(f64, [f64; 2])> {
        let changes = self.changes();
        let interval = hopscotch_eval::interval(&changes).filter(|_| self.checkpoints.len() > 1)?;
        Some((changes.iter().sum::<f64>() / changes.len() as f64, interval))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn checkpoint(marks: &[(&str, bool)]) -> Answers {
        let attempt = |&(question, right): &(&str, bool)| {
            let (gold, hops, answer, declined) = Default::default();
            Attempt { question: question.into(), gold, hops, answer, declined, right }
        };
        Answers { name: String::new(), attempts: marks.iter().map(attempt).collect() }
    }

    #[test]
    fn questions_are_paired_by_their_words_and_one_that_is_not_shared_is_left_out() {
        let before = checkpoint(&[("a", false), ("b", true), ("c", false), ("d", false)]);
        let after = checkpoint(&[("c", true), ("b", false), ("a", true)]);
        let progress = AnswerHistory::new(vec![before, after]);
        assert_eq!(progress.changes(), [1.0, -1.0, 1.0]);
        let (mean, [low, high]) = progress.gain().unwrap();
        assert!(low < 0.0 && (mean - 1.0 / 3.0).abs() < 1e-9 && high > mean);
    }

    #[test]
    fn a_fact_lost_since_any_checkpoint_is_shown_before_a_miss_in_wording() {
        let first = checkpoint(&[("a", true), ("b", false)]);
        let middle = checkpoint(&[("a", true), ("b", true)]);
        let mut last = checkpoint(&[("a", false), ("b", false)]);
        for (attempt, answer) in last.attempts.iter_mut().zip(["In Oslo", "Bergen"]) {
            (attempt.gold, attempt.answer) = ("Oslo".into(), answer.into());
        }
        let progress = AnswerHistory::new(vec![first, middle.clone(), last]);
        assert_eq!(progress.relapse(), Some((&middle, 1)));
    }
}
