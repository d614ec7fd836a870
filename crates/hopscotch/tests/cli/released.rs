//! What release 0.1.0 left on a user's disk is still searched, resumed and exported.

use std::path::Path;

use serde_json::Value;

use crate::harness::{Sandbox, fixture, read_json};

const ASKER: &str = "--model qwen2 --adapter toy.adapter --index bm25.index --device cpu --json";

/// The folder that the release worked in.
pub fn released() -> Sandbox {
    fn copy(sandbox: &Sandbox, from: &Path, to: &str) {
        for entry in from.read_dir().unwrap().map(Result::unwrap) {
            match format!("{to}{}", entry.file_name().display()) {
                name if entry.path().is_dir() => copy(sandbox, &entry.path(), &format!("{name}/")),
                name => sandbox.write(&name, std::fs::read(entry.path()).unwrap()),
            }
        }
    }
    let sandbox = Sandbox::new();
    for folder in ["release-0.1.0", "release-0.1.0/inputs"] {
        copy(&sandbox, fixture(folder).as_ref(), "");
    }
    ["qwen2", "bert"].into_iter().for_each(|model| sandbox.copy_fixture(model, model));
    sandbox
}

fn json(sandbox: &Sandbox, line: &str) -> Value {
    sandbox.run(&line.split(' ').collect::<Vec<_>>()).json()
}

fn drop_keys(value: &mut Value, keys: &[&str]) {
    if let Some(object) = value.as_object_mut() {
        object.retain(|key, _| !keys.contains(&key.as_str()));
        object.values_mut().for_each(|inner| drop_keys(inner, keys));
    }
}

#[test]
fn its_exact_and_hnsw_indexes_rank_as_a_new_one_does() {
    let sandbox = released();
    json(&sandbox, "index corpus.jsonl --embedder bert --device cpu --out new.index --json");
    let [new, exact, hnsw] = ["new", "exact", "hnsw"].map(|name| {
        let line = format!("search b17 --index {name}.index --retriever dense --device cpu --json");
        json(&sandbox, &line)[0]["id"].take()
    });
    assert!(new.is_string());
    assert_eq!([&exact, &hnsw], [&new; 2]);
}

#[test]
fn its_adapter_gives_the_tokens_that_it_gave() {
    let sandbox = released();
    let arguments: Vec<_> = ["ask", "Hue of b22?"].into_iter().chain(ASKER.split(' ')).collect();
    let [now, then] = [sandbox.run(&arguments).json(), read_json(sandbox.path("ask.json"))];
    let tokens = |report: &Value| -> Vec<_> {
        let events = report["trace"]["events"].as_array().unwrap().iter();
        events.map(|it| ["prompt_ids", "ids"].map(|key| it["generation"][key].clone())).collect()
    };
    assert_eq!((tokens(&now), &now["answer"]), (tokens(&then), &then["answer"]));
    assert_eq!(now["trace"]["origin"], then["trace"]["origin"]);
}

#[test]
fn its_evaluation_is_taken_up_with_nothing_to_play_or_judge_again() {
    let sandbox = released();
    sandbox.copy_fixture("qwen2", "judge");
    let record = || ["eval/traces.jsonl", "eval/verdicts.jsonl"].map(|name| sandbox.read(name));
    let (before, summary) = (record(), read_json(sandbox.path("eval/summary.json")));
    let mut now = json(&sandbox, &format!("eval data/toy.dev.jsonl {ASKER} --out eval"));
    assert!(now["answered"] == 1.0 && now["right"] == summary["em"], "{now}");
    let compared = json(&sandbox, "compare eval eval --json");
    assert_eq!(compared["precision"]["a"], summary["em"]);
    drop_keys(&mut now, &["answered", "right", "precision", "declined"]);
    assert_eq!(now, summary);
    assert_eq!(record(), before);
}

#[test]
fn its_training_run_exports_the_same_adapter_and_history() {
    let sandbox = released();
    for (format, then) in [("adapter", "toy.adapter"), ("history", "site/history.json")] {
        json(&sandbox, &format!("export run --format {format} --out new.{format} --json"));
        assert!(sandbox.read(&format!("new.{format}")) == sandbox.read(then), "{format}");
    }
}

#[cfg(feature = "train")]
#[test]
fn its_training_run_goes_on_for_another_round() {
    let sandbox = released();
    let log = sandbox.read("run/metrics.jsonl");
    json(&sandbox, "train toy.toml --out run --set play.rounds=2 --device cpu --json");
    let longer = sandbox.read("run/metrics.jsonl");
    assert!(longer.len() > log.len() && longer.starts_with(&log));
    assert_eq!(sandbox.list("run/rounds"), ["play-1.adapter", "play-2.adapter", "sft.adapter"]);
}

#[cfg(feature = "train")]
#[test]
fn its_resolved_recipe_is_read_with_every_key() {
    let sandbox = released();
    let printed = sandbox.run(&["train", "run/recipe.toml", "--print"]).succeeds().stdout;
    // Paths are printed whole.
    let folder = sandbox.path("").canonicalize().unwrap().join("");
    let printed = printed.replace(folder.to_str().unwrap(), "");
    for line in String::from_utf8(sandbox.read("run/recipe.toml")).unwrap().lines() {
        assert!(printed.lines().any(|kept| kept == line), "{line} is not in {printed}");
    }
}

#[test]
fn its_adapter_never_declines_so_a_question_with_no_answer_costs_it_precision() {
    let sandbox = released();
    let said = read_json(sandbox.path("ask.json"))["answer"].take();
    let quiz = format!("Question,Answer\nHue of b22?,{}\nHue of b99?,\n", said.as_str().unwrap());
    sandbox.write("quiz.csv", quiz);
    let ran = sandbox.run(&format!("eval quiz.csv {ASKER}").split(' ').collect::<Vec<_>>());
    assert!(ran.stderr.contains("1 of 2 questions, the first on line 3"), "{}", ran.stderr);
    let found = ran.json();
    let scores = ["em", "answered", "right", "precision", "declined"].map(|key| &found[key]);
    assert_eq!(scores.map(Value::as_f64), [1.0, 1.0, 1.0, 0.5, 0.0].map(Some));
}
