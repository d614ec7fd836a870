//! Reading text, tables and question sets as people save them.
//!
//! Every reader takes the file's name only to put it in errors; a layout is told from the content.

mod chats;
mod error;
mod json;
mod questions;
mod table;
mod text;

pub use chats::{Message, Speaker, read_chats};
pub use error::{Error, Result};
pub use questions::{Gold, GoldStep, Paragraph, Question, read_questions};
pub use table::{Row, Table, read_table};
pub use text::decode_text;
