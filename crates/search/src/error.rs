//! Why a corpus, a vector file or an index was refused.

/// A refusal, worded for the user.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file is unreadable or unusable as a whole.
    #[error("{name}: {problem}")]
    File {
        /// The file.
        name: String,
        /// What is wrong, and the cure.
        problem: String,
    },
    /// One line of a file is unusable.
    #[error("{name}, line {line}: {problem}")]
    Line {
        /// The file.
        name: String,
        /// The line, from 1.
        line: usize,
        /// What is wrong, and the cure.
        problem: String,
    },
    /// Passages, vectors or settings do not fit together.
    #[error("{0}")]
    Invalid(String),
}

impl Error {
    pub(crate) fn file(name: &str, problem: impl Into<String>) -> Self {
        Self::File { name: name.to_owned(), problem: problem.into() }
    }
}

impl From<hopscotch_data::Error> for Error {
    fn from(error: hopscotch_data::Error) -> Self {
        match error {
            hopscotch_data::Error::File { name, problem } => Self::File { name, problem },
            hopscotch_data::Error::Line { name, line, problem } => {
                Self::Line { name, line, problem }
            }
            other => Self::Invalid(other.to_string()),
        }
    }
}

/// A result with this crate's [`Error`].
pub type Result<T> = std::result::Result<T, Error>;
