//! `eval` and `compare`, with a random model. Its answers are noise, so a question is made right by
//! taking the model's own answer as its gold.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::harness::{Ran, Sandbox, fixture, read_json, repository};
use crate::search::indexed;

const QUESTIONS: [(&str, &str, &str); 4] = [
    ("Who built the bridge?", "bridge", "single"),
    ("Where was Ada Stone born?", "ada", "single"),
    ("Who wrote the letter?", "letter", "single"),
    ("Which river is crossed?", "ada", "hard"),
];

/// An index, `quiz.jsonl`, and the tiny Qwen2 with room for whole prompts.
pub fn scene() -> Sandbox {
    let sandbox = indexed(&[]);
    sandbox.copy_fixture("qwen2", "model");
    let mut config = read_json(sandbox.path("model/config.json"));
    config["max_position_embeddings"] = json!(4096);
    sandbox.write("model/config.json", config.to_string());
    write_lines(&sandbox, "quiz.jsonl", &quiz());
    sandbox
}

fn quiz() -> Vec<Value> {
    let question = |((question, passage, kind), id): (_, u32)| {
        let metadata = json!({"type": kind, "supporting_ids": [passage]});
        json!({"id": id, "question": question, "golden_answers": ["Marlow"], "metadata": metadata})
    };
    QUESTIONS.into_iter().zip(1..).map(question).collect()
}

fn write_lines(sandbox: &Sandbox, name: &str, rows: &[Value]) {
    sandbox.write(name, rows.iter().map(|row| format!("{row}\n")).collect::<String>());
}

fn lines(sandbox: &Sandbox, name: &str) -> Vec<Value> {
    let text = String::from_utf8(sandbox.read(name)).unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// `flags` come first, and the usual ones fill in.
pub fn arguments(flags: &str) -> Vec<&str> {
    let mut args: Vec<&str> = ["eval", "quiz.jsonl"].into_iter().chain(flags.split(' ')).collect();
    let usual = "--method rag --model model --index corpus.index --retriever bm25 --device cpu";
    for pair in usual.split(' ').collect::<Vec<_>>().chunks(2) {
        if !args.contains(&pair[0]) {
            args.extend(pair);
        }
    }
    args
}

fn eval(sandbox: &Sandbox, flags: &str) -> Ran {
    sandbox.run(&arguments(flags))
}

fn pick(object: &Value, keys: &str) -> Value {
    keys.split(' ').map(|key| object[key].clone()).collect()
}

/// A run's episodes in a fixed order, without their times.
pub fn episodes(sandbox: &Sandbox, run: &str) -> Vec<String> {
    let lines = lines(sandbox, &format!("{run}/traces.jsonl"));
    let mut episodes: Vec<_> =
        lines.iter().map(|line| pick(line, "id sample trace").to_string()).collect();
    episodes.sort();
    episodes
}

#[test]
fn scores_are_recomputed_from_the_stored_traces() {
    let sandbox = scene();
    let first = eval(&sandbox, "--prompts brief --out run --json").json();
    assert_eq!(pick(&first, "n em f1 ans_f1 failed"), json!([4, 0.0, 0.0, 0.0, 0]));
    assert_eq!(pick(&first, "model adapter index"), json!(["model", null, "corpus.index (bm25)"]));
    assert!(first["pack"].is_string() && first["generated_tokens"].as_f64().unwrap() >= 1.0);
    assert_eq!(read_json(sandbox.path("run/summary.json")), first);
    let traces = sandbox.read("run/traces.jsonl");

    let mut quiz = quiz();
    quiz[3]["golden_answers"] = lines(&sandbox, "run/scores.jsonl")[3]["answers"].clone();
    write_lines(&sandbox, "quiz.jsonl", &quiz);
    let second = eval(&sandbox, "--prompts brief --out run --json").json();
    assert_eq!(pick(&second["by_type"]["hard"], "n em ans_f1"), json!([1, 1.0, 1.0]));
    assert_eq!(pick(&second["by_file"]["quiz.jsonl"], "n em"), json!([4, 0.25]));
    assert_eq!(sandbox.read("run/traces.jsonl"), traces);
}

#[test]
fn a_run_stopped_in_any_way_ends_as_one_that_never_was() {
    let sandbox = scene();
    let sampled = "--temperature 0.7 --samples 2";
    let whole = eval(&sandbox, &format!("{sampled} --out whole --json")).json();
    assert_eq!(whole["at_k"][1]["k"], 2);

    eval(&sandbox, "--temperature 0.7 --out parts --limit 1 --threads 1").succeeds();
    let flags = format!("{sampled} --out parts --batch 1");
    let mut command = sandbox.command(&arguments(&flags));
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let mut notes = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert!(notes.any(|note| note.starts_with("2/7 ")));
    child.kill().unwrap();
    child.wait().unwrap();
    let stored = sandbox.read("parts/traces.jsonl");
    sandbox.write("parts/traces.jsonl", &stored[..stored.len() - 20]);

    eval(&sandbox, &format!("{sampled} --out parts --batch 3 --threads 2")).succeeds();
    assert_eq!(episodes(&sandbox, "parts"), episodes(&sandbox, "whole"));
    assert_eq!(sandbox.read("parts/traces.jsonl")[..stored.len() / 2], stored[..stored.len() / 2]);
}

#[test]
fn a_folder_made_with_other_settings_is_refused_and_left_alone() {
    let sandbox = scene();
    eval(&sandbox, "--out run --limit 1").succeeds();
    let contents = || ["run/run.json", "run/traces.jsonl"].map(|name| sandbox.read(name));
    let before = contents();
    sandbox.copy_fixture("qwen2/adapter", "adapter");
    for (flags, difference) in [
        ("--method closed-book", "method was rag, and is now closed-book"),
        ("--seed 3", "seed was 0, and is now 3"),
        ("--temperature 0.7", "is now 0.7."),
        ("--quant q8_0", "quant was"),
        ("--adapter adapter", "adapter"),
        ("--prompts paper", "pack was default"),
        ("--retriever dense", "is now corpus.index (dense)"),
    ] {
        eval(&sandbox, &format!("--out run {flags}")).fails_with(&["run holds", difference]);
    }
    sandbox.write("other.txt", "Something else.");
    sandbox.run(&["index", "other.txt", "--out", "corpus.index", "--retriever", "bm25"]).succeeds();
    eval(&sandbox, "--out run").fails_with(&["index_hash was"]);
    assert_eq!(contents(), before);
}

#[test]
fn a_question_that_fails_does_not_stop_the_rest() {
    let sandbox = scene();
    let mut quiz = quiz();
    quiz[1]["question"] = json!("Why? ".repeat(2000));
    write_lines(&sandbox, "quiz.jsonl", &quiz);
    let ran = eval(&sandbox, "--out run --json");
    assert!(ran.code == Some(1) && ran.stderr.contains("1 of 4 questions failed"), "{ran:?}");
    assert_eq!(pick(&serde_json::from_str(&ran.stdout).unwrap(), "n failed"), json!([4, 1]));
    let scores = lines(&sandbox, "run/scores.jsonl");
    let failed: Vec<_> = scores.iter().map(|row| row["error"].is_string()).collect();
    assert_eq!(failed, [false, true, false, false]);
}

#[test]
fn a_judge_is_added_to_a_finished_run_without_replaying_it() {
    let sandbox = scene();
    assert!(
        eval(&sandbox, "--prompts brief --out run --limit 2 --json").json()["judged"].is_null()
    );
    let traces = sandbox.read("run/traces.jsonl");
    let judged = eval(&sandbox, "--prompts brief --out run --limit 2 --json --judge model").json();
    assert_eq!(pick(&judged, "judge judged"), json!(["model", null]));

    let mut verdicts = lines(&sandbox, "run/verdicts.jsonl");
    (verdicts[0]["same"], verdicts[1]["same"]) = (json!(true), json!(false));
    write_lines(&sandbox, "run/verdicts.jsonl", &verdicts);
    assert_eq!(
        eval(&sandbox, "--prompts brief --out run --limit 2 --json --judge model").json()["judged"],
        0.5
    );
    assert_eq!(sandbox.read("run/traces.jsonl"), traces);
}

#[test]
fn the_index_is_scored_alone_and_two_runs_are_compared() {
    let sandbox = scene();
    let retrieve =
        |flags: &str| eval(&sandbox, &format!("--method retrieve --json {flags}")).json();
    assert_eq!(pick(&retrieve("-k 1 --out a"), "n recall em model"), json!([4, 0.75, null, null]));
    assert_eq!(retrieve("-k 3 --retriever dense --out b")["recall"], 1.0);

    let compared = sandbox.run(&["compare", "a", "b", "--json"]).json();
    assert_eq!(pick(&compared["recall"], "n a b difference"), json!([4, 0.75, 1.0, 0.25]));
    assert_eq!(compared["by_type"]["single"]["recall"]["interval"], json!([0.0, 0.0]));
    assert_eq!(compared["b"]["index"], "corpus.index (dense)");
    let table = sandbox.run(&["compare", "b", "a"]).succeeds().stdout;
    assert!(table.contains("| hard   | Passage recall | 1 | 1.000 | 0.000 | -1.000 |"), "{table}");
}

#[test]
fn the_sample_is_the_default_index_only_for_its_own_questions() {
    let sandbox = scene();
    let sample = repository("crates/runtime/sample/questions.jsonl");
    let run = |args: &[&str]| {
        sandbox.run(&[&["eval", "--method", "retrieve", "--retriever", "bm25"], args].concat())
    };
    let sample = sample.to_str().unwrap();
    let results = run(&[sample, "--json"]).json();
    assert_eq!(pick(&results, "n index"), json!([100, "sample (bm25)"]));
    assert!(results["by_type"]["single"]["recall"].as_f64().unwrap() > 0.9);
    run(&[sample, "quiz.jsonl"]).fails_with(&["quiz.jsonl", "--index"]);
    let both = run(&[sample, "quiz.jsonl", "--index", "sample", "--limit", "3", "--json"]).json();
    assert_eq!(pick(&both["by_file"]["quiz.jsonl"], "n recall"), json!([3, 0.0]));
    assert_eq!(both["n"], 6);
}

#[test]
fn mistakes_are_named_before_any_model_loads() {
    let sandbox = scene();
    sandbox.write("broken.jsonl", "{\"question\": \"Who?\", \"golden_answers\": [\"x\"]}\n{oops\n");
    sandbox.write("mine/scores.jsonl", "mine");
    sandbox.write("newer/run.json", r#"{"version": 99}"#);
    for (flags, phrases) in [
        ("broken.jsonl", &["broken.jsonl, line 2"][..]),
        ("./quiz.jsonl", &["given twice"]),
        ("--method guess", &["rag", "retrieve"]),
        ("--samples 3", &["--temperature"]),
        ("-k 3", &["--method retrieve"]),
        ("--judge nobody", &["--judge", "nobody"]),
        ("--out quiz.jsonl", &["is a file"]),
        ("--out mine", &["scores.jsonl", "another --out"]),
        ("--out newer", &["version 99"]),
    ] {
        let ran = eval(&sandbox, flags);
        assert!(!ran.stderr.contains("Loading"), "{flags}");
        ran.fails_with(phrases);
    }
    assert_eq!(sandbox.read("mine/scores.jsonl"), b"mine");
    sandbox.run(&["compare", "mine", &fixture("bert")]).fails_with(&["mine has no run.json"]);

    eval(&sandbox, "--method retrieve --out run").succeeds();
    sandbox.write("run/traces.jsonl", [&sandbox.read("run/traces.jsonl")[..], b"{\n"].concat());
    eval(&sandbox, "--method retrieve --out run").fails_with(&["traces.jsonl, line 5", "delete"]);
}

#[test]
fn every_method_is_played_in_a_batch_and_its_traces_read_back() {
    let sandbox = scene();
    for method in hopscotch_agent::Method::ALL.iter().map(|method| method.name()) {
        let critic = if method == "feedback" { " --critic model" } else { "" };
        let flags = format!("--method {method} --limit 2 --out {method} --json{critic}");
        let results = eval(&sandbox, &flags).json();
        assert_eq!(pick(&results, "method n failed"), json!([method, 2, 0]));
        let compared = sandbox.run(&["compare", method, method, "--json"]).json();
        assert_eq!(compared["generated_tokens"]["a"], results["generated_tokens"]);
    }
}
