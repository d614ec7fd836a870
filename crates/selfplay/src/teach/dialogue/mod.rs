//! Demonstrations of the multi-turn methods. A voice (the gold, or a stronger model) chooses each
//! turn, and an actor plays it through the real agent in the learner's tokens.

mod actor;
mod gold;
mod line;
mod mentor;
mod repair;
mod tutor;

use hopscotch_agent::{Method, Pack, Prompt, Result, Retriever, Segment};
use hopscotch_data::Question;

use self::actor::Past;
pub use self::repair::{Mentor, repair};
use super::{Library, lessons};

/// A model's tokenizer.
pub trait Tokens {
    /// A prompt's ids, as the engine encodes it.
    fn prompt(&self, prompt: &Prompt) -> Result<Vec<u32>>;

    /// The ids of part of a reply, whose tags are [`Segment::Template`] and data [`Segment::Text`].
    fn text(&self, segments: &[Segment]) -> Result<Vec<u32>>;

    /// The id that ends a reply.
    fn end_of_turn(&self) -> Result<u32>;
}

/// What a teacher shares with the model that it teaches.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Classroom<'a> {
    /// The prompts and budgets.
    pub pack: &'a Pack,
    /// With none, only gold passages are read.
    pub retriever: Option<&'a dyn Retriever>,
    /// Where gold passages are looked up.
    pub library: &'a dyn Library,
    /// The learner's tokenizer.
    pub tokens: &'a dyn Tokens,
}

impl<'a> Classroom<'a> {
    /// See the fields.
    pub fn new(
        pack: &'a Pack,
        retriever: Option<&'a dyn Retriever>,
        library: &'a dyn Library,
        tokens: &'a dyn Tokens,
    ) -> Self {
        Self { pack, retriever, library, tokens }
    }
}

/// One role's part in an episode, to be learnt.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Demonstration {
    /// The method's name, or [`Demonstration::CRITIC`].
    pub role: &'static str,
    /// Prompt ids, and the reply ids to learn. Each prompt extends the last as in a real rollout.
    pub turns: Vec<(Vec<u32>, Vec<u32>)>,
}

impl Demonstration {
    /// The role that writes feedback.
    pub const CRITIC: &'static str = "critic";
}

/// A gold teacher plays `question` by a multi-turn method, or by `Decompose`, through the real
/// agent. Empty if the gold is not enough, and for any other method.
pub async fn demonstrate(
    question: &Question,
    method: Method,
    room: Classroom<'_>,
) -> Result<Vec<Demonstration>> {
    room.pack.check_method(method)?;
    match method {
        Method::Search | Method::Ambiguous | Method::Feedback | Method::Propose => {
            gold::teach(question, method, room, |_| Past::default()).await
        }
        Method::Decompose => {
            let lessons = lessons(question, room.pack, room.retriever, room.library).await?;
            let encoded = lessons.into_iter().map(|lesson| {
                let mut reply = room.tokens.text(&[Segment::Text(lesson.reply)])?;
                reply.push(room.tokens.end_of_turn()?);
                let turns = vec![(room.tokens.prompt(&lesson.prompt)?, reply)];
                Ok(Demonstration { role: method.name(), turns })
            });
            encoded.collect()
        }
        _ => Ok(Vec::new()),
    }
}
