//! Which reranker a session takes, and what the real one scores.

use hopscotch::agent::Reranker;
use hopscotch::engine::{Device, DeviceOptions};
use hopscotch::model::{Checkpoint, Preset};
use hopscotch::runtime::LocalReranker;
use hopscotch::{DeviceChoice, block_on};

use crate::ask::{ask, scene};
use crate::harness::{Sandbox, fixture, read_json, run};

const RAG: [&str; 3] = ["Who is Ada Stone?", "--method=rag", "--json"];

#[test]
fn a_local_model_reranks_only_with_a_cross_encoder_that_is_named() {
    let sandbox = scene();
    let with = |flags: &[&str]| ask(&sandbox, &[&RAG, flags].concat());
    let plain = with(&[]);
    assert!(!plain.stderr.contains("reranker"), "{}", plain.stderr);
    assert!(plain.json()["reranker"].is_null());
    let named = fixture("cross-encoder");
    assert_eq!(with(&["--reranker", &named]).json()["reranker"], named);

    with(&["--reranker", &named, "--prompts=paper"]).fails_with(&["leave --reranker out"]);
    with(&["--reranker", &fixture("bert")]).fails_with(&["not a cross-encoder"]);
    with(&["--reranker=nope"]).fails_with(&["--reranker takes", Preset::RERANKER]);
    with(&["--reranker", Preset::RERANKER]).fails_with(&["HF_HUB_OFFLINE", "--reranker none"]);
}

#[test]
fn a_preset_goes_on_without_a_reranker_that_cannot_be_had() {
    let sandbox = scene();
    // The tiny model stands in for the preset in the hub's cache.
    let cached = "hf/hub/models--HuggingFaceTB--SmolLM2-135M-Instruct";
    sandbox.write(&format!("{cached}/refs/main"), "abc");
    for name in sandbox.list("model") {
        let bytes = sandbox.read(&format!("model/{name}"));
        sandbox.write(&format!("{cached}/snapshots/abc/{name}"), bytes);
    }
    let flags = ["ask", "--index=corpus.index", "--device=cpu", "--adapter=none"];
    let ran = run(sandbox.command(&flags).args(RAG));
    assert_eq!(ran.stderr.matches("without the reranker").count(), 1, "{}", ran.stderr);
    assert!(ran.json()["reranker"].is_null());
    let ran = run(sandbox.command(&flags).args(RAG).arg("--reranker=none")).succeeds();
    assert!(!ran.stderr.contains("reranker"), "{}", ran.stderr);
}

#[test]
fn an_evaluation_resumes_with_its_own_reranker_and_no_other() {
    let sandbox = scene();
    sandbox.write("quiz.csv", "Question,Answer\nWho is Ada Stone?,a builder\n");
    let line = "quiz.csv --model=model --index=corpus.index --method=rag --device=cpu --json";
    let eval = |flags: &[&str]| run(sandbox.command(&["eval"]).args(line.split(' ')).args(flags));
    let named = fixture("cross-encoder");
    assert_eq!(eval(&["--out=run", "--reranker", &named]).json()["reranker"], named);
    assert_eq!(eval(&["--out=run"]).json()["reranker"], named);
    eval(&["--out=run", "--reranker=none"]).fails_with(&["other settings", "reranker"]);
}

#[test]
fn the_real_reranker_at_q8_gives_pytorchs_logits() {
    let sandbox = Sandbox::with_real_hub();
    sandbox.run(&["export", "--model", Preset::RERANKER, "--out", "reranker.gguf"]).succeeds();
    let checkpoint = block_on(Checkpoint::open_path(&sandbox.path("reranker.gguf"))).unwrap();
    let preset = Preset::find(Preset::RERANKER).unwrap();
    assert_eq!((checkpoint.config(), checkpoint.quant()), (&preset.config(), preset.quant));

    let options = DeviceOptions { choice: DeviceChoice::Cpu, ..Default::default() };
    let device = block_on(Device::open(&options)).unwrap();
    let reranker = block_on(LocalReranker::load(&device, &checkpoint, |_, _| {})).unwrap();
    let cases = read_json(fixture("ms-marco-minilm.json"));
    assert!(cases[0].is_object());
    for case in cases.as_array().unwrap() {
        let [query, text] = ["query", "text"].map(|key| case[key].as_str().unwrap());
        let logit = block_on(reranker.score(query, &[text.into()])).unwrap()[0];
        assert!(
            (f64::from(logit) - case["logit"].as_f64().unwrap()).abs() < 0.1,
            "{logit}: {case}"
        );
    }
}
