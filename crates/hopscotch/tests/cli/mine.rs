//! `mine`, with scripted models on loopback.

use hopscotch_data::{Question, read_questions};
use serde_json::{Value, json};

use crate::harness::{Ran, Sandbox};
use crate::mock_server::{MockServer, Reply, Request, refuses, says};
use crate::runs::with_runs;

/// `quiz.jsonl` has three questions about one passage, the first two with several answers.
fn scene() -> Sandbox {
    let sandbox = Sandbox::new();
    let text = "Ada Stone and Ben Moor built the bridge in Marlow, as did Cy Holt.";
    sandbox.write("corpus.jsonl", json!({"id": "1", "title": "Bridge", "text": text}).to_string());
    sandbox
        .run(&["index", "corpus.jsonl", "--retriever", "bm25", "--out", "corpus.index"])
        .succeeds();
    let first = json!({
        "answer_groups": [["Ada Stone"], ["Moor", "Ben Moor"], ["Cy Holt"]], "supporting_ids": ["1"],
        "decomposition": [{"question": "Who?", "answer": "Ada Stone"}], "context": [["Bridge", [text]]],
        "supporting_facts": [["Bridge", 0]],
    });
    let rows = [
        json!({"id": "a", "question": "Who built the bridge?", "metadata": first}),
        json!({"id": "b", "question": "Who paid for the bridge?", "answers": [["Ada Stone"], ["Di Fen"]]}),
        json!({"id": "c", "question": "Who sold the bridge?", "golden_answers": ["Nobody"]}),
    ];
    sandbox.write("quiz.jsonl", rows.map(|row| format!("{row}\n")).concat());
    sandbox
}

/// As a sampler it names two builders and a town. As a judge it accepts only Ben Moor.
fn script(request: &Request) -> Reply {
    let asked = request.asked();
    says(match request.body["model"].as_str() {
        Some("sampler") => {
            ["Ada Stone", "Ben Moor", "Marlow"][request.body["seed"].as_u64().unwrap() as usize % 3]
        }
        _ if asked.contains("Text:")
            && asked.rsplit("Question:").next().unwrap().contains("Ben Moor") =>
        {
            "Yes"
        }
        _ => "No",
    })
}

fn mine(sandbox: &Sandbox, server: &MockServer, flags: &str) -> Ran {
    let url = &server.url;
    let line = format!(
        "mine quiz.jsonl --out out/mined.jsonl --index corpus.index --method rag \
         --model {url}#sampler --judge {url}#judge --judge {url} {flags}"
    );
    sandbox.run(&line.split_whitespace().collect::<Vec<_>>())
}

fn read(sandbox: &Sandbox, name: &str) -> Vec<Question> {
    read_questions(name, &sandbox.read(name)).unwrap()
}

#[test]
fn the_output_is_the_input_with_answers_that_are_marked_model_labelled() {
    let (sandbox, server) = (scene(), MockServer::start(script));
    let report = mine(&sandbox, &server, "--json").json();
    assert_eq!(
        (&report["n"], &report["gained"], &report["hold_out"]),
        (&json!(3), &json!(1), &Value::Null)
    );
    assert_eq!(
        report["funnel"],
        json!({"sampled": 48, "filtered": 3, "verified": 1, "grouped": 1})
    );

    let (before, mut after) = (read(&sandbox, "quiz.jsonl"), read(&sandbox, "out/mined.jsonl"));
    assert_eq!(after[1].answer_groups, [["Ada Stone"], ["Di Fen"], ["Ben Moor"]]);
    let by = json!({"models": ["sampler"], "judges": ["judge", "tiny.gguf"], "method": "rag", "samples": 16, "votes": 2});
    let label = json!({"label": "model-labelled", "answers": [["Ben Moor"]], "by": [by]});
    assert_eq!(after[1].metadata["mined"], label);
    after[0].metadata.remove("mined").unwrap();
    assert_eq!(after[0], before[0]);

    let url = format!("{}#sampler", server.url);
    let scored = sandbox.run(&[
        "eval",
        "out/mined.jsonl",
        "--method",
        "closed-book",
        "--model",
        &url,
        "--json",
    ]);
    assert_eq!(scored.json()["n"], 3);
}

#[test]
fn held_out_answers_give_precision_and_recall() {
    let (sandbox, server) = (scene(), MockServer::start(script));
    let scores = json!({
        "mined": 2, "right": 1, "held_out": 3, "found": 1, "precision": 0.5, "recall": 1.0 / 3.0,
        "candidates": 4, "right_candidates": 1,
    });
    assert_eq!(mine(&sandbox, &server, "--hold-out --json").json()["hold_out"], scores);
    assert!(
        mine(&sandbox, &server, "--hold-out").succeeds().stdout.contains("Precision 0.50: 1 of 2")
    );
}

#[test]
fn a_run_resumes_past_a_torn_line_and_refuses_other_settings() {
    let (sandbox, unbroken, server) = (scene(), scene(), MockServer::start(script));
    mine(&unbroken, &server, "").succeeds();
    mine(&sandbox, &server, "--limit 2 --batch 1").succeeds();
    let journal = sandbox.read("out/mined.jsonl.journal");
    sandbox.write("out/mined.jsonl.journal", &journal[..journal.len() - 20]);
    mine(&sandbox, &server, "--samples 4 --seed 1").fails_with(&[
        "samples was 16, not 4",
        "seed",
        "delete",
    ]);

    let elsewhere = MockServer::start(script);
    mine(&sandbox, &elsewhere, "").succeeds();
    assert!(elsewhere.requests().iter().all(|request| !request.asked().contains("Who built")));
    assert_eq!(sandbox.read("out/mined.jsonl"), unbroken.read("out/mined.jsonl"));
}

#[test]
fn a_question_that_fails_is_left_as_it_was_until_the_next_run() {
    let failing = |word: &'static str, status: &'static str| {
        MockServer::start(move |request| match request.asked().contains(word) {
            true => refuses(status, "not this"),
            false => script(request),
        })
    };
    let sandbox = scene();
    mine(&sandbox, &failing("bridge", "403 Forbidden"), "")
        .fails_with(&["3 questions in a row", "not this"]);
    // Prompts that are rejected one by one never stand in the way of the rest.
    let ran = mine(&sandbox, &failing("bridge", "400 Bad Request"), "");
    assert!(ran.code == Some(1) && ran.stderr.contains("3 of 3 questions failed"), "{ran:?}");
    let ran = mine(&sandbox, &failing("paid", "400 Bad Request"), "");
    assert!(ran.code == Some(1) && ran.stderr.contains("1 of 3 questions failed"), "{ran:?}");
    assert!(!read(&sandbox, "out/mined.jsonl")[1].metadata.contains_key("mined"));
    mine(&sandbox, &MockServer::start(script), "").succeeds();
    assert_eq!(read(&sandbox, "out/mined.jsonl")[1].answer_groups.len(), 3);
}

#[test]
fn runs_and_adapters_sample_and_judge_and_are_named_without_their_folders() {
    let sandbox = with_runs();
    sandbox.write("quiz.csv", "question,answer\nWho built the bridge?,Ada Stone\n");
    let line = "mine quiz.csv --out mined.jsonl --index corpus.index --retriever bm25 --method rag --samples 2 \
                --device cpu --json --model lora --model base --judge lora/last.adapter --judge full";
    let by = &sandbox.run(&line.split_whitespace().collect::<Vec<_>>()).json()["by"];
    assert_eq!(by["models"], json!(["base + lora", "base"]));
    assert_eq!(by["judges"], json!(["base + last.adapter", "best.gguf"]));
}

#[test]
fn mistakes_are_explained_before_any_model_is_asked() {
    let (sandbox, server) = (scene(), MockServer::start(script));
    sandbox.write("bare.jsonl", r#"{"question": "Who?"}"#);
    sandbox.write("one.jsonl", r#"{"question": "Who?", "answer": "Ada"}"#);
    sandbox.write("damaged.journal", "notes\n");
    let url = &server.url;
    for (flags, phrases) in [
        ("quiz.jsonl --out o --votes 2", &["--votes", "from 1 to 1"][..]),
        ("quiz.jsonl --out o --method closed-book", &["closed-book", "rag"]),
        ("quiz.jsonl --out o --temperature 0", &["--temperature"]),
        ("quiz.jsonl --out o --model smol", &["smol", "preset"]),
        ("quiz.jsonl --out o --judge e5-small", &["--judge", "language model"]),
        (&format!("quiz.jsonl --out o --judge {url}"), &["twice"]),
        ("quiz.jsonl --out quiz.jsonl", &["both read and written"]),
        ("quiz.jsonl --out damaged", &["damaged.journal, line 1"]),
        ("bare.jsonl --out o", &["bare.jsonl has no answers"]),
        ("one.jsonl --out o --hold-out", &["several answers"]),
    ] {
        let line = format!("mine {flags} --index corpus.index --model {url} --judge {url}");
        sandbox.run(&line.split(' ').collect::<Vec<_>>()).fails_with(phrases);
    }
    assert!(server.requests().is_empty());
}
