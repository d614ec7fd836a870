//! Checkpoints that training has changed, and how to tell one from another.

use std::collections::BTreeMap;
use std::rc::Rc;

use sha2::{Digest, Sha256};

use crate::adapter::peft::PROVENANCE_KEY;
use crate::adapter::{Adapter, LowRank, Provenance};
use crate::checkpoint::{Checkpoint, Entry, Origin};
use crate::error::{Error, Result, require};
use crate::layout::{Kind, Projection};
use crate::tensor::{Dtype, Tensor, encode};

/// Where GGUF metadata and `config.json` name the adapters merged into a model.
pub(crate) const MERGED_KEY: &str = "hopscotch.merged";

impl Checkpoint {
    /// Sixteen hex digits that name these weights in any format and quantisation.
    ///
    /// They hash the norms' weights, which are stored unrounded and which full fine-tuning moves.
    /// A model that Hopscotch [merged](Self::merged) has another fingerprint than its base.
    pub async fn fingerprint(&self) -> Result<String> {
        let mut hash = Sha256::new();
        for entry in self.entries.iter().filter(|entry| entry.spec.kind == Kind::Norm) {
            hash.update(entry.read().await?.data());
        }
        hash.update(self.merged.as_deref().unwrap_or_default());
        Ok(short_hex(hash))
    }

    /// Has it written with `provenance`, which [`Provenance::of_model`] reads.
    pub fn with_provenance(self, provenance: &Provenance) -> Self {
        let is_known = *provenance != Provenance::default();
        Self { provenance: is_known.then(|| serde_json::json!(provenance).to_string()), ..self }
    }

    /// Hopscotch's own keys in GGUF metadata and `config.json`.
    pub(crate) fn own_keys(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let keys = [(MERGED_KEY, &self.merged), (PROVENANCE_KEY, &self.provenance)];
        keys.into_iter().filter_map(|(key, text)| Some((key, text.as_deref()?)))
    }

    /// Adds `adapter` to the weights as they now come out, rounding included, to give `quant`.
    ///
    /// Each tensor is merged when it is read, so only one is ever in memory.
    pub fn merged(mut self, adapter: &Adapter, quant: Dtype) -> Result<Self> {
        let Some(config) = self.config.decoder() else {
            return Err(Error::Invalid(format!(
                "{} is an encoder, and takes no adapter",
                self.name
            )));
        };
        adapter.check(config)?;
        quant.check_writable()?;
        require(quant != Dtype::Q4_0, || {
            "rounding to q4_0 would lose most of the adapter's update; merge to f16 or q8_0".into()
        })?;
        let mut updates = BTreeMap::new();
        let mut hash = Sha256::new_with_prefix(self.merged.take().unwrap_or_default());
        for layer in 0..config.layers {
            for projection in Projection::ALL {
                let Some(update) = adapter.get(layer, projection) else { continue };
                let update = LowRank::new(update.a.clone(), update.b.clone(), update.scale)?;
                hash.update(update.b.data());
                updates.insert(format!("blk.{layer}.{}.weight", projection.gguf_name()), update);
            }
        }
        self.merged = Some(short_hex(hash));
        // Matrices with no update are wrapped too, so that they keep the base's rounding.
        for entry in self.entries.iter_mut().filter(|entry| entry.spec.is_matrix()) {
            let merged = Merged { base: entry.clone(), update: updates.remove(&entry.spec.name) };
            let dtype = entry.spec.dtype_under(quant);
            *entry = Entry::new(entry.spec.clone(), dtype, Origin::Merged(Rc::new(merged)));
        }
        Ok(self)
    }

    /// Replaces tensors, by GGUF name, with ones in memory whose rows are in the hub's order.
    ///
    /// A matrix keeps the type that it is given in. Norms and biases come out as F32, as always.
    pub fn with_tensors(
        mut self,
        tensors: impl IntoIterator<Item = (String, Tensor)>,
    ) -> Result<Self> {
        for (name, tensor) in tensors {
            let at = self.position(&name)?;
            let (spec, rows, cols) = (self.entries[at].spec.clone(), tensor.rows(), tensor.cols());
            require((rows, cols) == (spec.rows, spec.cols), || {
                format!(
                    "the tensor `{name}` must be {} x {}, not {rows} x {cols}",
                    spec.rows, spec.cols
                )
            })?;
            self.entries[at] = Entry::new(spec, tensor.dtype(), Origin::Memory(Rc::new(tensor)));
        }
        Ok(self)
    }
}

/// A matrix of a base, and what an adapter adds to it.
pub(crate) struct Merged {
    base: Entry,
    update: Option<LowRank>,
}

impl Merged {
    pub async fn read(&self, dtype: Dtype) -> Result<Tensor> {
        let base = self.base.read().await?;
        let Some(LowRank { a, b, scale }) = &self.update else { return base.convert(dtype) };
        let (rows, cols, rank) = (base.rows(), base.cols(), a.rows());
        let (a, b) = (a.to_f32(), b.to_f32());
        let mut data = vec![0; dtype.matrix_bytes(rows, cols)?];
        let mut values = vec![0.0; cols];
        for (row, out) in data.chunks_exact_mut(dtype.row_bytes(cols)).enumerate() {
            base.row_to_f32(row, &mut values);
            for (weight, component) in b[row * rank..].iter().zip(a.chunks_exact(cols)) {
                let factor = scale * weight;
                values.iter_mut().zip(component).for_each(|(value, a)| *value += factor * a);
            }
            encode(dtype, &values, out);
        }
        Tensor::new(dtype, rows, cols, data)
    }
}

fn short_hex(hash: Sha256) -> String {
    hash.finalize()[..8].iter().map(|byte| format!("{byte:02x}")).collect()
}
