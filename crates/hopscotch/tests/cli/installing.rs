//! What an installed binary finds beside it, and gives a shell.

use std::process::Command;

use crate::harness::{Ran, Sandbox, fixture, repository, run};

/// Runs a copy of the binary in the folder `release`.
fn run_installed(sandbox: &Sandbox, arguments: &[&str]) -> Ran {
    let elsewhere = sandbox.command(arguments);
    // A script makes the copy, since a file that another test's fork holds open cannot be run.
    let mut installed = Command::new("sh");
    installed.args(["-c", r#"cp "$0" release/hopscotch && release/hopscotch "$@""#]);
    installed.arg(elsewhere.get_program()).args(arguments).current_dir(sandbox.path(""));
    installed.envs(elsewhere.get_envs().filter_map(|(name, value)| Some((name, value?))));
    run(&mut installed)
}

#[test]
fn a_model_in_the_page_beside_the_binary_needs_no_download() {
    let sandbox = Sandbox::new();
    sandbox.write("release/page/index.html", "");
    let out = "release/page/models/smollm2-135m.q8_0.gguf";
    sandbox
        .run(&["export", "--model", &fixture("qwen2"), "--quant", "q8_0", "--out", out])
        .succeeds();
    let arguments = ["generate", "Hi", "--max-tokens", "2", "--device", "cpu"];
    run_installed(&sandbox, &arguments).succeeds();
    sandbox.run(&arguments).fails_with(&["HF_HUB_OFFLINE"]);
}

#[test]
fn a_checkpoint_that_is_not_embedded_is_found_beside_the_binary_or_else_in_the_source() {
    let sandbox = Sandbox::new();
    let export = ["export", "--adapter", "large", "--format", "adapter", "--out", "found.adapter"];
    let source = std::fs::read(repository("crates/checkpoints/shipped/large/weights.adapter"));
    sandbox.run(&export).succeeds();
    assert!(sandbox.read("found.adapter") == source.unwrap());

    let other = std::fs::read(fixture("release-0.1.0/toy.adapter")).unwrap();
    sandbox.write("release/page/index.html", "");
    sandbox.write("release/page/checkpoints/large/weights.adapter", &other);
    run_installed(&sandbox, &export).succeeds();
    assert!(sandbox.read("found.adapter") == other);
}

#[test]
fn bash_completes_commands_and_flags() {
    let sandbox = Sandbox::new();
    sandbox.write("completions", sandbox.run(&["completions", "bash"]).succeeds().stdout);
    let complete = |words: &str, place: usize| {
        let script = format!(
            "source completions; COMP_WORDS=({words}); COMP_CWORD={place}
             _hopscotch hopscotch ${{COMP_WORDS[-1]}} ${{COMP_WORDS[-2]}}; echo ${{COMPREPLY[@]}}"
        );
        run(Command::new("bash").args(["-c", &script]).current_dir(sandbox.path(""))).stdout
    };
    assert_eq!(complete("hopscotch perp", 1), "perplexity\n");
    assert_eq!(complete("hopscotch ask --doc", 2), "--document\n");
    assert_eq!(complete("hopscotch ask --method ve", 3), "verify\n");
    for shell in ["zsh", "fish", "powershell"] {
        assert!(sandbox.run(&["completions", shell]).succeeds().stdout.contains("perplexity"));
    }
}
