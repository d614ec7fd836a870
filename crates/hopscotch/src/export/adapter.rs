//! An adapter by itself, with what is known of its base and its prompts.

use std::path::PathBuf;

use anyhow::{Context, Result};
use hopscotch_model::{Adapter, Checkpoint, Provenance};

use super::folder::Folder;
use super::{Args, file, inputs};
use crate::models::{Choice, ModelSpec};

pub async fn compact(args: &Args, choice: Choice) -> Result<Vec<PathBuf>> {
    let output = file::output(&args.out, b"HOPADAPT", &choice)?;
    output.write_bytes(&alone(args, &choice).await?.to_compact()?)?;
    Ok(vec![args.out.clone()])
}

pub async fn peft(args: &Args, choice: Choice) -> Result<Vec<PathBuf>> {
    let mut folder = Folder::begin(&args.out, "peft", inputs(&choice))?;
    for (name, bytes) in alone(args, &choice).await?.to_peft()? {
        folder.write(name, &bytes)?;
    }
    folder.finish()
}

/// The base is opened only when `--model` names it, so converting an adapter downloads nothing.
async fn alone(args: &Args, choice: &Choice) -> Result<Adapter> {
    let (_, adapter) = choice.adapter.as_ref().context(
        "there is no adapter to write; give a LoRA run or --adapter, or export a whole model as \
         gguf, safetensors or site",
    )?;
    let base = match choice.spec {
        Some(_) => Some(args.open_base(choice, None).await?),
        None => None,
    };
    described(args, choice, adapter, base.as_ref()).await
}

/// The adapter with its provenance completed from the run, the flags and `base`, and no path in it.
pub async fn described(
    args: &Args,
    choice: &Choice,
    adapter: &Adapter,
    base: Option<&Checkpoint>,
) -> Result<Adapter> {
    let mut provenance = adapter.provenance().clone();
    let named = adapter.base().or(choice.run().map(|run| run.manifest.model.as_str()));
    provenance.base = match (named, &choice.spec) {
        (Some(name), _) => ModelSpec::parse(name)
            .map_or_else(|_| last_part(name).into(), |spec| spec.public_name()),
        (None, Some(spec)) => spec.public_name(),
        (None, None) => String::new(),
    };
    if let Some(base) = base {
        provenance.fingerprint = Some(base.fingerprint().await?);
    }
    provenance.quant = choice.trained_quant();
    Ok(adapter.clone().with_provenance(with_method_and_pack(provenance, args, choice)?))
}

/// Says how the export is to be asked: as the flags have it, or as the checkpoint was trained.
pub fn with_method_and_pack(
    mut provenance: Provenance,
    args: &Args,
    choice: &Choice,
) -> Result<Provenance> {
    let method = args.method.or(choice.method()).map(|method| method.name().to_owned());
    provenance.method = method.or(provenance.method);
    let pack = match &args.prompts {
        Some(prompts) => Some(choice.pack(Some(prompts))?),
        None => choice.own_pack()?,
    };
    if let Some(pack) = pack {
        provenance.prompts = Some(pack.name().to_owned());
        provenance.pack_text = Some(pack.toml().to_owned());
    }
    Ok(provenance)
}

/// What follows the last separator of a path, from this system or another.
pub fn last_part(path: &str) -> &str {
    path.rsplit(['/', '\\']).find(|part| !part.is_empty()).unwrap_or_default()
}
