//! What a `--model` value means.

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use hopscotch_formats::Tuning;
use hopscotch_model::Preset;

use super::run::RunFolder;
use crate::hub::is_gguf;

#[derive(Clone)]
pub enum ModelSpec {
    Preset(&'static Preset),
    /// A hub repository, and the name or quantisation of one of its GGUF files.
    Hub {
        repository: String,
        gguf: Option<String>,
    },
    /// A folder of safetensors, or a GGUF file.
    Local(PathBuf),
}

impl ModelSpec {
    pub fn parse(text: &str) -> Result<Self> {
        if let Some(preset) = Preset::find(text) {
            return Ok(Self::Preset(preset));
        }
        if let Some(run) = RunFolder::find(Path::new(text))? {
            ensure!(
                run.manifest.tuning == Tuning::Full,
                "{text} trained an adapter and not a whole model; use --adapter {text}"
            );
            return Ok(Self::Local(run.checkpoint(None)?));
        }
        if Path::new(text).exists() {
            return Ok(Self::Local(text.into()));
        }
        if let Some(page) = text.strip_prefix("https://huggingface.co/") {
            let repository = page.split('/').take(2).collect::<Vec<_>>().join("/");
            bail!("--model takes a hub repository by name: use --model {repository}");
        }
        // The URL is not repeated, as it may hold a key.
        ensure!(
            !text.contains("://"),
            "this needs a model's weights, which a server does not give; name a preset, a hub \
             repository, a folder or a .gguf file"
        );
        let (repository, gguf) = match text.split_once(':') {
            Some((repository, gguf)) => (repository, Some(gguf)),
            None => (text, None),
        };
        if is_repository(repository) && gguf != Some("") {
            return Ok(Self::Hub { repository: repository.into(), gguf: gguf.map(Into::into) });
        }
        ensure!(
            !(text.contains(std::path::is_separator) || is_gguf(text)),
            "--model {text}: there is no such file or folder"
        );
        let presets: Vec<_> = Preset::all().iter().map(|preset| preset.name).collect();
        bail!(
            "--model \"{text}\" is not a preset ({}), a hub repository (owner/name), a folder, a \
             .gguf file or a server's http:// URL",
            presets.join(", ")
        )
    }

    /// The preset, also when it was named by its repository.
    pub fn preset(&self) -> Option<&'static Preset> {
        match self {
            Self::Preset(preset) => Some(preset),
            Self::Hub { repository, .. } => {
                let makers = repository.strip_suffix("-GGUF").unwrap_or(repository);
                Preset::all().iter().find(|preset| preset.repository.eq_ignore_ascii_case(makers))
            }
            Self::Local(_) => None,
        }
    }

    /// Its name with no folders in it, for files that other people will read.
    pub fn public_name(&self) -> String {
        let Self::Local(path) = self else { return self.to_string() };
        let whole = path.canonicalize().unwrap_or_default();
        let name = path.file_name().or(whole.file_name());
        name.map_or("model".into(), |name| name.to_string_lossy().into_owned())
    }
}

impl fmt::Display for ModelSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Preset(preset) => f.write_str(preset.name),
            Self::Hub { repository, gguf: None } => f.write_str(repository),
            Self::Hub { repository, gguf: Some(gguf) } => write!(f, "{repository}:{gguf}"),
            Self::Local(path) => path.display().fmt(f),
        }
    }
}

/// `owner/name` by the hub's rules. `models/x.gguf` is taken for a mistyped path.
fn is_repository(text: &str) -> bool {
    let valid = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_')
            && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
            && !part.contains("--")
    };
    let is_file = is_gguf(text) || text.ends_with(".safetensors");
    text.split_once('/').is_some_and(|(owner, name)| valid(owner) && valid(name)) && !is_file
}
