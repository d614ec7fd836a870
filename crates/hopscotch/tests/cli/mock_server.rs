//! An OpenAI-compatible server on loopback, whose replies a test writes.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

/// A status with any headers after it, and a body.
pub type Reply = (&'static str, String);

#[derive(Clone)]
pub struct Request {
    /// How many came before it. The first only checks the connection.
    pub number: usize,
    pub head: String,
    pub body: Value,
}

pub struct MockServer {
    pub url: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl MockServer {
    pub fn start(reply: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let requests = Arc::new(Mutex::new(Vec::new()));
        let shared = Arc::new((reply, requests.clone()));
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let shared = shared.clone();
                std::thread::spawn(move || serve(stream, &shared.0, &shared.1));
            }
        });
        Self { url, requests }
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }
}

/// A port that refuses connections, and that no other test's server can take meanwhile.
pub struct ClosedPort {
    pub url: String,
    _connection: (TcpListener, TcpStream),
}

impl ClosedPort {
    pub fn hold() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let stream = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
        let url = format!("http://{}", stream.local_addr().unwrap());
        Self { url, _connection: (listener, stream) }
    }
}

impl Request {
    /// The last thing that the user said.
    pub fn asked(&self) -> &str {
        let mut messages = self.body["messages"].as_array().unwrap().iter();
        messages.rfind(|message| message["role"] == "user").unwrap()["content"].as_str().unwrap()
    }
}

pub fn says(content: &str) -> Reply {
    let choice = json!({"message": {"content": content}, "finish_reason": "stop"});
    ("200 OK", json!({"model": "/srv/private/tiny.gguf", "choices": [choice]}).to_string())
}

pub fn refuses(status: &'static str, message: &str) -> Reply {
    (status, json!({"error": {"message": message}}).to_string())
}

fn serve(mut stream: TcpStream, reply: &impl Fn(&Request) -> Reply, seen: &Mutex<Vec<Request>>) {
    let mut reader = BufReader::new(&stream);
    let lines = reader.by_ref().lines().map_while(Result::ok);
    let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
    let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let Ok(body) = serde_json::from_reader(reader.take(length.unwrap_or(0))) else { return };
    let request = {
        let mut seen = seen.lock().unwrap();
        let request = Request { number: seen.len(), head: head.join("\n"), body };
        seen.push(request.clone());
        request
    };
    let (status, body) = reply(&request);
    let headers = format!("connection: close\r\ncontent-length: {}", body.len());
    let _ = write!(stream, "HTTP/1.1 {status}\r\n{headers}\r\n\r\n{body}");
}
