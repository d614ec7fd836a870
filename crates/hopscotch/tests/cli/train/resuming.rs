//! A killed run goes on, and ends as if it had not been.

use std::process::Stdio;
use std::time::Duration;

use serde_json::Value;

use super::{arguments, lines, metrics, toy_world, train};
use crate::harness::{Sandbox, fixture};

/// The lines that the run has logged and journalled.
fn progress(sandbox: &Sandbox, run: &str) -> usize {
    let inside = |folder: String| {
        let names = sandbox.list(&format!("{run}/{folder}"));
        names.into_iter().map(move |name| format!("{folder}/{name}"))
    };
    let playing = inside("playing".into()).flat_map(inside);
    let names = inside("dev".into())
        .chain(inside("groups".into()))
        .chain(playing)
        .chain(["metrics.jsonl".to_owned()]);
    let files = names.filter_map(|name| std::fs::read(sandbox.path(run).join(name)).ok());
    files.map(|bytes| bytes.split(|&byte| byte == b'\n').count() - 1).sum()
}

/// Kills it every few lines of progress, in whatever it is doing, and returns how often.
pub fn train_with_kills(sandbox: &Sandbox, run: &str, settings: &[&str]) -> usize {
    let mut random = fastrand::Rng::with_seed(0);
    for kills in 0.. {
        let due = progress(sandbox, run) + random.usize(1..7);
        let mut command = sandbox.command(&arguments(run, settings));
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        while progress(sandbox, run) < due && child.try_wait().unwrap().is_none() {
            std::thread::sleep(Duration::from_millis(1));
        }
        std::thread::sleep(Duration::from_micros(random.u64(..15_000)));
        child.kill().unwrap();
        if let Some(code) = child.wait().unwrap().code() {
            assert_eq!(code, 0, "{:?}", train(sandbox, run, settings));
            return kills;
        }
    }
    unreachable!()
}

pub fn without_timings(sandbox: &Sandbox, run: &str) -> Vec<Value> {
    let mut all = lines(sandbox, &format!("{run}/metrics.jsonl"));
    for line in all.iter_mut().filter_map(Value::as_object_mut) {
        line.retain(|key, _| !key.contains("second") && key != "memory_bytes");
    }
    all
}

fn check_kills(settings: &[&str], kind: &str) {
    let sandbox = toy_world();
    train(&sandbox, "whole", settings).succeeds();
    assert!(metrics(&sandbox, "whole", "rollouts").iter().any(|round| round["pairs"] != 0));
    assert!(train_with_kills(&sandbox, "killed", settings) >= 5);
    for name in [&format!("last.{kind}"), &format!("best.{kind}"), "groups/play-2.jsonl"] {
        let [whole, killed] = ["whole", "killed"].map(|run| sandbox.read(&format!("{run}/{name}")));
        assert!(whole == killed, "{name} differs");
    }
    // Between the state's header and its checksum lie the exact weights and the optimiser's.
    let [whole, killed] = ["whole", "killed"].map(|run| {
        let state = sandbox.read(&format!("{run}/state.bin"));
        state[state.iter().position(|&byte| byte == b'\n').unwrap()..state.len() - 4].to_vec()
    });
    assert!(whole == killed);
    assert_eq!(without_timings(&sandbox, "whole"), without_timings(&sandbox, "killed"));
}

#[cfg(unix)]
#[test]
fn a_lora_run_killed_again_and_again_ends_with_the_same_bits() {
    check_kills(&[], "adapter");
}

#[cfg(unix)]
#[test]
fn a_full_run_killed_again_and_again_ends_with_the_same_bits() {
    check_kills(&["tuning=full", "optimiser=adafactor"], "gguf");
}

#[test]
fn a_finished_run_takes_more_rounds_and_no_change_to_those_it_has_had() {
    let sandbox = toy_world();
    train(&sandbox, "whole", &[]).succeeds();
    train(&sandbox, "grown", &["play.rounds=0", "play.beta=0.5"]).succeeds();
    train(&sandbox, "grown", &["sft.batch=2"])
        .fails_with(&["sft.batch was 4 and is 2", "train grown --out grown"]);
    let resolved = ["train", "grown", "--out", "grown", "--device", "cpu", "--threads", "1"];
    sandbox
        .run(&[&resolved[..], &["--set", "play.rounds=2", "--set", "play.beta="]].concat())
        .succeeds();
    assert!(sandbox.read("whole/last.adapter") == sandbox.read("grown/last.adapter"));
}

#[test]
fn a_run_whose_files_have_changed_is_refused_and_left_alone() {
    let sandbox = toy_world();
    let settings = ["play.rounds=0", "sft.epochs=1"];
    train(&sandbox, "run", &settings).succeeds();
    let (adapter, dev) = (sandbox.read("run/last.adapter"), sandbox.read("data/toy.dev.jsonl"));
    sandbox.write("data/toy.dev.jsonl", String::from_utf8_lossy(&dev).replace("Hue", "Tint"));
    train(&sandbox, "run", &settings).fails_with(&["dev questions changed"]);
    sandbox.write("data/toy.dev.jsonl", dev);
    let index = sandbox.read("toy.index");
    sandbox.write("other.txt", "Another corpus.");
    sandbox.run(&["index", "other.txt", "--retriever", "bm25", "--out", "toy.index"]).succeeds();
    train(&sandbox, "run", &settings).fails_with(&["index changed"]);
    sandbox.write("toy.index", index);

    let mut state = sandbox.read("run/state.bin");
    let middle = state.len() / 2;
    state[middle] ^= 1;
    sandbox.write("run/state.bin", state);
    train(&sandbox, "run", &settings).fails_with(&["state.bin", "checksum"]);
    std::fs::remove_file(sandbox.path("run/state.bin")).unwrap();
    train(&sandbox, "run", &settings).fails_with(&["state.bin", "missing"]);

    let manifest = String::from_utf8(sandbox.read("run/run.json")).unwrap();
    sandbox.write("run/run.json", manifest.replace("\"version\": 1", "\"version\": 2"));
    train(&sandbox, "run", &settings).fails_with(&["version 2"]);
    assert!(adapter == sandbox.read("run/last.adapter"));
}

#[test]
fn a_run_goes_on_after_its_whole_folder_has_moved() {
    let (before, after) = (toy_world(), toy_world());
    let settings =
        ["sft.sets=data/toy.train.jsonl", "sft.epochs=1", "play.questions=1", "play.rounds=0"];
    train(&before, "run", &settings).succeeds();
    std::fs::rename(before.path("run"), after.path("run")).unwrap();
    drop(before);
    train(&after, "run", &settings[..3]).succeeds();
    assert_eq!(metrics(&after, "run", "rollouts").len(), 2);
}

#[test]
fn a_version_1_run_folder_goes_on() {
    let sandbox = toy_world();
    for folder in ["", "/dev", "/examples", "/groups", "/rounds"] {
        sandbox.copy_fixture(&format!("run.v1{folder}"), &format!("run{folder}"));
    }
    let before = lines(&sandbox, "run/metrics.jsonl");
    let model = fixture("qwen2");
    let resumed = ["train", "run", "--out", "run", "--model", &model, "--device", "cpu", "--json"];
    let last = sandbox.run(&resumed).json();
    assert_eq!((&last["stage"], &last["difference"]["since"]), (&"play-1".into(), &"sft".into()));
    let after = lines(&sandbox, "run/metrics.jsonl");
    assert!(after.len() > before.len() && after[..before.len()] == before);
    assert_eq!(sandbox.list("run/rounds"), ["play-1.adapter", "sft.adapter"]);
}
