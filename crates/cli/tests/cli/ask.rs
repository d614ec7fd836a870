//! `ask`, with a random model: its answers are noise, but the protocol around them must hold.

use serde_json::{Value, json};

use crate::harness::{Ran, Sandbox, fixture, read_json, repository};
use crate::search::indexed;

const QUESTION: &str = "Where was the builder of the bridge born?";

/// An index, and the tiny Qwen2 with room for whole prompts in its near-bytewise tokens.
fn scene() -> Sandbox {
    let sandbox = indexed(&[]);
    sandbox.copy_fixture("qwen2", "model");
    let mut config = read_json(sandbox.path("model/config.json"));
    config["max_position_embeddings"] = json!(4096);
    sandbox.write("model/config.json", config.to_string());
    sandbox
}

fn ask(sandbox: &Sandbox, args: &[&str]) -> Ran {
    let fixed = ["ask", "--model", "model", "--index", "corpus.index", "--device", "cpu"];
    sandbox.run(&[&fixed, args].concat())
}

fn lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn each_method_reports_its_steps_and_what_made_them() {
    let sandbox = scene();
    for (method, hops) in [("decompose", 1..=8), ("rag", 1..=1), ("closed-book", 0..=0)] {
        let report = ask(&sandbox, &[QUESTION, "--method", method, "--json"]).json();
        assert!(report["answer"].is_string() && report["answers"].is_array(), "{report}");
        let steps = report["steps"].as_array().unwrap();
        assert!(hops.contains(&steps.len()), "{report}");
        for step in steps {
            assert!(step["question"].is_string() && step["answer"].is_string());
            assert!(
                step["passages"][0]["id"].is_string() && step["passages"][0]["title"].is_string()
            );
        }
        let trace = &report["trace"];
        assert_eq!(
            (&trace["method"], &trace["origin"]["model"]),
            (&json!(method), &json!("model"))
        );
        assert_eq!(trace["origin"]["index"] == "corpus.index (hybrid)", !steps.is_empty());
    }
}

#[test]
fn the_plan_the_hops_and_the_answer_are_printed_in_order_as_plain_text() {
    let printed = ask(&scene(), &[QUESTION]).succeeds().stdout;
    let places = ["Plan\n  1. ", "\nHop 1: ", "\n  - A letter: Nobody", "\n  → ", "\nAnswer: "]
        .map(|part| printed.find(part).expect(&printed));
    assert!(places.is_sorted(), "{printed}");
    assert!(!printed.contains(|c: char| c.is_control() && c != '\n'), "{printed:?}");
}

#[test]
fn the_adapter_and_the_pack_are_used_and_recorded() {
    let (sandbox, adapter) = (scene(), fixture("qwen2/adapter"));
    let trace = |flags: &[&str]| {
        let args = [QUESTION, "--method", "closed-book", "--json"];
        let report = ask(&sandbox, &[&args, flags].concat()).json();
        assert_eq!(report["adapter"], report["trace"]["origin"]["adapter"]);
        report["trace"].clone()
    };
    let (plain, adapted) = (trace(&[]), trace(&["--adapter", &adapter]));
    assert_eq!(
        (&plain["origin"]["adapter"], &adapted["origin"]["adapter"]),
        (&json!(null), &json!(adapter))
    );
    assert_ne!(plain["events"], adapted["events"]);

    let pack = std::fs::read_to_string(repository("crates/agent/packs/default.toml")).unwrap();
    sandbox.write("mine.toml", pack.replace("{question}", "Please: {question}"));
    let reworded = trace(&["--prompts", "mine.toml"]);
    assert_ne!(plain["origin"]["pack"], reworded["origin"]["pack"]);
    assert_ne!(plain["events"], reworded["events"]);
}

#[test]
fn a_question_past_the_context_is_explained() {
    ask(&scene(), &[&"Why? ".repeat(2000)]).fails_with(&["tokens", "context", "shorten"]);
}

#[test]
fn a_file_of_questions_is_scored_line_by_line() {
    let sandbox = scene();
    let answer = ask(&sandbox, &[QUESTION, "--method", "rag", "--json"]).json()["answer"].clone();
    let questions = [
        json!({"id": "right", "question": QUESTION, "golden_answers": ["Marlow", answer]}),
        json!({"id": "long", "question": "Why? ".repeat(2000), "golden_answers": ["Because"]}),
        json!({"id": 42, "question": QUESTION, "golden_answers": ["Marlow"]}),
        json!({"question": "Who wrote the letter?"}),
    ];
    let text = questions.map(|question| question.to_string()).join("\r\n\r");
    sandbox.write("questions.jsonl", format!("\u{feff}{text}"));
    let ran = ask(&sandbox, &["--questions", "questions.jsonl", "--method", "rag"]);
    let summary = |line: &Value| json!([line["id"], line["em"], line["error"].is_string()]);
    assert_eq!(
        lines(&ran.stdout).iter().map(summary).collect::<Value>(),
        json!([["right", 1, false], ["long", 0, true], ["42", 0, false], ["7", null, false]])
    );
    assert_eq!(lines(&ran.stdout)[2]["steps"][0]["answer"], answer);
    assert!(ran.stderr.contains("1 of 3") && ran.code == Some(1), "{ran:?}");
}
