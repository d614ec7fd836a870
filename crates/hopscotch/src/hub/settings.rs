//! The environment variables that the hub's own clients read, and one of ours.

use std::path::PathBuf;
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result};

use crate::cache::path_variable;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);
/// People write "never" as a huge number, which would overflow a deadline.
const LONGEST_TIMEOUT_SECONDS: f64 = 86_400.0;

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
        let home = path_variable("HF_HOME").or_else(|| {
            let default = || Some(env::home_dir()?.join(".cache"));
            Some(path_variable("XDG_CACHE_HOME").or_else(default)?.join("huggingface"))
        });
        let cache = path_variable("HF_HUB_CACHE")
            .or_else(|| path_variable("HUGGINGFACE_HUB_CACHE"))
            .or_else(|| Some(home.as_ref()?.join("hub")))
            .context("there is no home folder to download models to; set HF_HOME")?;
        let assets = path_variable("HF_ASSETS_CACHE")
            .or_else(|| Some(home.as_ref()?.join("assets")))
            .unwrap_or_else(|| cache.with_file_name("assets"));
        let token_file = path_variable("HF_TOKEN_PATH").or_else(|| Some(home?.join("token")));
        let token = text("HF_TOKEN")
            .or_else(|| text("HUGGING_FACE_HUB_TOKEN"))
            .or_else(|| trimmed(&fs::read_to_string(token_file?).ok()?));
        let endpoint = text("HF_ENDPOINT").unwrap_or_else(|| "https://huggingface.co".to_owned());
        Ok(Self {
            cache,
            assets,
            data_mirror: text("HOPSCOTCH_DATA_MIRROR").map(|url| url.trim_end_matches('/').into()),
            endpoint: endpoint.trim_end_matches('/').to_owned(),
            token: token.filter(|_| !switch("HF_HUB_DISABLE_IMPLICIT_TOKEN")),
            offline: switch("HF_HUB_OFFLINE"),
            metadata_timeout: timeout("HF_HUB_ETAG_TIMEOUT"),
            download_timeout: timeout("HF_HUB_DOWNLOAD_TIMEOUT"),
        })
    }
}

fn trimmed(value: &str) -> Option<String> {
    let value = value.trim_start_matches('\u{feff}').trim();
    (!value.is_empty()).then(|| value.to_owned())
}

fn text(name: &str) -> Option<String> {
    trimmed(&env::var(name).ok()?)
}

fn switch(name: &str) -> bool {
    text(name).is_some_and(|value| matches!(&*value.to_lowercase(), "1" | "on" | "yes" | "true"))
}

fn timeout(name: &str) -> Duration {
    match text(name).and_then(|value| value.parse::<f64>().ok()) {
        Some(seconds) if seconds > 0.0 => {
            Duration::from_secs_f64(seconds.min(LONGEST_TIMEOUT_SECONDS))
        }
        _ => DEFAULT_TIMEOUT,
    }
}
