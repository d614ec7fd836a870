//! Training with servers behind it.

use super::online::{A2SEARCH, GRPO, world};
use super::self_play::{SMALL, documents};
use super::{arguments, lines, metrics, toy_world, train};
use crate::harness::run;
use crate::mock_server::{MockServer, refuses, says};
use crate::retrieve::Served;

#[test]
fn a_run_through_a_retrieval_server_stops_with_it_and_goes_on_at_another_address() {
    let sandbox = world("search", GRPO);
    train(&sandbox, "warm", &["grpo.skip=true"]).succeeds();
    let with = |run, index: &str| {
        train(&sandbox, run, &["adapter=warm", "warm-up.skip=true", &format!("index={index}")])
    };
    with("local", "toy.index").succeeds();
    let dying = MockServer::start(|request| match request.number {
        0 => ("200 OK", r#"{"result": [[]]}"#.into()),
        _ => refuses("404 Not Found", "gone"),
    });
    with("remote", &dying.url).fails_with(&["404"]);
    with("remote", &Served::start(&sandbox, "toy.index").url).succeeds();
    assert!(!metrics(&sandbox, "remote", "step").is_empty());
    assert!(sandbox.read("local/last.adapter") == sandbox.read("remote/last.adapter"));
}

#[test]
fn a_proposer_takes_its_passages_from_a_file_beside_a_retrieval_server() {
    let sandbox = documents("dr-zero");
    sandbox.run(&["index", "docs", "--retriever", "bm25", "--out", "docs.index"]).succeeds();
    sandbox.write("quiz.csv", "Question,Answer\nWhen was Alba founded?,1901\n");
    let served = Served::start(&sandbox, "docs.index");
    let index = format!("index={}", served.url);
    train(&sandbox, "run", &[&index, "dev=quiz.csv"]).fails_with(&["cannot list", "corpus=FILE"]);
    let own = [&index, "retriever=", "dev=quiz.csv", "iterations=1", "solver.batches=1"];
    train(&sandbox, "run", &[&SMALL[..], &own].concat()).succeeds();
    assert!(!lines(&sandbox, "run/groups/proposer-1/batch-1.jsonl").is_empty());
}

#[test]
fn a_stage_spreads_over_servers_and_their_key_reaches_no_file_or_log() {
    const KEY: &str = "sk-made-up-5678";
    let sandbox = world("ambiguous", A2SEARCH);
    let sound = MockServer::start(|_| says("<answer>red</answer>"));
    let dying = MockServer::start(|request| match request.number {
        ..3 => says("<answer>red</answer>"),
        _ => refuses("500 Oops", &format!("{KEY} broke me")),
    });
    let models = format!("mine.models=['{},{}']", dying.url, sound.url);
    let mut command = sandbox.command(&arguments("run", &[&models, "mine.method=rag"]));
    run(command.env("HOPSCOTCH_API_KEY", KEY)).fails_with(&["different hosts"]);
    assert!(dying.requests().is_empty() && sound.requests().is_empty());
    let keys = format!("{}={KEY},{}={KEY}", dying.url, sound.url);
    let ran = run(command.env("HOPSCOTCH_API_KEYS", keys)).succeeds();
    assert_eq!(metrics(&sandbox, "run", "questions")[0]["funnel"]["sampled"], 16);
    assert!(ran.stderr.contains("[key] broke me") && sound.requests()[0].head.contains(KEY));
    assert!(!(sandbox.all_text("run") + &ran.stderr + &ran.stdout).contains(KEY));

    let with_key = format!("mine.judges=http://ada:{KEY}@127.0.0.1:1");
    let printed = sandbox.run(&["train", "toy.toml", "--print", "--set", &with_key]);
    assert!(!printed.stderr.contains(KEY));
    printed.fails_with(&["HOPSCOTCH_API_KEY"]);
}

#[test]
fn a_server_is_refused_as_the_policy() {
    let server = MockServer::start(|_| says(""));
    train(&toy_world(), "run", &[&format!("model={}", server.url)]).fails_with(&["no token ids"]);
    assert!(server.requests().is_empty());
}
