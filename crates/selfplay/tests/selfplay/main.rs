//! Lessons, groups and pairs, from invented questions and scripted models.

mod chats;
mod classroom;
mod dialogues;
mod groups;
mod lessons;
mod mining;
mod programs;
mod public_sets;
mod quiz;
mod repairs;
mod world;
