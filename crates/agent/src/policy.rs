//! What a method needs from the outside: a model to call and a corpus to search.

use futures::future::LocalBoxFuture;

use crate::{Generation, Passage, Result, Segment, Turn};

/// A chat for the model to continue.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Prompt {
    /// The finished turns.
    pub turns: Vec<Turn>,
    /// The first words of the reply, written for the model.
    pub reply_start: Vec<Segment>,
}

/// One request to a [`Policy`].
#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    /// What to continue.
    pub prompt: Prompt,
    /// The most tokens to write.
    pub max_tokens: usize,
    /// Strings that end the reply, and are left out of its text.
    pub stop: Vec<String>,
    /// 1 is none.
    pub repetition_penalty: f32,
    /// The call's place in its episode, from 0. It keys the random draws.
    pub number: u32,
}

impl Call {
    /// An episode's first call, with no stop strings and no penalty.
    pub fn new(prompt: Prompt, max_tokens: usize) -> Self {
        Self { prompt, max_tokens, stop: Vec::new(), repetition_penalty: 1.0, number: 0 }
    }
}

/// What a [`Policy`] says of itself, for the trace.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PolicyInfo {
    /// The base model.
    pub model: String,
    /// The adapter applied to it, if any.
    pub adapter: Option<String>,
}

/// A language model, with its sampling settings.
pub trait Policy {
    /// Names the model, unless a script stands in for one.
    fn info(&self) -> PolicyInfo {
        PolicyInfo::default()
    }

    /// The most tokens in a prompt and its reply, if known.
    fn context(&self) -> Option<usize> {
        None
    }

    /// The length of `prompt` in tokens, if known. Passages are fitted to the context by it.
    fn count(&self, _prompt: &Prompt) -> Option<usize> {
        None
    }

    /// Writes a reply, handing its text to `on_text` as it comes. Dropping the future cancels it.
    fn reply<'a>(
        &'a self,
        call: Call,
        on_text: &'a mut dyn FnMut(&str),
    ) -> LocalBoxFuture<'a, Result<Generation>>;
}

impl<P: Policy + ?Sized> Policy for Box<P> {
    fn info(&self) -> PolicyInfo {
        (**self).info()
    }

    fn context(&self) -> Option<usize> {
        (**self).context()
    }

    fn count(&self, prompt: &Prompt) -> Option<usize> {
        (**self).count(prompt)
    }

    fn reply<'a>(
        &'a self,
        call: Call,
        on_text: &'a mut dyn FnMut(&str),
    ) -> LocalBoxFuture<'a, Result<Generation>> {
        (**self).reply(call, on_text)
    }
}

/// A searchable corpus.
pub trait Retriever {
    /// Names the index.
    fn name(&self) -> String;

    /// Up to `k` passages, best first.
    fn retrieve<'a>(&'a self, query: &'a str, k: usize)
    -> LocalBoxFuture<'a, Result<Vec<Passage>>>;
}

/// A cross-encoder, which reads a query and a text together.
pub trait Reranker {
    /// For each text, the log-odds that it answers `query`.
    fn score<'a>(
        &'a self,
        query: &'a str,
        texts: &'a [String],
    ) -> LocalBoxFuture<'a, Result<Vec<f32>>>;
}
