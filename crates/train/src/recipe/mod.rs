//! A recipe: the model, the data, and the stages that train one on the other.

mod changes;
mod limits;
mod read;
mod stage;

use std::path::{Path, PathBuf};

use hopscotch_model::Dtype;
use serde::{Deserialize, Serialize};

pub use stage::{AceSearcher, Draw, Learning, Sets, Sft, Stage, Work};

use crate::Optimiser;

/// What the logs call the model before any stage.
pub(crate) const START: &str = "start";

const BUILT_IN: [(&str, &str); 4] = [
    ("quickstart", include_str!("../../recipes/quickstart.toml")),
    ("acesearcher", include_str!("../../recipes/acesearcher.toml")),
    ("acesearcher-24gb", include_str!("../../recipes/acesearcher-24gb.toml")),
    ("acesearcher-paper", include_str!("../../recipes/acesearcher-paper.toml")),
];

/// Everything that decides a run. `docs/training.md` explains each key.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Recipe {
    /// The format's version.
    pub version: u32,
    /// The base, as `--model` names it. Left empty, the command line takes the adapter's, or the small one.
    pub model: String,
    /// The type that the result will run at. By default, the model's own.
    pub quant: Option<Dtype>,
    /// An adapter to start from.
    pub adapter: Option<String>,
    /// A built-in prompt pack, or a file. By default the starting checkpoint's, or else `brief`.
    pub prompts: Option<String>,
    /// The folder that holds the sets.
    pub data: Option<PathBuf>,
    /// What is searched. The sample's questions need none.
    pub index: Option<String>,
    /// How it is searched. By default, as it was built.
    pub retriever: Option<hopscotch_search::Mode>,
    /// Seeds every random draw.
    pub seed: u64,
    /// What is trained.
    pub tuning: Tuning,
    /// How.
    pub optimiser: Optimiser,
    /// Longer examples are left out.
    pub max_tokens: usize,
    /// The most tokens in one pass.
    pub pack_tokens: usize,
    /// Recompute each layer even when memory would allow keeping it.
    pub recompute: bool,
    /// The memory to fit in. By default, what is free.
    pub memory_gb: Option<f64>,
    /// The most training that a kill can lose.
    pub save_seconds: u64,
    /// A new adapter's shape.
    pub lora: Lora,
    /// What checkpoints are scored on.
    pub dev: Dev,
    /// In order.
    #[serde(rename = "stage", skip_deserializing)]
    pub stages: Vec<Stage>,
}

/// What is trained.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Tuning {
    /// A low-rank adapter, beside the quantised base.
    Lora,
    /// Every weight.
    Full,
}

/// A new adapter's shape.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Lora {
    /// Of each projection's update.
    pub rank: usize,
    /// An update is scaled by this over the rank.
    pub alpha: f64,
}

/// What checkpoints are scored on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Dev {
    /// With none, nothing is scored.
    pub sets: Vec<String>,
    /// The first this many of each set. By default, all.
    pub questions: Option<usize>,
    /// Whether the starting model is scored too.
    pub before: bool,
}

impl Default for Recipe {
    fn default() -> Self {
        Self {
            version: Self::VERSION,
            model: String::new(),
            quant: None,
            adapter: None,
            prompts: None,
            data: None,
            index: None,
            retriever: None,
            seed: 0,
            tuning: Tuning::Lora,
            optimiser: Optimiser::AdamW,
            max_tokens: 1024,
            pack_tokens: 1024,
            recompute: false,
            memory_gb: None,
            save_seconds: 60,
            lora: Lora::default(),
            dev: Dev::default(),
            stages: Vec::new(),
        }
    }
}

impl Default for Lora {
    fn default() -> Self {
        Self { rank: 16, alpha: 32.0 }
    }
}

impl Default for Dev {
    fn default() -> Self {
        Self { sets: Vec::new(), questions: None, before: true }
    }
}

impl Recipe {
    /// The version that this build writes and reads.
    pub const VERSION: u32 = 1;

    /// The TOML of a built-in recipe.
    pub fn built_in(name: &str) -> Option<&'static str> {
        BUILT_IN.iter().find(|(known, _)| *known == name).map(|(_, text)| *text)
    }

    /// The names that [`built_in`](Self::built_in) knows.
    pub fn built_in_names() -> impl Iterator<Item = &'static str> {
        BUILT_IN.iter().map(|(name, _)| *name)
    }

    /// Every round in order: its stage's place, its stage, and its place in that.
    pub(crate) fn rounds(&self) -> impl Iterator<Item = (usize, &Stage, usize)> {
        let stages = self.stages.iter().enumerate();
        stages.flat_map(|(at, stage)| (0..stage.rounds()).map(move |round| (at, stage, round)))
    }

    /// Every key spelt out, as TOML that reads back the same.
    pub fn to_toml(&self) -> crate::Result<String> {
        toml::to_string(self)
            .map_err(|error| crate::Error::Invalid(format!("cannot write the recipe: {error}")))
    }
}

/// A name as others may see it. A hub repository's keeps its owner.
pub(crate) fn without_folders(text: &str) -> String {
    let name = Path::new(text).file_name().filter(|_| Path::new(text).is_absolute());
    name.map_or(text.to_owned(), |name| name.to_string_lossy().into_owned())
}
