//! A hub on loopback, which can be made to misbehave.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Instant;

use serde_json::json;
use sha2::{Digest, Sha256};

pub const REPOSITORY: &str = "acme/tiny";
pub const COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";
const LOGIN_PAGE: &[u8] = b"<!DOCTYPE html><html><body>Please log in</body></html>";

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Fault {
    #[default]
    None,
    /// Every request gets this status.
    Status(u16),
    /// The first request gets 429, with this `RateLimit` header.
    RateLimited(&'static str),
    /// Every request gets a login page.
    Portal,
    /// Downloads get a login page that does not say it is one.
    DisguisedPortal,
    /// The weights stop half-way, and then the hub refuses them.
    CutThenRefuse,
    /// Every response with weights stops after a third of the file.
    Flaky,
    IgnoreRanges,
    /// One byte of the weights is wrong.
    Corrupt,
}

#[derive(Clone)]
pub struct Seen {
    pub method: String,
    pub path: String,
    pub headers: BTreeMap<String, String>,
    pub at: Instant,
}

#[derive(Default)]
pub struct State {
    pub files: BTreeMap<String, Vec<u8>>,
    /// In place of [`REPOSITORY`].
    pub repository: Option<String>,
    pub fault: Fault,
    /// Redirect as the real hub does: weights to this other server, small files within the hub.
    pub storage: Option<String>,
    pub seen: Vec<Seen>,
}

pub struct MockHub {
    pub url: String,
    state: Arc<Mutex<State>>,
}

impl MockHub {
    pub fn start(files: BTreeMap<String, Vec<u8>>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let state = Arc::new(Mutex::new(State { files, ..State::default() }));
        let shared = state.clone();
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                answer(stream, &shared);
            }
        });
        Self { url, state }
    }

    pub fn serving(folder: &Path) -> Self {
        let entries = std::fs::read_dir(folder).unwrap().flatten().filter(|e| e.path().is_file());
        let read = |entry: std::fs::DirEntry| {
            (entry.file_name().into_string().unwrap(), std::fs::read(entry.path()).unwrap())
        };
        Self::start(entries.map(read).collect())
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    /// The GET requests for a file.
    pub fn downloads(&self, name: &str) -> Vec<Seen> {
        let wanted = |seen: &&Seen| seen.method == "GET" && seen.path.ends_with(name);
        self.state().seen.iter().filter(wanted).cloned().collect()
    }
}

pub fn sha256(bytes: &[u8]) -> String {
    format!("{:x}", Sha256::digest(bytes))
}

struct Reply {
    status: u16,
    headers: String,
    body: Vec<u8>,
    /// How much of the body is sent before the connection closes.
    sent: usize,
}

impl Reply {
    fn new(status: u16, headers: impl Into<String>, body: &[u8]) -> Self {
        Self { status, headers: headers.into(), body: body.to_vec(), sent: body.len() }
    }
}

fn answer(mut stream: TcpStream, state: &Mutex<State>) -> Option<()> {
    let mut lines = BufReader::new(&stream).lines().map_while(Result::ok);
    let first = lines.next()?;
    let mut words = first.split(' ').map(str::to_owned);
    let header = |line: String| {
        line.split_once(": ").map(|(name, value)| (name.to_lowercase(), value.to_owned()))
    };
    let headers = lines.map_while(header).collect();
    let request = Seen { method: words.next()?, path: words.next()?, headers, at: Instant::now() };
    let mut state = state.lock().unwrap();
    state.seen.push(request.clone());
    let Reply { status, headers, body, sent } = reply(&request, &state);
    drop(state);
    let length = body.len();
    let head = format!(
        "HTTP/1.1 {status} X\r\nconnection: close\r\ncontent-length: {length}\r\n{headers}\r\n"
    );
    stream.write_all(head.as_bytes()).ok()?;
    stream.write_all(if request.method == "GET" { &body[..sent] } else { &[] }).ok()
}

fn reply(request: &Seen, state: &State) -> Reply {
    match state.fault {
        Fault::Status(status) => return Reply::new(status, "", b""),
        Fault::RateLimited(quota) if state.seen.len() == 1 => {
            return Reply::new(429, format!("ratelimit: {quota}\r\n"), b"");
        }
        Fault::Portal => return Reply::new(200, "content-type: text/html\r\n", LOGIN_PAGE),
        Fault::DisguisedPortal if request.method == "GET" => {
            return Reply::new(200, "", LOGIN_PAGE);
        }
        _ => {}
    }
    let repository = state.repository.as_deref().unwrap_or(REPOSITORY);
    if request.path == format!("/api/models/{repository}") {
        let siblings: Vec<_> = state.files.keys().map(|name| json!({"rfilename": name})).collect();
        let listing = json!({"sha": COMMIT, "siblings": siblings});
        return Reply::new(200, "", listing.to_string().as_bytes());
    }
    let resolved = ["main", COMMIT].into_iter().find_map(|revision| {
        let (owner, name) = request.path.split_once(&format!("/resolve/{revision}/"))?;
        (owner.starts_with("/datasets/") || owner[1..] == *repository).then_some(name)
    });
    let name = resolved.or(request.path.strip_prefix("/stored/")).unwrap_or_default();
    let Some(bytes) = state.files.get(name) else { return Reply::new(404, "", b"") };
    let large = !name.ends_with(".json");
    let etag = &sha256(bytes)[..if large { 64 } else { 40 }];
    let commit = format!("x-repo-commit: {COMMIT}\r\n");
    match (&state.storage, resolved) {
        (Some(storage), Some(_)) => {
            let linked = format!("{commit}x-linked-etag: \"{etag}\"\r\n");
            let size = bytes.len();
            let place = match large {
                true => format!("x-linked-size: {size}\r\nlocation: {storage}/stored/{name}"),
                false => format!("location: /stored/{name}"),
            };
            Reply::new(302, format!("{linked}{place}\r\n"), b"Found")
        }
        (None, Some(_)) => {
            let fault = if large { state.fault } else { Fault::None };
            send_file(request, bytes, format!("{commit}etag: \"{etag}\"\r\n"), fault)
        }
        (storage, None) => {
            let fault = if storage.is_none() { state.fault } else { Fault::None };
            send_file(request, bytes, "etag: \"unrelated\"\r\n".into(), fault)
        }
    }
}

fn send_file(request: &Seen, bytes: &[u8], headers: String, fault: Fault) -> Reply {
    let range = request.headers.get("range").filter(|_| fault != Fault::IgnoreRanges);
    let start = range.map(|range| range["bytes=".len()..].trim_end_matches('-').parse().unwrap());
    let size = bytes.len();
    let mut reply = match start {
        None => Reply::new(200, headers, bytes),
        Some(_) if fault == Fault::CutThenRefuse => return Reply::new(400, "", b""),
        Some(start) => {
            let range = format!("content-range: bytes {start}-{}/{size}\r\n", size - 1);
            Reply::new(206, headers + &range, &bytes[start..])
        }
    };
    match fault {
        Fault::CutThenRefuse => reply.sent = size / 2,
        Fault::Flaky => reply.sent = reply.sent.min(size / 3),
        Fault::Corrupt => *reply.body.last_mut().unwrap() ^= 1,
        _ => {}
    }
    reply
}
