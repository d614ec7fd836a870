//! A full disk, Ctrl-C or a kill loses nothing that was finished, and leaves nothing that lasts.

use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use serde_json::json;

use crate::eval::{self, episodes, scene};
use crate::harness::{Ran, Sandbox, fixture, run};

pub const SIGNALS: [i32; 2] = [libc::SIGINT, libc::SIGKILL];

/// Runs it where no file can grow past `bytes`. A write then fails part-way, as on a full disk.
pub fn with_room(mut command: Command, bytes: u64) -> Ran {
    let limit = libc::rlimit { rlim_cur: bytes, rlim_max: bytes };
    // SAFETY: both calls may be made between fork and exec.
    unsafe {
        command.pre_exec(move || {
            libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
            libc::setrlimit(libc::RLIMIT_FSIZE, &limit);
            Ok(())
        })
    };
    run(&mut command)
}

/// Starts it, and freezes it at a moment when `is_due` holds. Its notes go to `stderr.txt`.
pub fn frozen_when(mut command: Command, is_due: impl Fn() -> bool) -> Child {
    let folder = command.get_current_dir().unwrap();
    let stderr = std::fs::File::create(folder.join("stderr.txt")).unwrap();
    // SAFETY: as above. A shell starts background jobs with SIGINT ignored, and tests may be one.
    unsafe {
        command.pre_exec(|| {
            libc::signal(libc::SIGINT, libc::SIG_DFL);
            Ok(())
        })
    };
    let mut child = command.stdout(Stdio::null()).stderr(stderr).spawn().unwrap();
    while !is_due() {
        assert!(child.try_wait().unwrap().is_none(), "it ended before it could be stopped");
        std::thread::sleep(Duration::from_millis(1));
    }
    send(&child, libc::SIGSTOP);
    child
}

pub fn send(child: &Child, signal: i32) {
    // SAFETY: the child has not been waited for, so its id is still its own.
    assert_eq!(unsafe { libc::kill(child.id() as i32, signal) }, 0);
}

pub fn interrupt(command: Command, signal: i32, is_due: impl Fn() -> bool) {
    let mut child = frozen_when(command, is_due);
    send(&child, signal);
    send(&child, libc::SIGCONT);
    assert_eq!(child.wait().unwrap().signal(), Some(signal));
}

pub fn size(sandbox: &Sandbox, name: &str) -> u64 {
    sandbox.path(name).metadata().map_or(0, |file| file.len())
}

fn drafts(sandbox: &Sandbox, folder: &str) -> usize {
    sandbox
        .list(folder)
        .iter()
        .filter(|it| it.ends_with(".partial") || it.contains("draft"))
        .count()
}

#[test]
fn index_keeps_the_old_file_and_its_vectors_through_a_full_disk_and_signals() {
    const PASSAGES: u64 = 1500;
    let (sandbox, bert) = (Sandbox::new(), fixture("bert"));
    let index = |out| {
        sandbox.command(&[
            "index",
            "corpus.jsonl",
            "--embedder",
            &bert,
            "--json",
            "--device",
            "cpu",
            "--threads",
            "1",
            "--out",
            out,
        ])
    };
    let line = |n| {
        format!(
            "{}\n",
            json!({"id": n, "text": format!("{n}: {}", "the bridge over the river. ".repeat(8))})
        )
    };
    sandbox.write("corpus.jsonl", line(0));
    run(&mut index("i")).succeeds();
    let old = sandbox.read("i");

    sandbox.write("corpus.jsonl", (0..PASSAGES).map(line).collect::<String>());
    with_room(index("i"), 20_000).fails_with(&["cannot write", "i.resume"]);
    for signal in SIGNALS {
        let due = size(&sandbox, "i.resume") + 10_000;
        interrupt(index("i"), signal, || size(&sandbox, "i.resume") > due);
    }
    assert!(sandbox.read("i") == old);
    assert!(run(&mut index("i")).json()["embedded"].as_u64().unwrap() < PASSAGES - 100);
    run(&mut index("fresh")).succeeds();
    assert!(sandbox.read("i") == sandbox.read("fresh") && drafts(&sandbox, "") == 0);
}

#[test]
fn eval_keeps_its_answers_through_a_full_disk_and_signals() {
    let sandbox = scene();
    let eval = |out| {
        sandbox.command(&eval::arguments(&format!(
            "--temperature 0.7 --samples 8 --batch 1 --out {out}"
        )))
    };
    run(&mut eval("whole")).succeeds();
    with_room(eval("run"), size(&sandbox, "whole/traces.jsonl") / 8)
        .fails_with(&["cannot write", "traces.jsonl"]);
    let kept = sandbox.all_text("run/traces.jsonl");
    let kept = &kept[..kept.rfind('\n').unwrap()];
    for signal in SIGNALS {
        let due = size(&sandbox, "run/traces.jsonl");
        interrupt(eval("run"), signal, || size(&sandbox, "run/traces.jsonl") > due);
    }
    run(&mut eval("run")).succeeds();
    assert!(sandbox.all_text("run/traces.jsonl").starts_with(kept));
    assert_eq!(episodes(&sandbox, "run"), episodes(&sandbox, "whole"));
}

#[test]
fn a_signal_among_an_exports_first_files_leaves_no_draft() {
    let sandbox = Sandbox::new();
    let words = "export --format safetensors --out m --model smollm2-135m --synthetic";
    let has_begun = || sandbox.list("").iter().any(|it| !sandbox.list(it).is_empty());
    for _ in 0..10 {
        interrupt(sandbox.command(&words.split(' ').collect::<Vec<_>>()), libc::SIGINT, has_begun);
        assert_eq!(drafts(&sandbox, ""), 0);
    }
}

#[test]
fn export_keeps_the_last_export_through_a_full_disk_and_signals_and_clears_its_drafts() {
    let (sandbox, tiny) = (Sandbox::new(), fixture("qwen2"));
    for (format, out, file) in
        [("gguf", "m.gguf", "m.gguf"), ("safetensors", "m", "m/model.safetensors")]
    {
        let export = |model: &[&str]| {
            sandbox.command(
                &[&["export", "--format", format, "--out", out, "--model"], model].concat(),
            )
        };
        let large = || export(&["smollm2-360m", "--synthetic"]);
        let count = || drafts(&sandbox, "") + drafts(&sandbox, "m");
        // An empty draft is only the check that the place can be written.
        let is_writing = || {
            count() > 0 && {
                std::thread::sleep(Duration::from_millis(50));
                count() > 0
            }
        };
        interrupt(large(), libc::SIGKILL, is_writing);
        assert!(!sandbox.path(out).exists());
        run(&mut export(&[&tiny])).succeeds();
        let old = sandbox.read(file);
        assert_eq!(count(), 0);

        for signal in [libc::SIGINT, libc::SIGTERM] {
            interrupt(large(), signal, is_writing);
            assert_eq!(count(), 0);
        }
        with_room(large(), 1 << 20).fails_with(&["cannot write"]);
        assert!(sandbox.read(file) == old && count() == 0);
    }
}
