//! Made-up training data, with no tensors, tokenizer or I/O.
//!
//! [`sft_examples`], [`Drills`], [`Practice`] and [`read_chats`] make the examples of supervised training.
//! [`demonstrate`] and [`repair`] teach the multi-turn methods, from a set's questions or from a
//! [`QuestionGenerator`]'s.

#![warn(missing_docs)]

mod countries;
mod drills;
mod english;
mod practice;
mod questions;
mod sft;
mod teach;

pub use drills::{Drill, Drills, as_typed};
pub use practice::Practice;
pub use questions::QuestionGenerator;
pub use sft::{Part, SftExample, read_chats};
pub use teach::dialogue::{Demonstration, Student, Teacher, Tokens, demonstrate, repair};
pub use teach::{PassageLookup, may_teach, sft_examples};
