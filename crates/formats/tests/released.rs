//! The files that release 0.1.0 wrote open whole: written again, they lose nothing.
//! The binary's tests resume its runs.

use std::path::Path;

use hopscotch_agent::{Method, Pack, Trace};
use hopscotch_formats::{History, ManifestError, MetricsLine, RunManifest, Site, Tuning};
use hopscotch_model::{Adapter, Dtype};
use hopscotch_search::{Index, Mode, Passage};
use serde_json::{Value, json};

fn bytes(name: &str) -> Vec<u8> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/fixtures/release-0.1.0");
    std::fs::read(folder.join(name)).expect(name)
}

fn text(name: &str) -> String {
    String::from_utf8(bytes(name)).unwrap()
}

#[test]
fn each_kind_of_index_is_searched_and_is_written_back_whole() {
    for (name, mode, has_hnsw) in [
        ("bm25.index", Mode::Bm25, false),
        ("exact.index", Mode::Hybrid, false),
        ("hnsw.index", Mode::Hybrid, true),
    ] {
        let index = Index::from_bytes(name, &bytes(name)).unwrap();
        assert_eq!((index.mode(), index.has_hnsw(), index.passages().len()), (mode, has_hnsw, 10));
        let found = &index.passages()[index.bm25("b17", 1)[0].row as usize];
        assert_eq!(*found, Passage::new("b17", "b17", "tan").with_source("corpus.jsonl"));
        let again = Index::from_bytes(name, &index.to_bytes().unwrap()).unwrap();
        assert_eq!((again.passages(), again.vectors()), (index.passages(), index.vectors()));
        assert_eq!((again.embedder(), again.hnsw_seed()), (index.embedder(), index.hnsw_seed()));
        assert_eq!((again.mode(), again.bm25("tan b17", 9)), (mode, index.bm25("tan b17", 9)));
    }
}

#[test]
fn the_graph_finds_each_passage_by_its_own_vector() {
    let index = Index::from_bytes("hnsw.index", &bytes("hnsw.index")).unwrap();
    let vectors = index.vectors().unwrap();
    for (vector, row) in vectors.values().chunks(vectors.width()).zip(0..) {
        let query: Vec<f32> = vector.iter().map(|value| value.to_f32()).collect();
        assert_eq!(index.approximate(&query, 1).unwrap()[0].row, row);
    }
}

#[test]
fn the_adapter_has_its_provenance_and_is_written_back_to_the_byte() {
    let adapter = Adapter::from_compact("toy.adapter", &bytes("toy.adapter")).unwrap();
    let made = adapter.provenance();
    assert_eq!((adapter.base(), made.quant), (Some("qwen2"), Some(Dtype::F32)));
    assert_eq!(made.labelled, Some(vec!["toy".into()]));
    assert_eq!(made.pack_text, Some(text("run/prompts.toml")));
    assert!(adapter.to_compact().unwrap() == bytes("toy.adapter"));
}

#[test]
fn the_packs_keep_their_ids_and_their_methods() {
    use Method::*;
    for (name, id) in
        [("default-pack.toml", "default@dd9ae6d8"), ("run/prompts.toml", "brief@f38af2a1")]
    {
        let pack = Pack::parse(name, &text(name)).unwrap();
        assert_eq!(pack.id(), id);
        let all =
            [Decompose, Rag, ClosedBook, Verify, Program, Search, Ambiguous, Feedback, Propose];
        all.into_iter().for_each(|method| pack.check_method(method).unwrap());
    }
}

#[test]
fn a_trace_is_written_back_to_the_byte() {
    let stored = text("site/recordings/1.json");
    let trace: Trace = serde_json::from_str(&stored).unwrap();
    assert_eq!((&*trace.question, trace.steps().len()), ("Hue of b22?", 1));
    assert_eq!(serde_json::to_string(&trace).unwrap(), stored);
}

#[test]
fn a_runs_manifest_is_written_back_to_the_byte_and_an_evaluations_is_told_apart() {
    let manifest = RunManifest::parse(&text("run/run.json")).unwrap();
    assert_eq!((manifest.tuning, manifest.method), (Tuning::Lora, Some(Method::Decompose)));
    assert_eq!(manifest.to_json(), text("run/run.json"));
    assert!(matches!(RunManifest::parse(&text("eval/run.json")), Err(ManifestError::Eval)));
    let later = text("run/run.json").replace("\"version\": 1", "\"version\": 2");
    assert!(RunManifest::parse(&later).unwrap_err().to_string().starts_with("has version 2"));
}

#[test]
fn a_sites_settings_are_written_back_to_the_byte() {
    let published = Site::parse(&text("site/site.json")).unwrap().published.unwrap();
    assert_eq!(published.examples[0].recording.as_deref(), Some("recordings/1.json"));
    assert_eq!(Site::exported(published).to_json(), text("site/site.json"));
}

#[test]
fn a_log_keeps_every_key_and_makes_the_history_that_was_published() {
    let log = text("run/metrics.jsonl");
    let lines = log.lines().map(|line| {
        let (typed, plain): (MetricsLine, Value) =
            (serde_json::from_str(line).unwrap(), serde_json::from_str(line).unwrap());
        let written = MetricsLine::new(&typed.kind, &typed.stage, typed.step, &plain).to_json();
        assert_eq!(written, format!("{plain}\n"));
        typed
    });
    let (recipe, checkpoint) = ("toy".into(), Some("best".into()));
    let history = History { recipe, checkpoint, ..History::new(lines) };
    assert_eq!(history.to_json(), text("site/history.json"));
}

#[test]
fn a_history_keeps_every_key_and_gives_its_scores() {
    let stored = text("site/history.json");
    let history: History = serde_json::from_str(&stored).unwrap();
    assert_eq!(json!(history), serde_json::from_str::<Value>(&stored).unwrap());
    let [first, second] = &history.scores().unwrap()[..] else { panic!("not two") };
    assert_eq!((&*first.stage, first.step, first.by_set["toy"].by_type["hue"].n), ("sft", 70, 2));
    assert_eq!((second.scores.em, second.difference.as_ref().map(|it| it.high)), (0.5, Some(0.0)));
}
