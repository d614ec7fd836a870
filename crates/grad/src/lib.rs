//! The differentiable decoder: its network in burn, its losses and its optimisers. It knows no
//! recipe, paper or file. A [`Trainer`] takes steps on [`Example`]s:
//!
//! ```
//! use hopscotch_model::{Checkpoint, DecoderConfig, Dtype};
//! use hopscotch_grad::{Example, Hardware, Optimiser, Rates, Trainer, fresh_adapter};
//!
//! let config = DecoderConfig::default();
//! let adapter = fresh_adapter(&config, 8, 16.0, 0)?;
//! let base = Checkpoint::synthetic(config, Dtype::Q8_0, 0)?;
//! let mut trainer = Trainer::new(&Hardware::cpu(1)?, &base, Some(&adapter), Optimiser::AdamW)?;
//! let example = Example::Sft { prompt: vec![1, 2, 3], reply: vec![4, 5] };
//! let first = trainer.step(&[&example], Rates::new(1e-3))?;
//! let second = trainer.step(&[&example], Rates::new(1e-3))?;
//! assert!(second.loss.loss < first.loss.loss);
//! # Ok::<(), hopscotch_grad::Error>(())
//! ```

#![warn(missing_docs)]

mod distributed;
mod error;
mod hardware;
mod lora;
mod loss;
mod memory;
mod network;
mod optimiser;
mod packing;
mod state;
mod tasks;
mod trainer;

pub use distributed::{Collectives, ProcessGroup};
pub use error::{Error, Result};
pub use hardware::Hardware;
pub use lora::{adapter_rank, fresh_adapter};
pub use loss::{Example, Loss, Preference, Reinforcement, Sampled, Terms};
pub use memory::{Estimate, Workload, base_weights};
pub use optimiser::{Optimiser, Rates, constant_schedule, cosine_schedule};
pub use packing::Sequence;
pub use state::Snapshot;
pub use trainer::{Passes, Step, Trainer, decoder_config};
