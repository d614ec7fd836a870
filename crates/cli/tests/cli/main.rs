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
mod mine;
mod mock_hub;
mod mock_server;
mod models;
mod real_models;
mod runs;
mod search;
mod serve;
mod servers;
mod site;
#[cfg(feature = "train")]
mod train;
mod wikipedia;
