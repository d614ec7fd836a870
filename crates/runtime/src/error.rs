//! The errors of every part, under one type.

/// Why loading, indexing, searching or asking failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// From the method or its prompt pack.
    #[error(transparent)]
    Agent(#[from] hopscotch_agent::Error),
    /// From running a model.
    #[error(transparent)]
    Engine(#[from] hopscotch_engine::Error),
    /// From a model's files or tokenizer.
    #[error(transparent)]
    Model(#[from] hopscotch_model::Error),
    /// From a corpus or an index.
    #[error(transparent)]
    Search(#[from] hopscotch_search::Error),
    /// An adapter was trained on other weights.
    #[error(
        "{adapter} was trained on another base than {model}; use the original weights of {base}"
    )]
    WrongBase {
        /// The adapter's name.
        adapter: String,
        /// The model that it was given.
        model: String,
        /// The one that it names.
        base: String,
    },
    /// An adapter names a prompt pack that it does not hold.
    #[error(
        "{adapter} needs the prompt pack {pack}, which is not built in; give it with --prompts"
    )]
    UnknownPack {
        /// The adapter's name.
        adapter: String,
        /// The pack's.
        pack: String,
    },
    /// A session has nothing to search.
    #[error("this session has no index; open it with a method that searches")]
    NoIndex,
    /// Vectors are wanted, and there is no model to make them.
    #[error("{0} search needs an embedder; load one, or use the bm25 retriever")]
    NoEmbedder(hopscotch_search::Mode),
    /// The index's vectors are not this embedder's.
    #[error(
        "the index's vectors come from {index}, not {embedder}; use that embedder, or build the index again"
    )]
    WrongEmbedder {
        /// The index's embedder and width.
        index: String,
        /// The one given.
        embedder: String,
    },
    /// A wiki could not be named or searched.
    #[error("{0}")]
    Wiki(String),
    /// A benchmark's sequences could not all run together.
    #[error("{0} sequences do not fit at once; use a smaller batch")]
    Crowded(usize),
    /// The query is blank.
    #[error("the query is empty; give some words to search for")]
    EmptyQuery,
    /// Too many results were asked for.
    #[error(
        "a search by vectors returns at most {most} passages, not {asked}; ask for fewer, or use bm25"
    )]
    TooManyResults {
        /// The number asked for.
        asked: usize,
        /// The limit.
        most: usize,
    },
}

/// A result with this crate's [`Error`].
pub type Result<T> = std::result::Result<T, Error>;
