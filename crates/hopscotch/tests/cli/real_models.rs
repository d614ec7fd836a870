//! SmolLM2-135M and E5 from the hub, against what PyTorch computes. The first run downloads 400 MB.

use hopscotch_search::{Index, Vectors};

use crate::harness::{Sandbox, fixture, numbers, read_json, repository};

fn gives_pytorchs_greedy_tokens(device: &str) {
    let sandbox = Sandbox::with_real_hub();
    let cases = read_json(fixture("smollm2-135m.json"));
    assert!(cases[0].is_object());
    for case in cases.as_array().unwrap() {
        let length = numbers(&case["ids"]).len().to_string();
        let args =
            ["generate", case["prompt"].as_str().unwrap(), "--max-tokens", &length, "--json"];
        let model = ["--model", "smollm2-135m", "--quant", "f16", "--device", device];
        let reply = sandbox.run(&[&args[..], &model].concat()).json();
        for key in ["prompt_ids", "ids", "text"] {
            assert_eq!(reply[key], case[key], "{key} of {}", case["prompt"]);
        }
        for (ours, theirs) in numbers(&reply["logprobs"]).iter().zip(numbers(&case["logprobs"])) {
            assert!((ours - theirs).abs() < 0.02, "{ours} against {theirs} in {}", case["prompt"]);
        }
    }
}

#[test]
fn smollm2_at_f16_gives_pytorchs_greedy_tokens_on_the_cpu() {
    gives_pytorchs_greedy_tokens("cpu");
}

#[test]
fn smollm2_at_f16_gives_pytorchs_greedy_tokens_on_the_gpu() {
    gives_pytorchs_greedy_tokens("gpu");
}

#[test]
fn the_defaults_search_the_sample_and_index_it_only_once() {
    let sandbox = Sandbox::with_real_hub();
    let ran = sandbox.run(&["ask", "Who directed Citizen Kane?", "--device", "cpu", "--json"]);
    assert!(ran.stderr.contains("Indexing the sample"), "{}", ran.stderr);
    let report = ran.json();
    assert_eq!((&report["model"], &report["quant"]), (&"smollm2-135m".into(), &"q8_0".into()));
    assert_eq!(report["trace"]["origin"]["index"], "sample (hybrid)");
    assert_eq!(report["adapter"], "small");
    assert_eq!(report["answer"], "Orson Welles");
    assert!(report["steps"][0]["passages"][0]["id"].is_string(), "{report}");

    let query = "film about a newspaper tycoon by Orson Welles";
    let ran = sandbox.run(&["search", query, "--retriever", "dense", "-k", "2", "--json"]);
    assert!(
        !ran.stderr.contains("Indexing") && !ran.stderr.contains("Converting"),
        "{}",
        ran.stderr
    );
    assert!(ran.json().as_array().unwrap().iter().any(|passage| passage["id"] == "citizen-kane"));
}

#[test]
fn eval_takes_the_checkpoint_that_ask_does_and_a_stored_run_keeps_its_own() {
    let sandbox = Sandbox::with_real_hub();
    sandbox.write("quiz.csv", "Question,Answer\nWho directed Citizen Kane?,Orson Welles\n");
    let eval = "eval quiz.csv --index=sample --retriever=bm25 --device=cpu --json --out";
    let adapter = |flags: &str| {
        let line = format!("{eval} {flags}");
        sandbox.run(&line.split(' ').collect::<Vec<_>>()).json()["adapter"].take()
    };
    assert_eq!(adapter("small"), "small");
    assert!(adapter("untrained --adapter=none").is_null());
    let traces = sandbox.read("untrained/traces.jsonl");
    assert!(adapter("untrained").is_null() && sandbox.read("untrained/traces.jsonl") == traces);
    assert_eq!(adapter("small"), "small");
}

#[test]
fn a_checkpoint_is_left_out_when_asked_and_refused_on_another_base() {
    let sandbox = Sandbox::with_real_hub();
    let ask = ["ask", "Who directed Jaws?", "--device=cpu", "--retriever=bm25", "--json"];
    for flags in [["--method=rag", "--adapter=none"], ["--method=rag", "--prompts=default"]] {
        let report = sandbox.run(&[&ask[..], &flags].concat()).json();
        assert!(report["adapter"].is_null(), "{flags:?}");
    }
    let other_base = ["--model=smollm2-360m", "--adapter=small"];
    sandbox.run(&[&ask[..], &other_base].concat()).fails_with(&["--model smollm2-135m"]);
}

#[test]
fn a_checkpoint_named_for_a_method_that_it_was_not_taught_says_which_it_knows() {
    // The warning comes before the download, which fails offline.
    let sandbox = Sandbox::new();
    let ask = ["ask", "Who directed Jaws?", "--device=cpu", "--retriever=bm25", "--adapter=large"];
    let said = |method| sandbox.run(&[&ask[..], &[method]].concat()).stderr;
    assert!(said("--method=search").contains("It knows decompose, rag, verify."));
    let taught = said("--method=decompose");
    assert!(
        taught.contains("smollm2-1.7b with large") && !taught.contains("not taught"),
        "{taught}"
    );
}

#[test]
#[ignore = "needs the Wikipedia corpus and its vectors in ../shared/data/corpus"]
fn e5_at_f16_gives_pytorchs_vectors_on_200_passages() {
    let read = |name| std::fs::read(repository("../shared/data/corpus").join(name)).unwrap();
    let corpus = [read("wiki.part0.jsonl"), read("wiki.part1.jsonl")].concat();
    let passages: Vec<&str> = str::from_utf8(&corpus).unwrap().lines().collect();
    let theirs = Vectors::from_npy("vectors", &read("e5-small-v2.f16.npy")).unwrap();
    assert_eq!(theirs.rows(), passages.len());
    let rows: Vec<usize> = (0..200).map(|n| n * (passages.len() - 1) / 199).collect();

    let sandbox = Sandbox::with_real_hub();
    sandbox
        .write("some.jsonl", rows.iter().map(|&row| passages[row]).collect::<Vec<_>>().join("\n"));
    sandbox.run(&["index", "some.jsonl", "--out", "some.index", "--quant", "f16"]).succeeds();
    let index = Index::open(&sandbox.path("some.index")).unwrap();
    let ours = index.vectors().unwrap();
    assert_eq!(ours.rows(), rows.len());

    let vector = |table: &Vectors, row: usize| -> Vec<f64> {
        table.values()[row * table.width()..][..table.width()].iter().map(|x| x.to_f64()).collect()
    };
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let mut least = 1.0_f64;
    for (place, &row) in rows.iter().enumerate() {
        let (a, b) = (vector(ours, place), vector(&theirs, row));
        let cosine = dot(&a, &b) / (dot(&a, &a) * dot(&b, &b)).sqrt();
        assert!(cosine >= 0.999, "passage {row}: {cosine}");
        least = least.min(cosine);
    }
    println!("least cosine: {least:.6}");
}
