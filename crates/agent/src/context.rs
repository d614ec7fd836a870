//! Fitting what a model reads into its context.

use crate::passages::cut;
use crate::{Call, Passage, Policy};

/// Passages are shortened down to this many words before any is dropped.
const FEWEST_WORDS: usize = 32;

/// A model's context. One whose tokens cannot be counted holds anything.
#[derive(Clone, Copy)]
pub(crate) struct ContextWindow<'a> {
    policy: &'a dyn Policy,
    context: usize,
}

impl<'a> ContextWindow<'a> {
    pub fn of(policy: &'a dyn Policy) -> Self {
        Self { policy, context: policy.context().unwrap_or(usize::MAX) }
    }

    pub fn at_most(self, tokens: Option<usize>) -> Self {
        Self { context: self.context.min(tokens.unwrap_or(usize::MAX)), ..self }
    }

    /// Whether there is room for the reply, or a quarter of the context if that is less.
    pub fn holds(&self, call: &Call) -> bool {
        self.left(call) >= call.max_tokens.min(self.context / 4).max(1)
    }

    pub fn is_full(&self, call: &Call) -> bool {
        self.left(call) == 0
    }

    /// The tokens that the prompt leaves.
    pub fn left(&self, call: &Call) -> usize {
        self.context.saturating_sub(self.count(call))
    }

    pub fn within_context(
        &self,
        passages: Vec<Passage>,
        call: impl Fn(&[Passage]) -> Call,
    ) -> Vec<Passage> {
        shrink(passages, self.context, |passages| self.holds(&call(passages)))
    }

    /// Cuts `passages` until they add at most `tokens` to the call.
    pub fn within_tokens(
        &self,
        passages: Vec<Passage>,
        tokens: Option<usize>,
        call: impl Fn(&[Passage]) -> Call,
    ) -> Vec<Passage> {
        let Some(tokens) = tokens else { return passages };
        let most = self.count(&call(&[])).saturating_add(tokens);
        shrink(passages, tokens, |passages| self.count(&call(passages)) <= most)
    }

    fn count(&self, call: &Call) -> usize {
        self.policy.count(&call.prompt).unwrap_or(0)
    }
}

/// Shortens the longest passages, and then drops the last, until they fit. Each word is at least a
/// token, so no more than `tokens` words of one can fit.
fn shrink(
    mut passages: Vec<Passage>,
    tokens: usize,
    fits: impl Fn(&[Passage]) -> bool,
) -> Vec<Passage> {
    let size = |passage: &Passage| passage.title.len().max(passage.text.len());
    let mut words = passages.iter().map(size).max().unwrap_or(0).min(tokens);
    loop {
        for passage in &mut passages {
            cut(&mut passage.title, words.max(FEWEST_WORDS));
            cut(&mut passage.text, words.max(FEWEST_WORDS));
        }
        if passages.is_empty() || fits(&passages) {
            return passages;
        }
        if words > FEWEST_WORDS {
            let longest = passages.iter().map(|passage| word_count(&passage.text)).max();
            words = words.min(longest.unwrap_or(0)) * 7 / 8;
        } else {
            passages.pop();
        }
    }
}

/// Text with no spaces counts as the words that its length would make.
fn word_count(text: &str) -> usize {
    text.split_whitespace().count().max(text.len() / 8)
}
