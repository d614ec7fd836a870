//! A run's folder under a full disk, Ctrl-C and a second trainer.

use super::online::{GRPO, world};
use super::resuming::without_timings;
use super::self_play::{SMALL, documents};
use super::{arguments, metrics, toy_world, train};
use crate::harness::Sandbox;
use crate::interruptions::{SIGNALS, frozen_when, interrupt, send, size, with_room};

#[test]
fn a_run_ends_with_the_same_bits_after_a_full_disk_and_signals() {
    let sandbox = toy_world();
    train(&sandbox, "whole", &[]).succeeds();
    let command = || sandbox.command(&arguments("run", &[]));
    for signal in SIGNALS {
        let due = size(&sandbox, "run/metrics.jsonl") + 2000;
        interrupt(command(), signal, || size(&sandbox, "run/metrics.jsonl") > due);
        let state = sandbox.read("run/state.bin");
        with_room(command(), state.len() as u64 / 2).fails_with(&["run/", "too large"]);
        assert!(sandbox.read("run/state.bin") == state);
    }
    train(&sandbox, "run", &[]).succeeds();
    assert!(sandbox.read("whole/last.adapter") == sandbox.read("run/last.adapter"));
    assert_eq!(without_timings(&sandbox, "whole"), without_timings(&sandbox, "run"));
}

/// Stops a run that is never due a save, after the `count`th line of that `kind` in its log.
fn is_saved_and_resumed(
    sandbox: &Sandbox,
    settings: &[&str],
    signal: i32,
    (kind, count): (&str, usize),
) {
    let settings = [&["save_seconds=86400"], settings].concat();
    train(sandbox, "whole", &settings).succeeds();
    let logged = || {
        let log = std::fs::read_to_string(sandbox.path("my run/metrics.jsonl")).unwrap_or_default();
        log.matches(&format!(r#""kind":"{kind}""#)).count()
    };
    interrupt(sandbox.command(&arguments("my run", &settings)), signal, || logged() >= count);
    let said = sandbox.all_text("stderr.txt");
    assert!(
        said.contains("To resume")
            && said.contains("train toy.toml --device cpu --out 'my run' --set save_seconds=86400"),
        "{said}"
    );
    assert!(!sandbox.path("my run/.partial").exists());

    let step = &metrics(sandbox, "my run", kind)[count - 2]["step"];
    let said = train(sandbox, "my run", &settings).succeeds().stderr;
    let resumed = said.split("Resuming this run. Going on from step ").nth(1).expect(&said);
    assert!(resumed.lines().next().unwrap().parse::<u64>().ok() >= step.as_u64(), "{said}");
    assert!(sandbox.read("whole/last.adapter") == sandbox.read("my run/last.adapter"));
    assert_eq!(without_timings(sandbox, "whole"), without_timings(sandbox, "my run"));
}

#[test]
fn ctrl_c_saves_the_steps_so_far_and_prints_the_command_that_resumes() {
    let settings = ["sft.epochs=60", "sft.eval_every=", "play.rounds=0"];
    is_saved_and_resumed(&toy_world(), &settings, libc::SIGINT, ("step", 20));
}

#[test]
fn a_kill_among_the_rollouts_saves_the_batches_before() {
    let settings = ["grpo.batches=12", "grpo.ties=true", "grpo.kl=0.01"];
    is_saved_and_resumed(&world("search", GRPO), &settings, libc::SIGTERM, ("batch", 4));
}

#[test]
fn a_second_trainer_is_refused_and_the_first_is_unharmed() {
    let sandbox = toy_world();
    train(&sandbox, "whole", &[]).succeeds();
    let command = sandbox.command(&arguments("run", &[]));
    let mut first = frozen_when(command, || size(&sandbox, "run/metrics.jsonl") > 0);
    let second = train(&sandbox, "run", &[]);
    send(&first, libc::SIGCONT);
    second.fails_with(&["another"]);
    assert!(first.wait().unwrap().success());
    assert!(sandbox.read("whole/last.adapter") == sandbox.read("run/last.adapter"));
}

#[test]
fn a_run_saved_at_an_epochs_edge_goes_on_with_the_next_epoch() {
    let sandbox = toy_world();
    // One batch is the whole set, so every save is at an edge.
    let settings = ["sft.batch=64", "sft.epochs=10", "play.rounds=0"];
    train(&sandbox, "whole", &settings).succeeds();
    let steps = || {
        std::fs::read_to_string(sandbox.path("run/metrics.jsonl"))
            .map_or(0, |it| it.matches("gradient_norm").count())
    };
    interrupt(sandbox.command(&arguments("run", &settings)), libc::SIGKILL, || steps() >= 5);
    train(&sandbox, "run", &settings).succeeds();
    assert_eq!(metrics(&sandbox, "run", "step").len(), 10);
    assert!(sandbox.read("whole/last.adapter") == sandbox.read("run/last.adapter"));
}

#[test]
fn a_second_trainer_does_not_replace_the_index_of_one_that_is_starting() {
    let sandbox = documents("dr-zero");
    sandbox.write("other/a.md", "Another corpus.");
    let command = sandbox.command(&arguments("run", &SMALL));
    let mut first = frozen_when(command, || size(&sandbox, "run/run.json") > 0);
    let index = sandbox.read("run/corpus.index");
    let second = train(&sandbox, "run", &[&SMALL[..], &["corpus=other"]].concat());
    first.kill().unwrap();
    first.wait().unwrap();
    second.fails_with(&["another process"]);
    assert!(sandbox.read("run/corpus.index") == index);
}
