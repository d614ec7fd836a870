//! `data get`, against a mock that stands for the hub and for every publisher.

use std::collections::{BTreeMap, BTreeSet};

use hopscotch_data::{Question, read_questions};
use serde_json::json;

use crate::data_sources::{AMBIGQA, GITHUB, HOTPOT_DEV, sources};
use crate::harness::{Ran, Sandbox, repository, run};
use crate::mock_hub::{Fault, MockHub};

const ADA: &str = "\"Ada Brook\"\nAda Brook founded Quillon. She was born in Marsby.";

struct Scene {
    sandbox: Sandbox,
    server: MockHub,
}

impl Scene {
    fn new() -> Self {
        Self { sandbox: Sandbox::new(), server: MockHub::start(sources()) }
    }

    fn get(&self, args: &[&str]) -> Ran {
        let mut command = self.sandbox.command(&[&["data", "get"], args].concat());
        command.env_remove("HF_HUB_OFFLINE").env("HF_ENDPOINT", &self.server.url);
        run(command.env("HOPSCOTCH_DATA_MIRROR", format!("{}/stored/", self.server.url)))
    }

    fn questions(&self, name: &str) -> Vec<Question> {
        read_questions(name, &self.sandbox.read(&format!("data/qa/{name}.jsonl"))).unwrap()
    }

    /// Contents by id. No id is there twice.
    fn corpus(&self) -> BTreeMap<String, String> {
        let mut corpus = BTreeMap::new();
        for part in self.sandbox.list("data/corpus") {
            let text =
                String::from_utf8(self.sandbox.read(&format!("data/corpus/{part}"))).unwrap();
            for line in text.lines() {
                let passage: BTreeMap<String, String> = serde_json::from_str(line).unwrap();
                assert_eq!(corpus.insert(passage["id"].clone(), passage["contents"].clone()), None);
            }
        }
        corpus
    }

    fn evidence(&self, question: &Question) -> Vec<String> {
        let corpus = self.corpus();
        question.supporting_ids.iter().map(|id| corpus[id].clone()).collect()
    }
}

#[test]
fn every_listed_set_is_written_with_its_credit() {
    let scene = Scene::new();
    let notes = scene.get(&["all"]).succeeds().stderr;
    let sets = scene.sandbox.run(&["data", "list", "--json"]).json();
    assert_eq!(sets.as_array().unwrap().len(), 18);
    for set in sets.as_array().unwrap() {
        let [name, authors, licence] =
            ["name", "authors", "licence"].map(|key| set[key].as_str().unwrap());
        assert!(notes.contains(&format!("{name}: {authors}. Licence: {licence}")), "{notes}");
        for split in set["splits"].as_array().unwrap() {
            let question = &scene.questions(&format!("{name}.{}", split.as_str().unwrap()))[0];
            assert!(question.id.starts_with(name) && !question.golden_answers.is_empty(), "{name}");
            let has_paragraphs = set["about"].as_str().unwrap().contains("paragraphs");
            assert_eq!(
                scene.evidence(question).len(),
                usize::from(has_paragraphs || name == "hover")
            );
        }
    }
    assert_eq!(scene.questions("ambigqa.dev")[0].answer_groups, [["Ada"], ["Bo"]]);
    assert_eq!(
        scene.questions("convfinqa.dev")[0].document.as_deref(),
        Some("year | sales\n2031 | 5")
    );
    assert_eq!(scene.questions("gsm8k.dev")[0].id, "gsm8k_test_1");
    let claims = scene.questions("hover.dev");
    assert_eq!(scene.evidence(&claims[0]), [ADA]);
    assert!(claims[1].supporting_ids.is_empty(), "part of its evidence is missing");
}

#[test]
fn a_later_set_keeps_the_ids_of_an_earlier_one_and_shares_its_passages() {
    let scene = Scene::new();
    assert_eq!(scene.get(&["HotpotQA", "--split", "dev", "--json"]).json()["passages"], 2);
    assert_eq!(scene.sandbox.list("data/qa"), ["hotpotqa.dev.jsonl"]);
    let first = scene.sandbox.read("data/corpus/wiki.part0.jsonl");
    assert_eq!(scene.get(&["musique", "--json"]).json()["passages"], 3);
    assert_eq!(scene.sandbox.read("data/corpus/wiki.part0.jsonl"), first);
    let [hotpot, musique] =
        ["hotpotqa.dev", "musique.dev"].map(|set| scene.questions(set).remove(0));
    assert_eq!(scene.evidence(&hotpot), [ADA]);
    assert_eq!(hotpot.metadata["context_ids"], json!(["0", "1"]));
    assert_eq!(hotpot.metadata["supporting_facts"][0]["passage_id"], "1");
    assert_eq!(musique.supporting_ids, hotpot.supporting_ids);
    assert_eq!(musique.metadata["decomposition"][0]["passage_id"], "1");
    let index = ["index", "data/corpus", "--out", "index", "--retriever", "bm25", "--json"];
    assert_eq!(scene.sandbox.run(&index).json()["passages"], 3);
}

#[test]
fn what_is_there_is_kept_and_what_was_downloaded_is_reused_offline() {
    let scene = Scene::new();
    scene.sandbox.write("data/qa/squad.train.jsonl", "mine");
    assert!(scene.get(&["squad", "2wiki"]).succeeds().stdout.contains("already there"));
    assert_eq!(scene.sandbox.read("data/qa/squad.train.jsonl"), b"mine");
    let again = ["data", "get", "2wiki", "squad", "--split", "dev", "--out", "again"];
    scene.sandbox.run(&again).succeeds();
    let [first, second] =
        ["data", "again"].map(|out| scene.sandbox.read(&format!("{out}/qa/squad.dev.jsonl")));
    assert_eq!(first, second);
    scene.sandbox.run(&["data", "get", "gsm8k"]).fails_with(&["gsm8k", "HF_HUB_OFFLINE"]);
}

#[test]
fn a_broken_download_writes_nothing_and_then_resumes() {
    for (set, file) in [("ambigqa", AMBIGQA), ("popqa", "test.tsv")] {
        let scene = Scene::new();
        scene.server.state().fault = Fault::CutThenRefuse;
        scene.get(&[set]).fails_with(&["cannot download", file]);
        assert_eq!(scene.sandbox.list("data/qa"), [""; 0]);
        scene.server.state().fault = Fault::None;
        scene.get(&[set]).succeeds();
        let half = scene.server.state().files[file].len() / 2;
        let last = scene.server.downloads(file).pop().unwrap();
        assert_eq!(last.headers["range"], format!("bytes={half}-"));
    }
}

#[test]
fn the_publisher_stands_in_for_the_hub_and_never_sees_its_token() {
    let scene = Scene::new();
    let file = scene.server.state().files.remove(HOTPOT_DEV).unwrap();
    let place = format!("curtis.ml.cmu.edu/datasets/hotpot/{HOTPOT_DEV}");
    let publisher = MockHub::start([(place, file)].into());
    let mut command = scene.sandbox.command(&["data", "get", "hotpotqa", "--split", "dev"]);
    command.env_remove("HF_HUB_OFFLINE").env("HF_ENDPOINT", &scene.server.url);
    command.env("HOPSCOTCH_DATA_MIRROR", format!("{}/stored", publisher.url));
    run(command.env("HF_TOKEN", "secret")).succeeds();
    assert_eq!(scene.server.state().seen[0].headers["authorization"], "Bearer secret");
    assert_eq!(publisher.downloads(HOTPOT_DEV).len(), 1);
    assert!(publisher.state().seen.iter().all(|seen| !seen.headers.contains_key("authorization")));
}

#[test]
fn bad_names_sources_and_folders_are_explained() {
    let scene = Scene::new();
    scene.get(&["nq", "hotpot"]).fails_with(&["no data set \"hotpot\"", "hotpotqa"]);
    scene.get(&["popqa", "--split", "train"]).fails_with(&["only a dev split"]);
    scene.sandbox.write("file", "");
    scene.get(&["nq", "--out", "file"]).fails_with(&["cannot write"]);
    scene.sandbox.write("other/corpus/a.jsonl", "\n{}");
    scene.get(&["nq", "--out", "other"]).fails_with(&["a.jsonl, line 2"]);
    assert!(scene.server.state().seen.is_empty());

    scene
        .server
        .state()
        .files
        .insert("nq/test.jsonl".into(), b"{\"question\": \"Who?\"}\n{}".into());
    scene.get(&["nq"]).fails_with(&["test.jsonl, line 2", "download it again"]);
    scene.server.state().files.get_mut(AMBIGQA).unwrap()[60] ^= 1;
    scene.get(&["ambigqa", "--split", "train"]).fails_with(&["archive is damaged"]);
    scene.server.state().fault = Fault::Portal;
    scene.get(&["gsm8k"]).fails_with(&["web page"]);
    assert_eq!(scene.sandbox.list("data/qa"), [""; 0]);
}

#[test]
#[ignore = "needs ../shared/data"]
fn real_records_find_the_passages_that_another_program_pooled_for_them() {
    let shared = |path: &str| std::fs::read(repository("../shared/data").join(path)).unwrap();
    let scene = Scene::new();
    for part in ["corpus/wiki.part0.jsonl", "corpus/wiki.part1.jsonl"] {
        scene.sandbox.write(&format!("data/{part}"), shared(part));
    }
    let squad = format!("{GITHUB}/rajpurkar/SQuAD-explorer/master/dataset/dev-v1.1.json");
    for (set, address, native) in [
        ("hotpotqa", HOTPOT_DEV, "hotpotqa.json"),
        ("2wikimultihopqa", "dev.json", "2wikimultihopqa.json"),
        ("musique", "musique_ans_v1.0_dev.jsonl", "musique.jsonl"),
        ("squad", &squad, "squad.json"),
    ] {
        scene.server.state().files.insert(address.into(), shared(&format!("native/{native}")));
        scene.get(&[set, "--split", "dev"]).succeeds();
        let both = ["train", "dev"].map(|split| shared(&format!("qa/{set}.{split}.jsonl")));
        let references = read_questions(set, &both.concat()).unwrap();
        let sorted = |question: &Question| BTreeSet::from_iter(question.supporting_ids.clone());
        for question in scene.questions(&format!("{set}.dev")) {
            let reference = references.iter().find(|r| r.id == question.id).expect(&question.id);
            assert_eq!(sorted(&question), sorted(reference), "{}", question.id);
        }
    }
}
