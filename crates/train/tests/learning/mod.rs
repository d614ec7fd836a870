//! Each online method teaches the tiny Qwen2 what it is meant to, through the whole run loop, and
//! does not once its advantages are negated.
//!
//! The model first imitates good and bad episodes alike, so only the rewards can tell them apart.
//! It cannot be made certain of a token, so rollouts are drawn at 0.7, where it seldom misspells.

mod ans_f1;
mod cafe;
mod grpo;
mod hrpo;
#[path = "../../../selfplay/tests/selfplay/model.rs"]
mod model;
#[path = "../train/support.rs"]
mod support;
mod world;

use world::{Batches, World, mean};
