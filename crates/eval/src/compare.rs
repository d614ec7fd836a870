//! Two runs, question by question.

use std::collections::{BTreeMap, HashMap, VecDeque};

use serde::Serialize;

use crate::bootstrap::interval_of;
use crate::metric::mean;
use crate::summary::group_by;
use crate::{Item, Metric, Scored, interval};

/// How run B differs from run A on the questions that both have.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Comparison {
    /// Over every such question.
    #[serde(flatten)]
    pub overall: Paired,
    /// Questions with no type are in none of these.
    pub by_type: BTreeMap<String, Paired>,
    /// By the file that run A had the questions from.
    pub by_file: BTreeMap<String, Paired>,
    /// How many questions of run A were left out.
    pub only_in_a: usize,
    /// How many questions of run B were left out.
    pub only_in_b: usize,
}

/// The differences on some questions.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Paired {
    /// How many questions.
    pub n: usize,
    /// For each metric that both runs have.
    #[serde(flatten)]
    pub differences: BTreeMap<Metric, Difference>,
}

/// One metric in two runs.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Difference {
    /// How many questions it applies to in both, or for precision in either.
    pub n: usize,
    /// Run A's mean.
    pub a: f64,
    /// Run B's.
    pub b: f64,
    /// B minus A.
    pub difference: f64,
    /// The 95% interval of that, from resampling questions with both their scores.
    pub interval: Option<[f64; 2]>,
}

type Pair<'a> = (&'a Scored<'a>, &'a Scored<'a>);

impl Comparison {
    /// Pairs the questions that have the same wording and gold answers; `None` if there are none.
    pub fn new(a: &[Scored], b: &[Scored]) -> Option<Self> {
        let identity = |item: &Item| (item.key(), item.golden_answers.clone());
        let mut unpaired: HashMap<_, VecDeque<&Scored>> = HashMap::new();
        for scored in b {
            unpaired.entry(identity(scored.item)).or_default().push_back(scored);
        }
        let pairs: Vec<Pair> = a
            .iter()
            .filter_map(|a| Some((a, unpaired.get_mut(&identity(a.item))?.pop_front()?)))
            .collect();
        let by = |name: fn(&Item) -> Option<&String>| {
            let groups = group_by(&pairs, |(a, _)| name(a.item)).into_iter();
            groups.map(|(name, some)| (name, Paired::new(&some))).collect()
        };
        (!pairs.is_empty()).then(|| Self {
            overall: Paired::new(&pairs.iter().collect::<Vec<_>>()),
            by_type: by(|item| item.kind.as_ref()),
            by_file: by(|item| Some(&item.file)),
            only_in_a: a.len() - pairs.len(),
            only_in_b: b.len() - pairs.len(),
        })
    }
}

impl Paired {
    fn new(pairs: &[&Pair]) -> Self {
        let difference = |&metric: &Metric| {
            let values =
                pairs.iter().map(|&&(a, b)| [a, b].map(|it| it.scores.get(&metric).copied()));
            let difference = match metric {
                Metric::Precision => Difference::over_either(values.collect()),
                _ => Difference::over_both(values.filter_map(|[a, b]| a.zip(b)).collect()),
            };
            Some((metric, difference?))
        };
        Self { n: pairs.len(), differences: Metric::ALL.iter().filter_map(difference).collect() }
    }
}

impl Difference {
    fn over_both(values: Vec<(f64, f64)>) -> Option<Self> {
        let differences: Vec<f64> = values.iter().map(|(a, b)| b - a).collect();
        Some(Self {
            n: values.len(),
            a: mean(values.iter().map(|(a, _)| *a))?,
            b: mean(values.iter().map(|(_, b)| *b))?,
            interval: interval(&differences),
            difference: mean(differences)?,
        })
    }

    /// Each run's mean is over its own values. The questions that both answered would hide all that
    /// one of them gains by declining.
    fn over_either(mut values: Vec<[Option<f64>; 2]>) -> Option<Self> {
        values.retain(|pair| pair.iter().any(Option::is_some));
        values.sort_by_key(|pair| pair.map(|value| value.map(f64::to_bits)));
        let means = |values: &[[Option<f64>; 2]]| {
            let [a, b] = [0, 1].map(|run| mean(values.iter().filter_map(|pair| pair[run])));
            a.zip(b)
        };
        let (a, b) = means(&values)?;
        let interval = interval_of(&values, |drawn| means(drawn).map(|(a, b)| b - a));
        Some(Self { n: values.len(), a, b, difference: b - a, interval })
    }
}
