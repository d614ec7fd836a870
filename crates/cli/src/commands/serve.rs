//! `serve`: the page's static files over HTTP. No model runs here.

use std::io::ErrorKind;
use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use axum::Router;
use axum::extract::{Request, State};
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use percent_encoding::percent_decode_str;
use tower_http::services::ServeDir;

use crate::terminal::{note, print_line};

#[derive(clap::Args)]
pub struct Args {
    /// The folder that holds the built page
    #[arg(default_value = "dist")]
    dir: PathBuf,
    /// The address to listen on; 0.0.0.0 opens the page to the network
    #[arg(long, default_value = "127.0.0.1")]
    host: String,
    /// The port to listen on; 0 takes a free one
    #[arg(long, default_value_t = 8080)]
    port: u16,
}

pub fn run(args: Args) -> Result<()> {
    ensure!(
        args.dir.join("index.html").is_file(),
        "{} has no index.html, so the page is not built there; run scripts/serve in the \
         repository to build it, or name the folder that holds it",
        args.dir.display()
    );
    let root: Arc<Path> = args.dir.canonicalize()?.into();
    let listener = listen(&args.host, args.port)?;
    let mut address = listener.local_addr()?;
    if !address.ip().is_loopback() {
        note("Other machines can connect, but browsers give them WebGPU only over HTTPS.");
    }
    if address.ip().is_unspecified() {
        address.set_ip(Ipv4Addr::LOCALHOST.into());
    }
    note(format_args!("Serving {}; stop with Ctrl-C", args.dir.display()));
    print_line(format_args!("http://{address}/"))?;

    let site = Router::new()
        .fallback_service(ServeDir::new(&root).with_buf_chunk_size(1 << 20))
        .layer(middleware::from_fn_with_state(root, confine));
    // The timer is for axum, which pauses after a failed accept.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let served = runtime
        .block_on(async { axum::serve(tokio::net::TcpListener::from_std(listener)?, site).await });
    served.context("the server stopped")
}

fn listen(host: &str, port: u16) -> Result<TcpListener> {
    let listener = TcpListener::bind((host, port)).map_err(|error| match error.kind() {
        ErrorKind::AddrInUse => {
            anyhow!("port {port} is taken; choose another with --port, or --port 0 for a free one")
        }
        _ => anyhow!("cannot listen on {host}, port {port} ({error}); check --host and --port"),
    })?;
    listener.set_nonblocking(true)?;
    Ok(listener)
}

/// Answers 404 for hidden files, and for anything that a link puts outside the folder.
async fn confine(State(root): State<Arc<Path>>, request: Request, next: Next) -> Response {
    let name = percent_decode_str(request.uri().path()).decode_utf8_lossy().into_owned();
    let hidden = name.split(['/', '\\']).any(|part| part.starts_with('.'));
    let mut path = root.join(name.trim_start_matches('/'));
    if path.is_dir() {
        path.push("index.html");
    }
    if hidden || !path.canonicalize().is_ok_and(|path| path.starts_with(&root)) {
        return (StatusCode::NOT_FOUND, "Not found\n").into_response();
    }
    let mut response = next.run(request).await;
    // A rebuilt page or model shows on the next reload.
    response.headers_mut().insert(header::CACHE_CONTROL, HeaderValue::from_static("no-cache"));
    response
}
