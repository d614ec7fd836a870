//! `export --format site`, with a stand-in for the page. `tests/` opens real ones in Chromium.

use std::path::Path;

use serde_json::{Value, json};

use crate::harness::{Ran, Sandbox, fixture, read_json, repository, run};
use crate::runs::{set, with_runs};

const QUESTION: &str = "Who built the bridge?";

fn with_page() -> Sandbox {
    let sandbox = with_runs();
    let html = std::fs::read_to_string(repository("web/index.html")).unwrap();
    sandbox.write("dist/index.html", html + "<script>init('./page-1_bg.wasm')</script>");
    let panic = format!("at {}/src/lib.rs", sandbox.path("cargo/registry").display());
    for name in ["page-1_bg.wasm", "worker_bg.wasm"] {
        sandbox.write(&format!("dist/{name}"), &panic);
    }
    for name in ["start-worker.js", "worker.js", "offline.js", "sample.index", "models/other.gguf"]
    {
        sandbox.write(&format!("dist/{name}"), "");
    }
    sandbox
}

fn export(sandbox: &Sandbox, flags: &[&str]) -> Ran {
    let fixed = ["export", "--format", "site", "--device", "cpu", "--json", "--out", "lora/site"];
    run(sandbox.command(&[&fixed, flags].concat()).env("CARGO_HOME", sandbox.path("cargo")))
}

fn published(sandbox: &Sandbox) -> Value {
    read_json(sandbox.path("lora/site/site.json"))["published"].take()
}

/// The files under `folder` that hold `text`.
fn holding(folder: &Path, text: &str) -> Vec<String> {
    let search = |path: std::path::PathBuf| match std::fs::read(&path) {
        Ok(bytes) if String::from_utf8_lossy(&bytes).contains(text) => {
            vec![path.display().to_string()]
        }
        Ok(_) => Vec::new(),
        Err(_) => holding(&path, text),
    };
    folder.read_dir().unwrap().flat_map(|entry| search(entry.unwrap().path())).collect()
}

#[test]
fn a_site_has_the_page_the_checkpoint_the_index_recordings_and_the_history() {
    let sandbox = with_page();
    sandbox.write("more.txt", format!("\u{feff}Where is Marlow?\r\n\r\n {QUESTION}\r\n"));
    let flags = ["lora", "--title", "Bridges", "--example", QUESTION, "--examples", "more.txt"];
    let ran = export(&sandbox, &flags);
    assert!(
        ran.stderr.contains("read these documents in full:\n  corpus.jsonl (3 passages)"),
        "{ran:?}"
    );
    let paths = ran.json();
    let names = paths.as_array().unwrap().iter().map(|path| &path.as_str().unwrap()[10..]);
    let mut names: Vec<_> = names.collect();
    names.sort();
    assert_eq!(
        names.join(" "),
        "checkpoint.adapter checksums.json corpus.index documents.txt history.json index.html \
         models/base.f32.gguf models/bert-embedder.f16.gguf offline.js page-1_bg.wasm prompts.toml \
         recordings/1.json recordings/2.json site.json start-worker.js worker.js worker_bg.wasm"
    );
    let listed = read_json(sandbox.path("lora/site/checksums.json"))["files"].take();
    assert_eq!(
        listed.as_object().unwrap().keys().collect::<Vec<_>>(),
        [
            "checkpoint.adapter",
            "corpus.index",
            "models/base.f32.gguf",
            "models/bert-embedder.f16.gguf"
        ]
    );
    let site = published(&sandbox);
    assert_eq!((&site["title"], &site["method"]), (&json!("Bridges"), &json!("rag")));
    assert_eq!(site["examples"][1]["question"], "Where is Marlow?");

    let flags = ["--adapter", "lora", "--index", "corpus.index", "--method", "rag", "--json"];
    let fixed = ["ask", QUESTION, "--device", "cpu", "--context", "2048"];
    let native = sandbox.run(&[&fixed[..], &flags].concat()).json();
    let recorded = read_json(sandbox.path("lora/site/recordings/1.json"));
    let reply = |trace: &Value| {
        trace["events"].as_array().unwrap().last().unwrap()["generation"]["ids"].clone()
    };
    assert!(reply(&recorded).is_array());
    assert_eq!(reply(&recorded), reply(&native["trace"]));
    assert_eq!(recorded["origin"]["pack"], native["trace"]["origin"]["pack"]);

    let history = read_json(sandbox.path("lora/site/history.json"));
    for _ in ["new", "replaced"] {
        sandbox.run(&["export", "lora", "--format", "history", "--out", "curves.json"]).succeeds();
        assert_eq!(read_json(sandbox.path("curves.json")), history);
    }
    assert_eq!((&history["version"], &history["checkpoint"]), (&json!(1), &json!("best")));
    assert_eq!(history["evaluations"][1]["difference"]["low"], 0.1);
    assert_eq!(
        history["training"],
        json!([{"kind": "step", "stage": "sft", "step": 1, "loss": 2.5}])
    );
}

#[test]
fn a_site_holds_no_local_path_and_no_training_data() {
    let sandbox = with_page();
    // Two files of one name make the index keep their whole paths, in ids and in sources.
    let notes = ["a/notes.txt", "b/notes.txt"].map(|name| {
        sandbox.write(name, "Ada Stone built the bridge.");
        sandbox.path(name).display().to_string()
    });
    let sources = [
        r"C:\Users\ada\x.pdf",
        "file:///home/ada/x.md",
        "../ada/y",
        "https://example.org/a/b.html",
        "AC/DC",
    ];
    let rows = sources.map(|source| json!({"text": "A bridge.", "source": source}).to_string());
    sandbox.write("rows.jsonl", rows.join("\n"));
    let flags = ["--hnsw", "--embedder", &fixture("bert"), "--out", "own.index"];
    sandbox.run(&[&["index", &notes[0], &notes[1], "rows.jsonl"], &flags[..]].concat()).succeeds();
    let root = sandbox.path("").display().to_string();
    assert!(String::from_utf8_lossy(&sandbox.read("own.index")).contains(&root));

    sandbox.copy_fixture("qwen2/adapter", "peft");
    let mut config = read_json(sandbox.path("peft/adapter_config.json"));
    config["base_model_name_or_path"] = json!(sandbox.path("base"));
    sandbox.write("peft/adapter_config.json", config.to_string());
    let [lora, full, peft, index] =
        ["lora", "full", "peft", "own.index"].map(|name| format!("{root}{name}"));
    for subject in [&[&lora[..]][..], &[&full], &["--adapter", &peft]] {
        export(&sandbox, &[subject, &["--index", &index, "--example", QUESTION]].concat())
            .succeeds();
        for private in [&root, env!("CARGO_MANIFEST_DIR"), "/fixtures", "ada/", r"ada\", "SECRET"] {
            assert_eq!(holding(&sandbox.path("lora/site"), private), [""; 0], "{private}");
        }
    }
    assert_eq!(
        String::from_utf8(sandbox.read("lora/site/documents.txt")).unwrap(),
        "AC/DC (1 passage)\nhttps://example.org/a/b.html (1 passage)\nnotes.txt (1 passage)\n\
         notes.txt (2) (1 passage)\nx.md (1 passage)\nx.pdf (1 passage)\ny (1 passage)\n"
    );
}

#[test]
fn exporting_again_replaces_the_last_export_and_only_that() {
    let sandbox = with_page();
    export(&sandbox, &["lora", "--example", QUESTION]).succeeds();
    sandbox.write("lora/site/CNAME", "example.org");
    let before = sandbox.list("lora/site");
    export(&sandbox, &["lora", "--model", &fixture("llama")]).fails_with(&["does not fit"]);
    assert_eq!(sandbox.list("lora/site"), before);

    export(&sandbox, &["full", "--retriever", "bm25", "--page", "lora/site"]).succeeds();
    let site = published(&sandbox);
    assert_eq!((&site["adapter"], &site["embedder"]), (&json!(null), &json!(null)));
    assert_eq!(sandbox.list("lora/site/models"), ["base-tuned.q8_0.gguf"]);
    let gone: Vec<_> =
        before.iter().filter(|name| !sandbox.list("lora/site").contains(name)).collect();
    assert_eq!(gone, ["checkpoint.adapter", "recordings"]);

    for folder in ["lora", "dist", "."] {
        let before = sandbox.list(folder);
        sandbox
            .run(&["export", "full", "--format", "site", "--out", folder])
            .fails_with(&["new or empty folder"]);
        assert_eq!(sandbox.list(folder), before);
    }
}

#[test]
fn the_samples_site_offers_some_of_its_questions() {
    let sandbox = with_page();
    set(&sandbox, "lora", "index", json!("sample"));
    set(&sandbox, "lora", "retriever", json!("bm25"));
    export(&sandbox, &["lora"]).succeeds();
    assert_eq!(published(&sandbox)["examples"].as_array().unwrap().len(), 3);
}

#[test]
fn what_a_site_lacks_is_explained_before_anything_is_written() {
    let sandbox = with_page();
    sandbox.write("old/index.html", "<title>Hopscotch</title>");
    sandbox.write("many.txt", (0..21).map(|n| format!("Who is {n}?\n")).collect::<String>());
    for (flags, phrases) in [
        (["--page", "nowhere"], ["nowhere", "scripts/serve --build-only"]),
        (["--page", "old"], ["another version", "--page DIR"]),
        (["--index", "wikipedia"], ["cannot search", "hopscotch index"]),
        (["--example", " "], ["--example", "empty"]),
        (["--examples", "many.txt"], ["21 examples", "fewer"]),
        (["--title", " "], ["--title", "empty"]),
        (["--prompts", "dr-zero"], ["dr-zero", "no [rag] section"]),
    ] {
        export(&sandbox, &[&["lora"], &flags[..]].concat()).fails_with(&phrases);
    }
    std::fs::remove_file(sandbox.path("corpus.index")).unwrap();
    export(&sandbox, &["lora"]).fails_with(&["the run's index", "--index", "corpus.index"]);
    assert!(!sandbox.path("lora/site").exists());
}

#[test]
fn a_site_of_a_local_model_has_a_reranker_only_if_one_is_named() {
    let sandbox = with_page();
    let flags = ["lora", "--prompts", "default", "--example", QUESTION];
    export(&sandbox, &flags).succeeds();
    assert!(published(&sandbox).get("reranker").is_none());

    export(&sandbox, &[&flags[..], &["--reranker", &fixture("cross-encoder")]].concat()).succeeds();
    let file = "cross-encoder-reranker.f16.gguf";
    assert_eq!(published(&sandbox)["reranker"], file);
    let listed = read_json(sandbox.path("lora/site/checksums.json"));
    assert!(listed["files"][format!("models/{file}")].is_object(), "{listed}");
}
