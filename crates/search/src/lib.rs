//! BM25, vector and hybrid search over Hopscotch's index file.
//!
//! An [`Index`] holds [`Passage`]s with their BM25 postings and, optionally, their [`Vectors`] and an
//! HNSW graph, and goes to and from one file. Making vectors and searching them exactly need the
//! engine, and so are `hopscotch-runtime`'s.
//!
//! ```
//! use hopscotch_search::{Index, Passage};
//!
//! let index = Index::new(vec![
//!     Passage::new("1", "Prague", "The Vltava flows through it."),
//!     Passage::new("2", "Vienna", "The Danube flows through it."),
//! ])?;
//! let best = index.bm25("Danube", 1)[0].row as usize;
//! assert_eq!(index.passages()[best].title, "Vienna");
//! # Ok::<(), hopscotch_search::Error>(())
//! ```

#![warn(missing_docs)]

mod bm25;
mod copies;
mod error;
mod file;
mod hnsw;
mod index;
mod memory;
mod npy;
mod parallel;
mod rank;
mod revise;
mod terms;
mod vectors;
mod version_2;

pub use error::{Error, Result};
pub use hopscotch_data::Passage;
pub use index::{Index, Mode};
pub use rank::{Hit, fuse};
pub use revise::Remains;
pub use vectors::Vectors;
