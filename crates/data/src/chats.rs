//! Conversations, in OpenAI's `messages` layout or ShareGPT's `conversations`.

use serde_json::Value;

use crate::json::{self, Node};
use crate::text::trim;
use crate::{Error, Result, decode_text};

const EXAMPLE: &str = r#"{"messages": [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]}"#;

/// Who says a [`Message`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Speaker {
    /// Standing instructions.
    System,
    /// A request.
    User,
    /// A reply.
    Assistant,
}

/// One message of a conversation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message {
    /// Who says it.
    pub speaker: Speaker,
    /// What they say, as written.
    pub text: String,
    /// Whether it has `"weight": 0`, which marks a reply that is not to be learned.
    pub is_only_context: bool,
}

/// Reads JSON Lines, or one JSON list. There is at least one conversation, and each has a reply.
pub fn read_chats(name: &str, bytes: &[u8]) -> Result<Vec<Vec<Message>>> {
    let text = decode_text(name, bytes)?;
    let mut chats = Vec::new();
    for value in json::values(name, &text)? {
        for record in value.items()?.unwrap_or_else(|| vec![value]) {
            chats.push(chat(record)?);
        }
    }
    if chats.is_empty() {
        return Err(Error::file(name, format!("it has no chats; add lines like {EXAMPLE}")));
    }
    Ok(chats)
}

fn chat(record: Node) -> Result<Vec<Message>> {
    let fields = record.parse()?;
    let key =
        ["messages", "conversations"].into_iter().find(|key| field(&fields, &[key]).is_some());
    let key = key.ok_or_else(|| {
        record.error(format!("there is no \"messages\" list; each record must be like {EXAMPLE}"))
    })?;
    let mut messages = Vec::new();
    if let Some(text) = field(&fields, &["system"]).and_then(content) {
        messages.push(Message { speaker: Speaker::System, text, is_only_context: false });
    }
    for node in record.list(key)? {
        let message = message(&node.parse()?).map_err(|problem| node.error(problem))?;
        let is_asked = messages.iter().any(|earlier| earlier.speaker == Speaker::User);
        if message.speaker == Speaker::Assistant && !is_asked {
            return Err(node.error("this reply answers nothing; put a user message before it"));
        }
        messages.push(message);
    }
    // Exporters write an empty system message for none.
    messages
        .retain(|message| message.speaker != Speaker::System || !trim(&message.text).is_empty());
    if !messages.iter().any(|message| message.speaker == Speaker::Assistant) {
        return Err(record.error("this chat has no assistant message to learn from; add one"));
    }
    Ok(messages)
}

fn message(fields: &Value) -> std::result::Result<Message, String> {
    let role = field(fields, &["role", "from"]).and_then(Value::as_str);
    let role = role.ok_or("a message has no \"role\"; give it system, user or assistant")?;
    let speaker = match trim(role).to_lowercase().as_str() {
        "system" | "developer" => Speaker::System,
        "user" | "human" => Speaker::User,
        "assistant" | "gpt" | "model" => Speaker::Assistant,
        _ => return Err(format!("the role {role:?} is unknown; use system, user or assistant")),
    };
    let is_only_context = field(fields, &["weight"]).and_then(Value::as_f64) == Some(0.0);
    let text = field(fields, &["content", "value"]).and_then(content);
    match text.filter(|text| speaker != Speaker::Assistant || !trim(text).is_empty()) {
        Some(text) => Ok(Message { speaker, text, is_only_context }),
        None => Err(format!("a message from {role:?} has no text; give it a \"content\" string")),
    }
}

/// The value of the first of `keys`, in any letter case.
fn field<'a>(fields: &'a Value, keys: &[&str]) -> Option<&'a Value> {
    let fields = fields.as_object()?;
    let named = |key: &&str| fields.iter().find(|(own, _)| own.eq_ignore_ascii_case(key));
    keys.iter().filter_map(named).map(|(_, value)| value).find(|value| !value.is_null())
}

/// A string, a number, or a list of parts that are all text.
fn content(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(number) => Some(number.to_string()),
        Value::Array(parts) => parts.iter().map(|part| part["text"].as_str()).collect(),
        _ => None,
    }
}
