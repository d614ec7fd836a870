//! An example for supervised training, and the parts of the mixture.

use hopscotch_agent::{Prompt, Role, Turn};
use hopscotch_data::Speaker;
use serde::{Deserialize, Serialize};
use strum::VariantArray;

/// A part of the supervised mixture.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, VariantArray,
)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    /// Answering a question, or checking a claim, from passages.
    ContextQa,
    /// Writing a plan.
    Decomposition,
    /// Reasoning to a final answer.
    ChainOfThought,
    /// Writing a program.
    ProgramOfThought,
    /// A reply from a chat file.
    Chat,
}

impl Part {
    /// Every part.
    pub const ALL: &[Self] = Self::VARIANTS;
}

/// A prompt and the reply to learn.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SftExample {
    /// What it teaches.
    pub part: Part,
    /// What the model reads.
    pub prompt: Prompt,
    /// What follows the prompt's begun reply, without an end-of-turn token.
    pub reply: String,
    /// Whether that is only how the reply begins, so that no end is learnt.
    pub is_open: bool,
}

impl SftExample {
    /// One with a whole reply.
    pub fn new(part: Part, prompt: Prompt, reply: String) -> Self {
        Self { part, prompt, reply, is_open: false }
    }
}

/// An SFT example for each assistant turn of a chat file. `name` is for messages.
pub fn read_chats(name: &str, bytes: &[u8]) -> Result<Vec<SftExample>, hopscotch_data::Error> {
    let mut examples = Vec::new();
    for chat in hopscotch_data::read_chats(name, bytes)? {
        let mut prompt = Prompt::default();
        for message in chat {
            let role = match message.speaker {
                Speaker::System => Role::System,
                Speaker::User => Role::User,
                Speaker::Assistant => Role::Assistant,
            };
            if role == Role::Assistant && !message.is_only_context {
                let (prompt, reply) = (prompt.clone(), message.text.clone());
                examples.push(SftExample::new(Part::Chat, prompt, reply));
            }
            prompt.turns.push(Turn::text(role, message.text));
        }
    }
    Ok(examples)
}
