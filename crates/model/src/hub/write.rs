//! Writes a decoder as a hub folder that transformers loads, whatever file it came from.

use std::io::Write;

use super::safetensors;
use crate::checkpoint::Checkpoint;
use crate::config::{self, DecoderConfig};
use crate::error::{InFile, Result, unsupported, unwritable};
use crate::tensor::Dtype;

/// The names and bytes of the files that belong beside a decoder's `model.safetensors`.
pub fn hub_settings(checkpoint: &Checkpoint) -> Result<Vec<(&'static str, Vec<u8>)>> {
    let (name, config) = (checkpoint.name(), decoder(checkpoint)?);
    let vocabulary = checkpoint.tokenizer().vocabulary();
    let generation = vocabulary.to_generation_config();
    let mut model = config::to_json(config).in_file(name)?;
    model["bos_token_id"] = generation["bos_token_id"].clone();
    model["eos_token_id"] = generation["eos_token_id"][0].clone();
    model["torch_dtype"] = match as_float(checkpoint.quant()) {
        Dtype::F32 => "float32",
        Dtype::Bf16 => "bfloat16",
        _ => "float16",
    }
    .into();
    checkpoint.own_keys().for_each(|(key, text)| model[key] = text.into());
    let files = [
        ("config.json", model),
        ("generation_config.json", generation),
        ("tokenizer.json", vocabulary.to_tokenizer_json().in_file(name)?),
        ("tokenizer_config.json", vocabulary.to_tokenizer_config(config.context)),
    ];
    Ok(files.map(|(file, json)| (file, format!("{json:#}\n").into_bytes())).into())
}

/// Writes a decoder's `model.safetensors`. Quantised matrices are expanded to F16.
///
/// `progress` is called after each tensor with the weight bytes read and their total.
pub async fn write_safetensors(
    checkpoint: &Checkpoint,
    out: &mut impl Write,
    mut progress: impl FnMut(u64, u64),
) -> Result<()> {
    decoder(checkpoint)?;
    let unwritable = unwritable("the safetensors output");
    // Wider types first, so that every tensor is aligned.
    let mut entries: Vec<_> = checkpoint.entries.iter().collect();
    entries.sort_by_key(|entry| entry.dtype != Dtype::F32);
    let listed = entries.iter().map(|entry| {
        let spec = &entry.spec;
        let shape = if spec.is_vector() { vec![spec.cols] } else { vec![spec.rows, spec.cols] };
        (spec.hub_name.clone(), as_float(entry.dtype), shape)
    });
    out.write_all(&safetensors::header(listed, &[])).map_err(unwritable)?;
    let (mut done, total) = (0, checkpoint.weight_bytes());
    for entry in entries {
        let tensor = entry.read().await?.convert(as_float(entry.dtype))?;
        out.write_all(tensor.data()).map_err(unwritable)?;
        done += entry.spec.bytes(entry.dtype);
        progress(done, total);
    }
    out.flush().map_err(unwritable)
}

fn decoder(checkpoint: &Checkpoint) -> Result<&DecoderConfig> {
    let refusal = || unsupported("writing an encoder as safetensors", "export GGUF");
    checkpoint.config.decoder().ok_or_else(refusal).in_file(&checkpoint.name)
}

fn as_float(dtype: Dtype) -> Dtype {
    if dtype.is_quantised() { Dtype::F16 } else { dtype }
}
