//! CAFE (arXiv 2608.24794): one model is both an agent that may ask for feedback and its critic.
//!
//! 1. [`bootstrap`]: a teacher repairs the agent's failures by a request for feedback; imitate that.
//! 2. [`filter`]: keep the questions on which feedback has been seen to help.
//! 3. For each round:
//!    - [`agent`]: GRPO, with the comparative feedback estimate and shaped advantages;
//!    - [`rdpo`]: from those rollouts, prefer the feedback that led to right answers.

pub mod agent;
pub mod bootstrap;
pub mod filter;
pub mod rdpo;
