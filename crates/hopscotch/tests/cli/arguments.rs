//! Mistakes on the command line, which must cost no download.

use crate::harness::{Sandbox, fixture, run};
use crate::mock_hub::MockHub;

#[test]
fn bad_arguments_are_explained_before_any_request() {
    let (sandbox, hub) = (Sandbox::new(), MockHub::start(Default::default()));
    sandbox.write("notes.txt", "Some notes.");
    sandbox.write("broken.toml", "[decompose");
    sandbox.write("broken.jsonl", "{\"question\": \"Who?\"}\n{\"question\": 3}\n");
    let cases: &[(&[&str], &[&str])] = &[
        (&["ask", ""], &["question is empty"]),
        (&["ask", " \n\t"], &["question is empty"]),
        (&["ask", "-"], &["question is empty"]),
        (&["ask", "Who?", "--method", "guess"], &["guess", "decompose"]),
        (&["ask", "Who?", "--index", "missing.index"], &["missing.index"]),
        (&["ask", "Who?", "--index", "notes.txt"], &["notes.txt", "index"]),
        (&["ask", "Who?", "--index", "ftp://127.0.0.1"], &["must be like http://"]),
        (&["ask", "Who?", "--prompts", "broken.toml"], &["broken.toml"]),
        (&["ask", "Who?", "--prompts", "dr-zero"], &["no [decompose] section"]),
        (&["ask", "Who?", "--document", "missing.csv"], &["missing.csv"]),
        (&["propose", " "], &["passage is empty"]),
        (&["ask", "Who?", "--adapter", "round-9"], &["round-9", "best or none"]),
        (&["eval", "broken.jsonl"], &["broken.jsonl, line 2"]),
        (&["generate", ""], &["prompt is empty"]),
        (&["generate", "Hi", "--model", "smol"], &["smol", "smollm2-135m"]),
        (&["generate", "Hi", "--model", "models/gone.gguf"], &["models/gone.gguf", "no such file"]),
        (&["generate", "Hi", "--model", "ftp://127.0.0.1/v1"], &["must be like http://"]),
        (&["generate", "Hi", "--model", "e5-small"], &["e5-small", "language model"]),
        (&["generate", "Hi", "--quant", "q6_k"], &["q6_k", "q8_0"]),
        (&["generate", "Hi", "--temperature", "-1"], &["--temperature"]),
        (&["generate", "Hi", "--temperature", "nan"], &["--temperature"]),
        (&["generate", "Hi", "--top-p", "0"], &["--top-p"]),
        (&["generate", "Hi", "--max-tokens", "0"], &["--max-tokens"]),
        (&["generate", "Hi", "--stop", ""], &["--stop"]),
        (&["generate", "Hi", "--threads", "0"], &["--threads"]),
        (&["generate", "Hi", "--device", "tpu"], &["tpu", "cpu"]),
        (&["generate", "Hi", "--context", "99999"], &["--context", "8192"]),
        (&["search", " "], &["query is empty"]),
        (&["search", "river", "-k", "0"], &["-k"]),
        (&["search", "river", "-k", "300"], &["256"]),
        (&["index", "gone.txt", "--out", "a.index"], &["gone.txt"]),
        (&["index", "notes.txt", "--out", "notes.txt"], &["notes.txt", "--out"]),
        (&["index", "notes.txt", "--out", "notes.txt/a.index"], &["cannot write"]),
        (&["index", "notes.txt", "--out", "a.index", "--embedder", "smollm2-135m"], &["e5-small"]),
        (&["export", "--model", "smollm2-135m", "--out", "."], &["is a folder"]),
        (&["export", "--model", "e5-small", "--synthetic", "--out", "a.gguf"], &["--synthetic"]),
        (&["bench", "--model", "acme/tiny", "--synthetic"], &["--synthetic", "preset"]),
        (&["bench", "--batch", "0"], &["--batch"]),
        (&["bench", "--prompt", "99999"], &["--prompt", "context"]),
        (&["perplexity", "gone.txt"], &["gone.txt"]),
        (&["perplexity", "notes.txt", "--chunk", "1"], &["--chunk"]),
    ];
    for (args, phrases) in cases {
        let mut command = sandbox.command(args);
        run(command.env("HF_ENDPOINT", &hub.url).env_remove("HF_HUB_OFFLINE")).fails_with(phrases);
        assert!(hub.state().seen.is_empty(), "{args:?}");
    }
    assert_eq!(sandbox.list("."), ["broken.jsonl", "broken.toml", "notes.txt"]);
    assert_eq!(sandbox.read("notes.txt"), b"Some notes.");
}

#[test]
fn the_default_model_and_its_device_are_announced() {
    let ran = Sandbox::new().run(&["generate", "Hi", "--device", "cpu"]);
    assert!(ran.stderr.contains("Running smollm2-135m on CPU"), "{}", ran.stderr);
}

#[test]
fn a_non_commercial_licence_is_announced() {
    let says_so = |model| {
        let ran = Sandbox::new().run(&["export", "--model", model, "--out", "model.gguf"]);
        ran.stderr.contains("non-commercial")
    };
    assert!(says_so("qwen2.5-3b") && says_so("Qwen/Qwen2.5-3B-Instruct-GGUF:q4_0"));
    assert!(!says_so("qwen2.5-1.5b"));
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    let (sandbox, model) = (Sandbox::new(), fixture("qwen2"));
    let generate = ["generate", "Hi", "--model", &model, "--device", "cpu"];
    for args in [&generate[..], &["search", "river", "--retriever", "bm25"]] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        run(sandbox.command(args).stderr(writer.try_clone().unwrap()).stdout(writer)).succeeds();
    }
}
