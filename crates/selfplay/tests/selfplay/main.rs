//! Groups and pairs, from invented questions and scripted models.

mod cafe;
mod dr_zero;
mod forks;
mod groups;
mod grpo;
mod mining;
mod model;
mod player;
mod scripted;
mod winner;
mod world;
