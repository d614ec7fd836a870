//! Servers whose models think before they reply. Their refusals are in the real servers' words.

use serde_json::{Value, json};

use crate::eval::scene;
use crate::harness::{Ran, Sandbox};
use crate::mock_server::{MockServer, Reply, Request, refuses, says};
use crate::servers::hopscotch;

const BAD: &str = "400 Bad Request";
/// It holds stop strings, and the wrong verdict.
const THOUGHT: &str = "No.\n\nWait, it may be <answer>Henley</answer>.";
const THOUGHT_TOKENS: u64 = 200;

/// Where a server puts its model's thinking.
#[derive(Clone, Copy, Debug)]
enum Place {
    Field(&'static str),
    Tags,
    /// The template opens the block, and the server does not part it from the reply.
    ClosingTag,
    Hidden,
}

fn limit(request: &Request) -> u64 {
    let given = |name: &str| request.body[name].as_u64();
    given("max_tokens").or(given("max_completion_tokens")).unwrap_or(u64::MAX)
}

fn is_begun(request: &Request) -> bool {
    request.body["messages"].as_array().unwrap().last().unwrap()["role"] == "assistant"
}

/// What the model has to say, once it has thought.
fn conclusion(request: &Request) -> &'static str {
    let whole = request.body["messages"].as_array().unwrap().last().unwrap().to_string();
    match request.asked() {
        asked if asked.contains("mean the same") => "Yes",
        _ if whole.contains("<information>") => "<answer>that town</answer>",
        _ if whole.contains("<think>") => "<search>Ada Stone</search>",
        _ => "Answer: that town",
    }
}

fn thinks(request: &Request, place: Place) -> Reply {
    let stops = request.body["stop"].as_array().into_iter().flatten();
    let is_stopped = stops.filter_map(Value::as_str).any(|stop| THOUGHT.contains(stop));
    let is_cut = limit(request) < THOUGHT_TOKENS;
    let reply = match is_cut || is_stopped {
        true => String::new(),
        false => format!("\n\n{}", conclusion(request)),
    };
    let tagged =
        if reply.is_empty() { "Okay,".to_owned() } else { format!("{THOUGHT}</think>{reply}") };
    let (message, hidden) = match place {
        Place::Field(name) => (json!({"content": reply, name: THOUGHT}), 0),
        Place::Tags => (json!({"content": format!("<think>{tagged}")}), 0),
        Place::ClosingTag => (json!({"content": tagged}), 0),
        Place::Hidden => (json!({"content": reply}), THOUGHT_TOKENS),
    };
    let choice =
        json!({"message": message, "finish_reason": if is_cut { "length" } else { "stop" }});
    let usage = json!({"completion_tokens_details": {"reasoning_tokens": hidden}});
    ("200 OK", json!({"choices": [choice], "usage": usage}).to_string())
}

fn openai(request: &Request) -> Reply {
    let known = ["model", "messages", "seed", "temperature", "max_completion_tokens"];
    let mut fields = request.body.as_object().unwrap().keys().map(String::as_str);
    let refusal = match fields.find(|field| !known.contains(field)) {
        Some("max_tokens") => "Unsupported parameter: 'max_tokens' is not supported with this \
            model. Use 'max_completion_tokens' instead."
            .to_owned(),
        Some(field) => {
            format!("Unsupported parameter: '{field}' is not supported with this model.")
        }
        None if request.body["temperature"].as_f64().is_some_and(|it| it != 1.0) => {
            "Unsupported value: 'temperature' does not support 0 with this model. Only the \
             default (1) value is supported."
                .into()
        }
        None if limit(request) < THOUGHT_TOKENS => {
            "Could not finish the message because max_tokens or model output limit was reached."
                .into()
        }
        None => return thinks(request, Place::Hidden),
    };
    refuses(BAD, &refusal)
}

fn eval(sandbox: &Sandbox, flags: &str) -> Ran {
    let index = "--index corpus.index --retriever bm25";
    hopscotch(sandbox, &format!("eval quiz.jsonl {index} --out run --json {flags}"), &[])
}

/// The server answers and judges by each kind of method, and none of its thinking is taken for either.
#[track_caller]
fn assert_serves(server: impl Fn(&Request) -> Reply + Clone + Send + Sync + 'static) {
    for method in ["rag", "search"] {
        let (sandbox, server) = (scene(), MockServer::start(server.clone()));
        let url = format!("{}#big", server.url);
        let scores =
            eval(&sandbox, &format!("--method {method} --model {url} --judge {url}")).json();
        assert_eq!((&scores["judged"], &scores["failed"]), (&json!(1.0), &json!(0)), "{method}");
        let verdicts = sandbox.all_text("run/verdicts.jsonl");
        assert_eq!(verdicts.matches(r#""answer":"that town""#).count(), 4, "{method}: {verdicts}");
    }
}

#[test]
fn a_reasoning_model_of_openai_answers_and_judges() {
    assert_serves(openai);
    let server = MockServer::start(openai);
    let line =
        format!("generate Where? --top-p 0.5 --temperature 0.5 --json --model {}#big", server.url);
    let reply = hopscotch(&Sandbox::new(), &line, &[]).json();
    assert_eq!((&reply["text"], &reply["temperature"]), (&json!("Answer: that town"), &json!(1.0)));
}

#[test]
fn thinking_is_turned_off_where_a_server_has_a_switch() {
    let switches = [
        ("chat_template_kwargs", json!({"enable_thinking": false})),
        ("reasoning_effort", json!("none")),
    ];
    for (name, off) in switches {
        assert_serves(move |request| match request.body[name] == off {
            true => says(conclusion(request)),
            false if is_begun(request) => {
                refuses(BAD, "Assistant response prefill is incompatible with enable_thinking.")
            }
            false => {
                assert_eq!(request.asked(), "Hi", "it thinks only when it is greeted");
                thinks(request, Place::Field("reasoning_content"))
            }
        });
    }
}

#[test]
fn a_model_that_always_thinks_is_asked_to_go_on_from_a_begun_reply_that_is_refused() {
    for (status, refusal) in [
        ("500 Oops", "Assistant response prefill is incompatible with enable_thinking."),
        (BAD, "The last message of deepseek-reasoner must be a user message"),
    ] {
        assert_serves(move |request| match is_begun(request) {
            true => refuses(status, refusal),
            false => thinks(request, Place::Field("reasoning_content")),
        });
    }
}

#[test]
fn a_model_that_thinks_in_spite_of_a_begun_reply_is_given_room() {
    assert_serves(|request| thinks(request, Place::Field("reasoning")));
}

#[test]
fn thinking_that_is_left_in_the_content_is_no_verdict() {
    let model = MockServer::start(|_| says("Answer: that town"));
    for place in [Place::Tags, Place::ClosingTag] {
        let judge = MockServer::start(move |request| thinks(request, place));
        let flags = format!("--method rag --model {} --judge {}", model.url, judge.url);
        assert_eq!(eval(&scene(), &flags).json()["judged"], 1.0, "{place:?}");
    }
}

#[test]
fn room_that_a_context_lacks_and_a_switch_that_is_refused_without_a_name_are_done_without() {
    assert_serves(|request| match &request.body {
        body if body.get("chat_template_kwargs").is_some() => refuses(BAD, "Invalid request."),
        body if body["max_tokens"].as_u64() > Some(4096) => {
            refuses(BAD, "This model's maximum context length is 4096 tokens.")
        }
        _ => thinks(request, Place::Field("reasoning_content")),
    });
}

#[test]
fn thinking_that_never_ends_is_an_error_and_not_an_empty_reply() {
    let server = MockServer::start(|_| {
        let message = json!({"content": null, "reasoning_content": THOUGHT});
        (
            "200 OK",
            json!({"choices": [{"message": message, "finish_reason": "length"}]}).to_string(),
        )
    });
    hopscotch(&Sandbox::new(), &format!("generate Hi --model {}", server.url), &[])
        .fails_with(&["no reply after its thinking"]);
}

#[test]
fn a_temperature_that_is_out_of_range_is_not_left_out() {
    let server = MockServer::start(|request| match request.body["temperature"].as_f64() {
        Some(1.5) => refuses(BAD, "temperature: range: 0..1"),
        _ => says("Hello."),
    });
    let line = format!("generate Hi --temperature 1.5 --model {}", server.url);
    hopscotch(&Sandbox::new(), &line, &[]).fails_with(&["range"]);
}

#[test]
fn a_reply_that_is_no_verdict_gives_no_score_and_is_asked_for_again() {
    let model = MockServer::start(|_| says("Answer: that town"));
    for reply in ["", "It depends."] {
        // The first run greets it twice, and tries four answers twice.
        let judge = MockServer::start(move |it| says(if it.number < 10 { reply } else { "Yes" }));
        let flags = format!("--method rag --model {} --judge {}", model.url, judge.url);
        let sandbox = scene();
        let ran = eval(&sandbox, &flags);
        assert!(ran.stderr.contains("neither yes nor no to 4 of 4"), "{ran:?}");
        assert_eq!(ran.json()["judged"], Value::Null);

        // As release 0.1.0 stored a thinking model's.
        let stored = sandbox.all_text("run/verdicts.jsonl");
        sandbox
            .write("run/verdicts.jsonl", stored.replace(r#""","same":null"#, r#""","same":false"#));
        assert_eq!(eval(&sandbox, &flags).json()["judged"], 1.0);
    }
}

#[test]
fn a_judge_that_never_ends_its_thinking_costs_only_the_judged_score() {
    let model = MockServer::start(|_| says("Answer: that town"));
    let judge = MockServer::start(|request| match request.asked().contains("mean the same") {
        true => says("<think>Let me see"),
        false => says("Hello"),
    });
    let ran = eval(&scene(), &format!("--method rag --model {} --judge {}", model.url, judge.url));
    assert!(ran.stderr.contains("no reply after its thinking"), "{ran:?}");
    let scores = ran.json();
    assert_eq!(json!([scores["n"], scores["em"], scores["judged"]]), json!([4, 0.0, null]));
}

#[test]
fn mining_fails_a_question_whose_judge_gives_no_verdict() {
    let sandbox = scene();
    let sampler = MockServer::start(|request| {
        says(["Marlow", "Ada Stone"][request.body["seed"].as_u64().unwrap() as usize % 2])
    });
    let judge = MockServer::start(|_| says(""));
    let flags = "--index corpus.index --retriever bm25 --method rag --limit 1 --out mined.jsonl";
    let line = format!("mine quiz.jsonl {flags} --model {} --judge {}", sampler.url, judge.url);
    let ran = hopscotch(&sandbox, &line, &[]);
    assert!(ran.code == Some(1) && ran.stderr.contains("neither yes nor no"), "{ran:?}");
}
