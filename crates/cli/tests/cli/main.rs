//! The real binary, end to end.

mod arguments;
mod ask;
mod downloads;
mod harness;
mod mock_hub;
mod models;
mod real_models;
mod search;
mod serve;
