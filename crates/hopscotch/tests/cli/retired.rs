//! The checkpoints that release 0.1.0 shipped: how to get one, and the runs that began from one.
//! The release's toy adapter stands in for their files.

use serde_json::{Value, json};

use crate::harness::{Ran, Sandbox, read_json};
use crate::released::released;

const FILE: &str = "cache/checkpoints/small-sft/weights.adapter";
const EVAL: &str = "eval data/toy.dev.jsonl --model qwen2 --index bm25.index --device cpu --json";

fn run(sandbox: &Sandbox, line: &str) -> Ran {
    sandbox.run(&line.split(' ').collect::<Vec<_>>())
}

fn says_how_to_get_it(sandbox: &Sandbox, line: &str) {
    let file = sandbox.path(FILE).display().to_string();
    run(sandbox, line).fails_with(&[
        "small-sft is retired",
        &format!("git show e4b77d5:crates/checkpoints/shipped/small-sft/weights.adapter > {file}"),
        &format!("export --adapter small-sft --format adapter --out {file}"),
    ]);
}

/// Makes the release's evaluation one that had other settings.
fn restate(sandbox: &Sandbox, settings: Value) {
    let mut manifest = read_json(sandbox.path("eval/run.json"));
    manifest["settings"].as_object_mut().unwrap().extend(settings.as_object().unwrap().clone());
    manifest["judge"] = Value::Null;
    sandbox.write("eval/run.json", manifest.to_string());
}

#[test]
fn a_retired_name_says_how_to_get_its_file_and_then_works() {
    let sandbox = released();
    let lines = [
        "generate Hi --model qwen2 --adapter small-sft --max-tokens 1 --device cpu",
        "export --adapter small-sft --format adapter --out again.adapter",
        #[cfg(feature = "train")]
        "train toy.toml --set adapter=small-sft --device cpu --dry-run",
    ];
    // As a `git show` that fails leaves it.
    sandbox.write(FILE, "");
    lines.iter().for_each(|line| says_how_to_get_it(&sandbox, line));
    says_how_to_get_it(&sandbox, &format!("{EVAL} --judge small-sft"));
    sandbox.write(FILE, sandbox.read("toy.adapter"));
    for line in lines {
        run(&sandbox, line).succeeds();
    }
    assert!(sandbox.read("again.adapter") == sandbox.read("toy.adapter"));
}

#[test]
fn an_evaluation_of_what_was_then_the_best_goes_on_with_that() {
    let sandbox = released();
    restate(&sandbox, json!({"adapter": "small-sft", "adapter_hash": null}));
    let traces = String::from_utf8(sandbox.read("eval/traces.jsonl")).unwrap();
    sandbox.write("eval/traces.jsonl", traces.split_inclusive('\n').next().unwrap());
    let (line, then) = (format!("{EVAL} --adapter best --out eval"), "eval/summary.json");
    let then = read_json(sandbox.path(then));
    says_how_to_get_it(&sandbox, &line);
    sandbox.write(FILE, sandbox.read("toy.adapter"));
    let ran = run(&sandbox, &line);
    assert!(ran.stderr.contains("1 left"), "{}", ran.stderr);
    let now = ran.json();
    assert_eq!((&now["adapter"], &now["em"]), (&json!("small-sft"), &then["em"]));
}

#[test]
fn an_evaluation_by_the_releases_default_pack_goes_on_with_that() {
    let sandbox = released();
    restate(&sandbox, json!({"adapter": null, "adapter_hash": null, "pack": "default@dd9ae6d8"}));
    assert_eq!(run(&sandbox, &format!("{EVAL} --out eval")).json()["pack"], "default@dd9ae6d8");
}

#[cfg(feature = "train")]
#[test]
fn the_releases_run_goes_on_without_the_file_that_it_began_from() {
    let [plain, retired] = [released(), released()];
    let recipe = [&b"adapter = \"small-sft\"\n"[..], &retired.read("run/recipe.toml")].concat();
    retired.write("run/recipe.toml", recipe);
    let line = "train toy.toml --out run --set play.rounds=2 --device cpu";
    run(&plain, line).succeeds();
    run(&retired, &format!("{line} --adapter best")).succeeds();
    assert!(plain.read("run/rounds/play-2.adapter") == retired.read("run/rounds/play-2.adapter"));
    says_how_to_get_it(&retired, "train run --out another --device cpu");
}

#[cfg(feature = "train")]
#[test]
fn a_run_that_holds_its_weights_only_in_its_state_goes_on_too() {
    let sandbox = released();
    let train = |flags: &str| {
        run(&sandbox, &format!("train toy.toml --device cpu --set sft.epochs=1 {flags}")).succeeds()
    };
    train("--out first --set lora.rank=8 --set lora.alpha=16");
    sandbox.write(FILE, sandbox.read("first/last.adapter"));
    train("--adapter small-sft --out kept");
    train("--adapter small-sft --out lost");
    train("--adapter small-sft --out kept --set play.rounds=2");
    for file in [FILE, "lost/last.adapter", "lost/best.adapter"] {
        std::fs::remove_file(sandbox.path(file)).unwrap();
    }
    train("--adapter small-sft --out lost --set play.rounds=2");
    assert!(sandbox.read("kept/last.adapter") == sandbox.read("lost/last.adapter"));
}

#[test]
fn a_run_with_a_checkpoints_name_is_still_exported_and_is_never_passed_over_in_silence() {
    let sandbox = released();
    std::fs::rename(sandbox.path("run"), sandbox.path("small")).unwrap();
    run(&sandbox, "export small --format adapter --out mine.adapter").succeeds();
    assert!(sandbox.read("mine.adapter") == sandbox.read("toy.adapter"));
    let ran = run(&sandbox, "export --adapter small --format adapter --out ours.adapter");
    assert!(ran.succeeds().stderr.contains("Yours is ./small"));
}
