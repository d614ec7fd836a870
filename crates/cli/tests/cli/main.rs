//! The real binary, end to end.

mod arguments;
mod ask;
mod data;
mod data_sources;
mod downloads;
mod eval;
mod export;
mod harness;
mod indexing;
mod mock_hub;
mod models;
mod real_models;
mod runs;
mod search;
mod serve;
mod site;
#[cfg(feature = "train")]
mod train;
mod wikipedia;
