//! Search-R1's `POST /retrieve`, answered from an index.
//!
//! A small request can ask for a large reply, so that is made a chunk at a time, as it is read.

use std::sync::{Arc, mpsc};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use axum::Router;
use axum::body::Body;
use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use futures::channel::oneshot;
use futures::{StreamExt, stream};
use hopscotch_agent::Retriever;
use hopscotch_runtime::MOST_BY_VECTORS;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::retrieval::protocol::{Hit, PATH, Request};

const DEFAULT_K: usize = 3;
const MOST_PASSAGES: usize = 1 << 17;
const MOST_BYTES: usize = 16 << 20;
/// Of all the large requests in hand. A small one always has room.
const MOST_BYTES_HELD: usize = 4 * MOST_BYTES;
const SMALL_BYTES: usize = 64 << 10;
/// A chunk ends with the first query that takes it past this.
const CHUNK_BYTES: usize = 64 << 10;

#[derive(Clone)]
struct Shared {
    jobs: mpsc::Sender<Job>,
    /// A permit for each `SMALL_BYTES` that large requests have sent.
    room: Arc<Semaphore>,
    timeout: Duration,
}

/// A request that has been answered in part.
struct Search {
    request: Request,
    k: usize,
    answered: usize,
    _room: Vec<OwnedSemaphorePermit>,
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
    let shared =
        Shared { jobs, room: Arc::new(Semaphore::new(MOST_BYTES_HELD / SMALL_BYTES)), timeout };
    (Router::new().route(PATH, post(respond)).with_state(shared), Searches(queue))
}

async fn respond(State(shared): State<Shared>, request: Body) -> Response {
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
        let (bytes, _room) =
            tokio::time::timeout(self.timeout, self.receive(body)).await.map_err(|_| {
                let cause = format!("a request must arrive within {} s", self.timeout.as_secs());
                (StatusCode::REQUEST_TIMEOUT, cause)
            })??;
        let (request, k) =
            parse(&bytes).map_err(|error| (StatusCode::UNPROCESSABLE_ENTITY, error.to_string()))?;
        Ok(Search { request, k, answered: 0, _room })
    }

    /// Room is taken as bytes arrive, so a client that only promises them holds none.
    async fn receive(&self, body: Body) -> Result<(Vec<u8>, Vec<OwnedSemaphorePermit>), Refusal> {
        let (mut pieces, mut bytes, mut room) = (body.into_data_stream(), Vec::new(), Vec::new());
        while let Some(piece) = pieces.next().await {
            bytes.extend(piece.map_err(|error| (StatusCode::BAD_REQUEST, error.to_string()))?);
            if bytes.len() > MOST_BYTES {
                let cause =
                    format!("a request may have {} MiB; send fewer queries", MOST_BYTES >> 20);
                return Err((StatusCode::PAYLOAD_TOO_LARGE, cause));
            }
            while (room.len() + 1) * SMALL_BYTES < bytes.len() {
                let cause = "too many large requests are under way; try again";
                let more = self.room.clone().try_acquire_owned();
                room.push(more.map_err(|_| (StatusCode::SERVICE_UNAVAILABLE, cause.to_owned()))?);
            }
        }
        Ok((bytes, room))
    }
}

/// The request, and how many passages each query gets.
fn parse(bytes: &[u8]) -> Result<(Request, usize)> {
    /// Millions of short queries would take many times their bytes, so they are counted first.
    #[derive(Deserialize)]
    struct Outline {
        queries: Vec<IgnoredAny>,
        topk: Option<usize>,
    }
    let explain = |error| {
        anyhow::anyhow!(r#"{error}; send {{"queries": ["..."], "topk": 3, "return_scores": true}}"#)
    };
    let Outline { queries, topk } = serde_json::from_slice(bytes).map_err(explain)?;
    let k = topk.filter(|&k| k > 0).unwrap_or(DEFAULT_K);
    ensure!(k <= MOST_BY_VECTORS, "topk is {k}, and may be up to {MOST_BY_VECTORS}");
    ensure!(
        queries.len() * k <= MOST_PASSAGES,
        "a request may ask for {MOST_PASSAGES} passages in all; send fewer queries"
    );
    Ok((serde_json::from_slice(bytes).map_err(explain)?, k))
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
