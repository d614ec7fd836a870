//! What the public sets' training questions yield, searched with BM25.

use std::fs;
use std::path::Path;

use futures::future::LocalBoxFuture;
use hopscotch_agent::{Method, Passage, Result, Retriever};
use hopscotch_documents::Corpus;
use hopscotch_search::Index;
use hopscotch_selfplay::method_for;
use hopscotch_synth::{Part, PassageLookup, may_teach, sft_examples};

use crate::world::{pack, render};

/// The fewest examples of each part, in the order of [`Part::ALL`], from a set's first 80 questions.
const YIELDS: [(&str, Method, [usize; 4]); 13] = [
    ("2wikimultihopqa", Method::Decompose, [120, 45, 18, 0]),
    ("musique", Method::Decompose, [165, 65, 5, 0]),
    ("hotpotqa", Method::Decompose, [45, 10, 0, 0]),
    ("nq", Method::Decompose, [65, 78, 0, 0]),
    ("squad", Method::Decompose, [60, 78, 0, 0]),
    ("popqa", Method::Decompose, [35, 78, 0, 0]),
    ("strategyqa", Method::Decompose, [0, 55, 75, 0]),
    ("hover", Method::Verify, [70, 78, 78, 0]),
    ("feverous", Method::Verify, [70, 78, 78, 0]),
    ("gsm8k", Method::Program, [0, 35, 72, 50]),
    ("tatqa", Method::Program, [0, 78, 0, 60]),
    ("finqa", Method::Program, [0, 78, 0, 60]),
    ("convfinqa", Method::Program, [0, 75, 0, 65]),
];

fn data(path: &str) -> Vec<u8> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/data").join(path);
    fs::read(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

struct Wiki(Index);

impl Retriever for Wiki {
    fn name(&self) -> String {
        "wiki".into()
    }

    fn retrieve<'a>(
        &'a self,
        query: &'a str,
        k: usize,
    ) -> LocalBoxFuture<'a, Result<Vec<Passage>>> {
        let hits = self.0.bm25(query, k).into_iter();
        Box::pin(async {
            Ok(hits.map(|hit| self.0.passages()[hit.row as usize].clone()).collect())
        })
    }
}

#[test]
#[ignore = "needs ../shared/data"]
fn every_training_set_yields_its_examples() {
    let mut corpus = Corpus::new();
    for name in ["corpus/wiki.part0.jsonl", "corpus/wiki.part1.jsonl"] {
        corpus.add(name, &data(name)).unwrap();
    }
    let (wiki, pack) = (Wiki(Index::new(corpus.into_passages()).unwrap()), pack("brief"));
    let lookup = PassageLookup::new(wiki.0.passages().to_vec());
    for (set, method, fewest) in YIELDS {
        let questions =
            hopscotch_data::read_questions(set, &data(&format!("qa/{set}.train.jsonl"))).unwrap();
        for question in &questions {
            assert_eq!(method_for(question), method, "{}", question.id);
        }
        let mut made = Vec::new();
        for question in &questions[..80] {
            let examples = sft_examples(question, &pack, Some(&wiki), &lookup);
            for example in pollster::block_on(examples).unwrap() {
                assert!(may_teach(question, example.part), "{}", question.id);
                if example.part == Part::ContextQa && !matches!(&*example.reply, "yes" | "no") {
                    let read = Passage::new("", "", render(&example.prompt));
                    assert!(read.holds(&example.reply), "{}", question.id);
                }
                made.push(example.part);
            }
        }
        for (&part, fewest) in Part::ALL.iter().zip(fewest) {
            let count = made.iter().filter(|&&own| own == part).count();
            assert!(count >= fewest, "{set} gave {count} examples of {part:?}");
        }
    }
}
