//! What a trainer learns from, with no tensors, tokenizer or I/O.
//!
//! [`lessons`] and [`read_chats`] make the examples of supervised training, and [`acesearcher`]
//! samples, rewards and pairs a model's own attempts. [`demonstrate`] and [`repair`] teach the
//! multi-turn methods, from a set's questions or a [`Quiz`]'s.

pub mod acesearcher;
mod chain;
mod judge;
mod lesson;
mod memo;
mod proposed;
mod quiz;
mod teach;

pub use judge::{is_right, method_for};
pub use lesson::{Lesson, Part, read_chats};
pub use proposed::proposed_question;
pub use quiz::Quiz;
pub use teach::dialogue::{Classroom, Demonstration, Mentor, Tokens, demonstrate, repair};
pub use teach::{Library, lessons, may_teach};
