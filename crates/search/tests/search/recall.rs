//! The figures of docs/search.md, on a pool of Wikipedia passages that is not in the repository.

use std::path::{Path, PathBuf};

use hopscotch_search::{Corpus, Index, Passage, Vectors};

fn data(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/data").join(path)
}

fn wikipedia() -> Vec<Passage> {
    let mut corpus = Corpus::new();
    corpus.add_path(&data("corpus")).unwrap();
    corpus.into_passages()
}

#[test]
#[ignore = "needs ../shared/data"]
fn bm25_finds_the_supporting_passages_of_public_questions() {
    let index = Index::new(wikipedia()).unwrap();
    for (set, floor) in [("2wikimultihopqa", 0.67), ("hotpotqa", 0.69), ("musique", 0.42)] {
        let questions = std::fs::read_to_string(data(&format!("qa/{set}.dev.jsonl"))).unwrap();
        let recall = |line: &str| {
            let question: serde_json::Value = serde_json::from_str(line).unwrap();
            let wanted = question["metadata"]["supporting_ids"].as_array().unwrap();
            let hits = index.bm25(question["question"].as_str().unwrap(), 5);
            let ids = hits.iter().map(|hit| index.passages()[hit.row as usize].id.as_str());
            ids.filter(|id| wanted.iter().any(|wanted| wanted == id)).count() as f64
                / wanted.len() as f64
        };
        let count = questions.lines().count();
        let mean = questions.lines().map(recall).sum::<f64>() / count as f64;
        println!("{set}: recall@5 {mean:.3} over {count} questions");
        assert!(mean >= floor);
    }
}

#[test]
#[ignore = "needs ../shared/data"]
fn hnsw_agrees_with_exact_search_on_e5_vectors() {
    let all = Vectors::from_npy("e5", &std::fs::read(data("corpus/e5-small-v2.f16.npy")).unwrap())
        .unwrap();
    let every = |step: usize, from: usize| {
        let rows = all.values().chunks(all.width()).skip(from).step_by(step);
        rows.map(|row| row.iter().map(|value| value.to_f32()).collect::<Vec<_>>())
    };
    let mut vectors = Vectors::new(all.width()).unwrap();
    every(10, 0).for_each(|row| vectors.push(&row).unwrap());
    let index = Index::new(wikipedia().into_iter().step_by(10).collect()).unwrap();
    let index = index.with_vectors("e5-small", vectors.clone()).unwrap().with_hnsw(0).unwrap();

    let agreed = |query: Vec<f32>| {
        let exact = crate::index::exact(&vectors, &query, 10);
        index.approximate(&query, 10).unwrap().iter().filter(|hit| exact.contains(&hit.row)).count()
    };
    let found: usize = every(260, 5).take(200).map(agreed).sum();
    println!("HNSW over {} vectors: {found} of the 2000 nearest", vectors.rows());
    assert!(found >= 1960);
}
