//! Multi-hop question answering with a small local language model.
//!
//! A [`Session`] opens a model, an adapter and an index from the strings that the command line's
//! flags take, and then asks, streams, searches and scores.
//!
//! ```no_run
//! use hopscotch::{Options, Session};
//!
//! fn main() -> hopscotch::Result<()> {
//!     hopscotch::block_on(async {
//!         hopscotch::index("notes", "notes.index").await?;
//!         let session = Session::open(Options::new().index("notes.index")).await?;
//!         let asked = session.ask("Who signed the lease?").await?;
//!         println!("{}", asked.answer.as_deref().unwrap_or("Not in these documents"));
//!         Ok(())
//!     })
//! }
//! ```
//!
//! Each other command is a module, whose `Args` are its flags. Nothing here prints: notes and
//! progress go to a [`report::Reporter`], if one is set. Messages name a setting by its flag.

pub mod bench;
mod cache;
pub mod data;
pub mod device;
pub mod doctor;
mod env;
pub mod eval;
pub mod export;
pub mod generate;
mod http;
mod hub;
pub mod index;
pub mod input;
pub mod installed;
pub mod mine;
mod models;
pub mod options;
mod output;
pub mod perplexity;
mod prompts;
pub mod propose;
pub mod report;
mod reranker;
mod retrieval;
mod retry;
pub mod serve;
mod server;
mod session;
#[cfg(feature = "train")]
pub mod train;

pub use anyhow::{Error, Result};
pub use eval::read_questions;
pub use futures::future::try_join_all;
pub use hopscotch_agent::{self as agent, Event, Method, Pack, Passage, Progress, Task, Trace};
pub use hopscotch_engine::{self as engine, DeviceChoice};
pub use hopscotch_eval::{Group, Item, Metric, Summary};
pub use hopscotch_model::{self as model, Dtype};
pub use hopscotch_runtime::{self as runtime, Answer, Session};
pub use hopscotch_search::{Index, Mode};
pub use index::index;
pub use models::{ModelInfo, Recorded};
pub use pollster::block_on;
pub use prompts::load_pack;
pub use retrieval::{RetrievalArgs, search};
pub use session::Options;

/// `scripts/serve` leaves the trainer out, since burn takes longer to compile than all the rest.
#[cfg(not(feature = "train"))]
pub const NO_TRAINER: &str =
    "this build has no trainer; make one that has with `cargo build --release --package hopscotch`";
