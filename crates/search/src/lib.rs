//! BM25, vector and hybrid search over Hopscotch's index file.
//!
//! A [`Corpus`] turns files into [`Passage`]s. An [`Index`] holds them with their BM25 postings and,
//! optionally, their [`Vectors`] and an HNSW graph, and goes to and from one file. Making vectors and
//! searching them exactly need the engine, and so are `hopscotch-runtime`'s.

mod bm25;
mod corpus;
mod error;
mod file;
mod hnsw;
mod index;
mod npy;
mod passage;
mod rank;
mod split;
mod text;
mod vectors;

pub use corpus::Corpus;
pub use error::{Error, Result};
pub use index::{Index, Mode};
pub use passage::Passage;
pub use rank::{Hit, fuse};
pub use text::decode as decode_text;
pub use vectors::Vectors;
