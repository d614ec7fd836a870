//! A module a command: its arguments, and a `run` that checks them before any long work.

pub mod ask;
pub mod bench;
pub mod compare;
pub mod data;
pub mod doctor;
pub mod eval;
pub mod export;
pub mod generate;
pub mod index;
pub mod perplexity;
pub mod prompts;
pub mod propose;
pub mod search;
pub mod serve;
