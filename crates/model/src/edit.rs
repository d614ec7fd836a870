//! Checkpoints that training has changed, and how to tell one from another.

use std::rc::Rc;

use sha2::{Digest, Sha256};

use crate::checkpoint::{Checkpoint, Entry, Origin};
use crate::error::{Error, Result};
use crate::layout::Kind;
use crate::tensor::Tensor;

impl Checkpoint {
    /// Sixteen hex digits that name these weights in any format and quantisation.
    ///
    /// They hash the norms' weights, which are stored unrounded and which full fine-tuning moves.
    pub async fn fingerprint(&self) -> Result<String> {
        let mut hash = Sha256::new();
        for entry in self.entries().iter().filter(|entry| entry.spec.kind == Kind::Norm) {
            hash.update(entry.read().await?.data());
        }
        Ok(hash.finalize()[..8].iter().map(|byte| format!("{byte:02x}")).collect())
    }

    /// Replaces tensors, by GGUF name, with ones in memory whose rows are in the hub's order.
    ///
    /// A matrix keeps the type that it is given in. Norms and biases come out as F32, as always.
    pub fn with_tensors(
        mut self,
        tensors: impl IntoIterator<Item = (String, Tensor)>,
    ) -> Result<Self> {
        for (name, tensor) in tensors {
            let entry = self.entry_mut(&name)?;
            let (rows, cols) = (entry.spec.rows, entry.spec.cols);
            if (tensor.rows(), tensor.cols()) != (rows, cols) {
                return Err(Error::Invalid(format!(
                    "the tensor `{name}` must be {rows} x {cols}, not {} x {}",
                    tensor.rows(),
                    tensor.cols()
                )));
            }
            *entry =
                Entry::new(entry.spec.clone(), tensor.dtype(), Origin::Memory(Rc::new(tensor)));
        }
        Ok(self)
    }
}
