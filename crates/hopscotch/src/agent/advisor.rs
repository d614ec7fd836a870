//! From a name to a model that answers when awaited: a local one, with any adapter, or a server.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use hopscotch_agent::Pack;
use hopscotch_checkpoints::Shipped;
use hopscotch_formats::Tuning;
use hopscotch_model::{Config, Preset};
use hopscotch_runtime::{Advisor, LocalAdvisor, Scheduler};

use crate::models::{Choice, DecoderPlan, ModelSpec, Opened, Record, RunFolder};
use crate::options::{DeviceArgs, ModelArgs};
use crate::server::{Address, Server};
use crate::terminal::note;

/// Loads whatever `--model` takes, or the base of an adapter with that adapter and its prompts.
pub async fn load_advisor(name: &str, device: &DeviceArgs) -> Result<Box<dyn Advisor>> {
    if let Some(address) = Address::parse(name)? {
        return Ok(Box::new(Server::connect(address, Pack::default())?));
    }
    check_advisor(name)?;
    let (model, adapter) = model_or_adapter(name)?;
    let (model, adapter, device) = (model.map(Into::into), adapter.map(Into::into), device.clone());
    let args = ModelArgs { model, adapter, quant: None, context: None, seed: 0, device };
    let plan = DecoderPlan::new(&args)?;
    let pack = plan.pack(None)?;
    Ok(load_local(plan.open().await?, pack).await?.0)
}

/// Catches a mistyped name now, and not after hours of other work. It uses no network.
pub fn check_advisor(name: &str) -> Result<()> {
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
    ensure!(!embeds, "{name} embeds text and cannot write it; give a language model");
    Ok(())
}

/// [`check_advisor`], for `--judge`.
pub fn check_judge(name: &str) -> Result<()> {
    check_advisor(name).context("--judge takes what --model takes")?;
    if ModelSpec::parse(name)
        .ok()
        .and_then(|spec| spec.preset())
        .is_some_and(|preset| preset.name == Preset::SMALL)
    {
        note(format_args!("{name} judges no better than chance; choose a larger model."));
    }
    Ok(())
}

/// The scheduler loads the adapter, so that traces name it.
pub(super) async fn load_local(
    mut opened: Opened,
    pack: Pack,
) -> Result<(Box<dyn Advisor>, Record)> {
    let adapter = opened.adapter.take();
    let mut model = opened.load().await?;
    let mut scheduler = Scheduler::new(model.decoder, &model.record.model);
    model.record.adapter = adapter.as_ref().map(|(name, _)| name.clone());
    let adapter = adapter.map(|(name, adapter)| scheduler.load_adapter(&adapter, name));
    Ok((Box::new(LocalAdvisor::new(scheduler, adapter.transpose()?, pack)), model.record))
}

/// `name`, as the one of `--model` and `--adapter` that takes it.
fn model_or_adapter(name: &str) -> Result<(Option<&str>, Option<&str>)> {
    let path = Path::new(name);
    let is_adapter = match RunFolder::find(path)? {
        _ if Shipped::find(name).is_some() => true,
        Some(run) => run.manifest.tuning == Tuning::Lora,
        None if path.is_dir() => path.join("adapter_config.json").exists(),
        None => {
            let mut magic = [0; 4];
            let read = File::open(path).and_then(|mut file| file.read_exact(&mut magic));
            read.is_ok() && &magic != b"GGUF" && !crate::hub::is_gguf(name)
        }
    };
    Ok(if is_adapter { (None, Some(name)) } else { (Some(name), None) })
}
