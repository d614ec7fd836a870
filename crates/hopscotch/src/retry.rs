//! When to ask again: one policy for the hub, model servers, retrieval servers and wikis.

use std::time::Duration;

use anyhow::Result;
use ureq::http::Response;

use crate::report::note;

/// Seconds before each further try, when a server does not say how long to wait.
const USUAL_PAUSES: [f64; 4] = [0.25, 1.0, 3.0, 8.0];
pub const LONGEST_PAUSE: f64 = 60.0;
/// The hub counts requests in windows of this many seconds.
const LONGEST_WINDOW: f64 = 300.0;

/// A failure that another try may cure.
#[derive(Debug, thiserror::Error)]
#[error("{problem}")]
pub struct Transient {
    pub problem: String,
    /// The seconds of the server's `Retry-After`.
    pub asked: Option<f64>,
    /// The seconds until a quota that the server's `RateLimit` shows to be used up is renewed.
    pub resets_in: Option<f64>,
}

impl Transient {
    pub fn new(problem: String) -> Self {
        Self { problem, asked: None, resets_in: None }
    }

    /// `None` if the status is a success, or would be the same next time.
    pub fn of<T>(response: &Response<T>, problem: impl FnOnce() -> String) -> Option<Self> {
        let header = response.headers().get("retry-after");
        let asked = header.and_then(|value| value.to_str().ok()?.trim().parse().ok());
        let asked = asked.filter(|seconds| *seconds >= 0.0);
        let limits = response.headers().get_all("ratelimit").iter();
        let limits = limits.filter_map(|value| value.to_str().ok()).flat_map(|all| all.split(','));
        let resets_in = limits.filter_map(reset_of_spent_quota).max().map(f64::from);
        matches!(response.status().as_u16(), 408 | 429 | 500..).then(|| Self {
            problem: problem(),
            asked,
            resets_in,
        })
    }
}

/// `t` in a quota such as `"resolvers";r=0;t=55`, if no requests remain.
fn reset_of_spent_quota(quota: &str) -> Option<u32> {
    let parameter = |name: &str| {
        let mut pairs = quota.split(';').filter_map(|pair| pair.split_once('='));
        pairs.find(|(key, _)| key.trim() == name)?.1.trim().parse().ok()
    };
    parameter("t").filter(|_| parameter("r") == Some(0))
}

/// The further tries that one request has left.
#[derive(Clone, Default)]
pub struct Retries {
    used: usize,
}

impl Retries {
    /// The seconds to wait after `failure`. `None` once the request is given up.
    pub fn pause(&mut self, failure: &Transient) -> Option<f64> {
        let usual = *USUAL_PAUSES.get(self.used)?;
        self.used += 1;
        // The server rounds the time down.
        let reset = failure.resets_in.map_or(0.0, |seconds| seconds.min(LONGEST_WINDOW) + 1.0);
        Some(failure.asked.unwrap_or(usual).min(LONGEST_PAUSE).max(reset))
    }
}

/// Runs `attempt` again for as long as it fails transiently and has tries left.
pub fn retrying<T>(mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
    let mut retries = Retries::default();
    loop {
        let result = attempt();
        let Some(failure) = result.as_ref().err().and_then(|error| error.downcast_ref()) else {
            return result;
        };
        let Some(pause) = retries.pause(failure) else { return result };
        note(format_args!("Trying again in {pause} s: {failure}"));
        std::thread::sleep(Duration::from_secs_f64(pause));
    }
}
