//! Models and data sets from the Hugging Face hub, through its standard cache.

mod client;
mod datasets;
mod download;
mod gguf_choice;
mod settings;
mod store;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use hopscotch_model::Preset;

use client::{Client, Refused, RemoteFile};
pub use datasets::{fetch_dataset_file, fetch_published};
pub use gguf_choice::is_gguf;
pub use settings::Settings;
use store::Store;

use crate::report::note;

pub const MODEL_CARD: &str = "README.md";
const CONFIG: &str = "config.json";
const TOKENIZER: &str = "tokenizer.json";
const TOKENIZER_CONFIG: &str = "tokenizer_config.json";
const OPTIONAL: [&str; 3] = [TOKENIZER_CONFIG, "generation_config.json", "chat_template.jinja"];
const WEIGHTS: &str = "model.safetensors";
const SHARD_INDEX: &str = "model.safetensors.index.json";

struct Fetched {
    path: PathBuf,
    commit: String,
}

/// Finds the repository's model in the cache, or downloads it, and returns its snapshot's folder or
/// its GGUF file. A cached model costs no request.
///
/// `gguf` picks a GGUF file by name or quantisation. `check_config` sees `config.json` before the
/// weights are fetched, so that a model which cannot run wastes no download.
pub fn fetch_model(
    repository: &str,
    gguf: Option<&str>,
    check_config: impl Fn(&Path) -> Result<()>,
) -> Result<PathBuf> {
    let settings = Settings::from_env()?;
    let store = Store::new(&settings.cache, repository);
    let download = || {
        let client = Client::new(&settings, repository)?;
        let safetensors = match gguf {
            None => download_safetensors(&client, &store, &check_config)?,
            Some(_) => None,
        };
        let fetched = match safetensors {
            Some(fetched) => fetched,
            None => download_gguf(&client, &store, gguf)?,
        };
        store.set_main(&fetched.commit)?;
        anyhow::Ok(fetched.path)
    };
    match find_cached(&store, gguf) {
        // Another tool fetched only part of the repository, and the chat template is missing.
        Some(cached) if cached.is_dir() && !cached.join(TOKENIZER_CONFIG).is_file() => {
            Ok(download().unwrap_or_else(|error| {
                note(format_args!("Using {repository} without {TOKENIZER_CONFIG}: {error:#}"));
                cached
            }))
        }
        Some(cached) => Ok(cached),
        None => download().with_context(|| format!("cannot download {repository}")),
    }
}

/// The repository's model card: that of the cached weights, if there are any.
pub fn fetch_card(repository: &str) -> Result<PathBuf> {
    let settings = Settings::from_env()?;
    let store = Store::new(&settings.cache, repository);
    fetch_file(&settings, &store, repository, MODEL_CARD)
        .and_then(|card| card.with_context(|| format!("it has no {MODEL_CARD}")))
        .with_context(|| format!("cannot download {repository}"))
}

/// The GGUF that is published of a preset. `None` means that its safetensors are to be used:
/// it has no such file, the hub refuses it, or only they are in the cache.
pub fn fetch_published_gguf(preset: &Preset) -> Result<Option<PathBuf>> {
    let Some(gguf) = preset.gguf else { return Ok(None) };
    let settings = Settings::from_env()?;
    let [store, safetensors] =
        [gguf.repository, preset.repository].map(|name| Store::new(&settings.cache, name));
    if settings.offline || find_cached(&safetensors, None).is_some() {
        return Ok(store.cached(gguf.file));
    }
    let refusal = match fetch_file(&settings, &store, gguf.repository, gguf.file) {
        Ok(Some(file)) => return Ok(Some(file)),
        Ok(None) => "there is no such file".to_owned(),
        Err(error) if error.is::<Refused>() => error.to_string(),
        Err(error) => return Err(error.context(format!("cannot download {}", gguf.repository))),
    };
    note(format_args!("The safetensors stand in for {} ({refusal}).", gguf.file));
    Ok(None)
}

/// Whether the cache has the preset in either form.
pub fn is_cached(preset: &Preset) -> bool {
    let Ok(settings) = Settings::from_env() else { return false };
    let store = |repository| Store::new(&settings.cache, repository);
    preset.gguf.is_some_and(|gguf| store(gguf.repository).cached(gguf.file).is_some())
        || find_cached(&store(preset.repository), None).is_some()
}

/// Whether the hub answers for the preset at the first try.
pub fn is_reachable(preset: &Preset) -> bool {
    let Ok(settings) = Settings::from_env() else { return false };
    Client::new(&settings, preset.repository).is_ok_and(|client| client.answers_for(CONFIG))
}

/// One file, from the commit that the cache has others of. `None` if the hub has no such file.
fn fetch_file(
    settings: &Settings,
    store: &Store,
    repository: &str,
    name: &str,
) -> Result<Option<PathBuf>> {
    if let Some(cached) = store.cached(name) {
        return Ok(Some(cached));
    }
    let (client, commit) = (Client::new(settings, repository)?, store.main());
    let Some(file) = client.describe(commit.as_deref().unwrap_or("main"), name)? else {
        return Ok(None);
    };
    let path = store.fetch(&client, &file)?;
    store.set_main(&file.commit)?;
    Ok(Some(path))
}

fn find_cached(store: &Store, gguf: Option<&str>) -> Option<PathBuf> {
    let commit = store.main()?;
    let folder = store.snapshot(&commit);
    let has = |name: &str| folder.join(name).is_file();
    let has_shards =
        || shard_names(&folder.join(SHARD_INDEX)).is_ok_and(|names| names.iter().all(|n| has(n)));
    if gguf.is_none() && has(CONFIG) && has(TOKENIZER) && (has(WEIGHTS) || has_shards()) {
        return Some(folder);
    }
    Some(folder.join(gguf_choice::choose(&store.list(&commit), gguf).ok()?))
}

/// `None` when the repository has no safetensors model.
fn download_safetensors(
    client: &Client,
    store: &Store,
    check_config: impl Fn(&Path) -> Result<()>,
) -> Result<Option<Fetched>> {
    let Some(config) = client.describe("main", CONFIG)? else { return Ok(None) };
    // The rest comes from the same commit, even if the branch moves meanwhile.
    let commit = config.commit.clone();
    let required = |name: &str| -> Result<RemoteFile> {
        client.describe(&commit, name)?.with_context(|| format!("it has no {name}"))
    };
    let weights = if let Some(weights) = client.describe(&commit, WEIGHTS)? {
        vec![weights]
    } else if let Some(index) = client.describe(&commit, SHARD_INDEX)? {
        let names = shard_names(&store.fetch(client, &index)?)?;
        names.iter().map(|name| required(name)).collect::<Result<_>>()?
    } else {
        return Ok(None);
    };
    check_config(&store.fetch(client, &config)?)?;
    store.fetch(client, &required(TOKENIZER)?)?;
    for name in OPTIONAL {
        if let Some(file) = client.describe(&commit, name)? {
            store.fetch(client, &file)?;
        }
    }
    for file in &weights {
        store.fetch(client, file)?;
    }
    Ok(Some(Fetched { path: store.snapshot(&commit), commit }))
}

fn download_gguf(client: &Client, store: &Store, wanted: Option<&str>) -> Result<Fetched> {
    let Some(names) = client.list()? else {
        bail!(
            "the hub has no such repository; check the spelling, or set HF_TOKEN if it is private"
        )
    };
    let name = gguf_choice::choose(&names, wanted)?;
    let file = client.describe("main", name)?.with_context(|| format!("it has no {name}"))?;
    Ok(Fetched { path: store.fetch(client, &file)?, commit: file.commit })
}

fn shard_names(index: &Path) -> Result<Vec<String>> {
    Ok(hopscotch_model::shard_names(SHARD_INDEX, &std::fs::read(index)?)?)
}
