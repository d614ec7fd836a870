//! Building the network from a checkpoint. Its weights are taken as the checkpoint gives them, so an
//! adapter learns against the very rounding that it will run on.

use burn_tensor::Tensor;
use hopscotch_model::{self as model, Adapter, Checkpoint, DecoderConfig, Projection};
use pollster::block_on;

use super::Network;
use super::frozen::{BLOCK, Frozen};
use super::layer::Layer;
use super::ops::{HeadNorm, Linear, RmsNorm, Update};
use super::parameters::{Parameters, Slot};
use super::table::Table;
use crate::{Hardware, Result};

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
    weights: Parameters,
}

impl Network {
    /// Trains `adapter` if there is one, and otherwise every weight.
    pub fn load(
        hardware: &Hardware,
        checkpoint: &Checkpoint,
        config: &DecoderConfig,
        adapter: Option<&Adapter>,
    ) -> Result<Self> {
        let weights = Parameters::default();
        let mut loader = Loader { hardware, checkpoint, config, adapter, weights };
        let embedding = loader.table("token_embd.weight")?;
        let layers = (0..config.layers).map(|layer| loader.layer(layer)).collect::<Result<_>>()?;
        let norm = loader.norm("output_norm.weight")?;
        let head =
            if config.tied_head { embedding.clone() } else { loader.table("output.weight")? };
        let (hardware, config, weights) = (hardware.clone(), config.clone(), loader.weights);
        Ok(Self { hardware, config, weights, embedding, layers, norm, head })
    }
}

impl Loader<'_> {
    fn layer(&mut self, layer: usize) -> Result<Layer> {
        let [q, k, v, output, gate, up, down] =
            Projection::ALL.map(|projection| self.linear(layer, projection));
        Ok(Layer {
            attention_norm: self.norm(&format!("blk.{layer}.attn_norm.weight"))?,
            mlp_norm: self.norm(&format!("blk.{layer}.ffn_norm.weight"))?,
            qk_norms: match self.config.has_qk_norm() {
                true => Some([self.head_norm(layer, "q")?, self.head_norm(layer, "k")?]),
                false => None,
            },
            has_rope: self.config.has_rope(layer),
            linears: [q?, k?, v?, output?, gate?, up?, down?],
        })
    }

    fn linear(&mut self, layer: usize, projection: Projection) -> Result<Linear> {
        let name = format!("blk.{layer}.{}", projection.gguf_name());
        let has_bias = self.config.qkv_bias && projection <= Projection::V;
        let update = self.adapter.and_then(|adapter| adapter.get(layer, projection));
        Ok(Linear {
            weight: self.projection(format!("{name}.weight"))?,
            bias: has_bias.then(|| self.base(&format!("{name}.bias"))).transpose()?,
            update: update.map(|update| Update {
                a: self.add(format!("{name}.lora_a"), &update.a, true),
                b: self.add(format!("{name}.lora_b"), &update.b, true),
                scale: update.scale,
            }),
        })
    }

    fn norm(&mut self, name: &str) -> Result<RmsNorm> {
        Ok(RmsNorm { gain: self.base(name)?, epsilon: self.config.norm_eps })
    }

    fn head_norm(&mut self, layer: usize, side: &str) -> Result<HeadNorm> {
        let norm = self.norm(&format!("blk.{layer}.attn_{side}_norm.weight"))?;
        Ok(HeadNorm { norm, head_dim: self.config.head_dim })
    }

    fn table(&mut self, name: &str) -> Result<Table> {
        let whole = block_on(self.checkpoint.tensor(name))?;
        let (shard_rows, width) = (shard_rows(self.config), whole.cols());
        let shard = |first: usize| {
            let rows = first..whole.rows().min(first + shard_rows);
            let data = rows.clone().map(|row| whole.row(row)).collect::<Vec<_>>().concat();
            let shard = model::Tensor::new(whole.dtype(), rows.len(), width, data)?;
            Ok(match self.freeze(&shard)? {
                Some(frozen) => {
                    let value = self.upload(&shard);
                    self.weights.add_frozen(name.to_owned(), frozen, Some(value))
                }
                None => self.add(name.to_owned(), &shard, self.adapter.is_none()),
            })
        };
        let shards = (0..whole.rows()).step_by(shard_rows).map(shard).collect::<Result<_>>()?;
        Ok(Table { shards, shard_rows, width })
    }

    fn base(&mut self, name: &str) -> Result<Slot> {
        let tensor = block_on(self.checkpoint.tensor(name))?;
        Ok(self.add(name.to_owned(), &tensor, self.adapter.is_none()))
    }

    fn projection(&mut self, name: String) -> Result<Slot> {
        let tensor = block_on(self.checkpoint.tensor(&name))?;
        Ok(match self.freeze(&tensor)? {
            Some(frozen) => self.weights.add_frozen(name, frozen, None),
            None => self.add(name, &tensor, self.adapter.is_none()),
        })
    }

    fn freeze(&self, tensor: &model::Tensor) -> Result<Option<Frozen>> {
        if self.hardware.is_cpu() && self.adapter.is_some() {
            Frozen::new(tensor)
        } else {
            Ok(None)
        }
    }

    fn add(&mut self, name: String, tensor: &model::Tensor, trained: bool) -> Slot {
        self.weights.add(name, self.upload(tensor), trained)
    }

    fn upload(&self, tensor: &model::Tensor) -> Tensor<2> {
        self.hardware.upload_now(tensor.to_f32(), [tensor.rows(), tensor.cols()])
    }
}
