//! Hopscotch's engine and index, wired to its agent.
//!
//! A [`Session`] asks, searches and scores with a [`LanguageModel`] and a `Retriever`. A
//! [`LocalModel`] is the engine as the first, and an [`IndexRetriever`] is an index as the second.
//! Nothing here touches a file, so it runs in a browser too. To open them by name, see `hopscotch`.
//!
//! ```
//! use std::rc::Rc;
//!
//! use hopscotch_runtime::{IndexRetriever, LocalModel, Result, Session, sample};
//! use hopscotch_search::Index;
//!
//! async fn answer(model: LocalModel, question: &str) -> Result<Option<String>> {
//!     let index = IndexRetriever::bm25(Index::new(sample::passages())?, "sample");
//!     let mut session = Session::new(model, Default::default());
//!     session.retriever = Some(Rc::new(index));
//!     Ok(session.ask(question).await?.answer)
//! }
//! ```

#![warn(missing_docs)]

mod build;
mod embedder;
mod error;
mod local;
mod pace;
mod policy;
mod reranker;
mod retriever;
pub mod retry;
pub mod sample;
mod scheduler;
mod score;
mod session;
pub mod speed;
pub mod wikipedia;

pub use build::{BuildOptions, BuildProgress, build_index};
pub use embedder::Embedder;
pub use error::{Error, Result};
pub use local::{LoadOptions, LocalModel, check_base, trained_pack};
pub use pace::Pace;
pub use policy::{LanguageModel, PolicyOptions, encode_prompt};
pub use reranker::LocalReranker;
pub use retriever::{IndexRetriever, MOST_BY_VECTORS, RetrieverOptions};
pub use scheduler::Pause;
pub use score::Played;
pub use session::{Answer, Open, Session};
