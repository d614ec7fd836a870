//! The hub says in `RateLimit` when it will answer again.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use crate::harness::{Sandbox, fixture, run};
use crate::mock_hub::{Fault, MockHub, REPOSITORY};

/// A download from a hub that refuses its first request.
fn download(sandbox: &Sandbox, quota: &'static str) -> (Command, MockHub) {
    let hub = MockHub::serving(fixture("qwen2").as_ref());
    hub.state().fault = Fault::RateLimited(quota);
    let mut command = sandbox.command(&["generate", "Hi", "--max-tokens=1", "--device=cpu"]);
    command.args(["--model", REPOSITORY]).env("HF_ENDPOINT", &hub.url).env_remove("HF_HUB_OFFLINE");
    (command, hub)
}

#[test]
fn a_download_sends_nothing_until_its_quota_is_renewed() {
    let sandbox = Sandbox::new();
    let (mut command, hub) = download(&sandbox, r#""resolvers";r=0;t=2"#);
    run(&mut command).succeeds();
    let seen = &hub.state().seen;
    assert!((seen[1].at - seen[0].at).as_secs() >= 2);
}

#[test]
fn only_a_spent_quota_sets_the_pause_and_at_most_for_one_window() {
    for (quota, pause) in [
        (r#""api"; r=7; t=280, "resolvers"; r=0; t=240"#, "241 s"),
        (r#""resolvers";r=0;t=86400"#, "301 s"),
        (r#""api";r=7;t=280"#, "0.25 s"),
        (r#""api";r=0;t=soon"#, "0.25 s"),
    ] {
        let sandbox = Sandbox::new();
        let (mut command, _hub) = download(&sandbox, quota);
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        let mut notes = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
        let note = notes.find(|note| note.contains("again in"));
        child.kill().and_then(|()| child.wait()).unwrap();
        assert!(note.as_ref().is_some_and(|note| note.contains(pause)), "{quota}: {note:?}");
    }
}
