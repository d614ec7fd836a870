//! What can go wrong with a model file.

/// An error whose message names the file, the cause and, where there is one, the cure.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Bytes could not be read or written.
    #[error("{name}: {message}")]
    Source {
        /// The file or URL.
        name: String,
        /// What happened.
        message: String,
    },
    /// The file is truncated, damaged or not a model file at all.
    #[error("{name}: {message}")]
    Malformed {
        /// The file or URL.
        name: String,
        /// What is wrong with it.
        message: String,
    },
    /// The file is sound, but needs something that Hopscotch does not do.
    #[error("{name}: {message}")]
    Unsupported {
        /// The file or URL.
        name: String,
        /// What it needs.
        message: String,
    },
    /// The caller asked for something impossible.
    #[error("{0}")]
    Invalid(String),
}

/// The result type of this crate.
pub type Result<T> = std::result::Result<T, Error>;

/// A fault found by a parser, which does not know what its input is called.
#[derive(Debug)]
pub(crate) enum Fault {
    Malformed(String),
    Unsupported(String),
}

pub(crate) type Parsed<T> = std::result::Result<T, Fault>;

impl Fault {
    pub(crate) fn in_file(self, name: &str) -> Error {
        let name = name.to_owned();
        match self {
            Self::Malformed(message) => Error::Malformed { name, message },
            Self::Unsupported(message) => Error::Unsupported { name, message },
        }
    }
}

pub(crate) trait InFile<T> {
    fn in_file(self, name: &str) -> Result<T>;
}

impl<T> InFile<T> for Parsed<T> {
    fn in_file(self, name: &str) -> Result<T> {
        self.map_err(|fault| fault.in_file(name))
    }
}

pub(crate) fn damaged(what: impl std::fmt::Display) -> Fault {
    Fault::Malformed(format!("{what}; the file is damaged, so download or export it again"))
}

pub(crate) fn unsupported(what: impl std::fmt::Display, cure: &str) -> Fault {
    Fault::Unsupported(format!("{what} is not supported; {cure}"))
}

pub(crate) fn truncated(size: u64, needed: u64) -> Fault {
    Fault::Malformed(format!(
        "the file is truncated: it has {size} bytes and needs at least {needed}; \
         delete it and download it again"
    ))
}
