//! What a method needs from the outside: a model to call and a corpus to search.

use futures::future::LocalBoxFuture;

use crate::{Generation, Passage, Result};

/// A piece of a prompt. Keeping the kinds apart is what stops user text from becoming control tokens.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Segment {
    /// The pack's own wording, which may name control tokens.
    Template(String),
    /// A question, a passage or an earlier answer: only ever plain text.
    Text(String),
    /// Tokens that the model sampled, passed on without being tokenised again.
    Ids(Vec<u32>),
}

/// Who speaks in a [`Turn`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Standing instructions.
    System,
    /// A request.
    User,
    /// A reply.
    Assistant,
}

/// One message of a chat.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Turn {
    /// Who speaks.
    pub role: Role,
    /// What they say.
    pub segments: Vec<Segment>,
}

/// A chat for the model to continue.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Prompt {
    /// The finished turns.
    pub turns: Vec<Turn>,
    /// The first words of the reply, written for the model.
    pub reply_start: Vec<Segment>,
}

/// One request to a [`Policy`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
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
#[non_exhaustive]
pub struct PolicyInfo {
    /// The base model.
    pub model: String,
    /// The adapter applied to it, if any.
    pub adapter: Option<String>,
}

/// A language model, with its sampling settings.
pub trait Policy {
    /// Names the model.
    fn info(&self) -> PolicyInfo;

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
