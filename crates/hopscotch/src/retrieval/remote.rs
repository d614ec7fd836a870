//! A `/retrieve` server as a `Retriever`. Queries that wait together travel together.

use std::sync::mpsc;

use anyhow::{Context, Result, anyhow, bail, ensure};
use futures::channel::oneshot;
use futures::future::LocalBoxFuture;
use hopscotch_agent::{self as agent, Passage, Retriever};

use super::protocol::{Hit, PATH, Reply, Request};
use crate::http::said;
use crate::retry::{Transient, retrying};
use crate::server::{Key, Url, timeout, unanswered};

const MOST_AT_ONCE: usize = 64;
const MOST_BYTES: u64 = 256 << 20;

struct Job {
    query: String,
    k: usize,
    found: oneshot::Sender<Result<Vec<Passage>, String>>,
}

/// Its thread ends when it is dropped.
pub struct Remote {
    url: String,
    jobs: mpsc::Sender<Job>,
}

struct Client {
    agent: ureq::Agent,
    url: String,
    /// Only one that is listed for its host: a lone key is a model server's.
    key: Option<Key>,
}

/// No error repeats `text`, as it may hold a password.
pub fn parse_address(text: &str) -> Result<Url> {
    ensure!(text.matches("://").count() == 1, "--index takes one retrieval server's URL");
    let mut url = Url::parse(text.trim()).context(
        "a retrieval server's URL must be like http://localhost:8000/retrieve, with no user, \
         password or query. For a wiki's api.php, write wikipedia:URL",
    )?;
    if url.path.is_empty() {
        url.path = PATH.into();
    }
    Ok(url)
}

impl Remote {
    /// Searches once, so that a wrong address is found before any long work.
    pub fn connect(url: &Url) -> Result<Self> {
        let (agent, key) = (url.agent(timeout()?), Key::listed(url)?);
        let client = Client { agent, url: url.to_string(), key };
        client.search(vec!["hello".into()], 1)?;
        let (jobs, queue) = mpsc::channel();
        std::thread::Builder::new().spawn(move || work(&client, &queue))?;
        Ok(Self { url: url.to_string(), jobs })
    }
}

impl Retriever for Remote {
    fn name(&self) -> String {
        format!("{} (server)", self.url)
    }

    fn retrieve<'a>(
        &'a self,
        query: &'a str,
        k: usize,
    ) -> LocalBoxFuture<'a, agent::Result<Vec<Passage>>> {
        Box::pin(async move {
            if k == 0 || query.trim().is_empty() {
                return Ok(Vec::new());
            }
            let (found, awaited) = oneshot::channel();
            // A job that the thread cannot take is dropped, which the receiver reports.
            _ = self.jobs.send(Job { query: query.into(), k, found });
            let result = awaited.await.unwrap_or(Err("the searching thread has stopped".into()));
            result.map_err(|problem| agent::Error::Retriever(problem.into()))
        })
    }
}

fn work(client: &Client, queue: &mpsc::Receiver<Job>) {
    while let Ok(first) = queue.recv() {
        let mut jobs: Vec<_> = [first].into_iter().chain(queue.try_iter()).collect();
        jobs.retain(|job| !job.found.is_canceled());
        // An approximate search may rank otherwise at another depth, so depths are not mixed.
        while let Some(k) = jobs.first().map(|job| job.k) {
            let batch: Vec<_> = jobs.extract_if(.., |job| job.k == k).take(MOST_AT_ONCE).collect();
            let lists = client.search(batch.iter().map(|job| job.query.clone()).collect(), k);
            for (place, job) in batch.into_iter().enumerate() {
                let own = lists.as_ref().map(|lists| lists[place].clone());
                _ = job.found.send(own.map_err(|error| format!("{error:#}")));
            }
        }
    }
}

impl Client {
    /// A list for each query.
    fn search(&self, queries: Vec<String>, k: usize) -> Result<Vec<Vec<Passage>>> {
        let (url, asked) = (&self.url, queries.len());
        let request = Request { queries, topk: Some(k), return_scores: true };
        let request = serde_json::to_string(&request)?;
        let body = retrying(|| self.post(&request))?;
        let reply: Reply = serde_json::from_str(&body).map_err(|_| {
            anyhow!(
                "{url} sent no passages{}; check that it speaks Search-R1's {PATH}",
                self.said(&body)
            )
        })?;
        let given = reply.result.len();
        ensure!(given == asked, "{url} sent {given} lists of passages for {asked} queries");
        let passages = |hits: Vec<Hit>| hits.into_iter().take(k).map(Hit::into_passage).collect();
        Ok(reply.result.into_iter().map(passages).collect())
    }

    fn said(&self, body: &str) -> String {
        said(body, self.key.as_ref().map(|key| &*key.secret))
    }

    fn post(&self, request: &str) -> Result<String> {
        let url = &self.url;
        let unreached = |error| Transient::new(unanswered(url, &error));
        let mut post = self.agent.post(url).content_type("application/json");
        if let Some(key) = &self.key {
            post = post.header("authorization", key.header());
        }
        let mut response = post.send(request).map_err(unreached)?;
        let body = response.body_mut().with_config().limit(MOST_BYTES).lossy_utf8(true);
        let (body, status) =
            (body.read_to_string().map_err(unreached)?, response.status().as_u16());
        let problem = || format!("{url} answered {status}{}", self.said(&body));
        match (status, Transient::of(&response, problem)) {
            (_, Some(failure)) => bail!(failure),
            (200..300, _) => Ok(body),
            (401 | 403, _) => {
                bail!("{}; give it a key in HOPSCOTCH_API_KEYS, as URL=KEY", problem())
            }
            (404 | 405, _) => {
                bail!("{url} answered {status}; check the URL, which usually ends in {PATH}")
            }
            _ => bail!(problem()),
        }
    }
}
