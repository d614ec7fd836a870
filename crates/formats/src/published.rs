//! What `hopscotch export --format site` adds to `site.json`.

use hopscotch_agent::Method;
use serde::{Deserialize, Serialize};

/// A checkpoint, and what it searches. Files are named from the site's folder.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Published {
    /// The page's heading.
    pub title: Option<String>,
    /// What to call the model.
    pub name: String,
    /// The preset that it started from, whose licence applies.
    pub preset: Option<String>,
    /// Its GGUF file, within `models/`.
    pub model: String,
    /// Its compact adapter, which is applied unmerged.
    pub adapter: Option<String>,
    /// Its prompt pack.
    pub prompts: String,
    /// The method that the page starts with.
    pub method: Method,
    /// The methods that its prompt pack has words for.
    pub methods: Vec<Method>,
    /// The index.
    pub index: String,
    /// Whether that is of the sample corpus.
    #[serde(default)]
    pub is_sample: bool,
    /// The embedder's GGUF file, within `models/`. An index searched by words has none.
    pub embedder: Option<String>,
    /// The reranker's GGUF file, within `models/`, if the prompts use one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reranker: Option<String>,
    /// Questions to try.
    #[serde(default)]
    pub examples: Vec<Example>,
    /// The run's [`History`](crate::History).
    pub history: Option<String>,
}

/// A question to try.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Example {
    /// The question.
    pub question: String,
    /// The trace of the checkpoint's answer.
    pub recording: Option<String>,
}
