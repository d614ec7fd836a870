//! Search-R1's `POST /retrieve`, answered from an index.

use std::sync::mpsc;

use anyhow::{Result, ensure};
use axum::Router;
use axum::body::{Body, to_bytes};
use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use futures::channel::oneshot;
use hopscotch_agent::Retriever;
use hopscotch_runtime::MOST_BY_VECTORS;
use serde_json::json;

use crate::retrieval::protocol::{Hit, PATH, Reply, Request};

const DEFAULT_K: usize = 3;
const MOST_PASSAGES: usize = 1 << 17;
const MOST_BYTES: usize = 16 << 20;

struct Search {
    queries: Vec<String>,
    k: usize,
    with_scores: bool,
    done: oneshot::Sender<hopscotch_agent::Result<Reply>>,
}

/// The searches that clients have asked for.
pub struct Searches(mpsc::Receiver<Search>);

pub fn router() -> (Router, Searches) {
    let (sender, receiver) = mpsc::channel();
    (Router::new().route(PATH, post(receive)).with_state(sender), Searches(receiver))
}

async fn receive(State(searches): State<mpsc::Sender<Search>>, body: Body) -> Response {
    let reply = |status: StatusCode, json: String| {
        (status, [(header::CONTENT_TYPE, "application/json")], json).into_response()
    };
    let refuse = |status, cause: String| reply(status, json!({ "detail": cause }).to_string());
    let Ok(bytes) = to_bytes(body, MOST_BYTES).await else {
        let cause = format!("a request may have {} MiB; send fewer queries", MOST_BYTES >> 20);
        return refuse(StatusCode::PAYLOAD_TOO_LARGE, cause);
    };
    let (Request { queries, return_scores: with_scores, .. }, k) = match read(&bytes) {
        Ok(read) => read,
        Err(error) => return refuse(StatusCode::UNPROCESSABLE_ENTITY, error.to_string()),
    };
    let (done, awaited) = oneshot::channel();
    _ = searches.send(Search { queries, k, with_scores, done });
    match awaited.await {
        Ok(Ok(found)) => reply(StatusCode::OK, serde_json::to_string(&found).unwrap_or_default()),
        Ok(Err(error)) => refuse(StatusCode::INTERNAL_SERVER_ERROR, error.to_string()),
        Err(_) => refuse(StatusCode::SERVICE_UNAVAILABLE, "the search has stopped".into()),
    }
}

/// The request, and how many passages each query gets.
fn read(bytes: &[u8]) -> Result<(Request, usize)> {
    let request: Request = serde_json::from_slice(bytes).map_err(|error| {
        anyhow::anyhow!(r#"{error}; send {{"queries": ["..."], "topk": 3, "return_scores": true}}"#)
    })?;
    let k = request.topk.filter(|&k| k > 0).unwrap_or(DEFAULT_K);
    ensure!(k <= MOST_BY_VECTORS, "topk is {k}, and may be up to {MOST_BY_VECTORS}");
    ensure!(
        request.queries.len() * k <= MOST_PASSAGES,
        "a request may ask for {MOST_PASSAGES} passages in all; send fewer queries"
    );
    Ok((request, k))
}

impl Searches {
    /// Answers them in turn, until the server stops or the GPU fails.
    pub async fn answer(self, retriever: &dyn Retriever) -> Result<()> {
        for search in self.0 {
            let found = search.find(retriever).await;
            _ = search.done.send(found);
            ensure!(!crate::device::has_failed(), "the GPU failed; serve with --device cpu");
        }
        Ok(())
    }
}

impl Search {
    async fn find(&self, retriever: &dyn Retriever) -> hopscotch_agent::Result<Reply> {
        let mut result = Vec::new();
        for query in self.queries.iter().take_while(|_| !self.done.is_canceled()) {
            // A policy in training writes empty queries, which must not fail the batch around them.
            let passages = match query.trim() {
                "" => Vec::new(),
                query => retriever.retrieve(query, self.k).await?,
            };
            result.push(passages.into_iter().map(|it| Hit::new(it, self.with_scores)).collect());
        }
        Ok(Reply { result })
    }
}
