//! Episodes of the multi-turn methods, played through the real agent by a model that reads a script.

use hopscotch_agent::*;
use hopscotch_selfplay::grpo::Group;
use pollster::block_on;
use serde_json::json;

use crate::model::Model;
use crate::world::{World, corpus, pack, question};

pub const SEARCH: &str = "<think>a</think><search>Salt Harbour</search>";

/// Its replies by the call's number. A token is a byte, and each is as likely as not.
pub fn script(turns: &[&str]) -> impl Policy + use<> {
    let turns: Vec<String> = turns.iter().map(|&turn| turn.into()).collect();
    Model(async move |call: Call| {
        let text = turns.get(call.number as usize).map_or("", String::as_str);
        let mut reply = Generation::new(text, Finish::Stop);
        reply.prompt_ids = vec![call.number];
        reply.ids = text.bytes().map(u32::from).collect();
        reply.logprobs = vec![0.5_f32.ln(); text.len()];
        reply
    })
}

/// The `brief` pack, with no reply begun for the model.
pub fn unaided() -> Pack {
    let toml = pack("brief").toml().replace("reply_start = \"<think>\"", "");
    Pack::parse("unaided", &toml.replace("max_turns = 4", "max_turns = 6")).unwrap()
}

pub fn answer(text: &str) -> String {
    format!("<think>a</think><answer>{text}</answer>")
}

pub fn episode(method: Method, turns: &[&str]) -> Trace {
    let (pack, model, world) = (unaided(), script(turns), World::whole());
    block_on(run(Task::new(method, "Who?"), Agent::new(&pack, &model, Some(&world)), |_| {}))
        .unwrap()
}

/// From the passage on Salt Harbour, which Tomas Renn directed.
pub fn proposal(hops: u32, turns: &[&str]) -> Trace {
    let (pack, model, world) = (unaided(), script(turns), World::whole());
    let (source, agent) =
        (corpus().find(|it| it.id == "salt").unwrap(), Agent::new(&pack, &model, Some(&world)));
    block_on(propose(&source, hops, agent, |_| {})).unwrap()
}

/// The right answer is Renn.
pub fn group(traces: impl IntoIterator<Item = Trace>) -> Group {
    Group::new(&question("Who?", "Renn", json!({})), traces.into_iter().collect())
}

#[track_caller]
pub fn assert_near(found: impl IntoIterator<Item = f32>, expected: &[f32]) {
    let found: Vec<f32> = found.into_iter().collect();
    let is_near = found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-4);
    assert!(is_near && found.len() == expected.len(), "{found:?}, not {expected:?}");
}
