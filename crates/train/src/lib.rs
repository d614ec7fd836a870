//! Trains Hopscotch's policy: [`train`] runs a [`Recipe`], with rollouts on the engine and
//! gradients in `hopscotch_grad`.
//!
//! `recipe` reads and checks what is to be done, `stages` has a folder for each paper, `learn` has
//! the two loops that they share, and `run` has all that surrounds them. Every file is reached
//! through a [`Storage`](hopscotch_data::Storage).

#![warn(missing_docs)]

mod error;
mod learn;
mod memory;
pub mod recipe;
mod run;
mod stages;

/// They wrap a stage to negate its advantages, which only code inside the crate can do.
#[cfg(test)]
#[path = "../tests/learning/mod.rs"]
mod learning;

pub use error::{Error, Result};
pub use learn::sampled_reply;
pub use memory::{fit_memory, workload};
pub use recipe::Recipe;
pub use run::folder::{CORPUS_INDEX, PROMPTS, check_folder, has_stored, lock_folder};
pub use run::{Data, REPORT, Report, Setup, SharedStorage, Status, Stop, clock, train};
