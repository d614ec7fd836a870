//! Reading text, tables and question sets as people save them, and the [`Storage`] and
//! [`Journal`] in which long work keeps its own files.
//!
//! Every reader takes the file's name only to put it in errors; a layout is told from the content.
//!
//! ```
//! let sheet = "Question;Answer\r\nWho directed Jaws?;Steven Spielberg\r\n";
//! let questions = hopscotch_data::read_questions("quiz.csv", sheet.as_bytes())?;
//! assert_eq!(questions[0].golden_answers, ["Steven Spielberg"]);
//! # Ok::<(), hopscotch_data::Error>(())
//! ```

#![warn(missing_docs)]

mod block;
mod chats;
mod draft;
mod error;
mod file;
mod journal;
mod json;
pub mod office;
mod passage;
mod plain;
mod questions;
mod sentences;
mod split;
mod storage;
mod table;
mod text;
mod words;
mod workbook;

pub use block::{Block, Item, Place, Record, labelled_row};
pub use chats::{Message, Speaker, read_chats};
pub use draft::{Unfinished, discard_drafts, inherit_access};
pub use error::{Error, Result};
pub use file::read_file;
pub use journal::Journal;
pub use passage::{Passage, has_words};
pub use plain::plain_blocks;
pub use questions::{Gold, GoldStep, Paragraph, Question, parse_questions, read_questions};
pub use sentences::sentences;
pub use split::split;
pub use storage::{Directory, Fill, Lock, Storage};
pub use table::{Cells, Row, Table, read_rows, read_table};
pub use text::{collapsed, decode_text, without_fence};
pub use words::{is_hangul, is_stop_word, is_unspaced, keywords};
pub use workbook::{Sheet, is_workbook, number_format, read_workbook};
