//! A critic, a judge, a teacher or a sampler, from one name: a model, an adapter, a run or a server.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use hopscotch_agent::Pack;
use hopscotch_formats::Tuning;
use hopscotch_model::{Config, Preset};
use hopscotch_runtime::Session;

use super::{Choice, DecoderPlan, ModelSpec, RunFolder, is_checkpoint};
use crate::input::first_bytes;
use crate::options::{DeviceArgs, ModelArgs};
use crate::report::note;
use crate::server::{Address, Server};

/// Loads whatever `--model` takes, or the base of an adapter with that adapter and its prompts.
pub async fn load_named(name: &str, device: &DeviceArgs) -> Result<Session> {
    if let Some(address) = Address::parse(name)? {
        return Ok(Session::new(Server::connect(address)?, Pack::default()));
    }
    check_named(name)?;
    let (model, adapter) = model_or_adapter(name)?;
    let (model, adapter, device) = (model.map(Into::into), adapter.map(Into::into), device.clone());
    let args = ModelArgs { model, adapter, device, ..ModelArgs::default() };
    let plan = DecoderPlan::new(&args)?;
    let pack = plan.pack(None)?;
    Ok(Session::new(plan.open().await?.load().await?.model, pack))
}

/// Catches a mistyped name now, and not after hours of other work. It uses no network.
pub fn check_named(name: &str) -> Result<()> {
    if Address::parse(name)?.is_some() {
        return Ok(());
    }
    let (model, adapter) = model_or_adapter(name)?;
    let spec = Choice::new(model, adapter, None)?.with_base()?.spec;
    ensure!(
        spec.is_some(),
        "{name} does not say what it was trained on; merge it with `hopscotch export`"
    );
    let preset = spec.and_then(|spec| spec.preset());
    let embeds = preset.is_some_and(|preset| matches!(preset.config(), Config::Encoder(_)));
    ensure!(!embeds, "{name} encodes text and cannot write it; give a language model");
    Ok(())
}

/// [`check_named`], for `--judge`.
pub fn check_judge(name: &str) -> Result<()> {
    check_named(name).context("--judge takes what --model takes")?;
    if ModelSpec::parse(name)
        .ok()
        .and_then(|spec| spec.preset())
        .is_some_and(|preset| preset.name == Preset::SMALL)
    {
        note(format_args!("{name} judges no better than chance; choose a larger model."));
    }
    Ok(())
}

/// `name`, as the one of `--model` and `--adapter` that takes it.
fn model_or_adapter(name: &str) -> Result<(Option<&str>, Option<&str>)> {
    let is_adapter = is_checkpoint(name) || is_adapter(Path::new(name))?;
    Ok(if is_adapter { (None, Some(name)) } else { (Some(name), None) })
}

/// Whether `path` is a LoRA run, a PEFT folder, or a file other than a model.
pub(super) fn is_adapter(path: &Path) -> Result<bool> {
    let is_gguf = crate::hub::is_gguf(&path.to_string_lossy());
    Ok(match RunFolder::find(path)? {
        Some(run) => run.manifest.tuning == Tuning::Lora,
        None if path.is_dir() => path.join("adapter_config.json").exists(),
        None => path.is_file() && first_bytes(path, 4)? != b"GGUF" && !is_gguf,
    })
}
