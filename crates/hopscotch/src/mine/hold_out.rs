//! `--hold-out`: mining scored against answers that the set has and the miner was not given.

use std::fmt;

use anyhow::{Result, ensure};
use hopscotch_agent::metrics::is_correct;
use hopscotch_data::Question;
use hopscotch_selfplay::mining::Mined;
use serde::Serialize;

/// The aliases of each of a question's answers.
type Groups = Vec<Vec<String>>;

/// Leaves each question its first answer, and returns the others.
pub fn take(questions: &mut [Question]) -> Result<Vec<Groups>> {
    ensure!(
        questions.iter().any(|question| question.answer_groups.len() > 1),
        "--hold-out needs questions that have several answers, in metadata.answer_groups; use a set such as AmbigQA"
    );
    let take = |question: &mut Question| {
        let others = question.answer_groups.split_off(question.answer_groups.len().min(1));
        question.golden_answers = question.answer_groups.concat();
        question.metadata.insert("answer_groups".into(), question.answer_groups.clone().into());
        others
    };
    Ok(questions.iter_mut().map(take).collect())
}

/// An answer is right if an alias of it matches one of a held-out answer's.
#[derive(Default, Serialize)]
pub struct Scores {
    mined: usize,
    right: usize,
    held_out: usize,
    found: usize,
    precision: Option<f64>,
    recall: Option<f64>,
    /// The answers that were put to the vote, which show what the judges added.
    candidates: usize,
    right_candidates: usize,
}

impl Scores {
    pub fn new(held_out: &[Groups], results: &[Option<&Mined>]) -> Self {
        let (mut scores, nothing) = (Self::default(), Mined::default());
        for (others, mined) in held_out.iter().zip(results) {
            let Mined { alternatives, candidates, .. } = mined.unwrap_or(&nothing);
            let (wanted, given) = (others.concat(), alternatives.concat());
            let meet =
                |ours: &[String], theirs: &[String]| ours.iter().any(|one| is_correct(one, theirs));
            scores.mined += alternatives.len();
            scores.right += alternatives.iter().filter(|aliases| meet(aliases, &wanted)).count();
            scores.held_out += others.len();
            scores.found += others.iter().filter(|aliases| meet(&given, aliases)).count();
            scores.candidates += candidates.len();
            scores.right_candidates +=
                candidates.iter().filter(|one| is_correct(&one.answer, &wanted)).count();
        }
        let share = |part: usize, whole: usize| (whole > 0).then(|| part as f64 / whole as f64);
        scores.precision = share(scores.right, scores.mined);
        scores.recall = share(scores.found, scores.held_out);
        scores
    }
}

impl fmt::Display for Scores {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { mined, right, held_out, found, candidates, right_candidates, .. } = self;
        let [precision, recall] = [self.precision, self.recall]
            .map(|share| share.map_or("undefined".into(), |share| format!("{share:.2}")));
        writeln!(f, "Precision {precision}: {right} of {mined} mined answers are held-out ones")?;
        writeln!(f, "Recall {recall}: {found} of {held_out} held-out answers were mined")?;
        write!(f, "Before the vote, {right_candidates} of {candidates} answers were held-out ones")
    }
}
