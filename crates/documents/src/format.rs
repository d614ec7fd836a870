//! The formats that can be read. A program holds the readers only of those that it names.

use std::path::Path;

use crate::{Document, Error, Result, Text, read, text};

/// A kind of file, and its reader.
#[derive(Clone, Copy, Debug)]
pub struct Format {
    /// What its files' names end in, the usual one first.
    pub endings: &'static [&'static str],
    read: fn(&str, &[u8]) -> Result<Document>,
    text: fn(Self, &str, &[u8]) -> Result<Text>,
}

impl Format {
    /// Plain text.
    pub const TEXT: Self =
        Self { endings: &["txt", "text"], read: read::text::read, text: text::as_written };
    /// CommonMark, with tables and front matter.
    pub const MARKDOWN: Self =
        Self { endings: &["md", "markdown"], read: read::markdown::read, text: text::as_written };
    /// A web page.
    pub const HTML: Self =
        Self { endings: &["html", "htm", "xhtml"], read: read::html::read, text: text::of_blocks };
    /// PDF.
    pub const PDF: Self = Self { endings: &["pdf"], read: read::pdf::read, text: text::of_blocks };
    /// A table as text.
    pub const CSV: Self =
        Self { endings: &["csv", "tsv"], read: read::sheet::read_csv, text: text::as_written };
    /// Records, or a question set with its paragraphs.
    pub const JSON: Self = Self {
        endings: &["jsonl", "json", "ndjson"],
        read: read::json::read,
        text: text::as_written,
    };
    /// A text by Word or in OpenDocument. An old `.doc` is refused with its cure.
    pub const WORD: Self = Self {
        endings: &["docx", "docm", "dotx", "odt", "doc"],
        read: read::office::read_text,
        text: text::of_blocks,
    };
    /// Slides by PowerPoint or in OpenDocument. An old `.ppt` is refused with its cure.
    pub const SLIDES: Self = Self {
        endings: &["pptx", "pptm", "ppsx", "odp", "ppt"],
        read: read::office::read_slides,
        text: text::of_blocks,
    };
    /// A workbook by Excel or in OpenDocument.
    pub const SHEET: Self = Self {
        endings: &["xlsx", "xlsm", "xlsb", "xls", "ods"],
        read: read::sheet::read,
        text: text::of_sheets,
    };

    /// Every format.
    pub const ALL: &[Self] = &[
        Self::TEXT,
        Self::MARKDOWN,
        Self::HTML,
        Self::PDF,
        Self::CSV,
        Self::JSON,
        Self::WORD,
        Self::SLIDES,
        Self::SHEET,
    ];

    /// The usual ending of each, for messages.
    pub const NAMES: &str =
        ".txt, .md, .html, .pdf, .docx, .pptx, .xlsx, .csv, .tsv, .jsonl or .json";

    /// The format that a file's ending names.
    pub fn of(name: &str) -> Result<Self> {
        Self::among(Self::ALL, name)
    }

    /// The same, of some formats only.
    pub fn among(formats: &[Self], name: &str) -> Result<Self> {
        let ending = Path::new(name).extension().unwrap_or_default().to_ascii_lowercase();
        let found = formats.iter().find(|format| format.endings.iter().any(|it| ending == *it));
        found.copied().ok_or_else(|| {
            let names = Self::NAMES;
            Error::file(name, format!("this kind of file is not supported; save it as {names}"))
        })
    }

    /// Reads a file. Its `name` is for messages.
    pub fn read(self, name: &str, bytes: &[u8]) -> Result<Document> {
        (self.read)(name, bytes)
    }

    /// Reads a file as one text, as `--document` takes it.
    pub fn read_text(self, name: &str, bytes: &[u8]) -> Result<Text> {
        (self.text)(self, name, bytes)
    }
}
