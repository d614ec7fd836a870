//! Reads the two files that Hugging Face's PEFT saves.

use std::collections::BTreeMap;

use super::peft_config::{PeftConfig, not_plain_lora};
use super::{Adapter, LowRank, MAX_RANK, Provenance, Updates};
use crate::error::{InFile, Parsed, Result, damaged};
use crate::foreign::parse_json;
use crate::hub::safetensors;
use crate::layout::Projection;
use crate::tensor::{Dtype, Tensor};

pub(super) const CONFIG_FILE: &str = "adapter_config.json";
pub(super) const WEIGHTS_FILE: &str = "adapter_model.safetensors";
/// Our note in the weights' header. PEFT warns about unknown keys in its config.
pub(crate) const PROVENANCE_KEY: &str = "hopscotch.provenance";

/// Each argument is a file's name and its bytes.
pub(super) fn parse(config: (&str, &[u8]), weights: (&str, &[u8])) -> Result<Adapter> {
    let json = parse_json(config.1).in_file(config.0)?;
    let settings = PeftConfig::read(&json).in_file(config.0)?;
    let base = json["base_model_name_or_path"].as_str().filter(|base| !base.is_empty());
    let updates = read_updates(weights.1, &settings).in_file(weights.0)?;
    let provenance = match safetensors::metadata(weights.1)[PROVENANCE_KEY].as_str() {
        Some(note) => parse_json(note.as_bytes()).in_file(weights.0)?,
        None => Provenance::default(),
    };
    let adapter = Adapter::new(weights.0, updates, provenance);
    Ok(Adapter { base: adapter.base.clone().or(base.map(str::to_owned)), ..adapter })
}

fn read_updates(file: &[u8], settings: &PeftConfig) -> Parsed<Updates> {
    let mut pairs = BTreeMap::<_, [Option<Tensor>; 2]>::new();
    for (name, listed) in safetensors::parse_header(file, file.len() as u64)? {
        let (target, side) =
            parse_name(&name).ok_or_else(|| not_plain_lora(format!("the tensor `{name}`")))?;
        settings.check_targeted(&name, target.0)?;
        let stored = listed.stored(&name)?;
        if stored.rows == 0 || stored.cols == 0 {
            return Err(damaged(format!("the tensor `{name}` is empty")));
        }
        let bytes = file[stored.offset as usize..stored.end(&name)? as usize].to_vec();
        let tensor = Tensor::new(stored.dtype, stored.rows as usize, stored.cols as usize, bytes);
        let tensor = tensor.and_then(|tensor| tensor.convert(Dtype::F32)).map_err(damaged)?;
        if !tensor.to_f32().iter().all(|weight| weight.is_finite()) {
            return Err(damaged(format!("the tensor `{name}` holds NaN or infinity")));
        }
        if pairs.entry(target).or_default()[side].replace(tensor).is_some() {
            return Err(not_plain_lora(format!(
                "the tensor `{name}`, a second for its projection,"
            )));
        }
    }
    if pairs.is_empty() {
        return Err(damaged("there are no tensors"));
    }
    let update =
        |((layer, projection), pair): ((usize, Projection), [Option<Tensor>; 2])| match pair {
            [Some(a), Some(b)] if a.rows() == b.cols() && a.rows() <= MAX_RANK => {
                Ok(((layer, projection), LowRank { scale: settings.scale(a.rows()), a, b }))
            }
            _ => Err(damaged(format!(
                "layer {layer}'s {} needs a lora_A and a lora_B of one rank, at most {MAX_RANK}",
                projection.hub_name()
            ))),
        };
    pairs.into_iter().map(update).collect()
}

/// The layer, projection and side (A is 0) in `...layers.3.self_attn.q_proj.lora_A.weight`.
fn parse_name(name: &str) -> Option<((usize, Projection), usize)> {
    let (layer, rest) = name.split_once("layers.")?.1.split_once('.')?;
    let (module, side) = rest.split_once(".lora_")?;
    let projection = Projection::ALL.into_iter().find(|known| known.hub_name() == module)?;
    let side = ["A.weight", "B.weight"].iter().position(|&known| known == side)?;
    Some(((layer.parse().ok()?, projection), side))
}
