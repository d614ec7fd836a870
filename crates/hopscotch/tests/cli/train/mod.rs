//! `train`, with the tiny Qwen2 on a toy world that it can learn in a second.

#[cfg(unix)]
mod interruptions;
mod mistakes;
mod online;
mod ranks;
mod remote;
mod resuming;
mod self_play;
mod stages;

use serde_json::{Value, json};

use crate::harness::{Ran, Sandbox, fixture};

/// SFT stops short of certainty, so that rollouts come out both ways.
const RECIPE: &str = r#"
data = "data"
index = "toy.index"
save_seconds = 0
dev = { sets = ["toy"], before = false }

[[stage]]
kind = "sft"
sets = ["toy"]
epochs = 12
learning_rate = 0.01
eval_every = 30

[[stage]]
kind = "acesearcher"
name = "play"
sets = ["toy"]
rounds = 2
questions = 6
temperature = 1.0
learning_rate = 0.0005
"#;

/// A sandbox with `toy.toml`, its set and its index. Each question asks for one thing's colour.
fn toy_world() -> Sandbox {
    let sandbox = Sandbox::new();
    let facts = (10..28).map(|number| (format!("b{number}"), ["red", "tan"][number % 2]));
    let (passages, questions): (Vec<_>, Vec<_>) = facts
        .map(|(thing, colour)| {
            let question = format!("Hue of {thing}?");
            let step = json!({"question": question, "answer": colour, "passage_id": thing});
            let metadata =
                json!({"type": "hue", "decomposition": [step], "supporting_ids": [thing]});
            (
                json!({"id": thing, "contents": format!("\"{thing}\"\n{colour}")}).to_string(),
                json!({"question": question, "golden_answers": [colour], "metadata": metadata})
                    .to_string(),
            )
        })
        .unzip();
    sandbox.write("corpus.jsonl", passages.join("\n"));
    sandbox.write("data/toy.train.jsonl", questions[..12].join("\n"));
    sandbox.write("data/toy.dev.jsonl", questions[12..].join("\n"));
    sandbox.write("toy.toml", format!("model = {}{RECIPE}", json!(fixture("qwen2"))));
    sandbox.run(&["index", "corpus.jsonl", "--retriever", "bm25", "--out", "toy.index"]).succeeds();
    sandbox
}

fn arguments<'a>(run: &'a str, settings: &[&'a str]) -> Vec<&'a str> {
    let settings = settings.iter().flat_map(|setting| ["--set", setting]);
    ["train", "toy.toml", "--device", "cpu", "--out", run].into_iter().chain(settings).collect()
}

fn train(sandbox: &Sandbox, run: &str, settings: &[&str]) -> Ran {
    sandbox.run(&arguments(run, settings))
}

fn lines(sandbox: &Sandbox, name: &str) -> Vec<Value> {
    let text = String::from_utf8(sandbox.read(name)).unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn metrics(sandbox: &Sandbox, run: &str, kind: &str) -> Vec<Value> {
    let mut all = lines(sandbox, &format!("{run}/metrics.jsonl"));
    all.retain(|line| line["kind"] == kind);
    all
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}
