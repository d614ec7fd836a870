//! Reading text, tables and question sets as people save them.
//!
//! Every reader takes the file's name only to put it in errors; a layout is told from the content.

mod error;
mod json;
mod questions;
mod table;
mod text;

pub use error::{Error, Result};
pub use questions::{Paragraph, Question, read_questions};
pub use table::{Row, Table, read_table};
pub use text::decode_text;
