//! The quote that an answer rests on.

use serde::{Deserialize, Serialize};

/// A quote, and where it stands.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Citation {
    /// A literal span of `context`.
    pub quote: String,
    /// The passage's file and page, or its address. May be empty.
    pub source: String,
    /// The passage's title.
    pub title: String,
    /// The passage's id.
    pub id: String,
    /// The passage's text as the index has it, which the model may have read only part of.
    pub context: String,
    /// The hop that read it; 0 for a document that was given with the question.
    pub hop: u32,
}
