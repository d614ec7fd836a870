//! A folder's files, and nothing outside it.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, ensure};
use axum::Router;
use axum::extract::{Request, State};
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use percent_encoding::percent_decode_str;
use tower_http::services::ServeDir;

pub fn router(folder: &Path) -> Result<Router> {
    ensure!(
        folder.join("index.html").is_file(),
        "{} has no index.html, so the page is not built there; run scripts/serve in the \
         repository to build it, or name the folder that holds it",
        folder.display()
    );
    let root: Arc<Path> = folder.canonicalize()?.into();
    Ok(Router::new()
        .fallback_service(ServeDir::new(&root).with_buf_chunk_size(256 << 10))
        .layer(middleware::from_fn_with_state(root, confine)))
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
