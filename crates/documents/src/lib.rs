//! People's files as passages.
//!
//! Each [`Format`] reads a file into blocks: headings, paragraphs, lists and tables. A [`Corpus`]
//! splits them into passages, in one way for all.
//!
//! ```
//! let mut corpus = hopscotch_documents::Corpus::new();
//! corpus.add("Prague.md", b"## Rivers\n\nThe Vltava flows through it.")?;
//! assert_eq!(corpus.into_passages()[0].title, "Prague: Rivers");
//! # Ok::<(), hopscotch_data::Error>(())
//! ```

#![warn(missing_docs)]

mod corpus;
mod document;
#[cfg(not(target_arch = "wasm32"))]
mod folder;
mod format;
mod read;
mod text;

pub use corpus::Corpus;
pub use document::Document;
#[cfg(not(target_arch = "wasm32"))]
pub use folder::{File, Files};
pub use format::Format;
use hopscotch_data::{Error, Result};
pub use text::Text;
