//! What every stage has.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize, Serializer};
use smart_default::SmartDefault;

use super::Online;
use crate::stages::{StageInfo, StageKind};

/// One kind of work, and how the model learns from it.
#[derive(Clone, Debug, PartialEq)]
pub struct StageConfig {
    /// What `--set`, later stages and the logs call it. By default, its kind.
    pub name: String,
    pub(crate) kind: StageKind,
    /// Its batches, if it learns online.
    pub(crate) online: Online,
    /// When it does it.
    pub timing: Timing,
    /// Its questions, if it takes any.
    pub draw: Draw,
    /// Its steps, if it takes any.
    pub learning: Learning,
}

/// Whether a stage runs, and how often.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Timing {
    /// Leaves it out. One that changes questions then hands on its own as they are.
    pub skip: bool,
    /// Makes it part of the recipe's loop.
    pub repeat: bool,
}

/// Which questions a stage takes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Draw {
    /// From where: sets, or earlier stages.
    pub sets: Sets,
    /// The share that is kept of each type of question. One not named has 1.
    pub types: BTreeMap<String, f64>,
    /// The most in a round. By default, all.
    pub questions: Option<usize>,
}

/// A stage's steps. Each round of a stage has its own schedule.
#[derive(Clone, Debug, SmartDefault, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Learning {
    /// At its peak.
    #[default(1e-4)]
    pub learning_rate: f64,
    /// The share of the steps over which it rises.
    #[default(0.05)]
    pub warmup: f64,
    /// Examples a step. In a stage that learns online, questions or passages a batch.
    #[default(4)]
    pub batch: usize,
    /// Times through the examples, or through each batch's rollouts.
    #[default(1)]
    pub epochs: usize,
    /// Decoupled.
    pub weight_decay: f64,
    /// The longest gradient.
    #[default(1.0)]
    pub clip: f64,
    /// Steps between scores, besides the one at the end.
    pub eval_every: Option<usize>,
    /// Whether each round ends in a score. The run's last always does.
    #[default(true)]
    pub score: bool,
}

/// Names, each with its share of the draws.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "Spelt")]
pub struct Sets(pub BTreeMap<String, f64>);

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a list of names, or a table of names and weights")]
enum Spelt {
    Equal(Vec<String>),
    Weighted(BTreeMap<String, f64>),
}

impl From<Spelt> for Sets {
    fn from(spelt: Spelt) -> Self {
        match spelt {
            Spelt::Equal(names) => Self(names.into_iter().map(|name| (name, 1.0)).collect()),
            Spelt::Weighted(weights) => Self(weights),
        }
    }
}

impl StageConfig {
    /// The models besides the run's own that it calls on, as `--model` names them.
    pub fn other_models(&mut self) -> Vec<&mut String> {
        self.kind.other_models()
    }

    /// The files of chats and of practice that it learns from.
    pub fn files(&mut self) -> impl Iterator<Item = &mut String> {
        self.kind.files().into_iter().flatten()
    }
}

impl Learning {
    /// Whether dev is scored once `done` of a round's steps or batches are.
    pub(crate) fn is_score_due(&self, done: usize) -> bool {
        done > 0 && self.eval_every.is_some_and(|every| done.is_multiple_of(every))
    }
}

impl Sets {
    pub(crate) fn used(&self) -> impl Iterator<Item = (&str, f64)> {
        self.0.iter().filter(|(_, weight)| **weight > 0.0).map(|(name, &weight)| (&**name, weight))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.used().next().is_none()
    }
}

/// Only the keys that its kind has.
impl Serialize for StageConfig {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Keys<'a> {
            name: &'a str,
            #[serde(flatten)]
            kind: &'a StageKind,
            #[serde(flatten)]
            online: Option<&'a Online>,
            #[serde(flatten)]
            timing: &'a Timing,
            #[serde(flatten)]
            draw: Option<&'a Draw>,
            #[serde(flatten)]
            learning: Option<&'a Learning>,
        }
        let Self { name, kind, online, timing, draw, learning } = self;
        let StageInfo { online: stage, trains, .. } = kind.info();
        let (online, learning) = (stage.map(|_| online), trains.map(|_| learning));
        let draw = kind.takes_sets().then_some(draw);
        Keys { name, kind, online, timing, draw, learning }.serialize(serializer)
    }
}
