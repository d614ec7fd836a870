//! A file host on loopback that can misbehave: it stands in for the hub and for static hosts.

use std::{
    collections::VecDeque,
    fs::File,
    io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write},
    net::{TcpListener, TcpStream},
    path::{Path, PathBuf},
    sync::{Arc, Mutex, MutexGuard},
    thread,
};

use crate::Site;

/// How the host behaves, and what it has done.
#[derive(Default)]
pub struct Behaviour {
    /// Sends the whole file whatever range is asked for.
    pub ignores_ranges: bool,
    /// Answers for a missing file with a web page and status 200.
    pub has_fallback_page: bool,
    /// States no size: it sends whole files in chunks, or ranges of a file whose size is `*`.
    pub hides_sizes: bool,
    /// Sends `NAME.gz`, or ranges of that, for `NAME`, as GitHub Pages does to Firefox.
    pub compresses: bool,
    /// Part of every ETag.
    pub deployment: u32,
    /// Drops the connection on reaching this offset of a GGUF file.
    pub cuts_at: Option<u64>,
    /// Answers every request with this status.
    pub refuses_with: Option<u16>,
    /// Answers no request.
    pub hangs: bool,
    /// What befalls the next requests for paths with these endings, in turn.
    pub faults: VecDeque<(&'static str, Fault)>,
    /// The path and first offset of each request for more than a file's first byte.
    pub downloads: Vec<(String, u64)>,
    /// The head of every request.
    pub requests: Vec<String>,
}

/// What befalls one request.
#[derive(Clone, Copy)]
pub enum Fault {
    /// Nothing.
    None,
    /// This status, with this `Retry-After`.
    Busy(u16, u32),
    /// The connection is dropped before any answer.
    Dropped,
    /// The connection is dropped at this offset.
    CutAt(u64),
    /// The connection falls silent at this offset.
    StallAt(u64),
}

/// Serves a folder to any origin, until the tests end.
pub struct Host {
    /// Its address, with no trailing slash.
    pub url: String,
    behaviour: Arc<Mutex<Behaviour>>,
}

impl Host {
    /// Starts on a free port.
    pub fn serve(folder: &Path) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let host = Self { url, behaviour: Arc::default() };
        let shared = (folder.to_owned(), host.behaviour.clone());
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (folder, behaviour) = shared.clone();
                thread::spawn(move || answer(stream, folder, &behaviour));
            }
        });
        host
    }

    /// The address of a [`Site`]'s own folder, when it serves that site's root.
    pub fn page(&self) -> String {
        format!("{}/{}", self.url, Site::FOLDER)
    }

    /// Its behaviour, to change or inspect.
    pub fn behaviour(&self) -> MutexGuard<'_, Behaviour> {
        self.behaviour.lock().unwrap()
    }
}

fn answer(mut stream: TcpStream, folder: PathBuf, behaviour: &Mutex<Behaviour>) -> io::Result<()> {
    let lines = BufReader::new(&stream).lines().map_while(Result::ok);
    let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    let Some(target) = head.first().and_then(|line| line.split([' ', '?']).nth(1)) else {
        return Ok(());
    };
    let path = if target.ends_with('/') { format!("{target}index.html") } else { target.into() };
    let range = head.iter().find_map(|line| {
        let line = line.to_lowercase();
        let (first, last) = line.strip_prefix("range: bytes=")?.split_once('-')?;
        Some((first.parse::<u64>().ok()?, last.parse().map_or(u64::MAX, |last: u64| last + 1)))
    });
    if head[0].starts_with("OPTIONS") {
        let allowed = "Access-Control-Allow-Headers: Api-User-Agent\r\n";
        return send_text(&mut stream, 200, allowed, "");
    }

    let mut behaviour = behaviour.lock().unwrap();
    behaviour.requests.push(head.join("\n"));
    let fault = behaviour.faults.pop_front_if(|(ending, _)| path.ends_with(*ending));
    let fault = fault.map_or(Fault::None, |(_, fault)| fault);
    if behaviour.hangs {
        drop(behaviour);
        return await_closing(&stream);
    }
    if let Fault::Dropped = fault {
        return Ok(());
    }
    if let Fault::Busy(status, seconds) = fault {
        return send_text(&mut stream, status, &format!("Retry-After: {seconds}\r\n"), "");
    }
    if let Some(status) = behaviour.refuses_with {
        return send_text(&mut stream, status, "", "");
    }
    let mut file = folder.join(&path[1..]);
    if !file.is_file() {
        let status = if behaviour.has_fallback_page { 200 } else { 404 };
        return send_text(&mut stream, status, "Content-Type: text/html\r\n", "<!doctype html>");
    }
    if range != Some((0, 1)) {
        behaviour.downloads.push((path.clone(), range.map_or(0, |range| range.0)));
    }
    let tag = format!("{}-{:?}", behaviour.deployment, file.metadata()?.modified()?);
    let mut headers = format!("Content-Type: {}\r\nETag: \"{tag}\"\r\n", content_type(&path));
    if behaviour.compresses && file.with_added_extension("gz").is_file() {
        file.add_extension("gz");
        headers += "Content-Encoding: gzip\r\n";
    }
    let stops_at = match fault {
        Fault::CutAt(offset) | Fault::StallAt(offset) => offset,
        _ => behaviour.cuts_at.filter(|_| path.ends_with(".gguf")).unwrap_or(u64::MAX),
    };
    let range = range.filter(|_| !behaviour.ignores_ranges);
    let reply = Reply { headers, range, stops_at, hides_size: behaviour.hides_sizes };
    drop(behaviour);

    reply.send(&mut stream, File::open(file)?)?;
    if let Fault::StallAt(_) = fault { await_closing(&stream) } else { Ok(()) }
}

/// How a file is sent.
struct Reply {
    headers: String,
    range: Option<(u64, u64)>,
    stops_at: u64,
    hides_size: bool,
}

impl Reply {
    fn send(mut self, out: &mut TcpStream, mut file: File) -> io::Result<()> {
        let size = file.metadata()?.len();
        let (start, end) = self.range.map_or((0, size), |(start, end)| (start, size.min(end)));
        if self.range.is_some() {
            let size = if self.hides_size { "*".into() } else { size.to_string() };
            self.headers += &format!("Content-Range: bytes {start}-{}/{size}\r\n", end - 1);
        }
        let (status, length) = (if self.range.is_some() { 206 } else { 200 }, end - start);
        let (framing, opening, closing) = match self.hides_size {
            true => {
                ("Transfer-Encoding: chunked".into(), format!("{length:x}\r\n"), "\r\n0\r\n\r\n")
            }
            false => (format!("Content-Length: {length}"), String::new(), ""),
        };
        send_head(out, status, &format!("{}{framing}\r\n", self.headers))?;
        out.write_all(opening.as_bytes())?;
        file.seek(SeekFrom::Start(start))?;
        io::copy(&mut file.take(end.min(self.stops_at).saturating_sub(start)), out)?;
        out.write_all(if self.stops_at < end { b"" } else { closing.as_bytes() })
    }
}

fn await_closing(mut stream: &TcpStream) -> io::Result<()> {
    io::copy(&mut stream, &mut io::sink()).map(drop)
}

fn send_text(out: &mut TcpStream, status: u16, headers: &str, text: &str) -> io::Result<()> {
    send_head(out, status, &format!("{headers}Content-Length: {}\r\n", text.len()))?;
    out.write_all(text.as_bytes())
}

fn send_head(out: &mut TcpStream, status: u16, headers: &str) -> io::Result<()> {
    let head = format!(
        "HTTP/1.1 {status} -\r\nConnection: close\r\nAccess-Control-Allow-Origin: *\r\n\
         Access-Control-Expose-Headers: Content-Range, ETag, Retry-After\r\n{headers}\r\n"
    );
    out.write_all(head.as_bytes())
}

fn content_type(path: &str) -> &'static str {
    match path.rsplit('.').next() {
        Some("html") => "text/html",
        Some("css") => "text/css",
        Some("js") => "text/javascript",
        Some("json") => "application/json",
        Some("wasm") => "application/wasm",
        _ => "application/octet-stream",
    }
}
