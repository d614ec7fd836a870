//! From a call to a chat completion's request, and from its reply to a generation.

use anyhow::{Result, bail};
use hopscotch_agent::{Call, Finish, Generation, Role, Segment};
use hopscotch_runtime::PolicyOptions;
use serde::Deserialize;
use serde_json::{Map, Value, json};

/// OpenAI's limit. The reply is cut here at any others.
const MOST_STOPS: usize = 4;

pub type Request = Map<String, Value>;

#[derive(Deserialize)]
pub struct Completion {
    pub model: Option<String>,
    pub choices: Vec<Choice>,
}

#[derive(Deserialize)]
pub struct Choice {
    message: Message,
    finish_reason: Option<String>,
    /// vLLM's and SGLang's names for the stop string, or the end token, that ended the reply.
    stop_reason: Option<Value>,
    matched_stop: Option<Value>,
}

#[derive(Deserialize)]
struct Message {
    content: Option<String>,
}

pub fn request(call: &Call, model: Option<&str>, options: &PolicyOptions) -> Result<Request> {
    let mut messages = Vec::new();
    for turn in &call.prompt.turns {
        let role = match turn.role {
            Role::System => "system",
            Role::User => "user",
            Role::Assistant => "assistant",
        };
        messages.push(json!({"role": role, "content": text(&turn.segments)?}));
    }
    let mut request = Request::new();
    let mut set = |name: &str, value: Value| request.insert(name.to_owned(), value);
    let start = text(&call.prompt.reply_start)?;
    if !start.is_empty() {
        messages.push(json!({"role": "assistant", "content": start}));
        // Without these, vLLM closes the message and opens another.
        set("continue_final_message", true.into());
        set("add_generation_prompt", false.into());
    }
    set("messages", messages.into());
    set("max_tokens", call.max_tokens.into());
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
    // A server that starts afresh would stop at its own opening of a code block.
    let stops = call.stop.iter().filter(|stop| !last_line(&start).contains(*stop));
    let stops: Vec<_> = stops.take(MOST_STOPS).collect();
    if !stops.is_empty() {
        set("stop", json!(stops));
    }
    Ok(request)
}

pub fn generation(call: &Call, completion: &Completion) -> Result<Generation> {
    let Some(choice) = completion.choices.first() else { bail!("the server's reply is empty") };
    let start = text(&call.prompt.reply_start)?;
    let written = after(&start, choice.message.content.as_deref().unwrap_or_default());
    let found = call.stop.iter().filter_map(|stop| Some((written.find(stop)?, stop)));
    let (written, stop) = match found.min() {
        Some((at, stop)) => (&written[..at], Some(stop)),
        None if choice.finish_reason.as_deref() == Some("length") => {
            return Ok(Generation::new(written, Finish::Length));
        }
        None => (written, stripped_stop(choice, &call.stop, &format!("{start}{written}"))),
    };
    let mut reply =
        Generation::new(written, if stop.is_some() { Finish::Stop } else { Finish::End });
    reply.stop = stop.cloned();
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
fn stripped_stop<'a>(choice: &Choice, stops: &'a [String], whole: &str) -> Option<&'a String> {
    if let Some(named) = choice.stop_reason.as_ref().or(choice.matched_stop.as_ref()) {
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
        let completion = serde_json::from_value(json!({"choices": [choice]})).unwrap();
        let reply = generation(&call, &completion).unwrap();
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
