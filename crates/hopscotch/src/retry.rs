//! Asking the hub, model servers and retrieval servers again.

use std::time::Duration;

use anyhow::Result;
pub use hopscotch_runtime::retry::{LONGEST_PAUSE, Retries};
use hopscotch_runtime::retry::{is_transient, wait_for_quota};
use ureq::http::Response;

use crate::report::note;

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
        let limits: Vec<_> = limits.filter_map(|value| value.to_str().ok()).collect();
        let resets_in = wait_for_quota(&limits.join(","));
        is_transient(response.status().as_u16()).then(|| Self {
            problem: problem(),
            asked,
            resets_in,
        })
    }

    /// The seconds to wait before the next of `retries`. `None` once the request is given up.
    pub fn pause(&self, retries: &mut Retries) -> Option<f64> {
        Some(retries.pause(self.asked)?.max(self.resets_in.unwrap_or(0.0)))
    }
}

/// Runs `attempt` again for as long as it fails transiently and has tries left.
pub fn retrying<T>(mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
    let mut retries = Retries::default();
    loop {
        let result = attempt();
        let Some(failure) = result.as_ref().err().and_then(|it| it.downcast_ref::<Transient>())
        else {
            return result;
        };
        let Some(pause) = failure.pause(&mut retries) else { return result };
        note(format_args!("Trying again in {pause} s: {failure}"));
        std::thread::sleep(Duration::from_secs_f64(pause));
    }
}
