//! AceSearcher: one model both splits a question and solves its parts.
//!
//! 1. [`sft`]: learn a mixture of context QA, decomposition, and chains and programs of thought.
//! 2. [`self_play`], for each round: sample m plans for each question and m′ solutions of each plan,
//!    reward the final answers, pair the best with the worst, and take DPO steps on the pairs.

pub mod self_play;
pub mod sft;
