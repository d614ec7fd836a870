//! BM25, vector and hybrid search over Hopscotch's index file.
//!
//! A [`Corpus`] turns files into [`Passage`]s. An [`Index`] holds them with their BM25 postings and,
//! optionally, their [`Vectors`] and an HNSW graph, and goes to and from one file. Making vectors and
//! searching them exactly need the engine, and so are `hopscotch-runtime`'s.
//!
//! The `documents` feature adds the readers of Markdown, HTML and PDF.
//!
//! ```
//! use hopscotch_search::{Corpus, Index};
//!
//! let mut corpus = Corpus::new();
//! corpus.add("Prague.txt", b"The Vltava flows through it.")?;
//! corpus.add("Vienna.txt", b"The Danube flows through it.")?;
//! let index = Index::new(corpus.into_passages())?;
//! let best = index.bm25("Danube", 1)[0].row as usize;
//! assert_eq!(index.passages()[best].title, "Vienna");
//! # Ok::<(), hopscotch_search::Error>(())
//! ```

#![warn(missing_docs)]

mod bm25;
mod corpus;
mod error;
mod file;
#[cfg(not(target_arch = "wasm32"))]
mod folder;
mod hnsw;
mod index;
mod npy;
mod quantised;
mod rank;
mod read;
mod split;
mod text;
mod vectors;

pub use corpus::Corpus;
pub use error::{Error, Result};
#[cfg(not(target_arch = "wasm32"))]
pub use folder::Files;
pub use hopscotch_data::Passage;
pub use hopscotch_data::decode_text;
pub use index::{Index, Mode};
pub use rank::{Hit, fuse};
pub use read::FORMATS;
pub use vectors::Vectors;
