//! The model's tokenizer, as a teacher uses it.

use hopscotch_agent::{self as agent, Prompt, Segment};
use hopscotch_model::Tokenizer;
use hopscotch_runtime::{encode_prompt, encode_segments};
use hopscotch_synth::{Student, Tokens};

use super::Setup;
use super::corpus::Corpus;

pub(super) struct Encoder<'a>(pub &'a Tokenizer);

impl Encoder<'_> {
    pub fn student<'a>(&'a self, setup: &'a Setup, corpus: &'a Corpus) -> Student<'a> {
        Student {
            pack: &setup.pack,
            retriever: corpus.retriever(),
            lookup: &setup.passages,
            tokens: self,
        }
    }
}

impl Tokens for Encoder<'_> {
    fn prompt(&self, prompt: &Prompt) -> agent::Result<Vec<u32>> {
        encode_prompt(self.0, prompt.clone()).map_err(failure)
    }

    fn text(&self, segments: &[Segment]) -> agent::Result<Vec<u32>> {
        encode_segments(self.0, segments.to_vec()).map_err(failure)
    }

    fn end_of_turn(&self) -> agent::Result<u32> {
        let ids = self.0.encode_reply("").map_err(failure)?;
        ids.first().copied().ok_or_else(|| failure("the model has no token that ends a turn"))
    }
}

fn failure(error: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> agent::Error {
    agent::Error::Policy(error.into())
}
