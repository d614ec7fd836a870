//! The environment variables that the hub's own clients read, and one of ours.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};

use crate::env::{self, text, trimmed};
use crate::server::Url;

const HUB: &str = "https://huggingface.co";
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);

/// Where the hub and its cache are, and how to talk to it.
pub struct Settings {
    pub cache: PathBuf,
    /// Where those clients keep what does not come from the hub.
    pub assets: PathBuf,
    pub endpoint: String,
    /// Stands in for the publishers of data sets.
    pub data_mirror: Option<String>,
    pub token: Option<String>,
    pub offline: bool,
    pub metadata_timeout: Duration,
    pub download_timeout: Duration,
}

impl Settings {
    pub fn from_env() -> Result<Self> {
        let home = env::path("HF_HOME").or_else(|| {
            let default = || Some(std::env::home_dir()?.join(".cache"));
            Some(env::path("XDG_CACHE_HOME").or_else(default)?.join("huggingface"))
        });
        let cache = env::path("HF_HUB_CACHE")
            .or_else(|| env::path("HUGGINGFACE_HUB_CACHE"))
            .or_else(|| Some(home.as_ref()?.join("hub")))
            .context("there is no home folder to download models to; set HF_HOME")?;
        let assets = env::path("HF_ASSETS_CACHE")
            .or_else(|| Some(home.as_ref()?.join("assets")))
            .unwrap_or_else(|| cache.with_file_name("assets"));
        let endpoint = text("HF_ENDPOINT").unwrap_or_else(|| HUB.to_owned());
        let endpoint = endpoint.trim_end_matches('/').to_owned();
        // What `hf auth login` stored is the hub's own. A mirror gets only a token named for it.
        let is_hub = Url::parse(&endpoint).is_some_and(|url| url.host() == HUB);
        let stored = home.filter(|_| is_hub).map(|home| home.join("token"));
        let token_file = env::path("HF_TOKEN_PATH").or(stored);
        let token = text("HF_TOKEN")
            .or_else(|| text("HUGGING_FACE_HUB_TOKEN"))
            .or_else(|| trimmed(&fs::read_to_string(token_file?).ok()?));
        Ok(Self {
            cache,
            assets,
            data_mirror: text("HOPSCOTCH_DATA_MIRROR").map(|url| url.trim_end_matches('/').into()),
            endpoint,
            token: token.filter(|_| !switch("HF_HUB_DISABLE_IMPLICIT_TOKEN")),
            offline: switch("HF_HUB_OFFLINE"),
            metadata_timeout: timeout("HF_HUB_ETAG_TIMEOUT"),
            download_timeout: timeout("HF_HUB_DOWNLOAD_TIMEOUT"),
        })
    }
}

fn switch(name: &str) -> bool {
    text(name).is_some_and(|value| matches!(&*value.to_lowercase(), "1" | "on" | "yes" | "true"))
}

/// The hub's own clients are as lenient with a value that is no number.
fn timeout(name: &str) -> Duration {
    env::timeout(name, DEFAULT_TIMEOUT).unwrap_or(DEFAULT_TIMEOUT)
}
