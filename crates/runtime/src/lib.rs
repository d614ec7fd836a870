//! Hopscotch's engine and index, wired to its agent.
//!
//! A [`Scheduler`] makes a decoder into a `Policy`, an [`IndexRetriever`] makes an index and an
//! [`Embedder`] into a `Retriever`, and [`ask`] answers a question with the two.
//!
//! ```
//! use hopscotch_engine::Decoder;
//! use hopscotch_runtime::{IndexRetriever, Result, Scheduler, ask, sample};
//! use hopscotch_search::Index;
//!
//! async fn answer(decoder: Decoder, question: &str) -> Result<String> {
//!     let index = IndexRetriever::bm25(Index::new(sample::passages())?, "sample");
//!     let (mut scheduler, options) = (Scheduler::new(decoder, "my model"), Default::default());
//!     Ok(ask(&mut scheduler, Some(&index), question, &options, |_| {}, async || {}).await?.answer)
//! }
//! ```

#![warn(missing_docs)]

mod advisor;
mod ask;
mod build;
mod embedder;
mod error;
mod policy;
mod retriever;
pub mod sample;
mod scheduler;
pub mod speed;
pub mod wikipedia;

pub use advisor::{Advisor, LocalAdvisor};
pub use ask::{AskOptions, Report, ask};
pub use build::{BuildOptions, BuildProgress, build_index};
pub use embedder::Embedder;
pub use error::{Error, Result};
pub use policy::{EnginePolicy, LoadedAdapter, PolicyOptions, encode_prompt, encode_segments};
pub use retriever::{IndexRetriever, RetrieverOptions};
pub use scheduler::Scheduler;
