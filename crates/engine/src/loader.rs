//! Moves a checkpoint to a back end a few tensors at a time, so that no whole copy is ever held.

use hopscotch_model::{Checkpoint, Tensor};
use hopscotch_shaders::MAX_HEAD_DIM;

use crate::backend::{Backend, Heads};
use crate::weights::{BLOCK, Join, Weights};
use crate::{Error, Result};

/// A GPU keeps a second copy of what is uploaded until it is waited for, and a wait takes Firefox
/// 100 ms. So there is one for about this many bytes.
const MOST_STAGED_BYTES: u64 = 128 << 20;

pub(crate) fn unsupported(checkpoint: &Checkpoint, reason: impl Into<String>) -> Error {
    Error::Unsupported { model: checkpoint.name().into(), reason: reason.into() }
}

/// Refuses the shapes that the kernels are not written for.
pub(crate) fn check_shape(checkpoint: &Checkpoint, heads: Heads, widths: [usize; 2]) -> Result<()> {
    let mut widths = widths.into_iter().chain([heads.query_width()]);
    let reason = if !heads.dim.is_multiple_of(16) || heads.dim > MAX_HEAD_DIM as usize {
        format!("heads must be a multiple of 16 wide, up to {MAX_HEAD_DIM}, not {}", heads.dim)
    } else if let Some(width) = widths.find(|width| !width.is_multiple_of(BLOCK)) {
        format!("layers must be a multiple of {BLOCK} wide, not {width}")
    } else {
        return Ok(());
    };
    Err(unsupported(checkpoint, reason))
}

pub(crate) struct Loader<'a, B> {
    pub backend: &'a B,
    checkpoint: &'a Checkpoint,
    progress: &'a mut dyn FnMut(u64, u64),
    done: u64,
    total: u64,
    /// What `done` was at the last wait.
    settled: u64,
}

impl<'a, B: Backend> Loader<'a, B> {
    pub fn new(
        backend: &'a B,
        checkpoint: &'a Checkpoint,
        progress: &'a mut dyn FnMut(u64, u64),
    ) -> Self {
        Self {
            backend,
            checkpoint,
            progress,
            done: 0,
            total: checkpoint.weight_bytes(),
            settled: 0,
        }
    }

    pub async fn tensor(&mut self, name: &str) -> Result<Tensor> {
        let tensor = self.checkpoint.tensor(name).await?;
        self.done += tensor.data().len() as u64;
        (self.progress)(self.done, self.total);
        Ok(tensor)
    }

    /// The tensors `{prefix}{name}.weight`, as one matrix.
    pub async fn matrix(&mut self, prefix: &str, names: &[&str], join: Join) -> Result<B::Matrix> {
        let mut tensors = Vec::new();
        for name in names {
            tensors.push(self.tensor(&format!("{prefix}{name}.weight")).await?);
        }
        let weights = Weights::join(&tensors, join)?;
        drop(tensors);
        if !weights.is_finite() {
            let names = names.join(" or ");
            let reason = format!("{prefix}{names} holds NaN or a weight too large for f16");
            return Err(unsupported(self.checkpoint, reason));
        }
        let matrix = self.backend.matrix(&weights)?;
        if self.done - self.settled >= MOST_STAGED_BYTES {
            self.backend.wait().await?;
            self.settled = self.done;
        }
        Ok(matrix)
    }

    /// The tensors `{prefix}{name}.{kind}`, end to end.
    pub async fn vector(&mut self, prefix: &str, names: &[&str], kind: &str) -> Result<B::Buffer> {
        let mut values = Vec::new();
        for name in names {
            values.extend(self.tensor(&format!("{prefix}{name}.{kind}")).await?.to_f32());
        }
        self.backend.constant(&values)
    }
}
