//! HTTP for the Wikipedia retriever: who is asking, how long to wait, and when to hold off.

use std::cell::Cell;
use std::env;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use futures::future::LocalBoxFuture;
use hopscotch_runtime::wikipedia::{Fetch, Reply};

use crate::terminal::note;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(20);
const MOST_BYTES: u64 = 8 << 20;
/// Seconds before each further try, when a busy server does not say how long to wait.
const PAUSES: [u64; 2] = [1, 3];
const LONGEST_PAUSE: u64 = 60;
const DAY: u64 = 86_400;

pub struct Http {
    agent: ureq::Agent,
    /// A wait too long to sit through. Until it is over, requests fail without being sent.
    barred_until: Cell<Option<Instant>>,
}

impl Http {
    pub fn from_env() -> Result<Self> {
        let config = ureq::Agent::config_builder()
            .tls_config(crate::tls::config())
            .http_status_as_error(false)
            .user_agent(user_agent()?)
            .timeout_global(Some(timeout()?));
        Ok(Self { agent: config.build().new_agent(), barred_until: Cell::new(None) })
    }

    fn get_patiently(&self, url: &str) -> Result<Reply, ureq::Error> {
        let left =
            self.barred_until.get().and_then(|end| end.checked_duration_since(Instant::now()));
        if let Some(left) = left {
            let mut reply = Reply::new(429, Vec::new());
            reply.retry_after = Some(left.as_secs() + 1);
            return Ok(reply);
        }
        let mut pauses = PAUSES.into_iter();
        loop {
            let reply = self.send(url)?;
            if !matches!(reply.status, 429 | 503) {
                return Ok(reply);
            }
            match pauses.next().map(|pause| reply.retry_after.unwrap_or(pause)) {
                Some(seconds @ ..=LONGEST_PAUSE) => {
                    note(format_args!("The wiki is busy; trying again in {seconds} s"));
                    std::thread::sleep(Duration::from_secs(seconds));
                }
                _ => {
                    let wait = reply.retry_after.unwrap_or(LONGEST_PAUSE).min(DAY);
                    self.barred_until.set(Some(Instant::now() + Duration::from_secs(wait)));
                    return Ok(reply);
                }
            }
        }
    }

    fn send(&self, url: &str) -> Result<Reply, ureq::Error> {
        let mut response = self.agent.get(url).call()?;
        let body = response.body_mut().with_config().limit(MOST_BYTES).read_to_vec()?;
        let mut reply = Reply::new(response.status().as_u16(), body);
        let retry_after = response.headers().get("retry-after");
        reply.retry_after = retry_after.and_then(|value| value.to_str().ok()?.parse().ok());
        Ok(reply)
    }
}

impl Fetch for Http {
    fn get<'a>(&'a self, url: &'a str) -> LocalBoxFuture<'a, Result<Reply, String>> {
        let explain = |error| match error {
            ureq::Error::Timeout(_) => "no answer within HOPSCOTCH_WIKIPEDIA_TIMEOUT".to_owned(),
            other => other.to_string(),
        };
        Box::pin(async move { self.get_patiently(url).map_err(explain) })
    }
}

fn variable(name: &str) -> Option<String> {
    Some(env::var(name).ok()?.trim().to_owned()).filter(|value| !value.is_empty())
}

/// In the form that Wikimedia's policy asks for: `client/version (contact) library`.
fn user_agent() -> Result<String> {
    let contact = variable("HOPSCOTCH_CONTACT").unwrap_or_else(|| {
        note("Wikimedia asks who is calling: set HOPSCOTCH_CONTACT to an email or web address.");
        "question answering for one user; no contact given".to_owned()
    });
    ensure!(
        contact.bytes().all(|byte| byte == b' ' || byte.is_ascii_graphic()),
        "HOPSCOTCH_CONTACT goes in an HTTP header; write it in ASCII, on one line"
    );
    Ok(format!("hopscotch/{} ({contact}) ureq/3", env!("CARGO_PKG_VERSION")))
}

fn timeout() -> Result<Duration> {
    let Some(text) = variable("HOPSCOTCH_WIKIPEDIA_TIMEOUT") else { return Ok(DEFAULT_TIMEOUT) };
    let seconds = text.parse().ok().filter(|seconds: &f64| *seconds > 0.0).with_context(|| {
        format!("HOPSCOTCH_WIKIPEDIA_TIMEOUT is \"{text}\"; use a number of seconds above 0")
    })?;
    Ok(Duration::from_secs_f64(seconds.min(DAY as f64)))
}
