//! Trains Hopscotch's policy: [`train`] runs a [`Recipe`] in a folder.

#![warn(missing_docs)]

mod error;
mod memory;
mod ranks;
pub mod recipe;
mod run;

pub use error::{Error, Result};
pub use memory::{fit_memory, workload};
pub use ranks::Relay;
pub use recipe::Recipe;
pub use run::{
    CORPUS_INDEX, Data, REPORT, Report, Setup, Status, check_folder, clock, lock_folder,
    sampled_reply, stored_index, stored_pack, train,
};
