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
}

impl Passage {
    /// A passage from its parts.
    pub fn new(id: impl Into<String>, title: impl Into<String>, text: impl Into<String>) -> Self {
        Self { id: id.into(), title: title.into(), text: text.into() }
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
