//! `ask`, with a random model: its answers are noise, but the protocol around them must hold.

use serde_json::json;

use crate::harness::{Ran, Sandbox, fixture, read_json, run};
use crate::mock_hub::MockHub;
use crate::search::indexed;

const QUESTION: &str = "Where was the builder of the bridge born?";

/// An index, and the tiny Qwen2 with room for whole prompts in its near-bytewise tokens.
pub fn scene() -> Sandbox {
    let sandbox = indexed(&[]);
    sandbox.copy_fixture("qwen2", "model");
    let mut config = read_json(sandbox.path("model/config.json"));
    config["max_position_embeddings"] = json!(4096);
    sandbox.write("model/config.json", config.to_string());
    sandbox
}

pub fn ask(sandbox: &Sandbox, args: &[&str]) -> Ran {
    let fixed = ["ask", "--model", "model", "--index", "corpus.index", "--device", "cpu"];
    sandbox.run(&[&fixed, args].concat())
}

#[test]
fn k_sets_how_many_passages_a_search_reads() {
    let sandbox = scene();
    for (method, k) in [("rag", 1), ("decompose", 2)] {
        let flags = ["Who is Ada Stone?", "--method", method, "-k", &k.to_string(), "--json"];
        let report = ask(&sandbox, &flags).json();
        assert_eq!(report["steps"][0]["passages"].as_array().unwrap().len(), k);
    }
    ask(&sandbox, &[QUESTION, "--method", "closed-book", "-k", "2"]).fails_with(&["leave -k out"]);
}

#[test]
fn each_method_reports_its_steps_and_what_made_them() {
    let sandbox = scene();
    for (method, hops) in [
        ("decompose", 1..=8),
        ("rag", 1..=1),
        ("closed-book", 0..=0),
        ("verify", 1..=4),
        ("program", 0..=0),
        ("search", 0..=3),
        ("ambiguous", 0..=2),
        ("feedback", 0..=5),
    ] {
        let report = ask(&sandbox, &[QUESTION, "--method", method, "--json"]).json();
        assert_eq!(
            report["answer"],
            report["answers"].as_array().unwrap().first().cloned().unwrap_or_default()
        );
        let steps = report["steps"].as_array().unwrap();
        assert!(hops.contains(&steps.len()), "{report}");
        assert!(steps.iter().all(|it| it["question"].is_string() && it["answer"].is_string()));
        // A second try skips what was read in vain, which in this corpus may be all.
        if let Some(step) = steps.first() {
            assert!(
                step["passages"][0]["id"].is_string() && step["passages"][0]["title"].is_string()
            );
        }
        let trace = &report["trace"];
        assert_eq!(
            (&trace["method"], &trace["origin"]["model"]),
            (&json!(method), &json!("model"))
        );
        assert_eq!(
            trace["origin"]["index"] == "corpus.index (hybrid)",
            !["closed-book", "program"].contains(&method)
        );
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

    let pack = sandbox.run(&["prompts"]).succeeds().stdout;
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
fn a_document_implies_the_program_method_and_suits_no_other() {
    let sandbox = scene();
    sandbox.write("sales.csv", "\u{feff}year,sold\r\n2030,1050\r\n");
    let report = ask(&sandbox, &["How many?", "--document", "sales.csv", "--json"]).json();
    assert_eq!(report["trace"]["method"], "program");
    let events = report["trace"]["events"].as_array().unwrap();
    assert!(events.iter().any(|event| event["type"] == "program"));
    ask(&sandbox, &["How many?", "--document", "sales.csv", "--method", "rag"])
        .fails_with(&["--document", "hopscotch index"]);
}

#[test]
fn a_second_model_answers_as_critic() {
    let sandbox = scene();
    sandbox.copy_fixture("qwen2", "critic");
    sandbox.write("critic/config.json", sandbox.read("model/config.json"));
    // A random model asks for nothing, so its request is written for it.
    let pack = sandbox.run(&["prompts"]).succeeds().stdout;
    sandbox.write(
        "asks.toml",
        pack.replace("\\n<plan>\",", "<request_feedback></request_feedback>\","),
    );
    let flags = [QUESTION, "--prompts", "asks.toml", "--critic", "critic", "--json"];
    ask(&sandbox, &flags).fails_with(&["--method feedback"]);
    let trace = &ask(&sandbox, &[&flags[..], &["--method", "feedback"]].concat()).json()["trace"];
    assert_eq!(trace["origin"]["critic"], "critic");
    let feedback =
        trace["events"].as_array().unwrap().iter().find(|event| event["type"] == "feedback");
    assert!(feedback.unwrap()["generation"]["ids"][0].is_number());
}

#[test]
fn acesearchers_checkpoint_is_prompted_from_its_model_card() {
    let sandbox = scene();
    let card = std::fs::read(fixture("model-card.md")).unwrap();
    let hub = MockHub::serving(&sandbox.path("model"));
    hub.state().repository = Some("AceSearcher/Tiny".into());
    hub.state().files.insert("README.md".into(), card.clone());
    let mut command = sandbox.command(&["ask", "2 + 2?", "--model", "AceSearcher/Tiny"]);
    command.args(["--method", "program", "--device", "cpu", "--json"]);
    command.env("HF_ENDPOINT", &hub.url).env_remove("HF_HUB_OFFLINE");
    let pack = run(&mut command).json()["trace"]["origin"]["pack"].clone();
    assert!(pack.as_str().unwrap().starts_with("model-card@"));
    assert_eq!(run(command.env("HF_HUB_OFFLINE", "1")).json()["trace"]["origin"]["pack"], pack);

    sandbox.write("model/README.md", card);
    let from_folder = ask(&sandbox, &["2 + 2?", "--method", "program", "--json"]).json();
    assert_eq!(from_folder["trace"]["origin"]["pack"], pack);
    sandbox
        .run(&["ask", "Who?", "--model", "acesearcher-1.5b"])
        .fails_with(&["model card", "--prompts"]);
}

#[test]
fn the_proposer_starts_from_a_passage_given_named_or_drawn() {
    let sandbox = scene();
    let propose = |args: &[&str]| {
        let fixed = ["propose", "--model", "model", "--index", "corpus.index", "--device", "cpu"];
        sandbox.run(&[&fixed, args].concat())
    };
    let source = |args: &[&str]| {
        let line = propose(&[args, &["--hops", "2", "--json"]].concat()).json();
        assert_eq!(
            (&line["metadata"]["hops"], &line["trace"]["method"]),
            (&json!(2), &json!("propose"))
        );
        line["trace"]["events"][0]["passage"].clone()
    };
    assert_eq!(source(&["Marlow is a town."])["text"], "Marlow is a town.");
    assert_eq!(source(&["--id", "ada"])["title"], "Ada Stone");
    assert_eq!(source(&["--seed", "3"]), source(&["--seed", "3"]));
    propose(&["--id", "nobody"]).fails_with(&["no passage \"nobody\""]);
    propose(&["--hops", "9"]).fails_with(&["1 to 5 hops"]);
}
