//! Dr. Zero (arXiv 2601.07055): a proposer and a solver teach each other, with no labels. Each
//! iteration:
//!
//! 1. [`proposer`]: write a question from each passage, have the solver try it, reward those that it
//!    gets only sometimes, and step on advantages among the questions of as many hops (HRPO).
//! 2. [`write`]: have the proposer write a set of questions.
//! 3. A `grpo` stage trains the solver on that set.

pub mod proposer;
mod sources;
pub mod write;
