//! What can stop an episode. A model's malformed output cannot: that is an event.

/// Why an episode or a prompt pack was refused.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The question is blank.
    #[error("the question is empty; ask something like \"Where was the director of Jaws born?\"")]
    EmptyQuestion,
    /// The question is longer than any context.
    #[error(
        "the question is over 64 KiB; to ask about a long text, index it or give it as a document"
    )]
    LongQuestion,
    /// No method has this name.
    #[error("there is no method called {0:?}; use one of {known}", known = crate::Method::names(|_| true))]
    UnknownMethod(String),
    /// The method searches, and was given nothing to search.
    #[error("the {0} method needs an index to search; give one, or use closed-book")]
    NoRetriever(crate::Method),
    /// A document was given to a method that reads none.
    #[error(
        "only --method program reads --document; to search a file, give it to `hopscotch index`"
    )]
    UnreadDocument,
    /// A plan was asked of a method that makes none.
    #[error("the {0} method makes no plan; use one of {known}", known = crate::Method::names(|it| it.plans))]
    NoPlan(crate::Method),
    /// The proposer was asked for too few or too many hops.
    #[error("a proposed question takes from 1 to {most} hops with this prompt pack, not {asked}")]
    Hops {
        /// The number asked for.
        asked: u32,
        /// The pack's turns.
        most: u32,
    },
    /// A prompt pack is unusable.
    #[error("prompt pack {name}: {problem}")]
    Pack {
        /// The pack's file or name.
        name: String,
        /// What is wrong, and the cure.
        problem: String,
    },
    /// The [`Policy`](crate::Policy) cannot take this prompt, such as one too long, and may take others.
    #[error(transparent)]
    Refused(Box<dyn std::error::Error + Send + Sync>),
    /// The [`Policy`](crate::Policy) failed.
    #[error(transparent)]
    Policy(Box<dyn std::error::Error + Send + Sync>),
    /// The [`Retriever`](crate::Retriever) failed.
    #[error(transparent)]
    Retriever(Box<dyn std::error::Error + Send + Sync>),
}

impl Error {
    /// Whether the model or the index failed, and not the question.
    pub fn is_fault(&self) -> bool {
        matches!(self, Self::Policy(_) | Self::Retriever(_))
    }
}

/// A result with this crate's [`Error`].
pub type Result<T> = std::result::Result<T, Error>;
