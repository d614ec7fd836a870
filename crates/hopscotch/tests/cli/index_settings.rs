//! What `index` keeps of the index that it replaces, and what it asks of `--vectors`.

use hopscotch_search::Index;
use serde_json::{Value, json};

use crate::harness::{Ran, Sandbox, fixture, repository};
use crate::search::indexed;

fn again(sandbox: &Sandbox, flags: &[&str]) -> Ran {
    sandbox.run(&[&["index", "corpus.jsonl", "--out", "corpus.index", "--json"], flags].concat())
}

fn settings(sandbox: &Sandbox, flags: &[&str]) -> Value {
    let report = again(sandbox, flags).json();
    json!([report["retriever"], report["hnsw"], report["embedded"]])
}

#[test]
fn indexing_again_keeps_the_retriever_the_embedder_and_the_graph() {
    let sandbox = indexed(&["--retriever", "dense", "--hnsw", "--seed", "7"]);
    assert_eq!(settings(&sandbox, &[]), json!(["dense", true, 0]));
    assert_eq!(settings(&sandbox, &["--retriever", "hybrid"]), json!(["hybrid", true, 0]));
    assert_eq!(Index::open(&sandbox.path("corpus.index")).unwrap().hnsw_seed(), Some(7));
    assert_eq!(settings(&sandbox, &["--no-hnsw"]), json!(["hybrid", false, 0]));
}

#[test]
fn a_bm25_index_stays_one_until_a_flag_asks_for_vectors() {
    let sandbox = indexed(&["--hnsw"]);
    assert_eq!(settings(&sandbox, &["--retriever", "bm25"]), json!(["bm25", false, 0]));
    assert_eq!(settings(&sandbox, &[]), json!(["bm25", false, 0]));
    assert_eq!(settings(&sandbox, &["--embedder", &fixture("bert")]), json!(["hybrid", false, 3]));
}

/// Writes `vectors.npy`.
fn write_vectors(sandbox: &Sandbox, rows: &[Vec<f32>]) {
    let shape = (rows.len(), rows[0].len());
    let header = format!("{{'descr': '<f4', 'fortran_order': False, 'shape': {shape:?}, }}\n");
    let mut npy =
        [b"\x93NUMPY\x01\0", &(header.len() as u16).to_le_bytes()[..], header.as_bytes()].concat();
    npy.extend(rows.iter().flatten().flat_map(|value| value.to_le_bytes()));
    sandbox.write("vectors.npy", npy);
}

#[test]
fn given_vectors_must_be_the_embedders_of_those_passages_in_that_order() {
    let sandbox = Sandbox::with_real_hub();
    let sample = std::fs::read_to_string(repository("crates/runtime/sample/corpus.jsonl")).unwrap();
    sandbox.write("corpus.jsonl", sample.lines().take(12).collect::<Vec<_>>().join("\n"));
    again(&sandbox, &["--quant", "f32"]).succeeds();
    let (before, index) =
        (sandbox.read("corpus.index"), Index::open(&sandbox.path("corpus.index")).unwrap());
    let rows = index.vectors().unwrap().values().chunks(384);
    let right: Vec<Vec<f32>> = rows.map(|row| row.iter().map(|it| it.to_f32()).collect()).collect();

    let mut random = fastrand::Rng::with_seed(1);
    let noise: Vec<Vec<f32>> =
        (0..12).map(|_| (0..384).map(|_| random.f32() - 0.5).collect()).collect();
    for (rows, cause) in [
        (noise.clone(), "cosine"),
        ([&right[1..], &right[..1]].concat(), "cosine"),
        ([&right[..11], &noise[..1]].concat(), "cosine"),
        (right[..11].to_vec(), "11 vectors for 12 passages"),
    ] {
        write_vectors(&sandbox, &rows);
        again(&sandbox, &["--vectors", "vectors.npy"]).fails_with(&["vectors.npy", cause]);
        assert!(sandbox.read("corpus.index") == before);
    }
    write_vectors(&sandbox, &right);
    let flags = ["--vectors", "vectors.npy", "--quant", "q4_0"];
    assert_eq!(settings(&sandbox, &flags), json!(["hybrid", false, 0]));
}
