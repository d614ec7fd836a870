//! Two runs, question by question.

use std::collections::{BTreeMap, HashMap, VecDeque};

use serde::Serialize;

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
    /// How many questions it applies to in both.
    pub n: usize,
    /// Run A's mean over those.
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
        let difference = |metric: &Metric| {
            let both = |(a, b): &&Pair| Some((*a.scores.get(metric)?, *b.scores.get(metric)?));
            let values: Vec<(f64, f64)> = pairs.iter().filter_map(both).collect();
            let differences: Vec<f64> = values.iter().map(|(a, b)| b - a).collect();
            let difference = Difference {
                n: values.len(),
                a: mean(values.iter().map(|(a, _)| *a))?,
                b: mean(values.iter().map(|(_, b)| *b))?,
                interval: interval(&differences),
                difference: mean(differences)?,
            };
            Some((*metric, difference))
        };
        Self { n: pairs.len(), differences: Metric::ALL.iter().filter_map(difference).collect() }
    }
}
