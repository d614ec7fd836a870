//! The public sets in their own layouts, against another program's conversion of the same questions.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

use hopscotch_data::{Question, read_questions};
use serde_json::Value;

/// Each native file, its set, and how many questions it has.
const NATIVE: [(&str, &str, usize); 17] = [
    ("2wikimultihopqa.json", "2wikimultihopqa", 20),
    ("ambigqa.json", "ambigqa", 20),
    ("bamboogle.ircot.jsonl", "bamboogle", 20),
    ("convfinqa.pot.json", "convfinqa", 20),
    ("feverous.programfc.json", "feverous", 20),
    ("finqa.json", "finqa", 20),
    ("gsm8k_socratic.jsonl", "gsm8k", 20),
    ("hotpotqa.json", "hotpotqa", 20),
    ("hover.json", "hover", 20),
    ("musique.jsonl", "musique", 20),
    ("nq_open.jsonl", "nq", 20),
    ("popqa.tsv", "popqa", 20),
    ("squad.json", "squad", 13),
    ("strategyqa.json", "strategyqa", 20),
    ("tatqa.json", "tatqa", 24),
    ("triviaqa.flashrag.jsonl", "triviaqa", 20),
    ("triviaqa.json", "", 1),
];

fn data(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/data").join(path)
}

/// Under a name that tells nothing of the layout.
fn read(path: &Path) -> Vec<Question> {
    let bytes = fs::read(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    read_questions("set", &bytes).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

fn converted(set: &str) -> Vec<Question> {
    let paths = ["train", "dev"].map(|split| data(&format!("qa/{set}.{split}.jsonl")));
    paths.iter().filter(|path| path.exists()).flat_map(|path| read(path)).collect()
}

fn letters(text: &str) -> String {
    text.to_lowercase().chars().filter(|c| c.is_alphanumeric()).collect()
}

#[test]
#[ignore = "needs ../shared/data"]
fn every_converted_question_is_read_with_its_evidence() {
    let files: Vec<_> = fs::read_dir(data("qa")).unwrap().flatten().collect();
    assert_eq!(files.len(), 31);
    for file in files {
        let (name, questions) = (file.file_name().into_string().unwrap(), read(&file.path()));
        let text = fs::read_to_string(file.path()).unwrap();
        assert_eq!(questions.len(), text.lines().count(), "{name}");
        let has_document = ["tatqa", "finqa", "feverous"].iter().any(|set| name.contains(set));
        for (question, line) in questions.iter().zip(text.lines()) {
            let record: Value = serde_json::from_str(line).unwrap();
            assert_eq!(record["id"], *question.id);
            assert_eq!(record["metadata"], Value::Object(question.metadata.clone()));
            assert!(!question.answer_groups.is_empty(), "{}", question.id);
            assert_eq!(question.document.is_some(), has_document, "{}", question.id);
        }
    }
}

#[test]
#[ignore = "needs ../shared/data"]
fn native_layouts_give_what_the_converted_sets_have() {
    let mut corpus = HashMap::new();
    for part in ["corpus/wiki.part0.jsonl", "corpus/wiki.part1.jsonl"] {
        for line in fs::read_to_string(data(part)).unwrap().lines() {
            let passage: HashMap<String, String> = serde_json::from_str(line).unwrap();
            corpus.insert(passage["id"].clone(), passage["contents"].clone());
        }
    }
    assert_eq!(fs::read_dir(data("native")).unwrap().count(), NATIVE.len());
    for (file, set, count) in NATIVE {
        let questions = read(&data("native").join(file));
        assert_eq!(questions.len(), count, "{file}");
        assert!(questions.iter().all(|question| !question.golden_answers.is_empty()), "{file}");
        let references = converted(set);
        let mut compared = 0;
        for question in &questions {
            let text = letters(&question.question);
            let Some(reference) = references.iter().find(|r| letters(&r.question) == text) else {
                continue;
            };
            compared += 1;
            let id = &reference.id;
            assert_eq!(question.golden_answers, reference.golden_answers, "{id}");
            assert_eq!(question.answer_groups, reference.answer_groups, "{id}");
            assert_eq!(question.kind, reference.kind, "{id}");
            assert_eq!(question.document, reference.document, "{id}");
            if !question.paragraphs.is_empty() {
                let supporting = question.paragraphs.iter().filter(|p| p.supporting);
                let ours: BTreeSet<_> =
                    supporting.map(|p| letters(&format!("{}{}", p.title, p.text))).collect();
                let theirs = reference.supporting_ids.iter().map(|id| letters(&corpus[id]));
                assert_eq!(ours, theirs.collect(), "{id}");
            }
            if !reference.supporting_titles.is_empty() {
                assert_eq!(question.supporting_titles, reference.supporting_titles, "{id}");
            }
        }
        assert_eq!(compared, if set.is_empty() { 0 } else { count }, "{file}");
    }
}
