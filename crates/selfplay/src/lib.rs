//! What a trainer learns from, with no tensors, tokenizer or I/O.
//!
//! [`lessons`] and [`read_chats`] make the examples of supervised training, and [`acesearcher`]
//! samples, rewards and pairs a model's own attempts. [`mining`] finds a question's other answers.

pub mod acesearcher;
mod judge;
mod lesson;
mod memo;
pub mod mining;
mod teach;

pub use judge::{is_right, method_for};
pub use lesson::{Lesson, Part, read_chats};
pub use teach::{Library, lessons, may_teach};
