//! The unit of search, and its FlashRAG form.

use serde::{Deserialize, Serialize};

/// A short piece of a corpus.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Passage {
    /// Unique within an index.
    pub id: String,
    /// May be empty, and need not be unique.
    pub title: String,
    /// The body.
    pub text: String,
    /// Where it was read: a file's name, with the page for a PDF. May be empty.
    #[serde(default)]
    pub source: String,
}

impl Passage {
    /// A passage from its parts, with no source.
    pub fn new(id: impl Into<String>, title: impl Into<String>, text: impl Into<String>) -> Self {
        Self { id: id.into(), title: title.into(), text: text.into(), source: String::new() }
    }

    /// The same passage, from `source`.
    pub fn with_source(self, source: impl Into<String>) -> Self {
        Self { source: source.into(), ..self }
    }

    /// Reads FlashRAG's `contents`: a title line, quoted or not, then the body. A single line is all body.
    pub fn from_contents(id: impl Into<String>, contents: &str) -> Self {
        let (title, text) = contents.split_once('\n').unwrap_or(("", contents));
        let title = title.trim();
        let title =
            title.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(title);
        Self::new(id, title, text.trim())
    }

    /// FlashRAG's `contents`, which is the text that gets embedded.
    pub fn contents(&self) -> String {
        if self.title.is_empty() {
            self.text.clone()
        } else {
            format!("\"{}\"\n{}", self.title, self.text)
        }
    }
}
