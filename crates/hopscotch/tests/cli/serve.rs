//! `serve`, spoken to over a bare socket, so that no client tidies the paths.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};

use crate::harness::Sandbox;

struct Server {
    child: Child,
    address: String,
    sandbox: Sandbox,
}

struct Reply {
    status: u16,
    head: String,
    body: Vec<u8>,
}

impl Server {
    fn start() -> Self {
        let sandbox = Sandbox::new();
        sandbox.write("dist/index.html", "<p>page</p>");
        sandbox.write("dist/worker_bg.wasm", b"\0asm");
        sandbox.write("dist/models/tiny model.gguf", weights());
        sandbox.write("dist/.hidden", "secret");
        sandbox.write("secret.txt", "secret");
        let mut command = sandbox.command(&["serve", "--port", "0"]);
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let mut url = String::new();
        BufReader::new(child.stdout.take().unwrap()).read_line(&mut url).unwrap();
        let address = url.trim_start_matches("http://").trim_end_matches("/\n").to_owned();
        Self { child, address, sandbox }
    }

    fn get(&self, path: &str, headers: &str) -> Reply {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        let request =
            format!("GET {path} HTTP/1.1\r\nhost: localhost\r\nconnection: close\r\n{headers}\r\n");
        stream.write_all(request.as_bytes()).unwrap();
        let mut bytes = Vec::new();
        stream.read_to_end(&mut bytes).unwrap();
        let end = bytes.windows(4).position(|window| window == b"\r\n\r\n").unwrap();
        let head = String::from_utf8(bytes[..end].to_vec()).unwrap().to_lowercase();
        Reply { status: head[9..12].parse().unwrap(), head, body: bytes[end + 4..].to_vec() }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn weights() -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(1);
    (0..100_000).map(|_| random.u8(..)).collect()
}

#[test]
fn the_page_is_served_on_loopback_with_the_right_types() {
    let server = Server::start();
    assert!(server.address.starts_with("127.0.0.1:"), "{}", server.address);
    let page = server.get("/?q=who", "");
    assert_eq!((page.status, page.body.as_slice()), (200, b"<p>page</p>".as_slice()));
    assert!(page.head.contains("content-type: text/html"));
    assert!(server.get("/worker_bg.wasm", "").head.contains("content-type: application/wasm"));
}

#[test]
fn any_byte_range_of_a_file_is_served() {
    let (server, weights) = (Server::start(), weights());
    let get =
        |range: &str| server.get("/models/tiny%20model.gguf", &format!("range: bytes={range}\r\n"));
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..20 {
        let start = random.usize(..weights.len());
        let end = random.usize(start..weights.len());
        let reply = get(&format!("{start}-{end}"));
        assert_eq!(reply.status, 206);
        assert!(reply.head.contains(&format!("content-range: bytes {start}-{end}/100000")));
        assert!(reply.body == weights[start..=end]);
    }
    assert_eq!(get("99990-").body, weights[99_990..]);
    assert_eq!(get("99990-200000").body, weights[99_990..]);
    assert_eq!(get("-10").body, weights[99_990..]);
    assert_eq!(get("100000-").status, 416);
}

#[test]
fn what_is_missing_hidden_or_outside_the_folder_is_not_found() {
    let server = Server::start();
    let secret = server.sandbox.path("secret.txt");
    #[cfg(unix)]
    std::os::unix::fs::symlink(&secret, server.sandbox.path("dist/link")).unwrap();
    let absolute = format!("/{}", secret.display());
    let outside =
        ["/../secret.txt", "/%2e%2e/secret.txt", "/models/..%2f..%2fsecret.txt", &absolute];
    for path in
        ["/models/other.gguf", "/models/", "/.hidden", "/link", "/%00"].iter().chain(&outside)
    {
        let reply = server.get(path, "");
        assert_eq!(reply.status, 404, "{path}");
        assert!(!reply.head.contains("text/html"), "{path}");
    }
}

#[test]
fn a_taken_port_and_an_unbuilt_page_are_explained() {
    let server = Server::start();
    let port = server.address.rsplit(':').next().unwrap();
    server.sandbox.run(&["serve", "--port", port]).fails_with(&[port, "is taken", "--port"]);
    Sandbox::new().run(&["serve"]).fails_with(&["dist", "not built", "scripts/serve"]);
}
