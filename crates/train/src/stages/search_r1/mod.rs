//! Search-R1 (Jin et al. 2025).
//!
//! 1. [`warm_up`]: imitate whole episodes, since a small model does not know their format.
//! 2. [`grpo`]: for each batch, roll out a group for each question, reward the right answers, and
//!    step on each rollout's advantage within its group.

pub mod grpo;
pub mod warm_up;
