//! Writes the two files that Hugging Face's PEFT loads.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};

use super::Adapter;
use super::peft::{CONFIG_FILE, PROVENANCE_KEY, WEIGHTS_FILE};
use crate::error::{Error, Result};
use crate::hub::safetensors;
use crate::layout::Projection;
use crate::preset::Preset;
use crate::tensor::{Dtype, Tensor};

impl Adapter {
    /// The names and bytes of a PEFT folder's files. The weights are F32, so nothing is rounded.
    pub fn to_peft(&self) -> Result<Vec<(&'static str, Vec<u8>)>> {
        let invalid = |why: &str| Error::Invalid(format!("{} cannot be saved: {why}", self.name));
        let first = self.updates.values().next().ok_or_else(|| invalid("it has no updates"))?;
        let rank = first.a.rows();
        let alpha = Some(first.scale * rank as f32).filter(|alpha| alpha.is_normal());
        let alpha = alpha.unwrap_or(rank as f32);

        let (mut tensors, mut other_ranks) = (Vec::new(), Map::new());
        for (&target, update) in &self.updates {
            let (module, own_rank) = (module_name(target), update.a.rows());
            // One alpha serves every module, so any other scale goes into B.
            let factor = update.scale / (alpha / own_rank as f32);
            let b: Vec<f32> = update.b.to_f32().iter().map(|weight| weight * factor).collect();
            let b = Tensor::from_f32(Dtype::F32, update.b.rows(), own_rank, &b)?;
            for (side, tensor) in [("A", update.a.convert(Dtype::F32)?), ("B", b)] {
                tensors.push((format!("base_model.model.{module}.lora_{side}.weight"), tensor));
            }
            if own_rank != rank {
                other_ranks.insert(module, own_rank.into());
            }
        }
        let provenance =
            serde_json::to_string(&self.provenance).map_err(|error| invalid(&error.to_string()))?;
        let listed = tensors
            .iter()
            .map(|(name, tensor)| (name.clone(), Dtype::F32, vec![tensor.rows(), tensor.cols()]));
        let mut weights = safetensors::header(listed, &[(PROVENANCE_KEY, &provenance)]);
        tensors.iter().for_each(|(_, tensor)| weights.extend(tensor.data()));

        let base = &self.provenance.base;
        let (modules, layers) = self.targets();
        let config = json!({
            "peft_type": "LORA", "task_type": "CAUSAL_LM", "inference_mode": true,
            "base_model_name_or_path": Preset::find(base).map_or(&base[..], |known| known.repository),
            "r": rank, "rank_pattern": other_ranks, "lora_alpha": whole_if_possible(alpha),
            "lora_dropout": 0.0, "bias": "none",
            "target_modules": modules, "layers_to_transform": layers,
        });
        Ok(vec![(CONFIG_FILE, format!("{config:#}\n").into_bytes()), (WEIGHTS_FILE, weights)])
    }

    /// Short names and the layers, if each layer has the same updates; else every module in full.
    fn targets(&self) -> (Vec<String>, Option<BTreeSet<usize>>) {
        let (layers, projections): (BTreeSet<usize>, BTreeSet<Projection>) =
            self.updates.keys().copied().unzip();
        if layers.len() * projections.len() != self.updates.len() {
            return (self.updates.keys().copied().map(module_name).collect(), None);
        }
        let short =
            projections.iter().filter_map(|projection| projection.hub_name().split_once('.'));
        (short.map(|(_, name)| name.to_owned()).collect(), Some(layers))
    }
}

fn module_name((layer, projection): (usize, Projection)) -> String {
    format!("model.layers.{layer}.{}", projection.hub_name())
}

/// PEFT declares alpha an integer, and some of its readers hold it to that.
fn whole_if_possible(number: f32) -> Value {
    if number == number as i32 as f32 { (number as i32).into() } else { number.into() }
}
