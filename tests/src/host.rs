//! A file host on loopback that can misbehave: it stands in for the hub and for static hosts.

use std::{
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
    /// Drops the connection on reaching this offset of a GGUF file.
    pub cuts_at: Option<u64>,
    /// Answers every request with this status.
    pub refuses_with: Option<u16>,
    /// The path and first offset of each request for more than a file's first byte.
    pub downloads: Vec<(String, u64)>,
    /// The head of every request.
    pub requests: Vec<String>,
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
        Some((first.parse::<u64>().ok()?, last.parse::<u64>().ok()?))
    });

    let mut behaviour = behaviour.lock().unwrap();
    behaviour.requests.push(head.join("\n"));
    if let Some(status) = behaviour.refuses_with {
        return send_head(&mut stream, status, "text/plain", 0, "");
    }
    let Ok(mut file) = File::open(folder.join(&path[1..])) else {
        let status = if behaviour.has_fallback_page { 200 } else { 404 };
        send_head(&mut stream, status, "text/html", 15, "")?;
        return stream.write_all(b"<!doctype html>");
    };
    if range != Some((0, 0)) {
        behaviour.downloads.push((path.clone(), range.map_or(0, |range| range.0)));
    }
    let range = range.filter(|_| !behaviour.ignores_ranges);
    let cut = behaviour.cuts_at.filter(|_| path.ends_with(".gguf")).unwrap_or(u64::MAX);
    drop(behaviour);

    let size = file.metadata()?.len();
    let (start, end) = range.map_or((0, size), |(first, last)| (first, size.min(last + 1)));
    let mut headers = format!("ETag: \"{:?}\"\r\n", file.metadata()?.modified()?);
    if range.is_some() {
        headers += &format!("Content-Range: bytes {start}-{}/{size}\r\n", end - 1);
    }
    let status = if range.is_some() { 206 } else { 200 };
    send_head(&mut stream, status, content_type(&path), end - start, &headers)?;
    file.seek(SeekFrom::Start(start))?;
    io::copy(&mut file.take(end.min(cut).saturating_sub(start)), &mut stream).map(drop)
}

fn send_head(
    out: &mut TcpStream,
    status: u16,
    kind: &str,
    length: u64,
    more: &str,
) -> io::Result<()> {
    let head = format!(
        "HTTP/1.1 {status} -\r\nContent-Type: {kind}\r\nContent-Length: {length}\r\nConnection: close\r\n\
         Access-Control-Allow-Origin: *\r\nAccess-Control-Expose-Headers: Content-Range, ETag\r\n{more}\r\n"
    );
    out.write_all(head.as_bytes())
}

fn content_type(path: &str) -> &'static str {
    match path.rsplit('.').next() {
        Some("html") => "text/html",
        Some("css") => "text/css",
        Some("js") => "text/javascript",
        Some("wasm") => "application/wasm",
        _ => "application/octet-stream",
    }
}
