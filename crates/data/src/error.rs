//! Why a file was refused.

/// A refusal, worded for the user.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A file is unusable as a whole.
    #[error("{name}: {problem}")]
    File {
        /// The file.
        name: String,
        /// What is wrong, and the cure.
        problem: String,
    },
    /// One place in a file is unusable.
    #[error("{name}, line {line}: {problem}")]
    Line {
        /// The file.
        name: String,
        /// The line, from 1.
        line: usize,
        /// What is wrong, and the cure.
        problem: String,
    },
}

impl Error {
    /// The file is unusable as a whole.
    pub fn file(name: &str, problem: impl Into<String>) -> Self {
        Self::File { name: name.to_owned(), problem: problem.into() }
    }

    /// One place in it is.
    pub fn line(name: &str, line: usize, problem: impl Into<String>) -> Self {
        Self::Line { name: name.to_owned(), line, problem: problem.into() }
    }
}

/// A result with this crate's [`Error`].
pub type Result<T> = std::result::Result<T, Error>;
