//! What can go wrong with a model file.

/// An error whose message names the file, the cause and, where there is one, the cure.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Something is wrong with a file.
    #[error("{name}: {fault}")]
    File {
        /// The file or URL.
        name: String,
        /// What is wrong.
        fault: Fault,
    },
    /// The caller asked for something impossible.
    #[error("{0}")]
    Invalid(String),
}

/// The result type of this crate.
pub type Result<T> = std::result::Result<T, Error>;

/// What is wrong with a file. A parser finds it without knowing what its input is called.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub enum Fault {
    /// Bytes could not be read or written.
    Io(String),
    /// The file is truncated, damaged or not a model file at all.
    Malformed(String),
    /// The file is sound, but needs something that Hopscotch does not do.
    Unsupported(String),
}

pub(crate) type Parsed<T> = std::result::Result<T, Fault>;

impl Fault {
    /// The error of the file or URL `name`.
    pub fn in_file(self, name: &str) -> Error {
        Error::File { name: name.to_owned(), fault: self }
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

/// Fails with [`Error::Invalid`] unless `holds`.
pub(crate) fn require(holds: bool, message: impl FnOnce() -> String) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::Invalid(message())) }
}

pub(crate) fn unwritable(output: &str) -> impl Fn(std::io::Error) -> Error + Copy {
    move |error| Fault::Io(format!("cannot be written ({error})")).in_file(output)
}

pub(crate) fn damaged(what: impl std::fmt::Display) -> Fault {
    Fault::Malformed(format!("{what}; the file is damaged, so download or export it again"))
}

pub(crate) fn unsupported(what: impl std::fmt::Display, cure: &str) -> Fault {
    Fault::Unsupported(format!("{what} is not supported; {cure}"))
}

/// Refuses a setting that would change the model's arithmetic if it were honoured.
pub(crate) fn unknown_feature(what: impl std::fmt::Display) -> Fault {
    unsupported(what, "use a model without it")
}

pub(crate) fn truncated(size: u64, needed: u64) -> Fault {
    Fault::Malformed(format!(
        "the file is truncated: it has {size} bytes and needs at least {needed}; \
         delete it and download it again"
    ))
}
