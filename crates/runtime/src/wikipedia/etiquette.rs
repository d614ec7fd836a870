//! What Wikimedia asks of a client: to say who it is, to heed `Retry-After`, and to keep to its rate.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::time::Duration;

use web_time::Instant;

use super::{Fetch, Reply};
use crate::retry::{LONGEST_PAUSE, Retries, is_transient};

/// What Wikimedia allows in a minute to a client that gives no contact.
const UNIDENTIFIED_REQUESTS: usize = 10;
const MINUTE: Duration = Duration::from_secs(60);
const LONGEST_BAR: f64 = 86_400.0;

/// In the form of Wikimedia's User-Agent policy: `client/version (contact)`.
pub fn user_agent(contact: Option<&str>) -> String {
    let contact = contact.map(|contact| format!(" ({contact})")).unwrap_or_default();
    format!("hopscotch/{}{contact}", env!("CARGO_PKG_VERSION"))
}

/// Whether `text` holds what that policy takes as a contact: an email, a web address or a user page.
pub fn is_contact(text: &str) -> bool {
    let is_email = text.split_once('@').is_some_and(|(_, domain)| domain.contains('.'));
    is_email || ["http://", "https://", "User:"].iter().any(|mark| text.contains(mark))
}

pub(super) struct Etiquette {
    /// When the latest replies came, if the rate is limited.
    replies: Option<RefCell<VecDeque<Instant>>>,
    /// The end of a pause. It outlasts a search that is stopped.
    busy_until: Cell<Option<Instant>>,
    /// The end of a wait that is not sat through. Until then, requests fail without being sent.
    barred_until: Cell<Option<Instant>>,
}

impl Etiquette {
    pub fn new(is_limited: bool) -> Self {
        let (busy_until, barred_until) = Default::default();
        Self { replies: is_limited.then(RefCell::default), busy_until, barred_until }
    }

    /// The wiki's last reply, after any retries.
    pub async fn get(&self, fetch: &impl Fetch, url: &str) -> Result<Reply, String> {
        if let Some(left) = seconds_until(self.barred_until.get()) {
            return Ok(Reply { retry_after: Some(left as u64 + 1), ..Reply::new(429, Vec::new()) });
        }
        let mut retries = Retries::default();
        loop {
            let reply = self.get_in_turn(fetch, url).await?;
            if !is_transient(reply.status) {
                return Ok(reply);
            }
            let asked = reply.retry_after.map(|seconds| seconds as f64);
            let is_brief = asked.is_none_or(|seconds| seconds <= LONGEST_PAUSE);
            let Some(pause) = retries.pause(asked).filter(|_| is_brief) else {
                if matches!(reply.status, 429 | 503) {
                    self.barred_until.set(after(asked.unwrap_or(LONGEST_PAUSE).min(LONGEST_BAR)));
                }
                return Ok(reply);
            };
            self.busy_until.set(after(pause));
        }
    }

    async fn get_in_turn(&self, fetch: &impl Fetch, url: &str) -> Result<Reply, String> {
        if let Some(left) = seconds_until(self.busy_until.get()) {
            fetch.wait(left, "The wiki is busy").await;
            self.busy_until.set(None);
        }
        let Some(replies) = &self.replies else { return fetch.get(url).await };
        let oldest = replies.borrow().iter().nth_back(UNIDENTIFIED_REQUESTS - 1).copied();
        if let Some(left) = seconds_until(oldest.map(|oldest| oldest + MINUTE)) {
            fetch.wait(left, "Wikimedia allows ten requests a minute without a contact").await;
        }
        let reply = fetch.get(url).await;
        let mut replies = replies.borrow_mut();
        replies.push_back(Instant::now());
        if replies.len() > UNIDENTIFIED_REQUESTS {
            replies.pop_front();
        }
        reply
    }
}

fn after(seconds: f64) -> Option<Instant> {
    Some(Instant::now() + Duration::from_secs_f64(seconds))
}

fn seconds_until(end: Option<Instant>) -> Option<f64> {
    Some(end?.checked_duration_since(Instant::now())?.as_secs_f64()).filter(|left| *left > 0.0)
}
