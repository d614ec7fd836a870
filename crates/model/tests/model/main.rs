//! Tests of the model crate, against the files in `tests/fixtures` that other programs made.

// They read files.
#![cfg(not(target_arch = "wasm32"))]

mod adapters;
mod bad_files;
mod blocks;
mod chats;
mod checkpoints;
mod compact;
mod configs;
mod exports;
mod gguf;
mod large_models;
mod peft_settings;
mod real_vocabularies;
mod support;
mod synthetic;
mod tokenizers;
