//! The model's tokenizer, as a teacher uses it.

use hopscotch_agent::{self as agent, Prompt, Segment};
use hopscotch_runtime::encode_prompt;
use hopscotch_synth::Tokens;

use super::Setup;

impl Tokens for Setup {
    fn prompt(&self, prompt: &Prompt) -> agent::Result<Vec<u32>> {
        encode_prompt(self.checkpoint.tokenizer(), prompt.clone()).map_err(failure)
    }

    fn text(&self, segments: &[Segment]) -> agent::Result<Vec<u32>> {
        self.checkpoint.tokenizer().encode(segments).map_err(failure)
    }

    fn end_of_turn(&self) -> agent::Result<u32> {
        let ids = self.checkpoint.tokenizer().encode_reply("").map_err(failure)?;
        ids.first().copied().ok_or_else(|| failure("the model has no token that ends a turn"))
    }
}

fn failure(error: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> agent::Error {
    agent::Error::Policy(error.into())
}
