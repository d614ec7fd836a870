//! What one server takes and how its model thinks, as its replies and refusals show.

use std::collections::BTreeSet;

use serde_json::json;

use super::chat::{Body, Request};
use super::completion::Completion;

/// Tokens for a model that cannot be kept from thinking, beyond those of its reply.
const THINKING_TOKENS: usize = 8192;
/// vLLM's flags for a begun reply. Without them it closes the message and opens another.
const CONTINUE: [(&str, bool); 2] =
    [("continue_final_message", true), ("add_generation_prompt", false)];
/// What a reply can do without. A strict server refuses those that it does not know, by name.
const OPTIONAL: [&str; 4] = ["repetition_penalty", "repeat_penalty", "seed", "stop"];
/// Left out only for a model that takes no such value, and never for one that is out of range.
const SAMPLING: [&str; 2] = ["temperature", "top_p"];
const NOT_TAKEN: [&str; 4] = ["support", "only", "deprecated", "unknown"];
/// In llama-server's, Anthropic's, DeepSeek's and Mistral's refusals of a begun reply.
const BEGUN: [&str; 7] = [
    "prefill",
    "last message",
    "last role",
    "final `assistant`",
    "final assistant",
    "final position",
    "prefix",
];
/// In OpenAI's refusals of a limit that its thinking would use up.
const TOO_SHORT: [&str; 2] = ["output limit was reached", "below minimum value"];
/// In vLLM's and OpenAI's refusals of a limit that the context or the model has no room for.
const TOO_LONG: [&str; 4] = ["max_tokens", "max_completion_tokens", "context length", "too large"];

/// What is done about thinking. Each is tried when the one before has failed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Thinking {
    #[default]
    Unseen,
    /// As llama-server, vLLM and SGLang turn it off.
    OffInTemplate,
    /// As OpenAI and Ollama do.
    OffByEffort,
    /// The model is given room to think.
    On,
}

/// Each field only ever moves away from its default, so a request is repeated a few times at most.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Dialect {
    refused: BTreeSet<&'static str>,
    wants_max_completion_tokens: bool,
    /// The begun reply is quoted to the model, since the server will not go on from it.
    quotes_start: bool,
    thinking: Thinking,
    /// The last way with thinking that a reply has borne out.
    proven: Thinking,
    /// The server's own limit stands in for the room to think.
    omits_limit: bool,
}

impl Dialect {
    /// `request`, as this server takes it.
    pub fn body(&self, request: &Request) -> Body {
        let mut body = request.fields.clone();
        let mut set = |name: &str, value| body.insert(name.to_owned(), value);
        if self.continues(request) {
            set("messages", request.messages_with_begun_reply());
            CONTINUE.iter().for_each(|&(name, value)| _ = set(name, value.into()));
        } else {
            set("messages", request.messages_that_quote_begun_reply());
        }
        let limit =
            if self.wants_max_completion_tokens { "max_completion_tokens" } else { "max_tokens" };
        if !self.leaves_room(request) {
            set(limit, request.max_tokens.into());
        } else if !self.omits_limit {
            set(limit, request.max_tokens.saturating_add(THINKING_TOKENS).into());
        }
        match self.thinking {
            Thinking::OffInTemplate => {
                set("chat_template_kwargs", json!({"enable_thinking": false}))
            }
            Thinking::OffByEffort => set("reasoning_effort", "none".into()),
            Thinking::Unseen | Thinking::On => None,
        };
        // A stop string would end the thinking, or the blank line that follows even none.
        let cuts_thought = |stop: &str| {
            self.leaves_room(request)
                || (self.opens_with_thought(request) && stop.trim().is_empty())
        };
        let stops = request.stops(|stop| !cuts_thought(stop));
        if !stops.is_empty() {
            set("stop", stops.into());
        }
        body.retain(|name, _| !self.refused.contains(name.as_str()));
        body
    }

    /// Whether the reply starts afresh, from a model that has been seen to think.
    pub fn opens_with_thought(&self, request: &Request) -> bool {
        self.thinking != Thinking::Unseen && !self.continues(request)
    }

    /// Whether the reply is given room for thinking first.
    pub fn leaves_room(&self, request: &Request) -> bool {
        self.thinking == Thinking::On && !self.continues(request)
    }

    pub fn takes_temperature(&self) -> bool {
        !self.refused.contains("temperature")
    }

    fn continues(&self, request: &Request) -> bool {
        !request.start.is_empty() && !self.quotes_start
    }

    /// How to ask again, if the model thought where it had no room to.
    pub fn after_reply(&self, request: &Request, completion: &Completion) -> Option<Self> {
        let has_thought = completion.shows_thinking(request)
            || (self.thinking == Thinking::On && completion.has_parted_thought());
        (has_thought && !self.leaves_room(request)).then(|| self.with_more_room())
    }

    /// Notes that this way of asking has worked.
    pub fn proven(&self) -> Self {
        Self { proven: self.thinking, ..self.clone() }
    }

    /// How to ask again, if the refusal says. `is_bad_request` is false for a server's own failure,
    /// which is how some report an error in their chat template.
    pub fn after_refusal(
        &self,
        request: &Request,
        said: &str,
        is_bad_request: bool,
    ) -> Option<Self> {
        let (said, body) = (said.to_lowercase(), self.body(request));
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| said.contains(phrase));
        let is_switched = matches!(self.thinking, Thinking::OffInTemplate | Thinking::OffByEffort);
        let names_switch = says(&["chat_template_kwargs", "enable_thinking", "reasoning_effort"]);
        let next = if !is_bad_request && !says(&["is incompatible with"]) && !names_switch {
            return None;
        } else if self.continues(request) && (says(&BEGUN) || says(&CONTINUE.map(|it| it.0))) {
            // llama-server takes one once thinking is off, which a reply may not yet have shown.
            match self.thinking == Thinking::Unseen && names_switch {
                true => self.with_more_room(),
                false => Self { quotes_start: true, ..self.clone() },
            }
        } else if let Some(next) = self.without_named_fields(&body, &said) {
            next
        } else if self.leaves_room(request) {
            Self {
                omits_limit: self.omits_limit || (says(&TOO_LONG) && !says(&TOO_SHORT)),
                ..self.clone()
            }
        } else if says(&TOO_SHORT) || (is_switched && (names_switch || self.proven < self.thinking))
        {
            self.with_more_room()
        } else {
            return None;
        };
        (next != *self).then_some(next)
    }

    fn without_named_fields(&self, body: &Body, said: &str) -> Option<Self> {
        let is_not_taken = NOT_TAKEN.iter().any(|word| said.contains(word));
        let fields = OPTIONAL.into_iter().chain(SAMPLING.into_iter().filter(|_| is_not_taken));
        let mut next = self.clone();
        next.refused
            .extend(fields.filter(|field| body.contains_key(*field) && said.contains(field)));
        next.wants_max_completion_tokens |= said.contains("max_completion_tokens");
        (next != *self).then_some(next)
    }

    fn with_more_room(&self) -> Self {
        let thinking = match self.thinking {
            Thinking::Unseen => Thinking::OffInTemplate,
            Thinking::OffInTemplate => Thinking::OffByEffort,
            Thinking::OffByEffort | Thinking::On => Thinking::On,
        };
        // A model that thinks in the midst of a begun reply has not gone on from it.
        let quotes_start = self.quotes_start || self.thinking == Thinking::On;
        Self { thinking, quotes_start, ..self.clone() }
    }

    /// Takes in what one of several requests in flight has found, and says what is news.
    pub fn learn(&mut self, found: Self) -> Vec<String> {
        let left_out = |field| format!("refuses \"{field}\", which is left out from now on");
        let mut news: Vec<_> = found.refused.difference(&self.refused).map(left_out).collect();
        if found.quotes_start && !self.quotes_start {
            news.push("will not go on from a begun reply, so the model is asked to".into());
        }
        if found.thinking == Thinking::On && self.thinking != Thinking::On {
            news.push(format!(
                "thinks before it replies, and gets {THINKING_TOKENS} tokens for it"
            ));
        }
        self.refused.extend(found.refused);
        self.wants_max_completion_tokens |= found.wants_max_completion_tokens;
        self.quotes_start |= found.quotes_start;
        self.omits_limit |= found.omits_limit;
        self.thinking = self.thinking.max(found.thinking);
        self.proven = self.proven.max(found.proven);
        news
    }
}
