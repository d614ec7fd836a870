//! A server's chat completion, and the thinking in it, which is no part of the reply.

use serde::Deserialize;
use serde_json::Value;

use super::chat::Request;

const OPEN: &str = "<think>";
const CLOSE: &str = "</think>";

pub struct Completion {
    pub model: Option<String>,
    pub content: String,
    /// Whether it reached the limit of tokens.
    pub is_cut_short: bool,
    /// The stop string, or the end token, that the server says ended it.
    pub named_stop: Option<Value>,
    /// Whether the model drew at a temperature of its own, as it takes no other.
    pub has_own_temperature: bool,
    /// What the server has parted from the content.
    thought: String,
    has_hidden_thought: bool,
}

#[derive(Deserialize)]
struct Reply {
    model: Option<String>,
    choices: Vec<Choice>,
    #[serde(default)]
    usage: Value,
}

#[derive(Deserialize)]
struct Choice {
    message: Value,
    finish_reason: Option<String>,
    /// vLLM's name and SGLang's.
    stop_reason: Option<Value>,
    matched_stop: Option<Value>,
}

impl Completion {
    /// `None` if `body` is something else.
    pub fn parse(body: &str) -> Option<Self> {
        let Reply { model, choices, usage } = serde_json::from_str(body).ok()?;
        let Choice { message, finish_reason, stop_reason, matched_stop } =
            choices.into_iter().next()?;
        // Mistral sends a list of parts, of which the thinking is one.
        let parts = message["content"].as_array().map_or(&[][..], Vec::as_slice);
        let texts = parts.iter().map(|part| &part["text"]).chain([&message["content"]]);
        let thought = message["reasoning_content"].as_str().or(message["reasoning"].as_str());
        let hidden_tokens = usage["completion_tokens_details"]["reasoning_tokens"].as_u64();
        let thought = thought.unwrap_or_default().trim().to_owned();
        Some(Self {
            model,
            content: texts.filter_map(Value::as_str).collect(),
            is_cut_short: finish_reason.as_deref() == Some("length"),
            named_stop: stop_reason.or(matched_stop),
            has_own_temperature: false,
            has_hidden_thought: thought.is_empty()
                && (hidden_tokens > Some(0) || parts.iter().any(|part| part["type"] == "thinking")),
            thought,
        })
    }

    pub fn has_parted_thought(&self) -> bool {
        self.has_hidden_thought || !self.thought.is_empty()
    }

    /// Whether the model thought, other than as a pack's own `<think>` asks.
    pub fn shows_thinking(&self, request: &Request) -> bool {
        let is_in_content = self.content.contains(OPEN) || self.content.contains(CLOSE);
        let is_shown = !self.thought.is_empty() || is_in_content;
        let is_used_up = self.is_cut_short && self.content.is_empty() && self.thought.is_empty();
        self.has_hidden_thought || is_used_up || (is_shown && !request.mentions(OPEN))
    }

    /// Leaves only the reply of a model that was given room to think.
    pub fn drop_thought(&mut self, request: &Request) {
        if request.mentions(OPEN) {
            // The pack wants a block there, but a stop string in this one would cut the reply.
            if self.has_parted_thought() {
                self.open_with(request, "");
            }
        } else if let Some((_, reply)) = self.content.split_once(CLOSE) {
            self.content = reply.to_owned();
        } else if self.content.trim_start().starts_with(OPEN) {
            self.content.clear();
        }
    }

    /// Puts back a pack's own `<think>` block, which the server has taken for the model's.
    pub fn restore_thought(&mut self, request: &Request) {
        if !self.thought.is_empty() {
            self.open_with(request, &self.thought.clone());
        }
    }

    /// Makes a closed block of `thought`, unless the content has its own.
    fn open_with(&mut self, request: &Request, thought: &str) {
        let (start, content) = (&request.start, &self.content);
        let is_open = start.rfind(OPEN) > start.rfind(CLOSE);
        if !content.contains(CLOSE) && !content.contains(OPEN) && (is_open || start.is_empty()) {
            let open = if is_open { "" } else { OPEN };
            let close = if content.is_empty() { "" } else { CLOSE };
            self.content = format!("{open}{thought}{close}{content}");
        }
    }
}
