//! `index` and `search`.

use serde_json::{Value, json};

use crate::harness::{Sandbox, fixture};

const PASSAGES: [(&str, &str, &str); 3] = [
    ("bridge", "Old Bridge", "The bridge over the river was built by Ada Stone."),
    ("ada", "Ada Stone", "Ada Stone was born in the town of Marlow."),
    ("letter", "A letter", "Nobody knows who wrote the \u{1b}[2J\u{9b}31m\u{7}\u{202e}letter."),
];

/// A sandbox with `corpus.jsonl`, and `corpus.index` built from it by the tiny BERT.
pub fn indexed(flags: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    let line = |(id, title, text)| json!({"id": id, "contents": format!("\"{title}\"\n{text}")});
    sandbox.write("corpus.jsonl", PASSAGES.map(|passage| line(passage).to_string()).join("\n"));
    let embedder = fixture("bert");
    let args =
        ["index", "corpus.jsonl", "--out", "corpus.index", "--embedder", &embedder, "--json"];
    assert_eq!(sandbox.run(&[&args, flags].concat()).json()["passages"], 3);
    sandbox
}

fn search(sandbox: &Sandbox, query: &str, flags: &[&str]) -> Vec<Value> {
    let args = ["search", query, "--index", "corpus.index", "--json"];
    sandbox.run(&[&args, flags].concat()).json().as_array().unwrap().clone()
}

#[test]
fn each_retriever_lists_passages_best_first() {
    let sandbox = indexed(&[]);
    let found = search(&sandbox, "Marlow", &["--retriever", "bm25"]);
    let (id, title, text) = PASSAGES[1];
    assert_eq!(
        found,
        [
            json!({"id": id, "title": title, "text": text, "source": "corpus.jsonl", "score": found[0]["score"]})
        ]
    );
    assert_eq!(search(&sandbox, "Marlow", &[])[0]["id"], id);
    for retriever in ["hybrid", "dense"] {
        let found = search(&sandbox, "Marlow", &["--retriever", retriever, "-k", "2"]);
        assert_eq!(found.len(), 2);
        assert!(found[0]["score"].as_f64().unwrap() >= found[1]["score"].as_f64().unwrap());
    }
}

#[test]
fn the_graph_and_the_gpu_rank_as_exact_search_on_the_cpu_does() {
    let ids = |sandbox: &Sandbox, device| -> Vec<Value> {
        let found = search(sandbox, "who built the bridge", &["--device", device]);
        found.iter().map(|passage| passage["id"].clone()).collect()
    };
    let exact = indexed(&["--retriever", "dense"]);
    assert_eq!(ids(&exact, "gpu"), ids(&exact, "cpu"));
    assert_eq!(ids(&indexed(&["--retriever", "dense", "--hnsw"]), "cpu"), ids(&exact, "cpu"));
}

#[test]
fn bm25_needs_no_model_and_has_no_vectors() {
    let sandbox = Sandbox::new();
    sandbox.write("notes/lease.md", "# The lease\n\nIt runs until March.");
    sandbox.write("notes/photo.png", [0x89, 0]);
    let ran = sandbox.run(&["index", "notes", "--out", "corpus.index", "--retriever", "bm25"]);
    assert!(ran.succeeds().stderr.contains("photo.png"));
    assert_eq!(search(&sandbox, "march", &[])[0]["title"], "The lease");
    let dense = ["search", "march", "--index", "corpus.index", "--retriever", "dense"];
    sandbox.run(&dense).fails_with(&["corpus.index", "vectors"]);

    let sample = sandbox.run(&["search", "Citizen Kane", "--retriever", "bm25", "--json"]).json();
    assert_eq!(sample[0]["id"], "citizen-kane");
}

#[test]
fn an_exported_embedder_gives_the_same_scores() {
    let sandbox = indexed(&["--retriever", "dense"]);
    let before = search(&sandbox, "the river", &[]);
    sandbox.run(&["export", "--model", &fixture("bert"), "--out", "bert.gguf"]).succeeds();
    let index = ["index", "corpus.jsonl", "--out", "corpus.index", "--retriever", "dense"];
    sandbox.run(&[&index[..], &["--embedder", "bert.gguf"]].concat()).succeeds();
    assert_eq!(search(&sandbox, "the river", &[]), before);
}

#[test]
fn control_characters_in_a_passage_never_reach_the_terminal() {
    let sandbox = indexed(&["--retriever", "bm25"]);
    for flags in [&[][..], &["--json"]] {
        let args = ["search", "nobody", "--index", "corpus.index"];
        let printed = sandbox.run(&[&args, flags].concat()).succeeds().stdout;
        assert!(printed.contains("Nobody knows"));
        assert!(
            printed.chars().all(|c| c == '\n' || c == ' ' || c.is_ascii_graphic()),
            "{printed:?}"
        );
    }
    assert_eq!(search(&sandbox, "nobody", &[])[0]["text"], PASSAGES[2].2);
}
