//! Building the network from a checkpoint. Its weights are taken as the checkpoint gives them, so an
//! adapter learns against the very rounding that it will run on.

use std::sync::Arc;

use hopscotch_model::{Adapter, Checkpoint, DecoderConfig, Projection, Tensor};
use pollster::block_on;

use super::frozen::{BLOCK, Frozen};
use super::layer::Layer;
use super::ops::{Linear, RmsNorm, Update};
use super::table::Table;
use super::{Network, Parameter};
use crate::{Hardware, Result, decoder_config};

/// A table's rows in one shard: at most 32 MiB, and at least two shards.
pub(crate) fn shard_rows(config: &DecoderConfig) -> usize {
    ((8 << 20) / config.width / BLOCK * BLOCK).min(config.vocab.div_ceil(2))
}

struct Loader<'a> {
    hardware: &'a Hardware,
    checkpoint: &'a Checkpoint,
    config: &'a DecoderConfig,
    /// With one, only it is trained.
    adapter: Option<&'a Adapter>,
    trained: Vec<Arc<Parameter>>,
}

impl Network {
    /// Trains `adapter` if there is one, and otherwise every weight.
    pub fn load(
        hardware: &Hardware,
        checkpoint: &Checkpoint,
        adapter: Option<&Adapter>,
    ) -> Result<Self> {
        let config = decoder_config(checkpoint)?;
        adapter.map(|adapter| adapter.check(config)).transpose()?;
        let mut loader = Loader { hardware, checkpoint, config, adapter, trained: Vec::new() };
        let embedding = loader.table("token_embd.weight")?;
        let layers = (0..config.layers).map(|layer| loader.layer(layer)).collect::<Result<_>>()?;
        let norm = loader.norm("output_norm.weight")?;
        let head =
            if config.tied_head { embedding.clone() } else { loader.table("output.weight")? };
        let (hardware, config, trained) = (hardware.clone(), config.clone(), loader.trained);
        Ok(Self { hardware, config, trained, embedding, layers, norm, head })
    }
}

impl Loader<'_> {
    fn layer(&mut self, layer: usize) -> Result<Layer> {
        let [q, k, v, output, gate, up, down] =
            Projection::ALL.map(|projection| self.linear(layer, projection));
        let has_qk_norm = self.config.has_qk_norm();
        let mut norm = |name| self.norm(&format!("blk.{layer}.{name}_norm.weight"));
        Ok(Layer {
            attention_norm: norm("attn")?,
            mlp_norm: norm("ffn")?,
            q_norm: has_qk_norm.then(|| norm("attn_q")).transpose()?,
            k_norm: has_qk_norm.then(|| norm("attn_k")).transpose()?,
            has_rope: self.config.has_rope(layer),
            linears: [q?, k?, v?, output?, gate?, up?, down?],
        })
    }

    fn linear(&mut self, layer: usize, projection: Projection) -> Result<Linear> {
        let name = format!("blk.{layer}.{}", projection.gguf_name());
        let has_bias = self.config.qkv_bias && projection <= Projection::V;
        let update = self.adapter.and_then(|adapter| adapter.get(layer, projection));
        Ok(Linear {
            weight: self.projection(&format!("{name}.weight"))?,
            bias: has_bias.then(|| self.base(&format!("{name}.bias"))).transpose()?,
            update: update.map(|update| Update {
                a: self.add(&format!("{name}.lora_a"), &update.a, true),
                b: self.add(&format!("{name}.lora_b"), &update.b, true),
                scale: update.scale,
            }),
        })
    }

    fn norm(&mut self, name: &str) -> Result<RmsNorm> {
        Ok(RmsNorm { gain: self.base(name)?, epsilon: self.config.norm_eps })
    }

    fn table(&mut self, name: &str) -> Result<Table> {
        let whole = block_on(self.checkpoint.tensor(name))?;
        let (shard_rows, width) = (shard_rows(self.config), whole.cols());
        let shard = |first: usize| {
            let rows = first..whole.rows().min(first + shard_rows);
            let data = rows.clone().map(|row| whole.row(row)).collect::<Vec<_>>().concat();
            let shard = Tensor::new(whole.dtype(), rows.len(), width, data)?;
            self.matrix(name, &shard, true)
        };
        let shards = (0..whole.rows()).step_by(shard_rows).map(shard).collect::<Result<_>>()?;
        Ok(Table { hardware: self.hardware.clone(), shards, shard_rows, width })
    }

    fn base(&mut self, name: &str) -> Result<Arc<Parameter>> {
        let tensor = block_on(self.checkpoint.tensor(name))?;
        Ok(self.add(name, &tensor, self.adapter.is_none()))
    }

    fn projection(&mut self, name: &str) -> Result<Arc<Parameter>> {
        self.matrix(name, &block_on(self.checkpoint.tensor(name))?, false)
    }

    /// Under an adapter the CPU keeps it quantised, and as floats too only if its rows are looked up.
    fn matrix(&mut self, name: &str, tensor: &Tensor, is_table: bool) -> Result<Arc<Parameter>> {
        if self.hardware.is_cpu()
            && self.adapter.is_some()
            && let Some(frozen) = Frozen::new(tensor)?
        {
            let value = is_table.then(|| self.hardware.upload_matrix(tensor));
            return Ok(Arc::new(Parameter::new(name, value, Some(frozen), false)));
        }
        Ok(self.add(name, tensor, self.adapter.is_none()))
    }

    fn add(&mut self, name: &str, tensor: &Tensor, trained: bool) -> Arc<Parameter> {
        let value = self.hardware.upload_matrix(tensor);
        let parameter = Arc::new(Parameter::new(name, Some(value), None, trained));
        self.trained.extend(trained.then(|| parameter.clone()));
        parameter
    }
}
