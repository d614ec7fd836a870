//! `run.json`: what a training run's checkpoints are run with, and what the run was made from.

use std::{collections::BTreeMap, path::PathBuf};

use hopscotch_agent::Method;
use hopscotch_model::Dtype;
use hopscotch_search::Mode;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// A training run's description. Keys that a later release adds are ignored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunManifest {
    /// [`RunManifest::VERSION`].
    pub version: u32,
    /// The name or path of the recipe that began it.
    #[serde(default)]
    pub recipe: String,
    /// The base, as `--model` takes it.
    pub model: String,
    /// The type of the weights that its checkpoints are run at.
    pub quant: Option<Dtype>,
    /// What it trains.
    pub tuning: Tuning,
    /// The method that it is scored by.
    pub method: Option<Method>,
    /// A built-in pack, or a file in the run's folder.
    pub prompts: Option<String>,
    /// As `--index` takes it, or a file in the run's folder.
    pub index: Option<PathBuf>,
    /// How passages are ranked, if not as the index was built.
    pub retriever: Option<Mode>,
    /// The labelled sets that it learns from.
    pub labelled: Option<Vec<String>>,
    /// A digest of each input, so that a run does not resume on another.
    #[serde(default)]
    pub inputs: BTreeMap<String, String>,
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

/// Why a `run.json` was refused. Its text follows the file's path.
#[derive(Debug, thiserror::Error)]
pub enum ManifestError {
    /// An evaluation's folder has a file of the same name.
    #[error(
        "describes a run of `eval`, which is not a run of `hopscotch train` and has no checkpoint"
    )]
    Eval,
    /// Another release wrote it.
    #[error(
        "has version {0} and this Hopscotch reads version {known}; use the release that wrote it",
        known = RunManifest::VERSION
    )]
    Version(Value),
    /// It is not JSON, or a key is missing or wrong.
    #[error("is damaged ({0}); restore it, or train again")]
    Damaged(serde_json::Error),
}

impl RunManifest {
    /// Its name in a run's folder.
    pub const FILE: &str = "run.json";
    /// The version that is read and written.
    pub const VERSION: u32 = 1;

    /// Reads the file's text.
    pub fn parse(text: &str) -> Result<Self, ManifestError> {
        let json: Value = serde_json::from_str(text).map_err(ManifestError::Damaged)?;
        if json.get("settings").is_some() && json.get("tuning").is_none() {
            return Err(ManifestError::Eval);
        }
        if json["version"] != Self::VERSION {
            return Err(ManifestError::Version(json["version"].clone()));
        }
        Self::deserialize(json).map_err(ManifestError::Damaged)
    }

    /// The file's text.
    pub fn to_json(&self) -> String {
        format!("{:#}\n", json!(self))
    }
}
