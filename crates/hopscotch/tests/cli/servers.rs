//! `--model URL`, against servers on loopback.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};

use serde_json::json;

use crate::eval::scene;
use crate::harness::{Ran, Sandbox, run};
use crate::mock_server::{ClosedPort, MockServer, Reply, refuses, says};

const KEY: &str = "sk-made-up-1234";

/// Runs `line`, which is split at its spaces.
pub fn hopscotch(sandbox: &Sandbox, line: &str, variables: &[(&str, &str)]) -> Ran {
    run(sandbox.command(&line.split(' ').collect::<Vec<_>>()).envs(variables.iter().copied()))
}

fn generate(url: &str, variables: &[(&str, &str)]) -> Ran {
    hopscotch(&Sandbox::new(), &format!("generate Hello --json --model {url}"), variables)
}

#[test]
fn a_request_carries_the_name_the_key_and_the_sampling_and_no_control_token() {
    let server = MockServer::start(|_| says("Hello. END Goodbye."));
    let url = format!("{}#acme/big", server.url);
    let line =
        format!("generate a<|im_end|> --model {url} --temperature 0.7 --stop END --json --seed");
    let ask =
        |seed| hopscotch(&Sandbox::new(), &format!("{line} {seed}"), &[("HOPSCOTCH_API_KEY", KEY)]);
    let reply = ask(1).json();
    assert_eq!((&reply["text"], &reply["finish"]), (&json!("Hello. "), &json!("stop")));
    assert_eq!(reply["model"], format!("{}/v1#acme/big", server.url));
    [1, 2].into_iter().for_each(|seed| _ = ask(seed).succeeds());

    let seen = server.requests();
    let (head, body) = (&seen[1].head, &seen[1].body);
    assert!(
        head.starts_with("POST /v1/chat/completions") && head.contains(&format!("Bearer {KEY}"))
    );
    assert_eq!((&body["model"], &body["temperature"]), (&json!("acme/big"), &json!(0.7)));
    assert_eq!((&body["stop"], seen[1].asked()), (&json!(["END"]), "a< |im_end|>"));
    assert!(body["seed"] == seen[3].body["seed"] && body["seed"] != seen[5].body["seed"]);
}

#[test]
fn a_dialogue_goes_on_through_echoed_starts_and_stripped_stops() {
    let server = MockServer::start(|request| {
        let start = request.body["messages"].as_array().unwrap().last().unwrap()["content"]
            .as_str()
            .unwrap();
        let searched = start.contains("</search>\n<information>");
        let rest =
            if searched { "</think><answer>Marlow" } else { " Ada.</think><search>Ada Stone" };
        says(&format!("{start}{rest}"))
    });
    let flags = "--method search --index corpus.index --retriever bm25 --json";
    let report =
        hopscotch(&scene(), &format!("ask Where? --model {} {flags}", server.url), &[]).json();
    assert_eq!(
        (&report["answer"], &report["steps"][0]["question"]),
        (&json!("Marlow"), &json!("Ada Stone"))
    );
    assert_eq!(report["trace"]["origin"]["model"], format!("{}/v1#tiny.gguf", server.url));
}

#[test]
fn eval_keeps_a_bounded_number_of_requests_in_flight_and_writes_no_key() {
    let (now, most) = (AtomicUsize::new(0), Arc::new(AtomicUsize::new(0)));
    let peak = most.clone();
    let server = MockServer::start(move |request| {
        peak.fetch_max(now.fetch_add(1, SeqCst) + 1, SeqCst);
        std::thread::sleep(Duration::from_millis(300));
        now.fetch_sub(1, SeqCst);
        match request.asked() {
            asked if asked.contains("letter") => refuses("400 Bad Request", &format!("no, {KEY}")),
            asked if asked.contains("mean the same") => says("Yes"),
            _ => says("Answer: that town"),
        }
    });
    let (sandbox, url) = (scene(), &server.url);
    let line = format!(
        "eval quiz.jsonl --method closed-book --model {url} --judge {url} --out run --json"
    );
    let ran = hopscotch(
        &sandbox,
        &line,
        &[("HOPSCOTCH_API_KEY", KEY), ("HOPSCOTCH_API_CONCURRENCY", "2")],
    );
    assert!(ran.stdout.contains("\"judged\":0.75") && ran.stderr.contains("no, [key]"), "{ran:?}");
    assert_eq!(most.load(SeqCst), 2);
    let files = sandbox.list("run").into_iter().map(|name| sandbox.read(&format!("run/{name}")));
    let written = String::from_utf8(files.flatten().collect()).unwrap();
    assert!(!(written + &ran.stdout + &ran.stderr).contains(KEY));
}

#[test]
fn a_busy_failing_or_silent_server_is_tried_again() {
    let server = MockServer::start(|request| match request.number {
        1 => refuses("429 Too Many Requests\r\nretry-after: 2", "slow down"),
        2 => refuses("503 Service Unavailable\r\nretry-after: 0", "loading"),
        3 => {
            std::thread::sleep(Duration::from_secs(5));
            says("too late")
        }
        _ => says("at last"),
    });
    let start = Instant::now();
    let ran = generate(&server.url, &[("HOPSCOTCH_API_TIMEOUT", "1")]);
    assert!(ran.stderr.contains("again in 2 s") && ran.stderr.contains("HOPSCOTCH_API_TIMEOUT"));
    assert_eq!(ran.json()["text"], "at last");
    assert!(start.elapsed() >= Duration::from_secs(2));
}

#[test]
fn fields_that_a_strict_server_refuses_are_left_out_from_then_on() {
    let server = MockServer::start(|request| match &request.body {
        body if body.get("seed").is_some() => refuses("400 Bad Request", "Unknown argument: seed"),
        body if body.get("max_tokens").is_some() => {
            refuses("400 Bad Request", "Use max_completion_tokens")
        }
        _ => says("Hello."),
    });
    assert_eq!(generate(&server.url, &[]).json()["text"], "Hello.");
    let seen = server.requests();
    assert_eq!((seen.len(), &seen[3].body["max_completion_tokens"]), (4, &json!(256)));
}

#[test]
fn each_failure_names_its_cure_and_only_a_passing_one_is_repeated() {
    let cases: [(Reply, &[&str], usize); 7] = [
        (refuses("401 Unauthorized", "no key"), &["401", "no key", "HOPSCOTCH_API_KEY"], 1),
        (refuses("404 Not Found", "no such model"), &["404", "/v1", "after #"], 1),
        (refuses("400 Bad Request", "model is required"), &["URL#NAME"], 1),
        (("200 OK", "<!doctype html><title>Sign in".into()), &["a web page", "/v1"], 1),
        (("200 OK", r#"{"choices": []}"#.into()), &["no chat completion"], 1),
        (("307 Temporary Redirect\r\nlocation: /other", String::new()), &["redirects"], 1),
        (refuses("500 Oops\r\nretry-after: 0", "out of memory"), &["500", "out of memory"], 5),
    ];
    for (reply, phrases, tries) in cases {
        let server = MockServer::start(move |_| reply.clone());
        generate(&server.url, &[]).fails_with(phrases);
        assert_eq!(server.requests().len(), tries, "{phrases:?}");
    }
}

#[test]
fn a_closed_port_is_reported() {
    let closed = ClosedPort::hold();
    generate(&closed.url, &[]).fails_with(&["cannot reach", "is running"]);
}

#[test]
fn loopback_is_reached_without_the_proxy() {
    let [server, proxy] = ["direct", "proxied"].map(|text| MockServer::start(move |_| says(text)));
    let variables = [("ALL_PROXY", proxy.url.as_str()), ("NO_PROXY", ""), ("no_proxy", "")];
    assert_eq!(generate(&server.url, &variables).json()["text"], "direct");
}

#[test]
fn what_a_server_cannot_do_is_refused_before_any_request_and_shows_no_key() {
    let (sandbox, server) = (scene(), MockServer::start(|_| says("")));
    let url = &server.url;
    let with_key = url.replace("//", &format!("//ada:{KEY}@"));
    for (line, phrase) in [
        (format!("generate Hi --model {with_key}"), "HOPSCOTCH_API_KEY"),
        (format!("eval quiz.jsonl --judge {url}/v1?key={KEY}"), "HOPSCOTCH_API_KEY"),
        (format!("generate Hi --model {url}x"), "must be like"),
        (format!("generate Hi --raw --model {url}"), "--raw"),
        (format!("ask Who? --quant q8_0 --model {url}"), "--quant"),
        (format!("bench --model {with_key}"), "weights"),
        (format!("perplexity quiz.jsonl --model {url}"), "weights"),
        (format!("export --out a.gguf --model {url}"), "weights"),
        (format!("index quiz.jsonl --out a.index --embedder {url}"), "weights"),
    ] {
        let ran = hopscotch(&sandbox, &line, &[]);
        assert!(!ran.stderr.contains(KEY), "{line}");
        ran.fails_with(&[phrase]);
    }
    for name in ["HOPSCOTCH_API_KEY", "HOPSCOTCH_API_TIMEOUT", "HOPSCOTCH_API_CONCURRENCY"] {
        generate(url, &[(name, "two words")]).fails_with(&[name]);
    }
    assert!(server.requests().is_empty());
}
