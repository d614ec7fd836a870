//! What a trainer learns from, with no tensors, tokenizer or I/O.
//!
//! [`lessons`] and [`read_chats`] make the examples of supervised training, and [`acesearcher`]
//! samples, rewards and pairs a model's own attempts.

pub mod a2search;
pub mod acesearcher;
pub mod cafe;
pub mod dr_zero;
pub mod grpo;
mod judge;
mod lesson;
mod memo;
mod teach;
mod version;

pub use judge::{is_right, method_for};
pub use lesson::{Lesson, Part, read_chats};
pub use teach::{Library, lessons, may_teach};
