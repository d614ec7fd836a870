//! Adapters before and after training.

use std::collections::HashMap;

use hopscotch_model::{Adapter, DecoderConfig, Dtype, LowRank, Projection, Provenance, Tensor};

use crate::error::require;
use crate::{Result, Snapshot, Trainer};

/// An adapter on every projection that changes nothing yet: A is drawn as PEFT draws it, and B is zero.
pub fn fresh_adapter(
    config: &DecoderConfig,
    rank: usize,
    alpha: f32,
    seed: u64,
) -> Result<Adapter> {
    let mut random = fastrand::Rng::with_seed(seed);
    let update = |(layer, projection): (usize, Projection)| {
        let (outputs, inputs) = projection.shape(config);
        let draw = |_| (2.0 * random.f32() - 1.0) / (inputs as f32).sqrt();
        let a: Vec<f32> = (0..rank * inputs).map(draw).collect();
        let a = Tensor::from_f32(Dtype::F32, rank, inputs, &a)?;
        let b = Tensor::from_f32(Dtype::F32, outputs, rank, &vec![0.0; outputs * rank])?;
        Ok(((layer, projection), LowRank::new(a, b, alpha / rank as f32)?))
    };
    let updates: Vec<_> = places(config).map(update).collect::<Result<_>>()?;
    Ok(Adapter::new("a fresh adapter", updates, Provenance::default()))
}

impl Trainer {
    /// What `start`, the adapter that it was made with, has become.
    pub fn adapter(&self, start: &Adapter, provenance: Provenance) -> Result<Adapter> {
        let mut weights = self.weights(Dtype::F32)?;
        let update = |(layer, projection): (usize, Projection)| {
            let name = format!("blk.{layer}.{}", projection.gguf_name());
            let a = weights.remove(&format!("{name}.lora_a"))?;
            let b = weights.remove(&format!("{name}.lora_b"))?;
            let update = LowRank::new(a, b, start.get(layer, projection)?.scale);
            Some(update.map(|update| ((layer, projection), update)))
        };
        let updates = places(&self.network.config).filter_map(update);
        let updates: Vec<_> = updates.collect::<hopscotch_model::Result<_>>()?;
        Ok(Adapter::new("the trained adapter", updates, provenance))
    }

    /// The weights of `other`, which must have the shape and scale of `start`.
    pub fn snapshot_of(&self, other: &Adapter, start: &Adapter) -> Result<Snapshot> {
        let mut halves = HashMap::new();
        for (layer, projection) in places(&self.network.config) {
            let shape = |it: &LowRank| (it.a.rows(), it.a.cols(), it.b.rows(), it.scale);
            let update = other.get(layer, projection);
            require(update.map(shape) == start.get(layer, projection).map(shape), || {
                "a second adapter must have the first one's rank and alpha".into()
            })?;
            let name = format!("blk.{layer}.{}", projection.gguf_name());
            halves.extend(update.into_iter().flat_map(|it| {
                [(format!("{name}.lora_a"), &it.a), (format!("{name}.lora_b"), &it.b)]
            }));
        }
        let upload = |half: &&Tensor| self.network.hardware.upload_matrix(half);
        let trained = self.network.trained.iter();
        Ok(Snapshot(trained.filter_map(|it| halves.get(&it.name)).map(upload).collect()))
    }
}

/// The highest rank among the updates of `adapter`.
pub fn adapter_rank(config: &DecoderConfig, adapter: &Adapter) -> Option<usize> {
    places(config).filter_map(|(layer, it)| Some(adapter.get(layer, it)?.a.rows())).max()
}

fn places(config: &DecoderConfig) -> impl Iterator<Item = (usize, Projection)> + use<> {
    (0..config.layers).flat_map(|layer| Projection::ALL.map(|projection| (layer, projection)))
}
