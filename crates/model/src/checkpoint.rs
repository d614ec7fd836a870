//! An opened model, whose tensors are read and converted one at a time.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use crate::config::Config;
use crate::error::{Error, Parsed, Result, damaged};
use crate::gguf::rotary;
use crate::layout::{Kind, TensorSpec};
use crate::source::{ByteSource, read_exact};
use crate::tensor::{Dtype, Tensor, transcode};
use crate::tokenizer::Tokenizer;

/// How much of a file is in memory while a tensor is converted.
const CHUNK_BYTES: usize = 8 << 20;

/// An opened model. Opening reads only headers, and checks every tensor's place and shape.
#[derive(Clone)]
pub struct Checkpoint {
    pub(crate) name: String,
    pub(crate) config: Config,
    pub(crate) tokenizer: Rc<Tokenizer>,
    pub(crate) entries: Vec<Entry>,
    /// Names the adapters merged into it, which leave no mark on the norms.
    pub(crate) merged: Option<String>,
    /// The JSON of the provenance that it will be written with.
    pub(crate) provenance: Option<String>,
}

#[derive(Clone)]
pub(crate) struct Entry {
    pub spec: TensorSpec,
    /// The type that `Checkpoint::tensor` returns.
    pub dtype: Dtype,
    stored: Dtype,
    origin: Origin,
    /// A norm is small, and is read again for the fingerprint, which must not cost a second download.
    kept: OnceCell<Tensor>,
}

#[derive(Clone)]
pub(crate) enum Origin {
    File { source: Rc<dyn ByteSource>, offset: u64, is_gguf: bool },
    Random(crate::synthetic::RandomTensor),
    Memory(Rc<Tensor>),
    Merged(Rc<crate::edit::Merged>),
}

/// A tensor as a file's header describes it.
#[derive(Clone, Copy)]
pub(crate) struct Stored {
    pub dtype: Dtype,
    pub rows: u64,
    pub cols: u64,
    /// From the start of the file.
    pub offset: u64,
}

impl Stored {
    /// The offset just past the tensor.
    pub fn end(&self, name: &str) -> Parsed<u64> {
        let block_len = self.dtype.block_len() as u64;
        Some(self.cols / block_len)
            .filter(|_| self.cols.is_multiple_of(block_len))
            .and_then(|blocks| blocks.checked_mul(self.dtype.block_bytes() as u64))
            .and_then(|row| row.checked_mul(self.rows))
            .and_then(|bytes| bytes.checked_add(self.offset))
            .ok_or_else(|| damaged(format!("the tensor `{name}` has an impossible size")))
    }

    pub fn check_shape(&self, name: &str, spec: &TensorSpec) -> Parsed<()> {
        if (self.rows, self.cols) == (spec.rows as u64, spec.cols as u64) {
            return Ok(());
        }
        Err(crate::error::Fault::Malformed(format!(
            "the tensor `{name}` is {} x {}, but the model's config calls for {} x {}; \
             check that the weights and the config belong together",
            self.rows, self.cols, spec.rows, spec.cols
        )))
    }
}

impl Entry {
    pub fn new(spec: TensorSpec, stored: Dtype, origin: Origin) -> Self {
        let dtype = if spec.is_matrix() { stored } else { Dtype::F32 };
        Self { spec, dtype, stored, origin, kept: OnceCell::new() }
    }

    async fn stored_rows(&self, first: usize, rows: usize) -> Result<Vec<u8>> {
        let len = self.stored.matrix_bytes(rows, self.spec.cols)?;
        match &self.origin {
            Origin::File { source, offset, .. } => {
                let skipped = first as u64 * self.stored.row_bytes(self.spec.cols) as u64;
                read_exact(source.as_ref(), offset + skipped, len).await
            }
            Origin::Random(random) => Ok(random.rows(self.stored, self.spec.cols, first, rows)),
            Origin::Memory(tensor) => {
                Ok(tensor.data()[first * self.stored.row_bytes(self.spec.cols)..][..len].to_vec())
            }
            Origin::Merged(_) => unreachable!("a merged tensor is read whole"),
        }
    }

    async fn converted_rows(&self) -> Result<Vec<u8>> {
        let TensorSpec { rows, cols, .. } = self.spec;
        let mut data = vec![0; self.dtype.matrix_bytes(rows, cols)?];
        let step = (CHUNK_BYTES / self.stored.row_bytes(cols)).clamp(1, rows);
        for (index, out) in data.chunks_mut(step * self.dtype.row_bytes(cols)).enumerate() {
            let first = index * step;
            let stored = self.stored_rows(first, step.min(rows - first)).await?;
            transcode(self.stored, &stored, self.dtype, out);
        }
        Ok(data)
    }

    pub async fn read(&self) -> Result<Tensor> {
        if let Origin::Merged(merged) = &self.origin {
            return Box::pin(merged.read(self.dtype)).await;
        }
        if let Some(tensor) = self.kept.get() {
            return Ok(tensor.clone());
        }
        let mut data = if self.dtype == self.stored {
            self.stored_rows(0, self.spec.rows).await?
        } else {
            self.converted_rows().await?
        };
        if let Origin::File { is_gguf: true, .. } = self.origin {
            rotary::to_hub(&self.spec, &mut data);
        }
        let tensor = Tensor::new(self.dtype, self.spec.rows, self.spec.cols, data)?;
        if self.spec.kind == Kind::Norm {
            self.kept.get_or_init(|| tensor.clone());
        }
        Ok(tensor)
    }
}

impl Checkpoint {
    /// Makes matrices come out of [`tensor`](Self::tensor) as `quant`.
    ///
    /// Under Q4_0 the output head is Q8_0. Rows that are not whole blocks are F16.
    pub fn with_quant(mut self, quant: Dtype) -> Result<Self> {
        if !quant.is_writable() && quant == self.quant() {
            return Ok(self);
        }
        quant.check_writable()?;
        for entry in &mut self.entries {
            // Rounding a quantised head again would add error and save nothing.
            let keep = quant == Dtype::Q4_0
                && entry.spec.kind == Kind::Head
                && entry.stored.is_quantised();
            entry.dtype = if keep { entry.stored } else { entry.spec.dtype_under(quant) };
        }
        Ok(self)
    }

    /// The file, folder or repository that it came from.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The model's shape.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// The model's tokenizer.
    pub fn tokenizer(&self) -> &Rc<Tokenizer> {
        &self.tokenizer
    }

    /// The size of all the tensors together, as [`tensor`](Self::tensor) returns them.
    pub fn weight_bytes(&self) -> u64 {
        self.entries.iter().map(|entry| entry.spec.bytes(entry.dtype)).sum()
    }

    /// The type that holds most of the layers' weights.
    pub fn quant(&self) -> Dtype {
        let mut weights = BTreeMap::<Dtype, u64>::new();
        for entry in self.entries.iter().filter(|entry| entry.spec.kind == Kind::Matrix) {
            *weights.entry(entry.dtype).or_default() += entry.spec.weights();
        }
        weights.into_iter().max_by_key(|&(_, count)| count).map_or(Dtype::F32, |(dtype, _)| dtype)
    }

    /// The GGUF name of every tensor, in the order that a forward pass uses them.
    pub fn tensor_names(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().map(|entry| entry.spec.name.as_str())
    }

    /// Reads a tensor by its GGUF name, such as `blk.0.attn_q.weight`.
    ///
    /// Norms, biases, and position and type embeddings are always F32. The rows of Q and K are
    /// always in the hub's order, where RoPE pairs element `i` of a head with `i + head_dim / 2`.
    pub async fn tensor(&self, name: &str) -> Result<Tensor> {
        self.entries[self.position(name)?].read().await
    }

    pub(crate) fn position(&self, name: &str) -> Result<usize> {
        let found = self.tensor_names().position(|known| known == name);
        found.ok_or_else(|| Error::Invalid(format!("{} has no tensor `{name}`", self.name)))
    }
}

impl std::fmt::Debug for Checkpoint {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Checkpoint({}, {:?})", self.name, self.config)
    }
}
