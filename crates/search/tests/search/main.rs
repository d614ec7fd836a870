//! Reading vectors, ranking, and the index file.

// They read files.
#![cfg(not(target_arch = "wasm32"))]

mod index;
mod npy;
mod recall;
mod revising;
mod words;
