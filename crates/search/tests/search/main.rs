//! Reading corpora and vectors, ranking, and the index file.

// They read files.
#![cfg(not(target_arch = "wasm32"))]

mod corpus;
#[cfg(feature = "documents")]
mod hidden;
#[cfg(feature = "documents")]
mod html;
mod index;
mod npy;
#[cfg(feature = "documents")]
mod pdf;
mod recall;
mod records;
