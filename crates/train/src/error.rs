//! What can go wrong in training.

use hopscotch_data::Storage;

/// A failure, worded for the user.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A recipe, a data set or a run folder cannot be used as it is.
    #[error("{0}")]
    Invalid(String),
    /// A [`Stop`](crate::Stop) was requested, and the run is saved.
    #[error("the run was stopped")]
    Stopped,
    /// A file could not be read or written.
    #[error("{path}: {cause}")]
    File {
        /// Which.
        path: String,
        /// Why.
        cause: std::io::Error,
    },
    /// From a training step.
    #[error(transparent)]
    Grad(#[from] hopscotch_grad::Error),
    /// From the model's files.
    #[error(transparent)]
    Model(#[from] hopscotch_model::Error),
    /// From the engine.
    #[error(transparent)]
    Engine(#[from] hopscotch_engine::Error),
    /// From the scheduler or the index.
    #[error(transparent)]
    Runtime(#[from] hopscotch_runtime::Error),
    /// From an episode.
    #[error(transparent)]
    Agent(#[from] hopscotch_agent::Error),
    /// From a data file.
    #[error(transparent)]
    Data(#[from] hopscotch_data::Error),
}

/// A value, or an [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

pub(crate) fn invalid(message: impl Into<String>) -> Error {
    Error::Invalid(message.into())
}

pub(crate) fn require(holds: bool, message: impl FnOnce() -> String) -> Result<()> {
    if holds { Ok(()) } else { Err(invalid(message())) }
}

/// Names the file in an I/O error.
pub(crate) trait AtFile<T> {
    fn at(self, files: &dyn Storage, name: &str) -> Result<T>;
}

impl<T, E: Into<std::io::Error>> AtFile<T> for Result<T, E> {
    fn at(self, files: &dyn Storage, name: &str) -> Result<T> {
        self.map_err(|cause| Error::File { path: files.describe(name), cause: cause.into() })
    }
}
