//! `--index wikipedia:URL`, against a wiki on loopback. The real one is never called.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use serde_json::json;

use crate::eval::scene;
use crate::harness::{Sandbox, run};

/// A status with any headers after it, and a body.
type Reply = (&'static str, String);

struct MockWiki {
    index: String,
    /// The User-Agent of each request.
    callers: Arc<Mutex<Vec<String>>>,
}

impl MockWiki {
    /// `fault` may answer in the wiki's place, given the number of requests before this one.
    fn start(fault: fn(usize) -> Option<Reply>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let index = format!("wikipedia:http://{}/w/api.php", listener.local_addr().unwrap());
        let callers = Arc::new(Mutex::new(Vec::new()));
        let seen = callers.clone();
        std::thread::spawn(move || {
            for (number, mut stream) in listener.incoming().flatten().enumerate() {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
                let caller = head.iter().find_map(|line| line.strip_prefix("user-agent: "));
                seen.lock().unwrap().push(caller.unwrap_or_default().to_owned());
                let (status, body) = fault(number).unwrap_or_else(|| answer(&head[0]));
                let headers = format!("connection: close\r\ncontent-length: {}", body.len());
                let _ = write!(stream, "HTTP/1.1 {status}\r\n{headers}\r\n\r\n{body}");
            }
        });
        Self { index, callers }
    }

    fn callers(&self) -> Vec<String> {
        self.callers.lock().unwrap().clone()
    }
}

/// One article, which every search finds.
fn answer(request: &str) -> Reply {
    let fields: HashMap<_, _> =
        request.split(['?', '&', ' ']).filter_map(|field| field.split_once('=')).collect();
    let has = |name, value| fields.get(name) == Some(&value);
    let opening = "Ada Stone was an engineer who built bridges over many rivers. ".repeat(2);
    let text = format!("{opening}\n\n== Early life ==\nShe was born in Marlow.");
    let body = if !(has("action", "query") && has("format", "json") && has("formatversion", "2")) {
        json!({"error": {"code": "badvalue", "info": request}})
    } else if has("list", "search") {
        json!({"query": {"search": [{"ns": 0, "title": "Ada Stone", "pageid": 7}]}})
    } else if has("pageids", "7") && has("explaintext", "1") {
        json!({"query": {"pages": [{"pageid": 7, "title": "Ada Stone", "extract": text}]}})
    } else {
        json!({"batchcomplete": true})
    };
    ("200 OK", body.to_string())
}

#[test]
fn search_ask_and_eval_read_the_wiki_that_is_named() {
    let (sandbox, wiki) = (scene(), MockWiki::start(|_| None));
    let (question, index) = ("Where was Ada Stone born?", wiki.index.as_str());
    let mut search = sandbox.command(&["search", question, "--index", index, "--json"]);
    let found = run(search.env("HOPSCOTCH_CONTACT", "ada@example.org")).json();
    assert_eq!(found[0]["text"], "She was born in Marlow.");
    let caller = format!("hopscotch/{} (ada@example.org) ureq/3", env!("CARGO_PKG_VERSION"));
    assert_eq!(wiki.callers(), [caller.as_str(); 3]);

    let model = ["--method", "rag", "--model", "model", "--device", "cpu"];
    let report =
        sandbox.run(&[&["ask", question, "--index", index, "--json"], &model[..]].concat());
    let report = report.json();
    assert_eq!(report["steps"][0]["passages"][0]["id"], "Ada Stone#2");
    assert_eq!(report["trace"]["origin"]["index"], index);

    // The quiz names passages by ids of another corpus, which say nothing of a wiki's.
    let args = ["eval", "quiz.jsonl", "--method", "retrieve", "--index", index, "--json"];
    let results = sandbox.run(&args).json();
    assert_eq!(json!([results["gold_retrieved"], results["recall"]]), json!([1.0, null]));
}

#[test]
fn the_user_agent_holds_a_contact_that_wikimedia_can_use_or_none() {
    let (sandbox, wiki) = (Sandbox::new(), MockWiki::start(|_| None));
    let search = || sandbox.command(&["search", "Ada", "--index", &wiki.index]);
    run(search().env("HOPSCOTCH_CONTACT", "ada")).fails_with(&["HOPSCOTCH_CONTACT", "email"]);
    assert_eq!(wiki.callers(), [""; 0]);
    run(search().env_remove("HOPSCOTCH_CONTACT")).succeeds();
    assert_eq!(wiki.callers()[0], format!("hopscotch/{} ureq/3", env!("CARGO_PKG_VERSION")));
}

#[test]
fn a_short_rate_limit_is_waited_out_and_a_long_one_stops_all_requests() {
    let sandbox = scene();
    let brief = MockWiki::start(|n| (n == 0).then(|| ("429 X\r\nretry-after: 0", String::new())));
    let found = sandbox.run(&["search", "Marlow", "--index", &brief.index, "--json"]).json();
    assert_eq!(found[0]["title"], "Ada Stone");

    let long = MockWiki::start(|_| Some(("429 X\r\nretry-after: 3600", String::new())));
    let ran = sandbox.run(&["eval", "quiz.jsonl", "--method", "retrieve", "--index", &long.index]);
    assert!(ran.stderr.contains("4 of 4") && ran.stderr.contains("wait 3600 seconds"), "{ran:?}");
    assert_eq!(long.callers().len(), 1);
}

#[test]
fn a_login_page_a_silent_server_and_a_bad_name_are_explained() {
    let sandbox = Sandbox::new();
    let search = |index: &str| sandbox.command(&["search", "Ada", "--index", index]);
    let portal = MockWiki::start(|_| Some(("200 OK", "<html>Please log in</html>".into())));
    run(&mut search(&portal.index)).fails_with(&["web page", "login"]);
    run(search(&portal.index).args(["--retriever", "dense"])).fails_with(&["--retriever"]);
    run(&mut search("wikipedia:")).fails_with(&["language code"]);

    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let index = format!("wikipedia:http://{}/api.php", silent.local_addr().unwrap());
    run(search(&index).env("HOPSCOTCH_WIKIPEDIA_TIMEOUT", "0.1")).fails_with(&["no answer"]);
}
