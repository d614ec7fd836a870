//! A2Search (arXiv 2510.07958): a question may have several right answers.
//!
//! 1. [`mine`]: sample answers, and add those that the judges find borne out to the gold.
//! 2. [`ans_f1`]: GRPO on how many of the answers are listed, and how few wrong ones.

pub mod ans_f1;
pub mod mine;
