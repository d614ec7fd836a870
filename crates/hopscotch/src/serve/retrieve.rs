//! Search-R1's `POST /retrieve`, answered from an index.
//!
//! A small request can ask for a large reply, so that is made a chunk at a time, as it is read.

use std::sync::{Arc, mpsc};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use axum::Router;
use axum::body::{Body, HttpBody, to_bytes};
use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use futures::channel::oneshot;
use futures::{StreamExt, stream};
use hopscotch_agent::Retriever;
use hopscotch_runtime::MOST_BY_VECTORS;
use serde_json::json;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::retrieval::protocol::{Hit, PATH, Request};

const DEFAULT_K: usize = 3;
const MOST_PASSAGES: usize = 1 << 17;
const MOST_BYTES: usize = 16 << 20;
/// Of all the requests in hand. More wait their turn.
const MOST_BYTES_HELD: usize = 4 * MOST_BYTES;
/// A chunk ends with the first query that takes it past this.
const CHUNK_BYTES: usize = 64 << 10;

#[derive(Clone)]
struct Shared {
    jobs: mpsc::Sender<Job>,
    /// A permit for each byte of a request.
    room: Arc<Semaphore>,
    timeout: Duration,
}

/// A request that has been answered in part.
struct Search {
    request: Request,
    k: usize,
    answered: usize,
    _room: OwnedSemaphorePermit,
}

/// A piece of the reply, and the search if there is more.
type Chunk = (Vec<u8>, Option<Search>);
type Job = (Search, oneshot::Sender<Result<Chunk>>);
type Refusal = (StatusCode, String);

/// The searches that clients have asked for.
pub struct Searches(mpsc::Receiver<Job>);

/// A request must arrive within `timeout`.
pub fn router(timeout: Duration) -> (Router, Searches) {
    let (jobs, queue) = mpsc::channel();
    let shared = Shared { jobs, room: Arc::new(Semaphore::new(MOST_BYTES_HELD)), timeout };
    (Router::new().route(PATH, post(receive)).with_state(shared), Searches(queue))
}

async fn receive(State(shared): State<Shared>, request: Body) -> Response {
    let (status, body) = match shared.reply(request).await {
        Ok(body) => (StatusCode::OK, body),
        Err((status, cause)) => (status, json!({ "detail": cause }).to_string().into()),
    };
    (status, [(header::CONTENT_TYPE, "application/json")], body).into_response()
}

impl Shared {
    async fn reply(self, request: Body) -> Result<Body, Refusal> {
        let first = next_chunk(self.jobs.clone(), self.read(request).await?).await;
        let (first, rest) =
            first.map_err(|error| (StatusCode::INTERNAL_SERVER_ERROR, error.to_string()))?;
        if rest.is_none() {
            return Ok(first.into());
        }
        let rest = stream::try_unfold(rest, move |search| {
            let next = search.map(|search| next_chunk(self.jobs.clone(), search));
            async { futures::future::OptionFuture::from(next).await.transpose() }
        });
        Ok(Body::from_stream(stream::iter([Ok(first)]).chain(rest)))
    }

    async fn read(&self, body: Body) -> Result<Search, Refusal> {
        let length = body.size_hint().upper().unwrap_or(u64::MAX).min(MOST_BYTES as u64);
        let room = self.room.clone().acquire_many_owned(length as u32).await;
        let bytes = tokio::time::timeout(self.timeout, to_bytes(body, MOST_BYTES)).await;
        let bytes = bytes.map_err(|_| {
            let cause = format!("a request must arrive within {} s", self.timeout.as_secs());
            (StatusCode::REQUEST_TIMEOUT, cause)
        })?;
        let bytes = bytes.map_err(|_| {
            let cause = format!("a request may have {} MiB; send fewer queries", MOST_BYTES >> 20);
            (StatusCode::PAYLOAD_TOO_LARGE, cause)
        })?;
        let (request, k) =
            parse(&bytes).map_err(|error| (StatusCode::UNPROCESSABLE_ENTITY, error.to_string()))?;
        Ok(Search { request, k, answered: 0, _room: room.expect("it is never closed") })
    }
}

/// The request, and how many passages each query gets.
fn parse(bytes: &[u8]) -> Result<(Request, usize)> {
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

async fn next_chunk(jobs: mpsc::Sender<Job>, search: Search) -> Result<Chunk> {
    let (done, awaited) = oneshot::channel();
    _ = jobs.send((search, done));
    awaited.await.context("the search has stopped")?
}

impl Searches {
    /// Gives each a chunk in turn, until the server stops or the GPU fails.
    pub async fn answer(self, retriever: &dyn Retriever) -> Result<()> {
        for (search, done) in self.0.into_iter().filter(|(_, done)| !done.is_canceled()) {
            _ = done.send(search.chunk(retriever).await);
            ensure!(!crate::device::has_failed(), "the GPU failed; serve with --device cpu");
        }
        Ok(())
    }
}

impl Search {
    async fn chunk(mut self, retriever: &dyn Retriever) -> Result<Chunk> {
        let Request { queries, return_scores, .. } = &self.request;
        let mut json = Vec::from(if self.answered == 0 { r#"{"result":["# } else { "" });
        while let Some(query) = queries.get(self.answered) {
            if json.len() > CHUNK_BYTES {
                return Ok((json, Some(self)));
            }
            // A policy in training writes empty queries, which must not fail the batch around them.
            let passages = match query.trim() {
                "" => Vec::new(),
                query => retriever.retrieve(query, self.k).await?,
            };
            let hits: Vec<_> =
                passages.into_iter().map(|it| Hit::new(it, *return_scores)).collect();
            json.extend((self.answered > 0).then_some(b','));
            serde_json::to_writer(&mut json, &hits)?;
            self.answered += 1;
        }
        json.extend(b"]}");
        Ok((json, None))
    }
}
