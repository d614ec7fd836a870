//! Opening a model's weights in the wanted quantisation, and writing them.

use std::path::Path;

use anyhow::{Context, Result};
use hopscotch_model::{Checkpoint, Dtype, HubFiles, Preset, write_gguf};

use super::ModelSpec;
use crate::hub::{fetch_model, fetch_published_gguf};
use crate::output::Output;
use crate::report::{Unit, note, progress};
use crate::{cache, input, installed};

/// Opens a model, downloading it if need be. Quantising is slow, so a hub model's result is kept.
pub async fn open(spec: &ModelSpec, quant: Option<Dtype>) -> Result<Checkpoint> {
    spec.preset().inspect(|preset| note_licence(preset));
    let (repository, gguf, quant) = match spec {
        ModelSpec::Local(path) => return open_file(path, quant).await,
        ModelSpec::Preset(preset) => {
            let quant = quant.unwrap_or(preset.quant);
            if let Some(file) = installed::model(preset, quant) {
                return open_file(&file, None).await;
            }
            (preset.repository, None, Some(quant))
        }
        ModelSpec::Hub { repository, gguf } => (repository.as_str(), gguf.as_deref(), quant),
    };
    let check_config = |config: &Path| {
        HubFiles::new("", input::read_bytes(config)?, Vec::new()).model_config()?;
        Ok(())
    };
    let path = fetch_model(repository, gguf, check_config)?;
    // Converting between floating-point types costs no more than reading a copy would.
    let Some(quant) = quant.filter(|quant| quant.block_len() > 1 && path.is_dir()) else {
        return open_file(&path, quant).await;
    };

    // A snapshot's folder is named after its commit.
    let key = cache::key(path.file_name().map(|commit| commit.as_encoded_bytes()));
    let name = format!("models/{}.{key}.{quant}.gguf", repository.replace('/', "--"));
    let read = async |cached: &Path| open_file(cached, None).await;
    let convert = async |output| {
        let checkpoint = open_file(&path, Some(quant)).await?;
        write(&checkpoint, output, &format!("Converting {spec} to {quant}")).await
    };
    match cache::get_or_write(&name, read, convert).await {
        Some(cached) => Ok(cached),
        None => open_file(&path, Some(quant)).await,
    }
}

/// Opens a preset from the file that the page takes: the release's own, else its published GGUF,
/// else its safetensors.
pub async fn open_published(preset: &'static Preset) -> Result<Checkpoint> {
    if installed::model(preset, preset.quant).is_none()
        && let Some(file) = fetch_published_gguf(preset)?
    {
        note_licence(preset);
        return open_file(&file, None).await;
    }
    open(&ModelSpec::Preset(preset), None).await
}

fn note_licence(preset: &Preset) {
    if preset.non_commercial {
        note(format_args!("{} is for non-commercial use only: {}", preset.name, preset.licence));
    }
}

/// Random weights in a preset's shape.
pub fn open_synthetic(spec: &ModelSpec, quant: Option<Dtype>, seed: u64) -> Result<Checkpoint> {
    let shaped = spec.preset().and_then(|preset| Some((preset.shape()?, preset.quant)));
    let (shape, presets_quant) = shaped.with_context(|| {
        let decoders = Preset::all().iter().filter(|preset| preset.shape().is_some());
        let names: Vec<_> = decoders.map(|preset| preset.name).collect();
        format!("--synthetic needs a language model's preset, not {spec}: {}", names.join(", "))
    })?;
    Ok(Checkpoint::synthetic(shape, quant.unwrap_or(presets_quant), seed)?)
}

/// Writes a GGUF file, announced as `label`.
pub async fn write(checkpoint: &Checkpoint, output: Output, label: &str) -> Result<()> {
    note(label);
    let mut draft = output.begin()?;
    let written = write_gguf(checkpoint, &mut draft.writer, progress(label, Unit::Bytes));
    written.await.with_context(|| format!("cannot write {}", draft.path.display()))?;
    draft.finish()
}

async fn open_file(path: &Path, quant: Option<Dtype>) -> Result<Checkpoint> {
    let stored = Checkpoint::open_path(path).await?;
    match quant.filter(|&quant| quant != stored.quant()) {
        Some(quant) => Ok(stored.with_quant(quant)?),
        None => Ok(stored),
    }
}
