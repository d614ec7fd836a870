//! The figures of docs/search.md, on a pool of Wikipedia passages that is not in the repository.

use std::path::{Path, PathBuf};

use hopscotch_documents::{Corpus, Files};
use hopscotch_search::{Index, Passage};

fn data(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/data").join(path)
}

fn wikipedia() -> Vec<Passage> {
    Files::find(&[data("corpus")]).unwrap().read().unwrap().into_passages()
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
fn the_paragraphs_of_the_official_layouts_are_indexed_whole() {
    for name in ["hotpotqa.json", "2wikimultihopqa.json", "musique.jsonl", "squad.json"] {
        let bytes = std::fs::read(data("native").join(name)).unwrap();
        let mut corpus = Corpus::new();
        corpus.add(name, &bytes).unwrap();
        let passages = corpus.into_passages();
        let letters = |text: &str| text.split_whitespace().collect::<String>();
        let questions = hopscotch_data::read_questions(name, &bytes).unwrap();
        assert!(questions.iter().all(|question| !question.paragraphs.is_empty()));
        for paragraph in questions.iter().flat_map(|question| &question.paragraphs) {
            let article = passages.iter().filter(|passage| passage.title == paragraph.title);
            let article: String = article.map(|passage| letters(&passage.text)).collect();
            assert!(article.contains(&letters(&paragraph.text)), "{name}: {}", paragraph.title);
        }
    }
}
