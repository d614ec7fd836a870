//! A dialogue so far. Sampled ids are appended as they are, so each prompt extends the last.

use super::section::Protocol;
use crate::template::{self, literal};
use crate::{Call, Finish, Generation, Role, Segment, Turn};

#[derive(Clone)]
pub struct Transcript {
    protocol: Protocol,
    /// The next call, less the start of its reply.
    call: Call,
    /// Each turn and what it brought, as text, for a critic whose tokens may differ.
    steps: Vec<Vec<Segment>>,
}

impl Transcript {
    pub fn new(protocol: Protocol, mut call: Call) -> Self {
        call.prompt.reply_start.clear();
        if protocol == Protocol::Tags {
            call.stop.extend(["</search>", "</answer>"].map(String::from));
        }
        Self { protocol, call, steps: Vec::new() }
    }

    /// The call for the next turn, whose reply is begun with `start`.
    pub fn next(&self, start: &str) -> Call {
        let mut call = self.call.clone();
        call.prompt.reply_start.extend(literal(start));
        call
    }

    /// Adds the model's turn, and returns its text.
    pub fn add_reply(&mut self, start: &str, reply: &Generation) -> String {
        // The chat format closes a turn itself, and a message that goes on must stay open.
        let ids = match reply.ids.split_last() {
            Some((_, before_end)) if reply.finish == Finish::End => before_end,
            _ => &reply.ids,
        };
        let written = format!("{}{}", reply.text, reply.stop.as_deref().unwrap_or_default());
        let text = format!("{start}{written}");
        // A server gives no ids.
        let own =
            if reply.ids.is_empty() { Segment::Text(written) } else { Segment::Ids(ids.to_vec()) };
        self.add(Role::Assistant, literal(start).chain([own]).collect());
        self.steps.push(vec![Segment::Text(text.clone())]);
        text
    }

    /// Adds search results, feedback or a notice.
    pub fn add_response(&mut self, segments: Vec<Segment>) {
        if let Some(step) = self.steps.last_mut() {
            step.push(Segment::Template("\n".into()));
            step.extend(template::trim(segments.clone()));
        }
        self.add(Role::User, segments);
    }

    fn add(&mut self, role: Role, segments: Vec<Segment>) {
        match self.protocol {
            Protocol::Tags => self.call.prompt.reply_start.extend(segments),
            Protocol::ToolCalls => self.call.prompt.turns.push(Turn { role, segments }),
        }
    }

    pub fn steps(&self) -> &[Vec<Segment>] {
        &self.steps
    }
}
