//! When to ask a server again.

use ureq::http::HeaderMap;

/// Seconds before each further try, when a server does not say how long to wait.
const USUAL_PAUSES: [f64; 4] = [0.25, 1.0, 3.0, 8.0];
pub const LONGEST_PAUSE: f64 = 60.0;

/// The further tries that one request has left.
#[derive(Clone, Default)]
pub struct Retries {
    used: usize,
}

impl Retries {
    /// The seconds to wait, given those that the server `asked` for. `None` once it is given up.
    pub fn pause(&mut self, asked: Option<f64>) -> Option<f64> {
        let usual = *USUAL_PAUSES.get(self.used)?;
        self.used += 1;
        Some(asked.unwrap_or(usual).min(LONGEST_PAUSE))
    }
}

/// The seconds of a `Retry-After` header.
pub fn asked_pause(headers: &HeaderMap) -> Option<f64> {
    let seconds = headers.get("retry-after")?.to_str().ok()?.trim().parse().ok();
    seconds.filter(|seconds| *seconds >= 0.0)
}
