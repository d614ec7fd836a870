//! What can go wrong while loading or running a model.

/// An engine failure, worded for the person who caused it.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The model's files could not be read.
    #[error(transparent)]
    Model(#[from] hopscotch_model::Error),
    /// The model was read, but the engine cannot run it.
    #[error("{model} cannot be run: {reason}")]
    Unsupported {
        /// The checkpoint's name.
        model: String,
        /// What stands in the way.
        reason: String,
    },
    /// A request or an option is out of range.
    #[error("{0}")]
    Invalid(String),
    /// A prompt leaves no room in the context.
    #[error(
        "the prompt is {tokens} tokens long, which leaves no room in a context of {context}; \
         shorten it"
    )]
    PromptTooLong {
        /// The prompt's length.
        tokens: usize,
        /// The context that the model was loaded with.
        context: usize,
    },
    /// A GPU was asked for and none could be opened.
    #[error("no GPU is available ({0}); choose the CPU instead")]
    NoGpu(String),
    /// The GPU ran out of memory, was lost, or refused a command. The device stays unusable.
    #[error("the GPU failed ({0}); try a smaller model or context, or the CPU")]
    Gpu(String),
    /// Main memory ran out.
    #[error("{0} bytes of memory could not be had; try a smaller model or context")]
    OutOfMemory(u64),
    /// The model computed NaN or infinity.
    #[error("the model computed a value that is not a number; its weights or adapter are damaged")]
    NotFinite,
}

/// The engine's result type.
pub type Result<T> = std::result::Result<T, Error>;

/// Fails with [`Error::Invalid`] unless `holds`.
pub(crate) fn require(holds: bool, message: impl FnOnce() -> String) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::Invalid(message())) }
}
