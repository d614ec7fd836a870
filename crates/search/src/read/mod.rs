//! One file's bytes to pieces of text, with a reader for each format.

#[cfg(feature = "documents")]
mod hidden;
#[cfg(feature = "documents")]
mod html;
mod json;
#[cfg(feature = "documents")]
mod markdown;
#[cfg(feature = "documents")]
mod pdf;
mod table;

use std::collections::HashSet;
use std::path::Path;

use crate::{Error, Result, decode_text, split};

/// The endings that can be indexed, for messages.
pub const FORMATS: &str = if cfg!(feature = "documents") {
    ".txt, .md, .html, .pdf, .csv, .tsv, .jsonl or .json"
} else {
    ".txt, .csv, .tsv, .jsonl or .json"
};

/// A passage as a reader finds it.
#[derive(Default)]
pub(crate) struct Piece {
    /// Where it starts.
    pub line: usize,
    /// Its own id, if the file gave it one.
    pub id: Option<String>,
    pub title: String,
    pub text: String,
    /// Where it comes from, if the file's name does not say it all.
    pub source: Option<String>,
}

impl Piece {
    /// A record as passages: whole if it has an id, which others may cite, and otherwise split.
    fn into_passages(self) -> Vec<Self> {
        if self.id.is_some() || self.text.trim().is_empty() {
            return vec![self];
        }
        let pieces = split::plain(&self.title, &self.text).into_iter();
        pieces.map(|piece| Self { line: self.line, source: self.source.clone(), ..piece }).collect()
    }
}

/// All that a file gave.
#[derive(Default)]
pub(crate) struct Document {
    pub pieces: Vec<Piece>,
    /// What could not be read, though the rest was.
    pub warnings: Vec<String>,
    /// Hashes of the question sets' paragraphs among the pieces.
    pub paragraphs: HashSet<u64>,
}

impl From<Vec<Piece>> for Document {
    fn from(pieces: Vec<Piece>) -> Self {
        Self { pieces, ..Self::default() }
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Format {
    Text,
    #[cfg(feature = "documents")]
    Markdown,
    #[cfg(feature = "documents")]
    Html,
    #[cfg(feature = "documents")]
    Pdf,
    Table,
    Json,
}

impl Format {
    /// The format that a file's ending names.
    pub fn of(name: &str) -> Result<Self> {
        let ending = Path::new(name).extension().unwrap_or_default().to_ascii_lowercase();
        Ok(match ending.to_str().unwrap_or_default() {
            "txt" | "text" => Self::Text,
            #[cfg(feature = "documents")]
            "md" | "markdown" => Self::Markdown,
            #[cfg(feature = "documents")]
            "html" | "htm" | "xhtml" => Self::Html,
            #[cfg(feature = "documents")]
            "pdf" => Self::Pdf,
            "csv" | "tsv" => Self::Table,
            "jsonl" | "ndjson" | "json" => Self::Json,
            _ => {
                let problem = format!("this kind of file is not supported; save it as {FORMATS}");
                return Err(Error::file(name, problem));
            }
        })
    }

    /// Reads a file, leaving out the question sets' paragraphs whose hashes are `known`.
    pub fn read(self, name: &str, bytes: &[u8], known: &HashSet<u64>) -> Result<Document> {
        let stem = Path::new(name).file_stem().unwrap_or_default().to_string_lossy();
        let text = || decode_text(name, bytes);
        Ok(match self {
            Self::Text => split::plain(&stem, &text()?).into(),
            #[cfg(feature = "documents")]
            Self::Markdown => markdown::read(&stem, &text()?).into(),
            #[cfg(feature = "documents")]
            Self::Html => html::read(name, &stem, bytes)?.into(),
            #[cfg(feature = "documents")]
            Self::Pdf => pdf::read(name, &stem, bytes)?,
            Self::Table => table::read(name, &stem, &text()?)?,
            Self::Json => json::read(name, &text()?, known)?,
        })
    }
}

/// What a record's fields or a table's columns may be called, the likeliest first.
const ID_NAMES: &[&str] = &["id", "_id", "docid", "doc_id", "passage_id"];
const TITLE_NAMES: &[&str] = &["title"];
const TEXT_NAMES: &[&str] = &["contents", "text", "content", "passage", "body"];
const SOURCE_NAMES: &[&str] = &["source", "url"];
