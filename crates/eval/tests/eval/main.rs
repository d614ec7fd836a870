//! Scoring, through the crate's public interface.

mod declining;
mod intervals;
mod judging;
#[path = "../../../selfplay/tests/selfplay/model.rs"]
mod model;
mod runs;
mod support;
