//! What can go wrong in a training step.

/// A failure, worded for the user.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A model or an example cannot be used as it is.
    #[error("{0}")]
    Invalid(String),
    /// The device cannot be opened, or has failed.
    #[error("{0}")]
    Device(String),
    /// From the model's files.
    #[error(transparent)]
    Model(#[from] hopscotch_model::Error),
    /// From the engine's kernels.
    #[error(transparent)]
    Engine(#[from] hopscotch_engine::Error),
}

/// A value, or an [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

pub(crate) fn require(holds: bool, message: impl FnOnce() -> String) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::Invalid(message())) }
}
