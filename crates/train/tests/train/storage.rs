//! A whole run needs no disk.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;

use hopscotch_agent::Pack;
use hopscotch_data::{Directory, Storage};
use hopscotch_grad::Hardware;
use hopscotch_runtime::IndexRetriever;
use hopscotch_search::{Index, Passage};
use hopscotch_train::{Data, Recipe, Report, Setup, train};
use serde_json::{Value, json};

use crate::support::{InMemory, checkpoint, engine};

/// Offline and online stages, one of which hands questions on.
const RECIPE: &str = r#"
index = "toy"
save_seconds = 0
dev = { sets = ["dev"], method = "decompose", before = false }
stage = [
    { kind = "sft", sets = ["train"], epochs = 12, learning_rate = 0.01 },
    { kind = "acesearcher", sets = ["train"], questions = 4, temperature = 1.0 },
    { kind = "grpo", sets = ["acesearcher"], method = "decompose", batches = 2, batch = 2, ties = true },
]
"#;

fn setup() -> Setup {
    let facts: Vec<_> = (10..24).map(|n| (format!("b{n}"), ["red", "tan"][n % 2])).collect();
    let question = |(thing, colour): &(String, &str)| {
        let question = format!("Hue of {thing}?");
        let step = json!({"question": question, "answer": colour, "passage_id": thing});
        let metadata = json!({"decomposition": [step], "supporting_ids": [thing]});
        json!({"question": question, "golden_answers": [colour], "metadata": metadata})
    };
    let inputs = InMemory::default();
    for (name, own) in [("train", &facts[..12]), ("dev", &facts[12..])] {
        let records = own.iter().map(question).collect::<Value>();
        inputs.0.borrow_mut().insert(name.into(), records.to_string().into());
    }
    let (recipe, pack) =
        (Recipe::parse("toy", RECIPE, &[""; 0]).unwrap(), Pack::built_in("brief").unwrap());
    let (data, hardware) =
        (Data::read(&inputs, &recipe, &pack).unwrap(), Hardware::cpu(1).unwrap());
    let mut setup = Setup::new(recipe, data, pack, checkpoint("qwen2"), engine(), hardware);
    let passages: Vec<_> = facts.iter().map(|(id, text)| Passage::new(id, id, *text)).collect();
    let index = IndexRetriever::bm25(Index::new(passages.clone()).unwrap(), "toy");
    setup.search(Rc::new(index), passages);
    setup
}

/// Every file but those that hold times, or the lengths of logs that do.
fn contents(files: &dyn Storage, folder: &str) -> BTreeMap<String, Vec<u8>> {
    let mut all = BTreeMap::new();
    for name in files.list(folder) {
        let name = if folder.is_empty() { name } else { format!("{folder}/{name}") };
        if !files.is_file(&name) {
            all.extend(contents(files, &name));
        } else if ![".lock", "events", "metrics", "state"].iter().any(|it| name.starts_with(it)) {
            all.insert(name.clone(), files.read(&name).unwrap());
        }
    }
    all
}

#[test]
fn a_run_that_is_stopped_and_resumed_in_memory_leaves_the_files_of_one_on_disk() {
    let (setup, folder) = (setup(), tempfile::tempdir().unwrap());
    let (disk, memory) = (Directory::new(folder.path()), InMemory::default());
    let expected = train(&setup, &disk, |_| {}).unwrap();

    let stop = |report: Report| {
        assert!(!matches!(report, Report::Note(text) if text.starts_with("grpo, batch 2")));
    };
    assert!(catch_unwind(AssertUnwindSafe(|| train(&setup, &memory, stop))).is_err());
    assert_eq!(train(&setup, &memory, |_| {}).unwrap(), expected);

    let [on_disk, in_memory] = [&disk as &dyn Storage, &memory].map(|files| contents(files, ""));
    for name in
        ["rounds/grpo.adapter", "groups/grpo/batch-2.jsonl", "questions/acesearcher-1.jsonl"]
    {
        assert!(!in_memory[name].is_empty(), "{name}");
    }
    assert_eq!(Vec::from_iter(on_disk.keys()), Vec::from_iter(in_memory.keys()));
    assert!(on_disk == in_memory);
}
