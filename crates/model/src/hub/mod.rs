//! Models as the hub lays them out: JSON settings beside safetensors weights.

#[cfg(not(target_arch = "wasm32"))]
mod folder;
pub(crate) mod safetensors;
mod write;

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use serde::Deserialize;

pub use write::{hub_settings, write_safetensors};

use crate::checkpoint::{Checkpoint, Entry, Origin};
use crate::config::{self, Config};
use crate::edit::MERGED_KEY;
use crate::error::{Fault, InFile, Result, damaged, unknown_feature};
use crate::foreign::parse_json;
use crate::layout::tensor_specs;
use crate::source::ByteSource;
use crate::tokenizer::{Tokenizer, Vocabulary};

/// The small files of a hub repository.
#[derive(Clone, Default)]
pub struct HubFiles {
    /// The repository or folder, for messages.
    pub name: String,
    /// `config.json`.
    pub config: Vec<u8>,
    /// `tokenizer.json`.
    pub tokenizer: Vec<u8>,
    /// `tokenizer_config.json`, which usually holds the chat template.
    pub tokenizer_config: Option<Vec<u8>>,
    /// `generation_config.json`, which may name more end tokens.
    pub generation_config: Option<Vec<u8>>,
    /// `chat_template.jinja`, where newer repositories keep the chat template.
    pub chat_template: Option<Vec<u8>>,
}

impl HubFiles {
    /// The two files that every model needs; set the others where the repository has them.
    pub fn new(name: impl Into<String>, config: Vec<u8>, tokenizer: Vec<u8>) -> Self {
        Self { name: name.into(), config, tokenizer, ..Self::default() }
    }

    /// Reads `config.json` alone, so that a model can be refused before its weights are fetched.
    pub fn model_config(&self) -> Result<Config> {
        parse_json(&self.config)
            .and_then(|json| config::from_json(&json))
            .in_file(&self.path("config.json"))
    }

    pub(crate) fn path(&self, file: &str) -> String {
        match self.name.trim_end_matches('/') {
            "" => file.to_owned(),
            folder => format!("{folder}/{file}"),
        }
    }
}

/// The weight files that a `model.safetensors.index.json` lists. `name` appears in messages.
pub fn shard_names(name: &str, index_json: &[u8]) -> Result<Vec<String>> {
    #[derive(Deserialize)]
    struct Index {
        weight_map: BTreeMap<String, String>,
    }
    let index: Index = parse_json(index_json).in_file(name)?;
    let shards: BTreeSet<String> = index.weight_map.into_values().collect();
    // The names are joined to folders and URLs, so they must not lead anywhere else.
    let is_plain = |shard: &str| {
        shard.ends_with(".safetensors")
            && shard.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c))
    };
    match shards.iter().find(|shard| !is_plain(shard)) {
        Some(shard) => Err(damaged(format!("`{shard}` is not a shard's name")).in_file(name)),
        None => Ok(shards.into_iter().collect()),
    }
}

impl Checkpoint {
    /// Opens a model from its settings and one or more safetensors files, in any order.
    pub async fn open_safetensors(
        files: HubFiles,
        shards: Vec<Box<dyn ByteSource>>,
    ) -> Result<Self> {
        let config = files.model_config()?;
        let entries = find_entries(&files.name, &config, shards).await?;
        let tokenizer = Tokenizer::new(&files.name, Vocabulary::from_hub(&files)?, &config)
            .in_file(&files.path("tokenizer.json"))?;
        let json: serde_json::Value = parse_json(&files.config).in_file(&files.name)?;
        let merged = json[MERGED_KEY].as_str().map(str::to_owned);
        Ok(Self {
            name: files.name,
            config,
            tokenizer: tokenizer.into(),
            entries,
            merged,
            provenance: None,
        })
    }
}

async fn find_entries(
    model: &str,
    config: &Config,
    shards: Vec<Box<dyn ByteSource>>,
) -> Result<Vec<Entry>> {
    let mut listed = BTreeMap::new();
    for shard in shards {
        let source: Rc<dyn ByteSource> = shard.into();
        for (name, tensor) in safetensors::read_header(source.as_ref()).await? {
            if listed.insert(usual_name(&name), (source.clone(), tensor)).is_some() {
                let what = format!("the tensor `{name}` is also in another shard");
                return Err(damaged(what).in_file(source.name()));
            }
        }
    }
    let mut entries = Vec::new();
    for spec in tensor_specs(config) {
        let name = &spec.hub_name;
        let Some((source, tensor)) = listed.remove(name) else {
            let message = format!(
                "the tensor `{name}` is missing; check that every shard is there, \
                 and that config.json belongs with the weights"
            );
            return Err(Fault::Malformed(message).in_file(model));
        };
        let stored = tensor.stored(name).in_file(source.name())?;
        stored.check_shape(name, &spec).in_file(source.name())?;
        let origin = Origin::File { source, offset: stored.offset, is_gguf: false };
        entries.push(Entry::new(spec, stored.dtype, origin));
    }
    match listed.iter().find(|(name, _)| !is_unused(name)) {
        Some((name, (source, _))) => {
            let what = format!("the tensor `{name}`, which config.json does not call for,");
            Err(unknown_feature(what).in_file(source.name()))
        }
        None => Ok(entries),
    }
}

/// Undoes the prefix and the old spellings that BERT checkpoints come with.
fn usual_name(name: &str) -> String {
    let name = name.strip_prefix("bert.").unwrap_or(name);
    name.replace("LayerNorm.gamma", "LayerNorm.weight").replace("LayerNorm.beta", "LayerNorm.bias")
}

/// Whether transformers, too, would compute the same outputs without this tensor.
fn is_unused(name: &str) -> bool {
    let tied_copy = name == "lm_head.weight";
    let derived = name.ends_with(".rotary_emb.inv_freq") || name == "embeddings.position_ids";
    tied_copy || derived || name.starts_with("pooler.") || name.starts_with("cls.")
}
