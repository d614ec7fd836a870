//! A repository's model card.

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::{Client, Settings, Store};

pub const MODEL_CARD: &str = "README.md";

/// Finds the card in the cache, or downloads the one of the cached weights, if there are any.
pub fn fetch_card(repository: &str) -> Result<PathBuf> {
    let settings = Settings::from_env()?;
    let store = Store::new(&settings.cache, repository);
    let commit = store.main();
    let cached = commit.as_ref().map(|commit| store.snapshot(commit).join(MODEL_CARD));
    if let Some(card) = cached.filter(|card| card.is_file()) {
        return Ok(card);
    }
    let download = || {
        let client = Client::new(&settings, repository)?;
        let card = client.describe(commit.as_deref().unwrap_or("main"), MODEL_CARD)?;
        store.fetch(&client, &card.with_context(|| format!("it has no {MODEL_CARD}"))?)
    };
    download().with_context(|| format!("cannot download {repository}"))
}
