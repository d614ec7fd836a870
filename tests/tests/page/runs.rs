//! Tiny runs, and holding an exported site to its run.

use std::{
    fs,
    path::{Path, PathBuf},
};

use hopscotch_tests::{Browser, Worker, hopscotch, output_of, repository};
use serde_json::{Value, json};

use crate::numbers;

/// In nats, as between any two back ends.
const BOUND: f64 = 0.25;

pub fn read_json(path: &Path) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

/// The text of a trace's last event, which is its answer.
pub fn final_text(trace: &Value) -> &Value {
    &trace["events"].as_array().unwrap().last().unwrap()["text"]
}

/// What the fully tuned model is taught to answer.
pub const TAUGHT: &str = "Ada Stone";

fn fixture(name: &str) -> PathBuf {
    repository("tests/fixtures").join(name)
}

/// Makes `folder/tiny`: the tiny Qwen2, with room for real prompts.
pub fn tiny_base(folder: &Path) -> PathBuf {
    let base = folder.join("tiny");
    fs::create_dir(&base).unwrap();
    for name in ["model.safetensors", "tokenizer.json", "tokenizer_config.json"] {
        fs::copy(fixture("qwen2").join(name), base.join(name)).unwrap();
    }
    let mut config = read_json(&fixture("qwen2/config.json"));
    config["max_position_embeddings"] = 4096.into();
    fs::write(base.join("config.json"), config.to_string()).unwrap();
    base
}

/// Makes `folder/run` on the tiny Qwen2, with an index that the tiny BERT embeds. A `full` run is
/// really trained. A `lora` run is laid out by hand, with its own prompts and known scores.
pub fn tiny_run(folder: &Path, tuning: &str) -> PathBuf {
    let (base, run) = (tiny_base(folder), folder.join("run"));
    fs::create_dir(&run).unwrap();
    fs::write(folder.join("bridge.txt"), "The bridge was built by Ada Stone.").unwrap();
    let in_folder = |args: &[&str], last: PathBuf| {
        output_of(hopscotch().current_dir(folder).args(args).arg(last))
    };
    in_folder(&["index", "bridge.txt", "--out", "own.index", "--embedder"], fixture("bert"));
    if tuning == "full" {
        let quiz = format!("question,answer\nWho built <b>the</b> bridge?,{TAUGHT}");
        fs::write(folder.join("quiz.csv"), quiz).unwrap();
        let recipe = "model = 'tiny'\nquant = 'q8_0'\ntuning = 'full'\nindex = 'own.index'\n\
                      [[stage]]\nkind = 'sft'\nsets = ['quiz.csv']\nepochs = 80\nlearning_rate = 0.01";
        fs::write(folder.join("full.toml"), recipe).unwrap();
        in_folder(&["train", "full.toml", "--device", "cpu", "--out"], run.clone());
        return run;
    }
    fs::copy(fixture("qwen2.v1.adapter"), run.join("best.adapter")).unwrap();
    let read = |name| fs::read_to_string(repository("crates/agent/packs/default").join(name));
    let usual = ["closed-book.toml", "rag.toml"].map(|name| read(name).unwrap()).join("\n");
    let usual = format!("version = 1\nname = \"own\"\n{usual}");
    // A random model's answers would all be declined, and its long replies differ by device.
    let answering = usual.split_once("[rag.decline]").unwrap().0.replace("labelled", "short");
    let answering = answering.replace("max_tokens = 128", "max_tokens = 12");
    let own = answering.replace("Question:", "Riddle:");
    assert_ne!(own, answering);
    fs::write(run.join("prompts.toml"), own).unwrap();
    let settings = json!({
        "version": 1, "recipe": "tiny", "model": base, "quant": "q8_0", "tuning": tuning,
        "method": "rag", "prompts": "prompts.toml", "index": folder.join("own.index"),
    });
    fs::write(run.join("run.json"), settings.to_string()).unwrap();
    let scores = [("base", 0, 0.25), ("sft", 40, 0.5)].map(|(stage, step, em)| {
        json!({ "kind": "eval", "stage": stage, "step": step, "n": 8, "em": em, "f1": em,
                "accuracy": em })
        .to_string()
    });
    fs::write(run.join("metrics.jsonl"), scores.join("\n")).unwrap();
    run
}

pub fn export_site(run: &Path, site: &Path, flags: &[&str]) {
    let mut export = hopscotch();
    export.current_dir(repository(".")).arg("export").arg(run).arg("--out").arg(site);
    output_of(export.args(["--format", "site", "--device", "cpu"]).args(flags));
}

/// What `hopscotch ask` does with the run's own checkpoint, method and index, at the page's context.
pub fn native_trace(run: &Path, question: &str) -> Value {
    let settings = read_json(&run.join("run.json"));
    let mut ask = hopscotch();
    ask.args(["ask", question, "--json", "--device", "cpu", "--context", "2048"]);
    ask.arg(if settings["tuning"] == "lora" { "--adapter" } else { "--model" }).arg(run);
    for key in ["method", "index", "retriever"] {
        ask.args(
            settings[key].as_str().into_iter().flat_map(|value| [format!("--{key}"), value.into()]),
        );
    }
    serde_json::from_str::<Value>(&output_of(&mut ask)).unwrap()["trace"].take()
}

/// Plays the native trace's question in the site's worker, and gives how many tokens were compared.
pub fn assert_agrees(browser: &Browser, url: &str, kernels: &str, native: &Value) -> usize {
    let worker = Worker::start(browser, url, kernels);
    worker.call(json!({ "type": "load_model", "model": "checkpoint" }));
    worker.call(json!({ "type": "load_search" }));
    worker
        .call(json!({ "type": "ask", "question": native["question"], "method": native["method"] }));
    let replies = |events: &Value| -> Vec<Value> {
        let all = events.as_array().unwrap().iter().map(|event| event["generation"].clone());
        all.filter(Value::is_object).collect()
    };
    let (ours, theirs) = (replies(&worker.take_events()), replies(&native["events"]));
    let adapter = native["origin"]["adapter"].as_str().map(|_| "checkpoint.adapter");
    let (mut compared, mut worst) = (0, 0.0f64);
    for (page, wanted) in ours.iter().zip(&theirs) {
        assert_eq!(page["prompt_ids"], wanted["prompt_ids"], "the prompts differ");
        let [ids, native_ids] = [page, wanted].map(|reply| numbers(&reply["ids"]));
        let logprobs = numbers(&page["logprobs"]).into_iter().zip(numbers(&wanted["logprobs"]));
        for (step, (best, native_best)) in logprobs.enumerate() {
            (compared, worst) = (compared + 1, worst.max((best - native_best).abs()));
            assert!(worst < BOUND, "token {step}: {best}, and natively {native_best}");
            if ids[step] != native_ids[step] {
                let gap = lead(&worker, page, wanted, step, &json!(adapter));
                assert!(gap < BOUND, "token {step} differs, and is no near-tie: {gap}");
                println!(
                    "{kernels}: they part at a near-tie, after {compared} tokens within {worst:.3}"
                );
                return compared;
            }
        }
    }
    assert_eq!(ours.len(), theirs.len());
    println!("{kernels}: all {compared} tokens are the same, within {worst:.3} nats");
    compared
}

/// How far the page's token at `step` is ahead of the native one, by the page's own logits.
fn lead(worker: &Worker, page: &Value, native: &Value, step: usize, adapter: &Value) -> f64 {
    let ids =
        [&page["prompt_ids"].as_array().unwrap()[..], &page["ids"].as_array().unwrap()[..step]];
    let reply = worker.call(json!({ "type": "logits", "ids": ids.concat(), "adapter": adapter }));
    let (logits, penalty) =
        (numbers(&reply["logits"]), page["repetition_penalty"].as_f64().unwrap());
    let [ours, theirs] =
        [page, native].map(|reply| logits[reply["ids"][step].as_u64().unwrap() as usize]);
    // These logits are from before the penalty, which may have closed the gap by this much.
    ours - theirs - (penalty - 1.0).abs() * ours.abs()
}
