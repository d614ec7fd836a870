//! The papers' rules for self-play, with no tensors, tokenizer or I/O.
//!
//! Each paper has a module that rewards a model's own attempts and turns them into advantages or
//! pairs, and [`mining`] finds a question's other answers.
//!
//! ```
//! use hopscotch_selfplay::grpo::{Spread, advantages};
//!
//! // One rollout of four was right, so it gains and the others lose.
//! let each = advantages(&[1.0, 0.0, 0.0, 0.0], Spread::Sample);
//! assert!((each[0] - 1.5).abs() < 1e-3 && (each[1] + 0.5).abs() < 1e-3);
//! ```

#![warn(missing_docs)]

pub mod a2search;
pub mod acesearcher;
mod cached;
pub mod cafe;
mod chain;
pub mod dr_zero;
pub mod grpo;
pub mod mining;
mod outcome;
mod proposed;
mod version;

pub use cached::CachedRetriever;
pub use chain::{Link, chain_question};
pub use outcome::{is_right, method_for};
pub use proposed::proposed_question;
pub use version::Version;
