//! The methods, by name.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// A protocol that an episode follows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Method {
    /// Split the question into hops, and search for each (AceSearcher).
    #[default]
    Decompose,
    /// Search once, for the question itself.
    Rag,
    /// Answer from memory.
    ClosedBook,
    /// Split a claim into parts, search for each, and answer `Yes` or `No` (AceSearcher).
    Verify,
    /// Split a question over a document, then write and run a program (AceSearcher).
    Program,
    /// Think and search, turn by turn (Search-R1, and Dr. Zero's solver).
    Search,
    /// Search, then give every answer that the question admits (A2Search).
    Ambiguous,
    /// Search, and ask a critic for feedback on the way (CAFE).
    Feedback,
    /// Write a question about a passage (Dr. Zero's proposer). See [`propose`](crate::propose).
    Propose,
}

impl Method {
    /// Every method that answers a question, the default first.
    pub const ALL: &[Self] = &[
        Self::Decompose,
        Self::Rag,
        Self::ClosedBook,
        Self::Verify,
        Self::Program,
        Self::Search,
        Self::Ambiguous,
        Self::Feedback,
    ];

    /// Its name on the command line, in packs and in traces.
    pub fn name(self) -> &'static str {
        match self {
            Self::Decompose => "decompose",
            Self::Rag => "rag",
            Self::ClosedBook => "closed-book",
            Self::Verify => "verify",
            Self::Program => "program",
            Self::Search => "search",
            Self::Ambiguous => "ambiguous",
            Self::Feedback => "feedback",
            Self::Propose => "propose",
        }
    }

    /// Whether it needs a [`Retriever`](crate::Retriever).
    pub fn searches(self) -> bool {
        !matches!(self, Self::ClosedBook | Self::Program)
    }

    pub(crate) fn names() -> String {
        Self::ALL.iter().map(|method| method.name()).collect::<Vec<_>>().join(", ")
    }
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Method {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Self::ALL
            .iter()
            .copied()
            .find(|method| method.name() == name)
            .ok_or_else(|| Error::UnknownMethod(name.into()))
    }
}
