//! Scoring, through the crate's public interface.

mod intervals;
mod judging;
mod runs;
mod support;
