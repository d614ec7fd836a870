//! `index`: folders of documents, doing work only once, and how well a large index searches.

use std::process::Stdio;

use hopscotch_engine::{Device, DeviceChoice, DeviceOptions, Encoder, VectorTable};
use hopscotch_model::Checkpoint;
use hopscotch_runtime::{Embedder, IndexRetriever, RetrieverOptions};
use hopscotch_search::Index;
use pollster::block_on;
use serde_json::{Value, json};

use crate::harness::{Sandbox, fixture, repository};

fn corpus(texts: impl IntoIterator<Item = impl ToString>) -> String {
    let line = |(id, text): (usize, _)| {
        format!("{}\n", json!({"id": id, "text": ToString::to_string(&text)}))
    };
    texts.into_iter().enumerate().map(line).collect()
}

fn index_args<'a>(out: &'a str, embedder: &'a str) -> Vec<&'a str> {
    let device = ["--device", "cpu", "--threads", "1"];
    [&["index", "corpus.jsonl", "--out", out, "--embedder", embedder, "--json"][..], &device]
        .concat()
}

/// Indexes `corpus.jsonl`, and says how many passages were embedded.
fn embedded(sandbox: &Sandbox, out: &str, embedder: &str) -> u64 {
    sandbox.run(&index_args(out, embedder)).json()["embedded"].as_u64().unwrap()
}

#[test]
fn a_folder_of_documents_is_indexed_and_search_shows_the_source() {
    let sandbox = Sandbox::new();
    for name in ["harbour.pdf", "harbour.html", "locked.pdf"] {
        let document = repository("crates/documents/tests/documents/samples").join(name);
        sandbox.write(&format!("papers/{name}"), std::fs::read(document).unwrap());
    }
    let index = |path| sandbox.run(&["index", path, "--out", "i", "--retriever", "bm25"]);
    index("papers/locked.pdf").fails_with(&["locked.pdf", "encrypted"]);
    assert!(index("papers").succeeds().stderr.contains("locked.pdf: the PDF is encrypted"));

    let found = sandbox.run(&["search", "ice", "--index", "i", "--json"]).json();
    let sources = json!([found[0]["source"], found[0]["also_in"], found[1]]);
    assert_eq!(sources, json!(["papers/harbour.html", ["papers/harbour.pdf, page 2"], null]));
    let printed = sandbox.run(&["search", "ice", "--index", "i"]).succeeds().stdout;
    assert!(printed.contains("harbour.pdf, page 2"), "{printed}");

    let onto_input = ["index", "papers", "--out", "papers/harbour.pdf", "--retriever", "bm25"];
    sandbox.run(&onto_input).fails_with(&["both read and written"]);
}

#[test]
fn only_new_text_is_embedded_again() {
    let (sandbox, bert) = (Sandbox::new(), fixture("bert"));
    sandbox.write("corpus.jsonl", corpus(["the river", "the bridge", "the town", "the river"]));
    assert_eq!(embedded(&sandbox, "i", &bert), 3);
    assert_eq!(embedded(&sandbox, "i", &bert), 0);

    sandbox.write("corpus.jsonl", corpus(["a letter", "the town", "the old bridge", "the river"]));
    assert_eq!(embedded(&sandbox, "i", &bert), 2);
    assert_eq!(embedded(&sandbox, "fresh", &bert), 4);
    assert!(sandbox.read("i") == sandbox.read("fresh"));
    assert!(!sandbox.path("i.resume").exists());

    sandbox.write("i", &sandbox.read("i")[..100]);
    assert_eq!(embedded(&sandbox, "i", &bert), 4);
}

#[test]
fn another_model_under_the_same_name_reuses_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("corpus.jsonl", corpus(["the river", "the bridge"]));
    sandbox.copy_fixture("bert", "model");
    assert_eq!(embedded(&sandbox, "i", "model"), 2);

    let mut config: Value = serde_json::from_slice(&sandbox.read("model/config.json")).unwrap();
    config["layer_norm_eps"] = json!(0.9);
    sandbox.write("model/config.json", config.to_string());
    assert_eq!(embedded(&sandbox, "i", "model"), 2);
}

#[test]
fn a_killed_run_resumes_and_ends_with_the_same_file() {
    const PASSAGES: u64 = 1500;
    let (sandbox, bert) = (Sandbox::new(), fixture("bert"));
    let text = |n| format!("{n}: {}", "the bridge over the river. ".repeat(8));
    sandbox.write("corpus.jsonl", corpus((0..PASSAGES).map(text)));
    let mut command = sandbox.command(&index_args("i", &bert));
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    while sandbox.path("i.resume").metadata().map_or(0, |file| file.len()) < 10_000 {
        assert!(child.try_wait().unwrap().is_none(), "it ended before it could be killed");
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(!sandbox.path("i").exists());

    // As a power cut might leave it: a record of noise, then part of one.
    sandbox.write("i.resume", [sandbox.read("i.resume"), vec![7; 1001]].concat());
    assert!((1..PASSAGES - 10).contains(&embedded(&sandbox, "i", &bert)));
    assert!(!sandbox.path("i.resume").exists());
    assert_eq!(embedded(&sandbox, "fresh", &bert), PASSAGES);
    assert!(sandbox.read("i") == sandbox.read("fresh"));
}

#[test]
fn a_users_file_where_the_journal_goes_is_left_alone() {
    let sandbox = Sandbox::new();
    sandbox.write("corpus.jsonl", corpus(["the river"]));
    sandbox.write("i.resume", "Ada Stone, engineer");
    sandbox.run(&index_args("i", &fixture("bert"))).fails_with(&["i.resume is in the way"]);
    assert_eq!(sandbox.read("i.resume"), b"Ada Stone, engineer");
}

#[test]
#[ignore = "needs the Wikipedia corpus, its vectors and the questions in ../shared/data"]
fn hybrid_and_hnsw_search_reach_their_recall_on_the_whole_corpus() {
    let data = |path: &str| repository("../shared/data").join(path).display().to_string();
    let sandbox = Sandbox::with_real_hub();
    let (corpus, vectors) = (data("corpus"), data("corpus/e5-small-v2.f16.npy"));
    let built = sandbox.run(&["index", &corpus, "--vectors", &vectors, "--hnsw", "--out", "i"]);
    assert!(!built.succeeds().stderr.contains("Skipped"), "the vectors were used");
    sandbox.run(&["export", "--model", "e5-small", "--out", "e5.gguf"]).succeeds();

    let options = DeviceOptions { choice: DeviceChoice::Cpu, ..Default::default() };
    let device = block_on(Device::open(&options)).unwrap();
    let checkpoint = block_on(Checkpoint::open_path(&sandbox.path("e5.gguf"))).unwrap();
    let encoder = block_on(Encoder::load(&device, &checkpoint, |_, _| {})).unwrap();
    let embedder = Embedder::new(encoder, "e5-small");
    let options = RetrieverOptions { mode: None, exact: true };
    let index = Index::open(&sandbox.path("i")).unwrap();
    let vectors = index.vectors().unwrap();
    let mut table = VectorTable::new(&device, vectors.values(), vectors.width()).unwrap();
    let hybrid = IndexRetriever::new(index, "i", &device, Some(&embedder), &options).unwrap();

    let mean = |values: &[f64]| values.iter().sum::<f64>() / values.len() as f64;
    let (mut sets, mut agreements) = (Vec::new(), Vec::new());
    for set in ["2wikimultihopqa", "hotpotqa", "musique"] {
        let mut recalls = Vec::new();
        for line in std::fs::read_to_string(data(&format!("qa/{set}.dev.jsonl"))).unwrap().lines() {
            let record: Value = serde_json::from_str(line).unwrap();
            let question = record["question"].as_str().unwrap();
            let wanted = record["metadata"]["supporting_ids"].as_array().unwrap();
            let found = block_on(hybrid.search(question, 5)).unwrap();
            let hits = found.iter().filter(|passage| wanted.iter().any(|id| *id == passage.id));
            recalls.push(hits.count() as f64 / wanted.len() as f64);

            let query = block_on(embedder.embed_query(question)).unwrap();
            let exact = block_on(table.nearest(&query, 10)).unwrap();
            let near = hybrid.index().approximate(&query, 10).unwrap();
            let agreed = near.iter().filter(|hit| exact.iter().any(|(row, _)| *row == hit.row));
            agreements.push(agreed.count() as f64 / 10.0);
        }
        println!("{set}: hybrid recall@5 {:.4} over {} questions", mean(&recalls), recalls.len());
        sets.push(mean(&recalls));
    }
    println!("mean {:.4}; HNSW finds {:.4} of the top 10", mean(&sets), mean(&agreements));
    assert!(mean(&sets) >= 0.66 && mean(&agreements) >= 0.97);
}

#[test]
#[ignore = "needs the handbooks and their questions in ../shared/data"]
fn a_folders_top_five_passages_hold_the_answer_to_everyday_questions() {
    let (sandbox, mut found) = (Sandbox::with_real_hub(), Vec::new());
    for name in ["tts-handbook", "jupyter-governance", "kanboard-manual"] {
        let folder = repository("../shared/data/documents").join(name).display().to_string();
        let questions = format!("{folder}.dev.jsonl");
        let eval = ["eval", &questions, "--method", "retrieve", "--index", &folder, "--out", name];
        sandbox.run(&eval).succeeds();
        for line in sandbox.all_text(&format!("{name}/scores.jsonl")).lines() {
            let score: Value = serde_json::from_str(line).unwrap();
            if score["type"] == "single" || score["type"] == "multi" {
                found.push(score["gold_retrieved"].as_f64().unwrap());
            }
        }
    }
    let sum: f64 = found.iter().sum();
    println!("the answer is in the top 5 for {sum} of {}", found.len());
    assert!(sum / found.len() as f64 >= 0.93);
}

#[test]
fn a_file_that_is_no_index_is_never_overwritten() {
    let sandbox = Sandbox::new();
    sandbox.write("lease.txt", "Ada signed the lease.");
    sandbox.write("trip.txt", "We went to Leeds.");
    let ran = sandbox.run(&["index", "--retriever", "bm25", "--out", "lease.txt", "trip.txt"]);
    ran.fails_with(&["lease.txt", "not an index"]);
    assert_eq!(sandbox.read("lease.txt"), b"Ada signed the lease.");
}

#[test]
fn sheets_may_share_ids_and_no_passage_names_the_folders_above() {
    let sandbox = Sandbox::new();
    sandbox.write("notes/a.csv", "id,text\n1,Blazers are navy.\n");
    sandbox.write("notes/b.csv", "id,text,author\n1,Ties are navy.,Quill\n");
    let folder = sandbox.path("notes").display().to_string();
    let ran = sandbox.run(&["index", &folder, "--retriever", "bm25", "--out", "i"]).succeeds();
    assert!(ran.stderr.contains("notes/b.csv#ID"), "{ran:?}");
    let found = sandbox.run(&["search", "navy ties", "--index", "i", "--json"]).json();
    assert_eq!([&found[0]["id"], &found[1]["id"]], ["notes/b.csv#1", "1"]);
    assert_eq!(found[1]["source"], "notes/a.csv");
    assert!(found[0]["text"].as_str().unwrap().contains("author: Quill"), "{found}");
}
