//! HTTP for the Wikipedia retriever: who is asking, how long to wait, and when to hold off.

use std::cell::Cell;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use futures::future::LocalBoxFuture;
use hopscotch_runtime::wikipedia::{Fetch, Reply};

use crate::report::note;
use crate::retry::{LONGEST_PAUSE, Transient, retrying};
use crate::{env, http};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(20);
const MOST_BYTES: u64 = 8 << 20;

pub struct Http {
    agent: ureq::Agent,
    /// A wait too long to sit through. Until it is over, requests fail without being sent.
    barred_until: Cell<Option<Instant>>,
}

impl Http {
    pub fn from_env() -> Result<Self> {
        let timeout = env::timeout("HOPSCOTCH_WIKIPEDIA_TIMEOUT", DEFAULT_TIMEOUT)?;
        let config = http::config().user_agent(user_agent()?).timeout_global(Some(timeout));
        Ok(Self { agent: config.build().new_agent(), barred_until: Cell::new(None) })
    }

    fn get_patiently(&self, url: &str) -> Result<Reply> {
        let left =
            self.barred_until.get().and_then(|end| end.checked_duration_since(Instant::now()));
        if let Some(left) = left {
            let mut reply = Reply::new(429, Vec::new());
            reply.retry_after = Some(left.as_secs() + 1);
            return Ok(reply);
        }
        let mut last = None;
        let sent = retrying(|| {
            let mut response = self.agent.get(url).call()?;
            let body = response.body_mut().with_config().limit(MOST_BYTES).read_to_vec()?;
            let reply = last.insert(Reply::new(response.status().as_u16(), body));
            let Some(busy) = Transient::of(&response, || "the wiki is busy".into()) else {
                return Ok(());
            };
            reply.retry_after = busy.asked.map(|seconds| seconds as u64);
            ensure!(busy.asked.is_some_and(|seconds| seconds > LONGEST_PAUSE), busy);
            Ok(())
        });
        let reply = match (sent, last) {
            (Err(error), _) if !error.is::<Transient>() => return Err(error),
            (_, last) => last.context("the wiki sent nothing")?,
        };
        if matches!(reply.status, 429 | 503) {
            let wait = reply.retry_after.map_or(LONGEST_PAUSE, |seconds| seconds as f64);
            self.barred_until
                .set(Some(Instant::now() + Duration::from_secs_f64(wait.min(env::DAY))));
        }
        Ok(reply)
    }
}

impl Fetch for Http {
    fn get<'a>(&'a self, url: &'a str) -> LocalBoxFuture<'a, Result<Reply, String>> {
        let explain = |error: anyhow::Error| match error.downcast_ref() {
            Some(ureq::Error::Timeout(_)) => "no answer within HOPSCOTCH_WIKIPEDIA_TIMEOUT".into(),
            _ => error.to_string(),
        };
        Box::pin(async move { self.get_patiently(url).map_err(explain) })
    }
}

/// In the form that Wikimedia's policy asks for: `client/version (contact) library`.
fn user_agent() -> Result<String> {
    let contact = env::text("HOPSCOTCH_CONTACT").unwrap_or_else(|| {
        note("Wikimedia asks who is calling: set HOPSCOTCH_CONTACT to an email or web address.");
        "question answering for one user; no contact given".to_owned()
    });
    ensure!(
        contact.bytes().all(|byte| byte == b' ' || byte.is_ascii_graphic()),
        "HOPSCOTCH_CONTACT goes in an HTTP header; write it in ASCII, on one line"
    );
    Ok(format!("hopscotch/{} ({contact}) ureq/3", env!("CARGO_PKG_VERSION")))
}
