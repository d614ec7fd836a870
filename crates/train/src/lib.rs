//! Trains Hopscotch's policy: gradients in burn, rollouts on the engine.
//!
//! [`train`] runs a [`Recipe`] in a folder. Beneath it, a [`Trainer`] takes steps on [`Example`]s:
//!
//! ```
//! use hopscotch_model::{Checkpoint, DecoderConfig, Dtype};
//! use hopscotch_train::{Example, Hardware, Optimiser, Rates, Trainer, fresh_adapter};
//!
//! let config = DecoderConfig::default();
//! let adapter = fresh_adapter(&config, 8, 16.0, 0)?;
//! let base = Checkpoint::synthetic(config, Dtype::Q8_0, 0)?;
//! let mut trainer = Trainer::new(&Hardware::cpu(1)?, &base, Some(&adapter), Optimiser::AdamW)?;
//! let lesson = Example::Sft { prompt: vec![1, 2, 3], reply: vec![4, 5] };
//! let first = trainer.step(&[&lesson], Rates::new(1e-3))?;
//! let second = trainer.step(&[&lesson], Rates::new(1e-3))?;
//! assert!(second.loss.loss < first.loss.loss);
//! # Ok::<(), hopscotch_train::Error>(())
//! ```

#![warn(missing_docs)]

mod error;
mod hardware;
mod lora;
mod loss;
mod memory;
mod network;
mod optimiser;
mod packing;
pub mod recipe;
mod run;
mod tasks;
mod team;
mod trainer;

pub use error::{Error, Result};
pub use hardware::Hardware;
pub use lora::fresh_adapter;
pub use loss::{Example, Loss, Preference, Reinforcement, Sampled, Terms};
pub use memory::{Estimate, Workload};
pub use optimiser::{Optimiser, Rates};
pub use recipe::Recipe;
pub use run::{
    CORPUS_INDEX, Data, REPORT, Report, Setup, Status, check_folder, clock, lock_folder,
    stored_index, stored_pack, train,
};
pub use team::{Ranks, Team};
pub use trainer::{Passes, Step, Trainer};
