//! The real binary, end to end.

mod arguments;
mod ask;
mod data;
mod data_sources;
mod downloads;
mod eval;
mod harness;
mod indexing;
mod mock_hub;
mod models;
mod real_models;
mod search;
mod serve;
mod wikipedia;
