//! A run's mean scores, with their intervals.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::metric::mean;
use crate::{Item, Metric, Scored, ScoresAtK, interval};

/// The scores of a run: overall, by question type and by file.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// Over every question.
    #[serde(flatten)]
    pub overall: Group,
    /// Questions with no type are in none of these.
    pub by_type: BTreeMap<String, Group>,
    /// By the file that the questions came from.
    pub by_file: BTreeMap<String, Group>,
}

/// The scores of some questions.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Group {
    /// How many questions.
    pub n: usize,
    /// How many of them failed.
    pub failed: usize,
    /// Each metric's mean over the questions that it applies to; `None` if there are none.
    #[serde(flatten)]
    pub means: BTreeMap<Metric, Option<f64>>,
    /// How many questions each mean is over.
    pub counts: BTreeMap<Metric, usize>,
    /// The 95% interval of each mean of two questions or more.
    pub intervals: BTreeMap<Metric, [f64; 2]>,
    /// For each k up to the number of samples.
    pub at_k: Vec<ScoresAtK>,
    /// The time that they all took.
    pub seconds: f64,
}

impl Summary {
    /// Averages the scores of a run's questions.
    pub fn new(scored: &[Scored]) -> Self {
        let all: Vec<&Scored> = scored.iter().collect();
        let overall = Group::new(&all);
        let by = |name: fn(&Item) -> Option<&String>| {
            let groups = group_by(scored, |scored| name(scored.item)).into_iter();
            let summarise = |some: Vec<&Scored>| match some.len() == all.len() {
                true => overall.clone(),
                false => Group::new(&some),
            };
            groups.map(|(name, some)| (name, summarise(some))).collect()
        };
        let (by_type, by_file) = (by(|item| item.kind.as_ref()), by(|item| Some(&item.file)));
        Self { overall, by_type, by_file }
    }
}

impl Group {
    /// A metric's mean, if it applies to any of the questions.
    pub fn mean(&self, metric: Metric) -> Option<f64> {
        self.means.get(&metric).copied().flatten()
    }

    fn new(scored: &[&Scored]) -> Self {
        let at_k = |place: usize| {
            let all = || scored.iter().filter_map(|scored| scored.at_k.get(place));
            Some(ScoresAtK {
                k: place + 1,
                ans_f1: mean(all().map(|at_k| at_k.ans_f1))?,
                answer_recall: mean(all().map(|at_k| at_k.answer_recall))?,
            })
        };
        let mut group = Self {
            n: scored.len(),
            failed: scored.iter().filter(|scored| scored.error.is_some()).count(),
            means: BTreeMap::new(),
            counts: BTreeMap::new(),
            intervals: BTreeMap::new(),
            at_k: (0..).map_while(at_k).collect(),
            seconds: scored.iter().map(|scored| scored.seconds).sum(),
        };
        for &metric in Metric::ALL {
            let values: Vec<f64> =
                scored.iter().filter_map(|scored| scored.scores.get(&metric).copied()).collect();
            group.counts.insert(metric, values.len());
            group.intervals.extend(interval(&values).map(|interval| (metric, interval)));
            group.means.insert(metric, mean(values));
        }
        group
    }
}

/// Those with no name are left out.
pub(crate) fn group_by<T>(
    all: &[T],
    name: impl Fn(&T) -> Option<&String>,
) -> BTreeMap<String, Vec<&T>> {
    let mut groups: BTreeMap<String, Vec<&T>> = BTreeMap::new();
    for one in all {
        if let Some(name) = name(one) {
            groups.entry(name.clone()).or_default().push(one);
        }
    }
    groups
}
