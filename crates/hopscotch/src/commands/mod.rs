//! A module a command: its arguments, and a `run` that checks them before any long work.

pub mod ask;
pub mod bench;
pub mod compare;
pub mod completions;
pub mod data;
pub mod doctor;
pub mod eval;
pub mod export;
pub mod generate;
pub mod index;
pub mod mine;
pub mod perplexity;
pub mod prompts;
pub mod propose;
pub mod search;
pub mod serve;
#[cfg(feature = "train")]
pub mod train;

/// `scripts/serve` leaves the trainer out, since burn takes longer to compile than all the rest.
#[cfg(not(feature = "train"))]
pub fn without_trainer() -> anyhow::Error {
    anyhow::anyhow!(
        "this build has no trainer; make one that has with `cargo build --release --package hopscotch`"
    )
}
