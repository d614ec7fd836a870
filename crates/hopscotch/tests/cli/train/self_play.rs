//! The recipes that need only documents.

use serde_json::json;

use super::resuming::{train_with_kills, without_timings};
use super::{lines, metrics, number, train};
use crate::harness::{Sandbox, read_json};

const TOWNS: [&str; 10] =
    ["Alba", "Brin", "Corv", "Dunn", "Elst", "Fenn", "Gask", "Holm", "Iver", "Jura"];
pub const SMALL: [&str; 12] = [
    "corpus=docs",
    "retriever=bm25",
    "save_seconds=0",
    "dev.before=false",
    "warm-up.tokens=5000",
    "warm-up.epochs=8",
    "warm-up.learning_rate=0.01",
    "proposer.batches=2",
    "proposer.batch=4",
    "proposer.hops=1:1",
    "write.passages=6",
    "write.hops=1",
];

/// A folder of towns, and the built-in `recipe` on the tiny model.
pub fn documents(recipe: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    for (town, year) in TOWNS.into_iter().zip([1901, 1902].into_iter().cycle()) {
        sandbox.write(
            &format!("docs/{town}.md"),
            format!("# {town}\n\n{town} was founded in {year}.\n"),
        );
    }
    // A judge's examples are long, at about a token a letter.
    sandbox.copy_fixture("qwen2", "tiny");
    let mut config = read_json(sandbox.path("tiny/config.json"));
    config["max_position_embeddings"] = 4096.into();
    sandbox.write("tiny/config.json", config.to_string());
    let text = sandbox.run(&["train", recipe, "--print", "--model", "tiny"]).succeeds().stdout;
    sandbox.write("toy.toml", text);
    sandbox
}

#[test]
fn dr_zero_needs_no_labels_and_never_reads_the_documents_that_it_is_scored_on() {
    let sandbox = documents("dr-zero");
    let printed =
        train(&sandbox, "run", &[&SMALL[..], &["solver.batches=1"]].concat()).succeeds().stdout;
    assert!(
        printed.contains("trained on: none.") && printed.contains("built by rule"),
        "{printed}"
    );
    assert_eq!(read_json(sandbox.path("run/run.json"))["labelled"], json!([]));
    assert!(sandbox.read("run/proposer.adapter") != sandbox.read("run/last.adapter"));

    let frozen = lines(&sandbox, "run/dev/held-out.jsonl");
    let played = ["write-1.jsonl", "proposer-1/batch-1.jsonl", "solver-2/batch-1.jsonl"];
    let played = played
        .map(|name| String::from_utf8(sandbox.read(&format!("run/groups/{name}"))).unwrap())
        .concat();
    let read: Vec<_> = TOWNS.iter().filter(|town| played.contains(&format!("{town}.md"))).collect();
    assert!(!frozen.is_empty() && !read.is_empty());
    assert!(read.iter().all(|town| frozen.iter().all(|it| !it.to_string().contains(*town))));

    let batch = metrics(&sandbox, "run", "batch").remove(0);
    assert!(batch["groups"] == 2 && batch["diversity"]["bigrams"].is_number(), "{batch}");
    assert_eq!(number(&batch["rollouts"]), 4.0 + 20.0 * (1.0 - number(&batch["gated"])));

    // Nested GRPO, from both checkpoints, with the user's own questions for dev.
    sandbox.write("quiz.csv", "Question,Answer\nWhen was Alba founded?,1901\n");
    let nested = [
        "adapter=run",
        "proposer_adapter=run/proposer.adapter",
        "warm-up.skip=true",
        "iterations=1",
        "dev=quiz.csv",
        "proposer.advantage=grpo",
        "proposer.rollouts=4",
        "proposer.attempts=4",
        "solver.batches=1",
    ];
    let printed = train(&sandbox, "nested", &[&SMALL[..], &nested].concat()).succeeds().stdout;
    assert!(
        printed.contains("the questions of quiz.csv") && printed.contains("trained on: none."),
        "{printed}"
    );
    let batch = metrics(&sandbox, "nested", "batch").remove(0);
    assert_eq!(
        (number(&batch["groups"]), number(&batch["rollouts"])),
        (4.0, 16.0 + 64.0 * (1.0 - number(&batch["gated"])))
    );
}

#[test]
fn a_recipe_that_makes_questions_needs_documents_and_hops_that_its_pack_has_turns_for() {
    let sandbox = documents("dr-zero");
    train(&sandbox, "run", &[]).fails_with(&["--set corpus=FOLDER"]);
    train(&sandbox, "run", &["corpus=docs", "write.hops=0:0:0:0:1"]).fails_with(&["1 to 4 hops"]);
}

#[test]
fn stages_after_a_proposer_that_wrote_nothing_are_passed_over() {
    let sandbox = documents("self-play");
    let untaught = ["warm-up.skip=true", "proposer.skip=true", "mine.judges=self", "iterations=1"];
    let said = train(&sandbox, "run", &[&SMALL[..], &untaught].concat()).succeeds().stderr;
    assert!(said.contains("write-1: no usable question"), "{said}");
    assert_eq!(said.matches("is passed over").count(), 5, "{said}");
    assert!(said.contains("changed no weight: solver-1, repair-1, agent-1, critic-1."), "{said}");
}

#[test]
fn the_format_reward_and_the_seed_passage_can_be_switched_off() {
    let sandbox = documents("dr-zero");
    let off = [
        "proposer.format_reward=false",
        "proposer.seed_passage=false",
        "iterations=1",
        "write.skip=true",
        "solver.skip=true",
    ];
    train(&sandbox, "run", &[&SMALL[..], &off].concat()).succeeds();
    for group in lines(&sandbox, "run/groups/proposer-1/batch-1.jsonl") {
        for proposal in group.as_array().unwrap() {
            assert_eq!(proposal["rollout"]["reward"], proposal["difficulty"]);
            assert_eq!(proposal["rollout"]["trace"]["events"][0]["passage"]["text"], "");
        }
    }
}

#[cfg(unix)]
#[test]
fn self_play_killed_again_and_again_ends_with_the_same_bits_and_a_report() {
    let sandbox = documents("self-play");
    let settings = [
        &SMALL[..],
        &["mine.judges=self", "agent.batch=2", "warm-up.batch=6", "warm-up.epochs=16"],
    ]
    .concat();
    train(&sandbox, "whole", &settings).succeeds();
    let rounds = ["agent", "critic", "proposer", "repair", "solver"]
        .map(|it| [1, 2].map(|n| format!("{it}-{n}.adapter")));
    assert_eq!(sandbox.list("whole/rounds")[..10], rounds.concat());
    let report = String::from_utf8(sandbox.read("whole/report.md")).unwrap();
    assert!(
        report.contains("kept out of it") && report.contains("paired 95% interval"),
        "{report}"
    );

    assert!(train_with_kills(&sandbox, "killed", &settings) >= 10);
    for name in ["last.adapter", "proposer.adapter", "questions/mine-2.jsonl", "report.md"] {
        let [whole, killed] = ["whole", "killed"].map(|run| sandbox.read(&format!("{run}/{name}")));
        assert!(whole == killed, "{name} differs");
    }
    assert_eq!(without_timings(&sandbox, "whole"), without_timings(&sandbox, "killed"));

    // It has its own index, and can be given a further iteration.
    std::fs::remove_dir_all(sandbox.path("docs")).unwrap();
    train(&sandbox, "whole", &[&settings[..], &["iterations=1"]].concat())
        .fails_with(&["first rounds were"]);
    train(&sandbox, "whole", &[&settings[..], &["iterations=3"]].concat()).succeeds();
    assert!(sandbox.path("whole/rounds/critic-3.adapter").exists());
}
