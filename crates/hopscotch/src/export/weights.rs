//! Whole weights, with any adapter merged in.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use hopscotch_model::{Checkpoint, Dtype, Provenance, hub_settings, write_safetensors};

use super::adapter::with_method_and_pack;
use super::folder::Folder;
use super::{Args, file, inputs};
use crate::models::{self, Choice};
use crate::report::{Unit, note, progress};

pub async fn gguf(args: &Args, choice: Choice) -> Result<Vec<PathBuf>> {
    let output = file::output(&args.out, b"GGUF", &choice)?;
    let checkpoint = open(args, &choice, args.quant).await?;
    models::write(&checkpoint, output, &format!("Writing {}", args.out.display())).await?;
    Ok(vec![args.out.clone()])
}

pub async fn safetensors(args: &Args, choice: Choice) -> Result<Vec<PathBuf>> {
    ensure!(
        args.quant.is_none_or(|quant| quant.block_len() == 1),
        "safetensors holds f16, bf16 or f32 weights; choose one of those, or --format gguf"
    );
    let mut folder = Folder::begin(&args.out, "safetensors", inputs(&choice))?;
    // Unmerged weights would otherwise be quantised as they usually run, only to be expanded again.
    let usually_rounded =
        choice.run.is_some() || choice.spec.iter().any(|spec| spec.preset().is_some());
    let checkpoint =
        open(args, &choice, args.quant.or(usually_rounded.then_some(Dtype::F16))).await?;
    for (name, bytes) in hub_settings(&checkpoint)? {
        folder.write(name, &bytes)?;
    }
    note(format_args!("Writing {}", args.out.display()));
    let mut draft = folder.file("model.safetensors")?.begin()?;
    write_safetensors(&checkpoint, &mut draft.writer, progress("Writing", Unit::Bytes))
        .await
        .with_context(|| format!("cannot write {}", args.out.display()))?;
    draft.finish()?;
    folder.finish()
}

async fn open(args: &Args, choice: &Choice, quant: Option<Dtype>) -> Result<Checkpoint> {
    let provenance = with_method_and_pack(Provenance::default(), args, choice)?;
    Ok(merge(args, choice, quant).await?.with_provenance(&provenance))
}

async fn merge(args: &Args, choice: &Choice, quant: Option<Dtype>) -> Result<Checkpoint> {
    let Some((_, adapter)) = &choice.adapter else { return args.open_base(choice, quant).await };
    ensure!(
        quant != Some(Dtype::Q4_0),
        "rounding to q4_0 would lose most of the adapter's update; merge to f16 or q8_0, or keep \
         the two apart with --format adapter"
    );
    // A small update can round back to the base's own 8-bit grid, so f16 is the default.
    Ok(args.open_base(choice, None).await?.merged(adapter, quant.unwrap_or(Dtype::F16))?)
}
