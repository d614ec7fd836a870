//! The things that happen in an episode, and how an observer hears of them.

use serde::{Deserialize, Serialize};

use crate::{Citation, Finding, Finish, Generation, Passage};

/// One thing that happened. Hops count from 1, as `#1` does in a plan.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Event {
    /// The question was split into hops.
    Plan {
        /// The sub-questions, in which `#k` stands for the answer to hop k.
        steps: Vec<String>,
        /// The plan as the model wrote it.
        generation: Generation,
        /// An earlier reply, that one hop would do, of which the model was not sure enough.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        doubted: Option<Box<Generation>>,
    },
    /// A hop began.
    Query {
        /// Which hop.
        hop: u32,
        /// Its question, with earlier answers filled in.
        text: String,
        /// The reply that worded it another way, if one did.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        generation: Option<Generation>,
    },
    /// A hop's search came back.
    Passages {
        /// Which hop.
        hop: u32,
        /// Best first, and cut to the pack's word budget as the model read them.
        passages: Vec<Passage>,
    },
    /// A hop was answered.
    SubAnswer {
        /// Which hop.
        hop: u32,
        /// The answer, or the guess if it is `declined`; empty if the reply held neither.
        text: String,
        /// Whether the passages were found not to say.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        declined: bool,
        /// What the answer rests on.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        citations: Vec<Citation>,
        /// The reply as the model wrote it.
        generation: Generation,
    },
    /// The model broke the protocol, and the episode carried on. It stands beside the event it concerns.
    Malformed {
        /// Which reply.
        stage: CallKind,
        /// What kind of thing was wrong.
        kind: Fault,
        /// What was wrong and what was done about it, as a sentence for the user.
        problem: String,
    },
    /// The model took a turn of a multi-turn method.
    Turn {
        /// Which turn, from 1.
        number: u32,
        /// The whole turn: the start written for the model, its reply, and the string that stopped it.
        text: String,
        /// The closed `<think>` block that it opens with, if any.
        thought: Option<String>,
        /// What it asks for; absent if that could not be read.
        action: Option<Action>,
        /// The reply as the model wrote it.
        generation: Generation,
    },
    /// The critic answered a request for feedback.
    Feedback {
        /// Its advice.
        text: String,
        /// The critic's reply, in the critic's tokens.
        generation: Generation,
    },
    /// A program was written and run.
    Program {
        /// Its Python.
        source: String,
        /// `str(ans)`, if it ran to its end and set that.
        value: Option<String>,
        /// What it printed, if it ran to its end.
        printed: String,
        /// Why it did not.
        error: Option<String>,
        /// The reply as the model wrote it.
        generation: Generation,
    },
    /// The proposer was given a passage.
    Source {
        /// The passage, cut as the model read it.
        passage: Passage,
        /// The hops that its question should take.
        hops: u32,
    },
    /// The proposer wrote a question. Its answer follows.
    Proposal {
        /// The question; empty if it gave none.
        question: String,
    },
    /// A limit was met.
    Notice {
        /// Which.
        kind: Limit,
        /// What happened, as a sentence for the user.
        text: String,
    },
    /// The question was answered.
    Answer {
        /// The answer or the first of several, or the guess if it is `declined`; empty if there is neither.
        text: String,
        /// Whether the passages were found not to say, so that `text` must not be shown as an answer.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        declined: bool,
        /// How likely it is to be right, from 0 to 1, if the pack estimates that.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        confidence: Option<f32>,
        /// The quotes that it rests on, in the order of the hops. None if it is declined.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        citations: Vec<Citation>,
        /// Every answer, each with its evidence.
        #[serde(default)]
        findings: Vec<Finding>,
        /// The final reply; absent when the answer comes from an earlier event's.
        generation: Option<Generation>,
    },
}

impl Event {
    /// The passages that it put before the model.
    pub fn passages(&self) -> &[Passage] {
        match self {
            Self::Passages { passages, .. } => passages,
            Self::Source { passage, .. } => std::slice::from_ref(passage),
            _ => &[],
        }
    }

    /// The reply that it came from, if any.
    pub fn generation(&self) -> Option<&Generation> {
        let generation = match self {
            Self::Plan { generation, .. }
            | Self::SubAnswer { generation, .. }
            | Self::Turn { generation, .. }
            | Self::Feedback { generation, .. }
            | Self::Program { generation, .. } => Some(generation),
            Self::Query { generation, .. } | Self::Answer { generation, .. } => generation.as_ref(),
            _ => None,
        };
        generation.filter(|generation| generation.finish != Finish::Skipped)
    }
}

/// How a reply broke the protocol.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fault {
    /// It lacks what was asked for: a step, an action, an answer.
    Missing,
    /// It has that, in another form or place than was asked for.
    Form,
    /// It was readable, and the pack's rules changed it.
    Mended,
    /// Its program did not run to the end.
    Failed,
}

/// What an episode ran out of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Limit {
    /// Room for all that there was to read, so some was left out.
    Cut,
    /// Room for a reply.
    Context,
    /// Turns or searches.
    Turns,
    /// Passages that answer a hop, so it is asked another way, or the question is asked whole.
    Evidence,
}

/// What a turn asks for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Action {
    /// A search, in which each query is a hop.
    Search {
        /// At least one.
        queries: Vec<String>,
    },
    /// To set down a plan.
    Plan {
        /// The plan.
        text: String,
    },
    /// The critic's advice.
    RequestFeedback,
    /// To end the episode.
    Answer {
        /// What stands between the answer's tags.
        text: String,
    },
}

/// One of an episode's calls to the model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CallKind {
    /// Writing the plan.
    Plan,
    /// Answering this hop.
    Hop(u32),
    /// Answering the question.
    Answer,
    /// Taking this turn of a multi-turn method.
    Turn(u32),
    /// Giving feedback.
    Feedback,
    /// Writing the program.
    Program,
}

/// What an observer hears while an episode runs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Progress {
    /// More of a reply. It is a draft: the stage's event follows with the parsed result.
    Text {
        /// Which reply.
        stage: CallKind,
        /// Whole characters, to append. A plan's or turn's first piece is the start that the pack wrote for it.
        text: String,
    },
    /// An event joined the trace.
    Event(Event),
}
