//! A2Search's scores, for questions that have several right answers.

use std::collections::BTreeSet;

use super::normalize;

/// The most rollouts that [`at_k`] takes, since it visits every subset of them.
pub const MOST_SAMPLES: usize = 16;

/// How one rollout's answers fared against a question's references.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hits {
    /// For each reference, whether an answer matched it.
    pub matched: Vec<bool>,
    /// How many different answers were given.
    pub predictions: usize,
}

/// Expected scores over k rollouts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct AtK {
    /// AnsF1@k.
    pub ans_f1: f64,
    /// Recall@k: the share of the references that some rollout gave.
    pub recall: f64,
}

impl Hits {
    /// Matches answers to references, each of which is a list of aliases.
    ///
    /// Answers that are equal once normalised count once, and each hits at most one reference.
    pub fn new(predictions: &[impl AsRef<str>], references: &[Vec<impl AsRef<str>>]) -> Self {
        let given = predictions.iter().map(AsRef::as_ref).filter(|text| !text.trim().is_empty());
        let predictions: BTreeSet<String> = given.map(normalize).collect();
        let references: Vec<Vec<String>> = references
            .iter()
            .map(|aliases| aliases.iter().map(|alias| normalize(alias.as_ref())).collect())
            .collect();
        let mut holders = vec![None; references.len()];
        for prediction in &predictions {
            assign(prediction, &references, &mut holders, &mut vec![false; references.len()]);
        }
        let matched = holders.iter().map(Option::is_some).collect();
        Self { matched, predictions: predictions.len() }
    }

    /// How many references were matched.
    pub fn count(&self) -> usize {
        self.matched.iter().filter(|matched| **matched).count()
    }

    /// AnsF1: the harmonic mean of precision over the answers and recall over the references.
    pub fn ans_f1(&self) -> f64 {
        2.0 * self.count() as f64 / (self.predictions + self.matched.len()).max(1) as f64
    }
}

/// Gives `prediction` a reference, moving an earlier one on if references share an alias.
fn assign<'a>(
    prediction: &'a String,
    references: &[Vec<String>],
    holders: &mut [Option<&'a String>],
    tried: &mut [bool],
) -> bool {
    for (place, aliases) in references.iter().enumerate() {
        if !tried[place] && aliases.contains(prediction) {
            tried[place] = true;
            if holders[place].is_none_or(|holder| assign(holder, references, holders, tried)) {
                holders[place] = Some(prediction);
                return true;
            }
        }
    }
    false
}

/// The mean scores of every choice of `k` of one question's rollouts. A right answer that several
/// of them repeat costs no precision.
///
/// `None` unless `1 <= k <= rollouts.len() <= MOST_SAMPLES`.
pub fn at_k(rollouts: &[Hits], k: usize) -> Option<AtK> {
    if !(1..=rollouts.len()).contains(&k) || rollouts.len() > MOST_SAMPLES {
        return None;
    }
    let (mut ans_f1, mut recall, mut subsets) = (0.0, 0.0, 0.0);
    for subset in (0..1_u32 << rollouts.len()).filter(|subset| subset.count_ones() as usize == k) {
        let chosen = rollouts.iter().enumerate().filter(|(place, _)| subset >> place & 1 == 1);
        let scores = together(&chosen.map(|(_, hits)| hits).collect::<Vec<_>>());
        ans_f1 += scores.ans_f1;
        recall += scores.recall;
        subsets += 1.0;
    }
    Some(AtK { ans_f1: ans_f1 / subsets, recall: recall / subsets })
}

fn together(rollouts: &[&Hits]) -> AtK {
    let hits: usize = rollouts.iter().map(|hits| hits.count()).sum();
    if hits == 0 {
        return AtK { ans_f1: 0.0, recall: 0.0 };
    }
    let predictions: usize = rollouts.iter().map(|hits| hits.predictions).sum();
    let references = rollouts.iter().map(|hits| hits.matched.len()).max().unwrap_or_default();
    let is_hit =
        |place: &usize| rollouts.iter().any(|hits| hits.matched.get(*place) == Some(&true));
    let recall = (0..references).filter(is_hit).count() as f64 / references as f64;
    let precision = hits as f64 / predictions as f64;
    AtK { ans_f1: 2.0 * precision * recall / (precision + recall), recall }
}
