//! When to ask again: one policy for every request of the command line and the page.

/// Seconds before each further try, when a server does not say how long to wait.
const USUAL_PAUSES: [f64; 4] = [0.25, 1.0, 3.0, 8.0];
/// The most seconds that are sat through.
pub const LONGEST_PAUSE: f64 = 60.0;
/// The hub counts requests in windows of this many seconds.
const LONGEST_WINDOW: f64 = 300.0;

/// Whether another try may get another HTTP status.
pub fn is_transient(status: u16) -> bool {
    matches!(status, 408 | 429 | 500..)
}

/// The seconds to wait for a quota that a `RateLimit` header shows to be used up, as
/// `"resolvers";r=0;t=55` does.
pub fn wait_for_quota(header: &str) -> Option<f64> {
    let reset = |quota: &str| {
        let parameter = |name: &str| {
            let mut pairs = quota.split(';').filter_map(|pair| pair.split_once('='));
            pairs.find(|(key, _)| key.trim() == name)?.1.trim().parse::<u32>().ok()
        };
        parameter("t").filter(|_| parameter("r") == Some(0))
    };
    // The server rounds the time down.
    Some(f64::from(header.split(',').filter_map(reset).max()?).min(LONGEST_WINDOW) + 1.0)
}

/// The further tries that one request has left.
#[derive(Clone, Default)]
pub struct Retries {
    used: usize,
}

impl Retries {
    /// The seconds to wait after a failure, whose server may have `asked` for some. `None` once the
    /// request is given up.
    pub fn pause(&mut self, asked: Option<f64>) -> Option<f64> {
        let usual = *USUAL_PAUSES.get(self.used)?;
        self.used += 1;
        Some(asked.unwrap_or(usual).min(LONGEST_PAUSE))
    }
}
