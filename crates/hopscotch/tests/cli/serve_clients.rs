//! `serve`, with clients that are another site's page, or that stall.

use std::io::{Read, Write};
use std::net::TcpStream;

use serde_json::json;

use crate::harness::Sandbox;
use crate::retrieve::Served;

const QUERY: &str = r#"{"queries": ["Jaws"]}"#;

fn connect(served: &Served) -> TcpStream {
    let stream = TcpStream::connect(served.url.split('/').nth(2).unwrap()).unwrap();
    // So that a server that never hangs up fails the test, and does not hang it.
    stream.set_read_timeout(Some(std::time::Duration::from_secs(120))).unwrap();
    stream
}

/// `PORT` in the headers stands for the server's.
fn send(served: &Served, line: &str, headers: &str, body: &str) -> TcpStream {
    let mut stream = connect(served);
    let headers = headers.replace("PORT", &stream.peer_addr().unwrap().port().to_string());
    let length = body.len();
    write!(stream, "{line} HTTP/1.1\r\n{headers}\r\ncontent-length: {length}\r\n\r\n{body}")
        .unwrap();
    stream
}

fn status(mut stream: &TcpStream) -> u16 {
    let mut start = [0; 12];
    stream.read_exact(&mut start).unwrap();
    str::from_utf8(&start[9..]).unwrap().parse().unwrap()
}

/// The statuses of a search and of a file.
fn statuses(flags: &[&str], cases: &[(&str, [u16; 2])]) {
    let sandbox = Sandbox::new();
    sandbox.write("site/index.html", "<p>page</p>");
    let served = Served::with(&sandbox, &[&["site", "--index", "sample"], flags].concat());
    for (headers, wanted) in cases {
        let found = [("POST /retrieve", QUERY), ("GET /", "")]
            .map(|(line, body)| status(&send(&served, line, headers, body)));
        assert_eq!(found, *wanted, "{headers}");
    }
}

#[test]
fn on_loopback_only_its_names_and_its_own_pages_are_answered() {
    statuses(
        &[],
        &[
            ("host: 127.0.0.1:PORT", [200; 2]),
            ("host: LocalHost:PORT\r\norigin: http://localhost:PORT", [200; 2]),
            ("host: [::1]:PORT", [200; 2]),
            ("host: docs.localhost:9000", [200; 2]),
            ("host: rebound.example:PORT", [403; 2]),
            ("host: rebound.example:PORT\r\norigin: http://rebound.example:PORT", [403; 2]),
            ("host: localhost.example:PORT", [403; 2]),
            ("host: 127.0.0.1.example:PORT", [403; 2]),
            ("host: 0.0.0.0:PORT", [403; 2]),
            ("host: 127.0.0.1:PORT\r\norigin: https://other.example", [403; 2]),
            ("host: 127.0.0.1:PORT\r\norigin: http://127.0.0.1:1", [403; 2]),
            ("host: 127.0.0.1:PORT\r\norigin: null", [403; 2]),
        ],
    );
}

#[test]
fn a_flag_names_other_hosts() {
    statuses(
        &["--allow-host", "https://Docs.example:8443/", "--allow-host", "b.example"],
        &[
            ("host: docs.example", [200; 2]),
            ("host: b.example:PORT", [200; 2]),
            ("host: 127.0.0.1:PORT\r\norigin: https://docs.example", [200; 2]),
            ("host: other.example", [403; 2]),
        ],
    );
}

#[test]
fn on_a_network_programs_may_use_any_name_and_a_rebound_page_cannot_search() {
    statuses(
        &["--host", "0.0.0.0"],
        &[
            ("host: trainer-3:PORT", [200; 2]),
            ("host: rebound.example:PORT\r\norigin: http://rebound.example:PORT", [403, 200]),
            ("host: trainer-3:PORT\r\norigin: https://other.example", [403; 2]),
        ],
    );
}

/// An index on which this request of 2.5 kB asks for 130 MB.
fn large(sandbox: &Sandbox) -> String {
    let line =
        |id| format!("{}\n", json!({"id": id, "text": format!("ab {id} {}", "x".repeat(1000))}));
    sandbox.write("corpus.jsonl", (0..300).map(line).collect::<String>());
    sandbox.run(&["index", "corpus.jsonl", "--retriever", "bm25", "--out", "i"]).succeeds();
    json!({"queries": vec!["ab"; 512], "topk": 256}).to_string()
}

#[cfg(target_os = "linux")]
#[test]
fn clients_that_do_not_read_cost_little_memory_and_hold_up_nobody() {
    let sandbox = Sandbox::new();
    let (request, served) = (large(&sandbox), Served::start(&sandbox, "i"));
    let stalled = [(); 6].map(|()| send(&served, "POST /retrieve", "host: localhost", &request));
    assert!(stalled.iter().all(|stream| status(stream) == 200));
    let _promising = [(); 12].map(|()| {
        let mut stream = connect(&served);
        write!(stream, "POST /retrieve HTTP/1.1\r\ncontent-length: {}\r\n\r\n", 16 << 20).unwrap();
        stream
    });
    assert_eq!(
        served.post(format!(r#"{{"queries": [{}""]}}"#, r#""a","#.repeat(4_000_000))).0,
        422
    );

    let (_, reply) = served.post(json!({"queries": ["ab", "7", "", "ab", "ab"], "topk": 200}));
    let lists = reply["result"].as_array().unwrap();
    let lengths: Vec<_> = lists.iter().map(|it| it.as_array().unwrap().len()).collect();
    assert_eq!((lengths, &lists[0]), (vec![200, 1, 0, 200, 200], &lists[4]));

    let memory = std::fs::read_to_string(format!("/proc/{}/status", served.child.id())).unwrap();
    let peak = memory.split("VmHWM:").nth(1).unwrap().split_whitespace().next().unwrap();
    assert!(peak.parse::<u32>().unwrap() < 100_000, "{peak} kB");
}

#[test]
fn a_client_that_stalls_at_any_point_is_disconnected() {
    let sandbox = Sandbox::new();
    let request = large(&sandbox);
    let served = Served::with(&sandbox, &["--index", "i", "--timeout", "1"]);
    let mut not_reading = send(&served, "POST /retrieve", "host: localhost", &request);
    let head = "POST /retrieve HTTP/1.1\r\nhost: localhost\r\ncontent-length: 15\r\n\r\n";
    for (sent, reply) in [
        ("", ""),
        (&head[..30], ""),
        (&format!("{head}{{"), "HTTP/1.1 408"),
        (&format!(r#"{head}{{"queries": []}}"#), "HTTP/1.1 200"),
    ] {
        let mut stream = connect(&served);
        stream.write_all(sent.as_bytes()).unwrap();
        assert!(std::io::read_to_string(stream).unwrap().starts_with(reply), "{sent}");
    }
    let mut received = Vec::new();
    _ = not_reading.read_to_end(&mut received);
    assert!(received.len() < 100 << 20, "the whole reply was kept for it");
}
