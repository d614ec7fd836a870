//! Lessons, groups and pairs, from invented questions and scripted models.

mod cafe;
mod chats;
mod classroom;
mod dialogues;
mod dr_zero;
mod drills;
mod forks;
mod groups;
mod grpo;
mod lessons;
mod mining;
mod player;
mod programs;
mod public_sets;
mod quiz;
mod repairs;
mod scripted;
mod winner;
mod world;
