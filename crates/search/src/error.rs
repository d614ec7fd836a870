//! Why a corpus, a vector file or an index was refused.

/// A refusal, worded for the user.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A file, or a line of one, is unusable.
    #[error(transparent)]
    Data(#[from] hopscotch_data::Error),
    /// Passages, vectors or settings do not fit together.
    #[error("{0}")]
    Invalid(String),
}

impl Error {
    pub(crate) fn file(name: &str, problem: impl Into<String>) -> Self {
        hopscotch_data::Error::File { name: name.to_owned(), problem: problem.into() }.into()
    }
}

/// Returns [`Error::Invalid`] with the message, unless the condition holds.
macro_rules! ensure {
    ($holds:expr, $($message:tt)+) => {
        if !$holds {
            return Err($crate::Error::Invalid(format!($($message)+)));
        }
    };
}
pub(crate) use ensure;

/// A result with this crate's [`Error`].
pub type Result<T> = std::result::Result<T, Error>;
