//! What a trainer learns from, with no tensors, tokenizer or I/O.
//!
//! [`lessons`], [`Drills`] and [`read_chats`] make the examples of supervised training. [`demonstrate`]
//! and [`repair`] teach the multi-turn methods, from a set's questions or a [`Quiz`]'s. Each paper has
//! a module that rewards a model's own attempts, and [`mining`] finds a question's other answers.
//!
//! ```
//! use hopscotch_selfplay::grpo::{Spread, advantages};
//!
//! // One rollout of four was right, so it gains and the others lose.
//! let each = advantages(&[1.0, 0.0, 0.0, 0.0], Spread::Sample);
//! assert!((each[0] - 1.5).abs() < 1e-3 && (each[1] + 0.5).abs() < 1e-3);
//! ```

#![warn(missing_docs)]

pub mod a2search;
pub mod acesearcher;
pub mod cafe;
mod chain;
pub mod dr_zero;
mod drills;
pub mod grpo;
mod judge;
mod lesson;
mod memo;
pub mod mining;
mod proposed;
mod quiz;
mod teach;
mod version;

pub use drills::{Drill, Drills, as_typed};
pub use judge::{is_right, method_for};
pub use lesson::{Lesson, Part, read_chats};
pub use proposed::proposed_question;
pub use quiz::Quiz;
pub use teach::dialogue::{Classroom, Demonstration, Mentor, Tokens, demonstrate, repair};
pub use teach::{Library, lessons, may_teach};
