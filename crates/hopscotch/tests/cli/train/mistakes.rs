//! What `train` refuses, before it writes anything.

use super::{metrics, toy_world, train};
use crate::harness::fixture;

#[test]
fn a_mistake_is_refused_with_its_cure_and_leaves_no_folder() {
    let sandbox = toy_world();
    let embedder = format!("model={}", fixture("bert"));
    for (settings, phrases) in [
        (&["sft.lr=1"][..], &["unknown key `lr`", "learning_rate"][..]),
        (&["data="], &["toy.dev.jsonl", "--set data=DIR"]),
        (&["data=nowhere"], &["nowhere"]),
        (&["sft.sets=other"], &["other.train.jsonl"]),
        (&["sft.sets=quiz.csv"], &["no file quiz.csv"]),
        (&["sft.types.heu=0"], &["stage sft", "heu", "hue, untyped", "sft.types="]),
        (&["index="], &["--index INDEX"]),
        (&["index=wikipedia"], &["hopscotch index"]),
        (&["sft.chats=corpus.jsonl"], &["corpus.jsonl", "line 1"]),
        (&["sft.sets=data/toy.dev.jsonl"], &["is in dev too"]),
        (&[&embedder], &["cannot write it"]),
        (
            &["model=qwen2.5-1.5b", "tuning=full", "memory_gb=20"],
            &["20.0 GB", "optimiser=adafactor"],
        ),
    ] {
        train(&sandbox, "run", settings).fails_with(phrases);
        assert!(!sandbox.path("run").exists(), "{settings:?}");
    }
    sandbox.run(&["train", "quick", "--out", "run"]).fails_with(&["quickstart, acesearcher"]);
    train(&sandbox, "data", &[]).fails_with(&["is not a run"]);
    train(&sandbox, "toy.toml", &[]).fails_with(&["is a file"]);
}

#[test]
fn a_run_that_learned_nothing_can_be_begun_again_with_other_settings() {
    let sandbox = toy_world();
    train(&sandbox, "run", &["max_tokens=8"]).fails_with(&["no examples", "max_tokens"]);
    train(&sandbox, "run", &["play.rounds=0", "sft.epochs=1", "dev.sets=[]"]).succeeds();
    assert_eq!(metrics(&sandbox, "run", "step").len(), 6);
}

#[test]
fn a_round_with_no_right_answer_says_so_in_plain_words() {
    let sandbox = toy_world();
    let settings =
        ["sft.tokens=100", "sft.epochs=1", "play.rounds=1", "play.questions=1", "dev.sets=[]"];
    assert!(train(&sandbox, "run", &settings).succeeds().stderr.contains("nothing to learn from"));
}

#[test]
fn a_dry_run_estimates_a_preset_with_no_download() {
    let sandbox = toy_world();
    let dry =
        ["train", "toy.toml", "--dry-run", "--json", "--model", "qwen2.5-3b", "--device", "cpu"];
    let estimate = sandbox.run(&[&dry[..], &["--set", "memory_gb=20"]].concat()).json();
    assert!((12e9..20e9).contains(&estimate["bytes"].as_f64().unwrap()), "{estimate}");
    assert_eq!(estimate["recompute"], true);
}

#[test]
fn a_run_that_only_got_worse_says_so_and_its_files_are_not_exported_over() {
    let sandbox = toy_world();
    train(&sandbox, "good", &["play.rounds=0"]).succeeds();
    let ruin = [
        "model=",
        "adapter=good",
        "dev.before=true",
        "sft.learning_rate=1",
        "sft.epochs=1",
        "play.rounds=0",
    ];
    assert!(train(&sandbox, "worse", &ruin).succeeds().stdout.contains("--checkpoint last"));

    let export =
        |more: &[&str]| sandbox.run(&[&["export", "worse", "--checkpoint", "last"], more].concat());
    export(&["--format", "adapter", "--out", "worse/best.adapter"]).fails_with(&["own checkpoint"]);
    export(&["--out", "toy.index"]).fails_with(&["other kind of file"]);
    export(&["--out", "mine.adapter"]).fails_with(&["--format adapter"]);
}
