//! Demonstrations of the multi-turn methods. A teacher (the gold, or a stronger model) chooses each
//! turn, which is forced through the real agent in the student's tokens.

mod forcing;
mod gold;
mod gold_teacher;
mod model_teacher;
mod repair;
mod reply;

use hopscotch_agent::{Method, Pack, Prompt, Result, Retriever, Segment};
use hopscotch_data::Question;

use self::forcing::Prefix;
pub use self::repair::{Teacher, repair};
use super::{PassageLookup, sft_examples};

/// A model's tokenizer.
pub trait Tokens {
    /// A prompt's ids, as the engine encodes it.
    fn prompt(&self, prompt: &Prompt) -> Result<Vec<u32>>;

    /// The ids of part of a reply, whose tags are [`Segment::Template`] and data [`Segment::Text`].
    fn text(&self, segments: &[Segment]) -> Result<Vec<u32>>;

    /// The id that ends a reply.
    fn end_of_turn(&self) -> Result<u32>;
}

/// The model that is taught: what it reads, searches and writes with.
#[derive(Clone, Copy)]
pub struct Student<'a> {
    /// The prompts and budgets.
    pub pack: &'a Pack,
    /// With none, only gold passages are read.
    pub retriever: Option<&'a dyn Retriever>,
    /// Where gold passages are looked up.
    pub lookup: &'a PassageLookup,
    /// The student's tokenizer.
    pub tokens: &'a dyn Tokens,
}

/// One role's part in an episode, to be learnt.
#[derive(Clone, Debug, PartialEq, Eq)]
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
    student: Student<'_>,
) -> Result<Vec<Demonstration>> {
    student.pack.check_method(method)?;
    match method {
        Method::Search | Method::Ambiguous | Method::Feedback | Method::Propose => {
            gold::teach(question, method, student, |_| Prefix::default()).await
        }
        Method::Decompose => {
            let examples =
                sft_examples(question, student.pack, student.retriever, student.lookup).await?;
            let encoded = examples.into_iter().map(|example| {
                let mut reply = student.tokens.text(&[Segment::Text(example.reply)])?;
                reply.push(student.tokens.end_of_turn()?);
                let turns = vec![(student.tokens.prompt(&example.prompt)?, reply)];
                Ok(Demonstration { role: method.name(), turns })
            });
            encoded.collect()
        }
        _ => Ok(Vec::new()),
    }
}
