//! The parts wired together, on tiny random models.

// They read files.
#![cfg(not(target_arch = "wasm32"))]

mod asking;
mod etiquette;
mod models;
mod reranking;
mod sample;
mod scheduling;
mod searching;
mod wikipedia;
