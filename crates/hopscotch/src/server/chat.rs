//! From a call to a chat completion's request, and from its reply to a generation.

use anyhow::{Result, bail};
use hopscotch_agent::{Call, Finish, Generation, Role, Segment};
use hopscotch_runtime::PolicyOptions;
use serde_json::{Map, Value, json};

use super::completion::Completion;

/// OpenAI's limit. The reply is cut here at any others.
const MOST_STOPS: usize = 4;
/// A dialogue's begun reply holds whole passages, which are not worth writing again.
const GO_ON: &str =
    "Your reply has begun, as below. Write its last line again, and go on from there.";
/// OpenAI's, for the models that take no other.
const OWN_TEMPERATURE: f32 = 1.0;

pub type Body = Map<String, Value>;

/// A call, before it is put in any one server's dialect.
#[derive(Clone)]
pub struct Request {
    /// The model and the sampling.
    pub fields: Body,
    /// The begun reply.
    pub start: String,
    pub max_tokens: usize,
    /// Roles, and what they said.
    turns: Vec<(&'static str, String)>,
    stops: Vec<String>,
}

impl Request {
    pub fn new(call: &Call, model: Option<&str>, options: &PolicyOptions) -> Result<Self> {
        let mut turns = Vec::new();
        for turn in &call.prompt.turns {
            let role = match turn.role {
                Role::System => "system",
                Role::User => "user",
                Role::Assistant => "assistant",
            };
            turns.push((role, text(&turn.segments)?));
        }
        let (fields, start) = (fields(call, model, options), text(&call.prompt.reply_start)?);
        Ok(Self { fields, start, max_tokens: call.max_tokens, turns, stops: call.stop.clone() })
    }

    pub fn names_model(&self) -> bool {
        self.fields.contains_key("model")
    }

    pub fn mentions(&self, words: &str) -> bool {
        self.start.contains(words) || self.turns.iter().any(|(_, text)| text.contains(words))
    }

    /// Those of the stop strings that can be sent.
    pub fn stops(&self, is_safe: impl Fn(&str) -> bool) -> Vec<&str> {
        let stops = self.stops.iter().map(String::as_str).filter(|stop| is_safe(stop));
        // A server that starts afresh would stop at its own opening of a code block.
        stops.filter(|stop| !last_line(&self.start).contains(stop)).take(MOST_STOPS).collect()
    }

    pub fn messages_with_begun_reply(&self) -> Value {
        messages(self.turns.iter().cloned().chain([("assistant", self.start.clone())]))
    }

    /// The last turn also asks the model to go on from the begun reply, if there is one.
    pub fn messages_that_quote_begun_reply(&self) -> Value {
        let mut turns = self.turns.clone();
        if let Some((_, text)) = turns.last_mut().filter(|_| !self.start.is_empty()) {
            *text = format!("{text}\n\n{GO_ON}\n\n{}", self.start);
        }
        messages(turns.into_iter())
    }
}

fn messages(turns: impl Iterator<Item = (&'static str, String)>) -> Value {
    turns.map(|(role, content)| json!({"role": role, "content": content})).collect()
}

fn fields(call: &Call, model: Option<&str>, options: &PolicyOptions) -> Body {
    let mut fields = Body::new();
    let mut set = |name: &str, value: Value| fields.insert(name.to_owned(), value);
    set("temperature", as_typed(options.temperature));
    // Some servers read a seed as a signed 32-bit number.
    set("seed", (options.seed_of_call(call.number) >> 33).into());
    if let Some(model) = model {
        set("model", model.into());
    }
    if options.top_p < 1.0 {
        set("top_p", as_typed(options.top_p));
    }
    if call.repetition_penalty != 1.0 {
        set("repetition_penalty", as_typed(call.repetition_penalty));
        set("repeat_penalty", as_typed(call.repetition_penalty));
    }
    fields
}

pub fn generation(call: &Call, completion: &Completion, temperature: f32) -> Result<Generation> {
    let start = text(&call.prompt.reply_start)?;
    let written = after(&start, &completion.content);
    let found = call.stop.iter().filter_map(|stop| Some((written.find(stop)?, stop)));
    let (written, stop) = match found.min() {
        Some((at, stop)) => (&written[..at], Some(stop)),
        None if completion.is_cut_short => (written, None),
        None => (written, stripped_stop(completion, &call.stop, &format!("{start}{written}"))),
    };
    let unstopped = if completion.is_cut_short { Finish::Length } else { Finish::End };
    let mut reply = Generation::new(written, stop.map_or(unstopped, |_| Finish::Stop));
    reply.stop = stop.cloned();
    reply.temperature = if completion.has_own_temperature { OWN_TEMPERATURE } else { temperature };
    reply.repetition_penalty = call.repetition_penalty;
    Ok(reply)
}

/// What follows the begun reply. llama-server repeats all of it, vLLM none, and a server that
/// ignores it may well write its last line again.
fn after<'a>(start: &str, content: &'a str) -> &'a str {
    let repeats = |part: &str| {
        let rest = content.trim_start().strip_prefix(part).filter(|_| !part.is_empty())?;
        Some(rest.strip_prefix(&start[start.trim_end().len()..]).unwrap_or(rest))
    };
    repeats(start.trim()).or_else(|| repeats(last_line(start))).unwrap_or(content)
}

/// The stop string that the server names, or else the tag that closes the one last left open.
fn stripped_stop<'a>(
    completion: &Completion,
    stops: &'a [String],
    whole: &str,
) -> Option<&'a String> {
    if let Some(named) = &completion.named_stop {
        return stops.iter().find(|stop| named == *stop);
    }
    let opened = |stop: &'a String| {
        let at = whole.rfind(&format!("<{}", stop.strip_prefix("</")?))?;
        (!whole[at..].contains(stop)).then_some((at, stop))
    };
    stops.iter().filter_map(opened).max().map(|(_, stop)| stop)
}

fn last_line(text: &str) -> &str {
    text.trim_end().lines().last().unwrap_or_default().trim_start()
}

fn text(segments: &[Segment]) -> Result<String> {
    let piece = |segment: &Segment| match segment {
        Segment::Template(text) => Ok(text.clone()),
        // A server would read `<|im_end|>` in a passage as the end of the turn.
        Segment::Text(text) => Ok(text.replace("<|", "< |")),
        Segment::Ids(_) => bail!("a server cannot go on from another model's tokens"),
    };
    segments.iter().map(piece).collect()
}

/// Widening 0.7 would make it 0.699999988079071.
fn as_typed(number: f32) -> Value {
    number.to_string().parse().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::server::user_call;

    fn read(start: &str, stops: &[&str], choice: Value) -> (String, Finish, Option<String>) {
        let mut call = user_call("Hi", 9);
        call.prompt.reply_start.push(Segment::Template(start.into()));
        call.stop = stops.iter().map(|&stop| stop.into()).collect();
        let completion = Completion::parse(&json!({"choices": [choice]}).to_string()).unwrap();
        let reply = generation(&call, &completion, 0.0).unwrap();
        (reply.text, reply.finish, reply.stop)
    }

    #[test]
    fn a_begun_reply_is_left_out_whether_it_is_echoed_continued_or_ignored() {
        let start = "Sure.\n```python\n";
        for content in
            ["Sure.\n```python\nans = 1\n```", "ans = 1\n```", "```python\nans = 1\n``` Done"]
        {
            let reply = read(start, &["```"], json!({"message": {"content": content}}));
            assert_eq!(reply, ("ans = 1\n".into(), Finish::Stop, Some("```".into())));
        }
    }

    #[test]
    fn a_stripped_stop_is_the_one_named_or_else_the_one_that_closes_the_open_tag() {
        let ending = |content: &str, key: &str, value: Value| {
            let choice = json!({"message": {"content": content}, key: value});
            let (_, finish, stop) =
                read("<search>a</search><think>", &["</search>", "</answer>", "\n"], choice);
            (finish, stop.unwrap_or_default())
        };
        let open = "b</think><answer>c";
        assert_eq!(
            ending(open, "finish_reason", json!("stop")),
            (Finish::Stop, "</answer>".into())
        );
        assert_eq!(ending(open, "stop_reason", json!("\n")), (Finish::Stop, "\n".into()));
        assert_eq!(ending(open, "matched_stop", json!(2)).0, Finish::End);
        assert_eq!(ending(open, "finish_reason", json!("length")).0, Finish::Length);
        assert_eq!(ending("b</think>", "finish_reason", json!("stop")).0, Finish::End);
    }
}
