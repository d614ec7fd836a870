//! A reader for each format. Each has `read(name, bytes)`, which gives a `Document`.

mod grid;
mod header;
mod hidden;
pub(crate) mod html;
pub(crate) mod json;
pub(crate) mod markdown;
mod numerals;
pub(crate) mod office;
pub(crate) mod pdf;
pub(crate) mod sheet;
pub(crate) mod text;

/// What a record's fields or a table's columns may be called, the likeliest first.
const ID_NAMES: &[&str] = &["id", "_id", "docid", "doc_id", "passage_id"];
const TITLE_NAMES: &[&str] = &["title"];
const TEXT_NAMES: &[&str] = &["contents", "text", "content", "passage", "body"];
const SOURCE_NAMES: &[&str] = &["source", "url"];
