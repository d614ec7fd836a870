//! The real binary, end to end.

mod arguments;
mod ask;
mod checksums;
mod data;
mod data_sources;
mod downloads;
mod eval;
mod export;
mod fleets;
mod folders;
mod harness;
#[cfg(unix)]
mod index_privacy;
mod index_settings;
mod indexing;
#[cfg(target_os = "linux")]
mod installing;
#[cfg(unix)]
mod interruptions;
mod keys;
mod library;
mod mine;
mod mock_hub;
mod mock_server;
mod model_files;
mod models;
mod rate_limits;
mod real_models;
mod released;
mod reranking;
mod retired;
mod retrieve;
mod runs;
mod search;
mod serve;
mod serve_clients;
mod servers;
mod site;
mod thinking;
#[cfg(feature = "train")]
mod train;
mod trust;
mod wikipedia;
