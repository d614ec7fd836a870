//! Lessons, groups and pairs, from invented questions and scripted models.

mod chats;
mod groups;
mod lessons;
mod mining;
mod programs;
mod public_sets;
mod world;
