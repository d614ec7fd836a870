//! SFT examples and demonstrations, from invented questions and scripted models.

mod chats;
mod dialogues;
mod drills;
#[path = "../../../selfplay/tests/selfplay/model.rs"]
mod model;
mod programs;
mod public_sets;
mod questions;
mod repairs;
mod sft;
mod student;
mod world;
