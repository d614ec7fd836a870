//! Downloads, against a hub on loopback.

use std::process::Command;

use serde_json::json;

use crate::harness::{Ran, Sandbox, fixture, run};
use crate::mock_hub::{COMMIT, Fault, MockHub, REPOSITORY, sha256};

const STORE: &str = "hf/hub/models--acme--tiny";
const WEIGHTS: &str = "model.safetensors";

struct Scene {
    hub: MockHub,
    sandbox: Sandbox,
    folder: String,
}

impl Scene {
    fn new() -> Self {
        Self::serving("qwen2")
    }

    fn serving(name: &str) -> Self {
        let folder = fixture(name);
        Self { hub: MockHub::serving(folder.as_ref()), sandbox: Sandbox::new(), folder }
    }

    fn with_fault(fault: Fault) -> Self {
        let scene = Self::new();
        scene.hub.state().fault = fault;
        scene
    }

    fn command(&self, model: &str) -> Command {
        let args = ["generate", "Hello", "--max-tokens", "3", "--device", "cpu", "--json"];
        let mut command = self.sandbox.command(&args);
        command.args(["--model", model]);
        command.env("HF_ENDPOINT", format!("{}/", self.hub.url)).env_remove("HF_HUB_OFFLINE");
        command
    }

    fn generate(&self) -> Ran {
        run(&mut self.command(REPOSITORY))
    }

    /// Asserts that the run gave what the same files give from a folder.
    #[track_caller]
    fn assert_right(&self, ran: Ran) {
        let local = run(&mut self.command(&self.folder)).json();
        assert_eq!(ran.json()["logprobs"], local["logprobs"]);
    }

    fn weights(&self) -> Vec<u8> {
        self.hub.state().files[WEIGHTS].clone()
    }

    fn blob(&self) -> String {
        format!("{STORE}/blobs/{}", sha256(&self.weights()))
    }

    fn heal(&self) {
        let mut state = self.hub.state();
        state.fault = Fault::None;
        state.seen.clear();
    }
}

#[test]
fn a_download_lands_in_the_standard_layout() {
    let scene = Scene::new();
    scene.assert_right(scene.generate());
    assert_eq!(scene.sandbox.read(&format!("{STORE}/refs/main")), COMMIT.as_bytes());
    assert!(scene.sandbox.read(&scene.blob()) == scene.weights());
    #[cfg(unix)]
    assert_eq!(
        scene.sandbox.path(&format!("{STORE}/snapshots/{COMMIT}/{WEIGHTS}")).read_link().unwrap(),
        std::path::Path::new("../../blobs").join(sha256(&scene.weights()))
    );
}

#[test]
fn the_cache_variables_are_followed_and_huge_timeouts_accepted() {
    let scene = Scene::new();
    let mut command = scene.command(REPOSITORY);
    command.env("HF_HUB_ETAG_TIMEOUT", "1500000000").env("HF_HUB_DOWNLOAD_TIMEOUT", "1e400");
    run(command.env_remove("HF_HOME").env("XDG_CACHE_HOME", "xdg")).succeeds();
    assert!(scene.sandbox.path("xdg/huggingface/hub/models--acme--tiny/refs/main").is_file());
    run(command.env("HF_HUB_CACHE", "elsewhere")).succeeds();
    assert!(scene.sandbox.path("elsewhere/models--acme--tiny/refs/main").is_file());
}

#[test]
fn a_cached_model_needs_no_hub() {
    let scene = Scene::new();
    scene.generate().succeeds();
    scene.heal();
    scene.hub.state().fault = Fault::Status(429);
    scene.assert_right(scene.generate());
    scene.assert_right(run(scene.command(REPOSITORY).env("HF_HUB_OFFLINE", "1")));
    assert!(scene.hub.state().seen.is_empty());
}

#[test]
fn offline_mode_makes_no_request() {
    let scene = Scene::new();
    run(scene.command(REPOSITORY).env("HF_HUB_OFFLINE", "true"))
        .fails_with(&[REPOSITORY, "HF_HUB_OFFLINE"]);
    assert!(scene.hub.state().seen.is_empty());
}

#[test]
fn a_refusal_names_the_repository_and_the_cure() {
    Scene::with_fault(Fault::Status(401)).generate().fails_with(&[REPOSITORY, "401", "HF_TOKEN"]);
    Scene::with_fault(Fault::Status(429)).generate().fails_with(&[REPOSITORY, "429", "wait"]);
    run(&mut Scene::new().command("acme/other")).fails_with(&["acme/other", "no such repository"]);
}

#[test]
fn an_interrupted_download_resumes_where_it_stopped() {
    let scene = Scene::with_fault(Fault::CutThenRefuse);
    scene.generate().fails_with(&[WEIGHTS]);
    assert!(!scene.sandbox.path(&scene.blob()).exists());
    scene.heal();
    scene.assert_right(scene.generate());
    let requests = scene.hub.downloads(WEIGHTS);
    assert_eq!(requests.len(), 1);
    assert_eq!(requests[0].headers["range"], format!("bytes={}-", scene.weights().len() / 2));
}

#[test]
fn a_connection_that_keeps_dropping_still_finishes() {
    let scene = Scene::with_fault(Fault::Flaky);
    scene.assert_right(scene.generate());
    assert!(scene.hub.downloads(WEIGHTS).len() >= 3);
}

#[test]
fn a_damaged_or_unusable_partial_file_is_replaced() {
    for (fault, length) in
        [(Fault::None, 1000), (Fault::IgnoreRanges, 1000), (Fault::None, 1 << 23)]
    {
        let scene = Scene::with_fault(fault);
        scene.sandbox.write(&format!("{}.incomplete", scene.blob()), vec![7; length]);
        scene.assert_right(scene.generate());
    }
}

#[test]
fn wrong_bytes_and_web_pages_never_enter_the_cache() {
    let faults = [
        (Fault::Corrupt, "SHA-256"),
        (Fault::Portal, "web page"),
        (Fault::DisguisedPortal, "web page"),
    ];
    for (fault, cause) in faults {
        let scene = Scene::with_fault(fault);
        scene.generate().fails_with(&[REPOSITORY, cause]);
        assert!(!scene.sandbox.path(&scene.blob()).exists());
        scene.heal();
        scene.assert_right(scene.generate());
    }
}

#[test]
fn the_token_goes_to_the_hub_and_not_where_it_redirects() {
    for from_file in [false, true] {
        let (scene, storage) = (Scene::new(), MockHub::serving(fixture("qwen2").as_ref()));
        scene.hub.state().storage = Some(storage.url.clone());
        let mut command = scene.command(REPOSITORY);
        if from_file {
            scene.sandbox.write("token", "made-up\r\n");
            command.env("HF_TOKEN_PATH", "token");
        } else {
            command.env("HF_TOKEN", "made-up");
        }
        scene.assert_right(run(&mut command));
        assert!(scene.sandbox.path(&scene.blob()).is_file());
        assert!(
            scene.hub.state().seen.iter().all(|r| r.headers["authorization"] == "Bearer made-up")
        );
        assert_eq!(storage.downloads(WEIGHTS).len(), 1);
        assert!(storage.state().seen.iter().all(|r| !r.headers.contains_key("authorization")));
    }
}

#[test]
fn two_processes_share_one_download() {
    let scene = Scene::new();
    std::thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| scene.assert_right(scene.generate()));
        }
    });
    assert_eq!(scene.hub.downloads(WEIGHTS).len(), 1);
}

#[test]
fn a_sharded_model_runs_only_once_every_shard_has_come() {
    let scene = Scene::serving("llama");
    let last = "model-00003-of-00003.safetensors".to_owned();
    let bytes = scene.hub.state().files.remove(&last).unwrap();
    scene.generate().fails_with(&[&last]);
    scene.hub.state().files.insert(last, bytes);
    scene.assert_right(scene.generate());
    scene.assert_right(run(scene.command(REPOSITORY).env("HF_HUB_OFFLINE", "1")));
}

#[test]
fn a_shard_outside_the_repository_is_refused() {
    let scene = Scene::serving("llama");
    let index = json!({"weight_map": {"x": "../../x.safetensors"}}).to_string();
    scene.hub.state().files.insert(format!("{WEIGHTS}.index.json"), index.into_bytes());
    scene.generate().fails_with(&["../../x.safetensors", "not a shard"]);
}

#[test]
fn an_unknown_architecture_is_refused_before_its_weights_are_fetched() {
    let scene = Scene::new();
    let config = json!({"model_type": "mamba", "architectures": ["MambaForCausalLM"]});
    scene.hub.state().files.insert("config.json".into(), config.to_string().into_bytes());
    scene.generate().fails_with(&["mamba"]);
    assert!(scene.hub.downloads(WEIGHTS).is_empty());
}

#[test]
fn a_gguf_repository_is_picked_from_by_quantisation_or_name() {
    let scene = Scene::new();
    scene.hub.state().files.clear();
    for (quant, name) in
        [("q4_0", "Tiny-Q4_0.gguf"), ("q8_0", "Tiny-Q8_0.gguf"), ("f16", "a/fp16.gguf")]
    {
        let model = fixture("qwen2");
        scene
            .sandbox
            .run(&["export", "--model", &model, "--quant", quant, "--out", name])
            .succeeds();
        scene.hub.state().files.insert(name.into(), scene.sandbox.read(name));
    }
    scene.hub.state().files.insert("Tiny-Q6_K-00001-of-00002.gguf".into(), vec![]);
    let command = |choice: &str| scene.command(&format!("{REPOSITORY}{choice}"));
    for (choice, quant) in
        [("", "q4_0"), (":q8_0", "q8_0"), (":Tiny-Q8_0.gguf", "q8_0"), (":F16", "f16")]
    {
        assert_eq!(run(&mut command(choice)).json()["quant"], quant);
        assert_eq!(run(command(choice).env("HF_HUB_OFFLINE", "1")).json()["quant"], quant);
    }
    run(&mut command(":q5_0")).fails_with(&["q5_0", "Tiny-Q4_0.gguf"]);
    run(&mut command(":q6_k")).fails_with(&["split GGUF"]);
}

#[test]
fn a_quantised_model_is_cached_and_made_again_if_damaged() {
    let scene = Scene::new();
    let generate = || run(scene.command(REPOSITORY).args(["--quant", "q8_0"])).succeeds();
    let first = generate();
    assert!(first.stderr.contains("Converting"), "{}", first.stderr);
    let second = generate();
    assert!(!second.stderr.contains("Converting"), "{}", second.stderr);
    assert_eq!(second.stdout, first.stdout);

    let cached = scene.sandbox.list("cache/models").into_iter().find(|n| n.ends_with(".gguf"));
    let cached = format!("cache/models/{}", cached.unwrap());
    let bytes = scene.sandbox.read(&cached);
    scene.sandbox.write(&cached, &bytes[..bytes.len() / 2]);
    assert_eq!(generate().stdout, first.stdout);
    assert!(scene.sandbox.read(&cached) == bytes);
}

#[test]
fn a_cache_that_cannot_be_written_only_costs_time() {
    let scene = Scene::new();
    scene.sandbox.write("cache", "a file, not a folder");
    let ran = run(scene.command(REPOSITORY).args(["--quant", "q8_0"]));
    assert!(ran.stderr.contains("HOPSCOTCH_CACHE"), "{}", ran.stderr);
    assert_eq!(ran.json()["quant"], "q8_0");
}

#[cfg(unix)]
#[test]
fn a_cache_that_fills_up_only_costs_time() {
    let scene = Scene::new();
    scene.generate().succeeds();
    let mut quantised = scene.command(REPOSITORY);
    quantised.args(["--quant", "q8_0"]);
    let ran = crate::interruptions::with_room(quantised, 1000);
    assert!(ran.stderr.contains("HOPSCOTCH_CACHE"), "{}", ran.stderr);
    assert_eq!(ran.json()["quant"], "q8_0");
    assert!(scene.sandbox.list("cache/models").iter().all(|name| name.ends_with(".lock")));
}

const PRESET: &str = "smollm2-1.7b";
const PUBLISHED: &str = "smollm2-1.7b-instruct-q4_k_m.gguf";

/// A hub with one of the preset's two repositories, which holds the tiny Llama.
fn publishing(suffix: &str) -> Scene {
    let scene = Scene::serving("llama");
    let mut state = scene.hub.state();
    state.repository = Some(format!("HuggingFaceTB/SmolLM2-1.7B-Instruct{suffix}"));
    state.files.insert(PUBLISHED.into(), std::fs::read(fixture("llama.q8_0.gguf")).unwrap());
    drop(state);
    scene
}

#[test]
fn a_preset_takes_its_published_gguf_once_unless_a_type_is_asked_for() {
    let scene = publishing("-GGUF");
    let local = run(&mut scene.command(&fixture("llama.q8_0.gguf"))).json();
    assert_eq!(run(&mut scene.command(PRESET)).json()["logprobs"], local["logprobs"]);
    scene.heal();
    assert_eq!(run(&mut scene.command(PRESET)).json()["logprobs"], local["logprobs"]);
    assert!(scene.hub.state().seen.is_empty());
    run(scene.command(PRESET).args(["--quant", "q4_0"])).fails_with(&["cannot download"]);
}

#[test]
fn safetensors_stand_in_for_a_gguf_that_is_refused_and_then_cost_no_request() {
    let scene = publishing("");
    let ran = run(&mut scene.command(PRESET));
    assert!(ran.stderr.contains("safetensors stand in"), "{}", ran.stderr);
    assert_eq!(ran.json()["quant"], "q4_0");
    scene.heal();
    assert_eq!(run(&mut scene.command(PRESET)).json()["quant"], "q4_0");
    assert!(scene.hub.state().seen.is_empty());

    let gated = publishing("-GGUF");
    gated.hub.state().fault = Fault::Status(403);
    assert!(run(&mut gated.command(PRESET)).stderr.contains("safetensors stand in"));
}

#[test]
fn a_broken_download_of_the_gguf_does_not_start_the_larger_one() {
    let scene = publishing("-GGUF");
    scene.hub.state().fault = Fault::Corrupt;
    run(&mut scene.command(PRESET)).fails_with(&["SHA-256"]);
    assert!(scene.hub.state().seen.iter().all(|seen| seen.path.contains("-GGUF/")));
}
