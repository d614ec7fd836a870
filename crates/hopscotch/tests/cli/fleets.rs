//! `--model URL,URL`: one model's work, spread over servers that may fail.

use std::time::Duration;

use serde_json::json;

use crate::eval::scene;
use crate::harness::{Ran, Sandbox};
use crate::mock_server::{ClosedPort, MockServer, refuses, says};
use crate::servers::hopscotch;

fn quiz() -> Sandbox {
    let sandbox = scene();
    let line = |n| {
        format!("{}\n", json!({"question": format!("Where is {n}?"), "golden_answers": ["Marlow"]}))
    };
    sandbox.write("quiz.jsonl", (0..24).map(line).collect::<String>());
    sandbox
}

fn eval(sandbox: &Sandbox, urls: &[&str]) -> Ran {
    let flags = "--method closed-book --batch 6 --out run --json";
    hopscotch(sandbox, &format!("eval quiz.jsonl {flags} --model {}", urls.join(",")), &[])
}

/// Answers so many requests, and then fails with `status`.
fn lasting(requests: usize, status: &'static str) -> MockServer {
    MockServer::start(move |request| {
        std::thread::sleep(Duration::from_millis(20));
        if request.number < requests { says("Answer: Marlow") } else { refuses(status, "gone") }
    })
}

const DOWN: &str = "503 Service Unavailable\r\nretry-after: 0";

#[test]
fn servers_share_the_questions_and_each_is_asked_once() {
    let servers = [(); 3].map(|()| lasting(usize::MAX, DOWN));
    let scores = eval(&quiz(), &servers.each_ref().map(|it| it.url.as_str())).json();
    assert_eq!((&scores["em"], &scores["n"]), (&json!(1.0), &json!(24)));
    let asked = servers.map(|server| server.requests().len() - 1);
    assert!(asked.iter().sum::<usize>() == 24 && asked.iter().all(|&it| it > 0), "{asked:?}");
}

#[test]
fn no_question_is_lost_to_a_server_that_is_down_or_dies() {
    let closed = ClosedPort::hold();
    let [dying, moved, sound] =
        [(3, DOWN), (2, "404 Not Found"), (usize::MAX, DOWN)].map(|(n, status)| lasting(n, status));
    let ran = eval(&quiz(), &[&closed.url, &dying.url, &moved.url, &sound.url]);
    assert_eq!(ran.stderr.matches("is passed over").count(), 3, "{}", ran.stderr);
    let scores = ran.json();
    assert_eq!((&scores["em"], &scores["failed"]), (&json!(1.0), &json!(0)));
}

#[test]
fn a_late_reply_does_not_revive_a_server_that_has_failed_since() {
    let dying = MockServer::start(|request| match request.number {
        0 => says("Hello"),
        1 => {
            std::thread::sleep(Duration::from_millis(500));
            says("Answer: Marlow")
        }
        _ => refuses(DOWN, "gone"),
    });
    let ran = eval(&quiz(), &[&dying.url, &lasting(usize::MAX, DOWN).url]);
    assert!(!ran.stderr.contains("answers again"), "{}", ran.stderr);
    assert_eq!(ran.json()["em"], 1.0);
}

#[test]
fn when_every_server_has_died_the_run_stops_and_goes_on_elsewhere() {
    let (sandbox, servers) = (quiz(), [(); 2].map(|()| lasting(3, DOWN)));
    eval(&sandbox, &servers.each_ref().map(|it| it.url.as_str())).fails_with(&[
        "the run has stopped",
        "every server has failed",
        "503",
    ]);
    assert_eq!(sandbox.all_text("run/traces.jsonl").matches(r#""trace""#).count(), 4);

    let elsewhere = lasting(usize::MAX, DOWN);
    assert_eq!(eval(&sandbox, &[&elsewhere.url]).json()["em"], 1.0);
    assert_eq!(elsewhere.requests().len(), 1 + 20);
}

#[test]
fn servers_with_different_models_are_refused_unless_one_is_named() {
    let other = MockServer::start(|_| {
        let (status, body) = says("Answer: Marlow");
        (status, body.replace("tiny", "huge"))
    });
    let (sandbox, first) = (quiz(), lasting(usize::MAX, DOWN));
    eval(&sandbox, &[&first.url, &other.url]).fails_with(&["huge.gguf", "tiny.gguf", "#NAME"]);
    let named = [&first.url, &other.url].map(|url| format!("{url}#ours"));
    eval(&sandbox, &[&named[0], &named[1]]).fails_with(&["once, after the last"]);
    eval(&sandbox, &[&first.url, &named[1]]).succeeds();
}

#[test]
fn a_server_that_fails_and_then_hangs_is_given_no_more_questions() {
    let hung = MockServer::start(|request| match request.number {
        0 => refuses(DOWN, "loading"),
        _ => loop {
            std::thread::park();
        },
    });
    let slow = MockServer::start(|_| {
        std::thread::sleep(Duration::from_millis(700));
        says("Answer: Marlow")
    });
    assert_eq!(eval(&quiz(), &[&hung.url, &slow.url]).json()["em"], 1.0);
    assert!(hung.requests().iter().all(|request| request.asked() == "Hi"));
}

#[test]
fn questions_that_always_break_a_server_do_not_keep_a_run_from_ending() {
    let server = MockServer::start(|request| match request.asked().contains("Where is 1") {
        true => refuses(DOWN, "this one again"),
        false => says("Answer: Marlow"),
    });
    let sandbox = quiz();
    let line = format!(
        "eval quiz.jsonl --method closed-book --batch 1 --out run --json --model {}",
        server.url
    );
    hopscotch(&sandbox, &line, &[]).fails_with(&["the run has stopped"]);
    let scores: serde_json::Value =
        serde_json::from_str(&hopscotch(&sandbox, &line, &[]).stdout).unwrap();
    assert_eq!((&scores["n"], &scores["failed"]), (&json!(24), &json!(11)));
}

#[test]
fn a_judge_that_cannot_be_used_is_found_before_any_question_is_played() {
    let [model, judge] = [usize::MAX, 0].map(|requests| lasting(requests, "401 Unauthorized"));
    let line =
        format!("eval quiz.jsonl --method closed-book --model {} --judge {}", model.url, judge.url);
    hopscotch(&quiz(), &line, &[]).fails_with(&["--judge", "401"]);
    assert!(model.requests().is_empty());
}
