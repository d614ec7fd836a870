//! A recipe: the model, the data, and the stages that train one on the other.

mod changes;
mod limits;
mod online;
pub(crate) mod read;
mod rounds;
mod stage;
mod wiring;

use std::path::{Path, PathBuf};

use hopscotch_agent::Method;
use hopscotch_formats::Tuning;
use hopscotch_grad::Optimiser;
use hopscotch_model::Dtype;
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;

pub(crate) use limits::{
    COUNT, Checked, USUAL_HOPS, answers, hops, key_of, mix, positive, preference, sampling, within,
};
pub(crate) use online::Online;
pub(crate) use rounds::Round;
pub use stage::{Draw, Learning, Sets, StageConfig, Timing};

/// What the logs call the model before any stage.
pub(crate) const START: &str = "start";

/// Each recipe's name and text.
macro_rules! built_in {
    ($($name:literal),+ $(,)?) => {
        &[$(($name, include_str!(concat!("../../recipes/", $name, ".toml")))),+]
    };
}

#[rustfmt::skip]
const BUILT_IN: &[(&str, &str)] = built_in![
    "quickstart",
    "acesearcher", "acesearcher-24gb", "acesearcher-paper",
    "grpo", "grpo-24gb", "grpo-paper",
    "dr-zero", "dr-zero-24gb", "dr-zero-paper",
    "a2search", "a2search-24gb", "a2search-paper",
    "cafe", "cafe-24gb", "cafe-paper",
    "self-play", "self-play-24gb",
];

/// Everything that decides a run. `docs/recipes.md` explains each key.
#[derive(Clone, Debug, SmartDefault, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Recipe {
    /// The format's version.
    #[default(Recipe::VERSION)]
    pub version: u32,
    /// The base, as `--model` names it. Left empty, the command line takes the adapter's, or the small one.
    pub model: String,
    /// The type that the result will run at. By default, the model's own.
    pub quant: Option<Dtype>,
    /// An adapter to start from.
    pub adapter: Option<String>,
    /// An adapter for the proposer to start from. By default, it starts as the solver then is.
    pub proposer_adapter: Option<String>,
    /// A built-in prompt pack, or a file. By default the starting checkpoint's, or else `brief`.
    pub prompts: Option<String>,
    /// The folder that holds the sets.
    pub data: Option<PathBuf>,
    /// What is searched. The sample's questions need none.
    pub index: Option<String>,
    /// Documents, to be made into the index in the run's folder.
    pub corpus: Option<PathBuf>,
    /// How it is searched. By default, as it was built.
    pub retriever: Option<hopscotch_search::Mode>,
    /// Seeds every random draw.
    pub seed: u64,
    /// What is trained.
    #[default(Tuning::Lora)]
    pub tuning: Tuning,
    /// How.
    #[default(Optimiser::AdamW)]
    pub optimiser: Optimiser,
    /// Longer examples are left out.
    #[default(1024)]
    pub max_tokens: usize,
    /// The most tokens in one pass.
    #[default(1024)]
    pub pack_tokens: usize,
    /// Recompute each layer even when memory would allow keeping it.
    pub recompute: bool,
    /// The memory to fit in. By default, what is free.
    pub memory_gb: Option<f64>,
    /// The most training that a kill can lose.
    #[default(60)]
    pub save_seconds: u64,
    /// Times through the stages that `repeat`.
    #[default(1)]
    pub iterations: usize,
    /// The first one's number, for a run that carries on from another's checkpoint.
    #[default(1)]
    pub first_iteration: usize,
    /// The role of CAFE that stays as it was before the first `cafe` round.
    pub frozen: Option<Frozen>,
    /// A new adapter's shape.
    pub lora: Lora,
    /// What checkpoints are scored on.
    pub dev: Dev,
    /// In order.
    #[serde(rename = "stage", skip_deserializing)]
    pub stages: Vec<StageConfig>,
}

/// One of CAFE's two roles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Frozen {
    /// Only the agent learns.
    Critic,
    /// Only the critic learns.
    Agent,
}

/// A new adapter's shape.
#[derive(Clone, Debug, SmartDefault, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Lora {
    /// Of each projection's update.
    #[default(16)]
    pub rank: usize,
    /// An update is scaled by this over the rank.
    #[default(32.0)]
    pub alpha: f64,
}

/// What checkpoints are scored on.
#[derive(Clone, Debug, SmartDefault, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Dev {
    /// With none and no `held_out`, nothing is scored.
    pub sets: Vec<String>,
    /// With no sets, the share of the corpus that is kept out of training and asked about.
    pub held_out: f64,
    /// How it answers. By default, as each question's gold calls for.
    pub method: Option<Method>,
    /// The first this many of each set. By default, all.
    pub questions: Option<usize>,
    /// Whether the starting model is scored too.
    #[default(true)]
    pub before: bool,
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

/// A judge's or a teacher's name, with no folder and no host in it.
pub(crate) fn public_name(name: &str) -> String {
    if name.contains("://") { "a server".into() } else { without_folders(name) }
}
