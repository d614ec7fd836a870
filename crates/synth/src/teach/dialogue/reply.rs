//! One turn of a teacher, and its spelling in either protocol.

use hopscotch_agent::{Method, Pack, Segment};
use serde_json::Value;

use crate::teach::teacher::text;

pub(super) enum Reply {
    /// The agent's thought and action.
    Turn(String, Act),
    /// The critic's advice.
    Feedback(String),
}

pub(super) enum Act {
    Plan(String),
    Search(String),
    Request,
    Answer(String),
    Answers(Vec<String>),
    Propose { question: String, answer: String },
}

impl Reply {
    /// What is left to write once the pack has `begun` the reply, unless that began another action.
    pub fn after(&self, begun: &str, pack: &Pack, method: Method) -> Option<Vec<Segment>> {
        let (opening, action) = match self {
            Self::Turn(thought, act) => (block("think", thought), act.spell(pack, method)),
            Self::Feedback(advice) => (block("feedback", advice), Vec::new()),
        };
        let whole = [&opening[..], &action].concat();
        let (open, close) = (text(&opening[..1]), text(&opening[2..]));
        strip(&whole, begun).or_else(|| match begun.split_once(&close) {
            Some((_, begun)) => strip(&action, begun.trim_start()),
            None if begun.starts_with(&open) => {
                Some([&[Segment::Text(" ".into())], &whole[1..]].concat())
            }
            None => strip(&action, begun),
        })
    }
}

impl Act {
    fn spell(&self, pack: &Pack, method: Method) -> Vec<Segment> {
        let quoted = |text: &String| Value::from(text.as_str()).to_string();
        match self {
            Self::Plan(plan) => block("plan", plan),
            Self::Search(query) if pack.calls_tools(method) => {
                let key = if method == Method::Feedback { "query" } else { "query_list" };
                let arguments = format!(r#"{{"{key}": [{}]}}"#, quoted(query));
                block("tool_call", &format!(r#"{{"name": "search", "arguments": {arguments}}}"#))
            }
            Self::Search(query) => block("search", query),
            Self::Request => block("request_feedback", ""),
            Self::Answer(answer) => block("answer", answer),
            Self::Answers(answers) => {
                let list = answers.iter().map(quoted).collect::<Vec<_>>().join(", ");
                block("answer", &format!(r#"{{"answers": [{list}]}}"#))
            }
            Self::Propose { question, answer } => {
                [block("question", question), block("answer", answer)].concat()
            }
        }
    }
}

fn block(tag: &str, content: &str) -> Vec<Segment> {
    let [open, close] = [format!("<{tag}>"), format!("</{tag}>")].map(Segment::Template);
    vec![open, Segment::Text(content.to_owned()), close]
}

/// `segments` without `prefix`, if their text begins with it.
fn strip(segments: &[Segment], prefix: &str) -> Option<Vec<Segment>> {
    let mut rest = segments.to_vec();
    let mut left = text(segments).starts_with(prefix).then_some(prefix.len())?;
    for segment in &mut rest {
        if let Segment::Template(text) | Segment::Text(text) = segment {
            left -= text.drain(..left.min(text.len())).as_str().len();
        }
    }
    Some(rest)
}
