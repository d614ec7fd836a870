//! Search-R1's `/retrieve`, served from an index and asked of a server.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use serde_json::{Value, json};

use crate::eval::scene;
use crate::harness::Sandbox;
use crate::mock_server::{MockServer, Reply};
use crate::servers::hopscotch;

/// `serve --index`, with BM25.
pub struct Served {
    pub url: String,
    pub child: Child,
}

impl Served {
    pub fn start(sandbox: &Sandbox, index: &str) -> Self {
        Self::with(sandbox, &["--index", index])
    }

    pub fn with(sandbox: &Sandbox, flags: &[&str]) -> Self {
        let mut command = sandbox.command(&["serve", "--retriever", "bm25", "--port", "0"]);
        command.args(flags);
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let url = BufReader::new(child.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
        Self { url, child }
    }

    pub fn post(&self, body: impl ToString) -> (u16, Value) {
        let agent = ureq::Agent::config_builder().http_status_as_error(false).proxy(None);
        let mut reply = agent.build().new_agent().post(&self.url).send(body.to_string()).unwrap();
        let text = reply.body_mut().with_config().read_to_string().unwrap();
        (reply.status().as_u16(), serde_json::from_str(&text).unwrap())
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[test]
fn an_index_answers_in_search_r1s_shapes() {
    let served = Served::start(&Sandbox::new(), "sample");
    let queries = ["Who directed the Jaws sequel?", " ", "river"];
    let (status, reply) =
        served.post(json!({"queries": queries, "topk": 2, "return_scores": true}));
    let lengths: Vec<_> =
        reply["result"].as_array().unwrap().iter().map(|it| it.as_array().unwrap().len()).collect();
    assert_eq!((status, lengths), (200, vec![2, 0, 2]));
    let best = &reply["result"][0][0];
    assert!(best["score"].as_f64() > reply["result"][0][1]["score"].as_f64());
    assert!(best["document"]["contents"].as_str().unwrap().starts_with("\"Jaws 2\"\n"), "{best}");

    let (_, bare) = served.post(json!({"queries": [queries[0]], "topk": null}));
    assert_eq!(
        (&bare["result"][0][0], bare["result"][0].as_array().unwrap().len()),
        (&best["document"], 3)
    );
}

#[test]
fn a_bad_request_is_explained_and_the_server_goes_on() {
    let served = Served::start(&Sandbox::new(), "sample");
    for (body, cause) in [
        ("<html>".to_owned(), "queries"),
        (json!({"queries": "river"}).to_string(), "queries"),
        (json!({"queries": ["river"], "topk": 257}).to_string(), "256"),
        (json!({"queries": vec!["a"; 600], "topk": 256}).to_string(), "fewer queries"),
        ("[".repeat(100_000), "queries"),
    ] {
        let (status, reply) = served.post(body);
        assert!(status == 422 && reply["detail"].as_str().unwrap().contains(cause), "{reply}");
    }
    assert_eq!(served.post(json!({"queries": []})), (200, json!({"result": []})));
}

#[test]
fn episodes_through_a_server_are_those_of_its_index() {
    let sandbox = scene();
    let served = Served::start(&sandbox, "corpus.index");
    let found = |index: &str| {
        let line = format!(
            "ask Where was Ada Stone born? --method rag --model model --json --index {index}"
        );
        let report = hopscotch(&sandbox, &line, &[]).json();
        let passages = report["steps"][0]["passages"].as_array().unwrap().iter();
        let passages: Vec<_> =
            passages.map(|it| json!([it["id"], it["title"], it["text"]])).collect();
        (passages, report["answer"].clone())
    };
    let local = found("corpus.index --retriever bm25");
    assert!(!local.0.is_empty());
    assert_eq!(found(&served.url), local);
    assert_eq!(found(served.url.trim_end_matches("/retrieve")), local);
}

fn search(
    reply: impl Fn(usize) -> Reply + Send + Sync + 'static,
) -> (crate::harness::Ran, MockServer) {
    let server = MockServer::start(move |request| reply(request.number));
    let line = format!("search Evan -k 2 --json --index {}", server.url);
    (hopscotch(&Sandbox::new(), &line, &[("HOPSCOTCH_API_KEY", "for-models-only")]), server)
}

#[test]
fn replies_of_faiss_and_bm25_servers_are_read_and_no_key_is_sent() {
    let dense =
        json!({"document": {"id": 17, "contents": "\"Evan Morris\"\nA lobbyist."}, "score": 0.8});
    let sparse = json!({"document": {"title": "Evan", "text": "A name.", "contents": "Evan\nA name."}, "score": 7});
    let (ran, server) = search(move |number| match number {
        1 => ("503 Service Unavailable", "loading".into()),
        _ => ("200 OK", json!({"result": [[dense, sparse]]}).to_string()),
    });
    let found = ran.json();
    assert_eq!(
        json!([found[0]["id"], found[0]["title"], found[1]["text"]]),
        json!(["17", "Evan Morris", "A name."])
    );
    let last = server.requests().pop().unwrap();
    assert_eq!(last.body, json!({"queries": ["Evan"], "topk": 2, "return_scores": true}));
    assert!(last.head.starts_with("POST /retrieve ") && !last.head.contains("for-models-only"));
}

#[test]
fn a_busy_server_is_asked_again_after_the_pause_that_it_names() {
    let (ran, server) = search(|_| ("429 Too Many Requests\r\nretry-after: 0", "busy".into()));
    assert_eq!(ran.stderr.matches("Trying again in 0 s").count(), 4, "{}", ran.stderr);
    assert_eq!(server.requests().len(), 5);
    ran.fails_with(&["429", "busy"]);
}

#[test]
fn a_server_that_is_not_a_retriever_is_explained() {
    for (status, body, cause) in [
        ("200 OK", "<!doctype html>", "a web page"),
        ("200 OK", r#"{"result": []}"#, "0 lists"),
        ("404 Not Found", "", "usually ends in /retrieve"),
    ] {
        search(move |_| (status, body.into())).0.fails_with(&[cause]);
    }
    let ran = hopscotch(&Sandbox::new(), "search a --index http://ada:secret@127.0.0.1:1", &[]);
    assert!(!ran.stderr.contains("secret"));
    ran.fails_with(&["no user"]);
}
