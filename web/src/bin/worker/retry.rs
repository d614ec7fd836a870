//! Trying a request again, and telling the visitor what the wait is for.

use hopscotch_runtime::retry::Retries;
use hopscotch_web::protocol::Loading;

use crate::{
    http::Refusal,
    js::{absolute, sleep},
    queue::Sender,
};

/// How long a host may be silent, and how often it is asked.
#[derive(Clone, Copy)]
pub struct Patience {
    pub seconds: f64,
    tries: usize,
}

impl Patience {
    /// For a file of which a whole copy is stored.
    pub const GLANCE: Self = Self { seconds: 10.0, tries: 1 };
    /// For finding a file, which may lie in any of several places.
    pub const LOOKUP: Self = Self { seconds: 10.0, tries: 3 };
    /// For the next bytes of a download.
    pub const DOWNLOAD: Self = Self { seconds: 20.0, tries: 5 };
}

/// A notice that the page shows until this is dropped.
pub struct Delay(());

impl Delay {
    pub fn announce(notice: String) -> Self {
        Sender::UNASKED.loading(Loading::Delayed { notice: Some(notice) });
        Self(())
    }
}

impl Drop for Delay {
    fn drop(&mut self) {
        Sender::UNASKED.loading(Loading::Delayed { notice: None });
    }
}

/// Runs `attempt` again for as long as it fails transiently and has tries left.
pub async fn retrying<T>(
    url: &str,
    patience: Patience,
    mut attempt: impl AsyncFnMut() -> Result<T, Refusal>,
) -> Result<T, Refusal> {
    let mut retries = Retries::default();
    for _ in 1..patience.tries {
        let refusal = match attempt().await {
            Err(refusal) if refusal.is_transient() => refusal,
            outcome => return outcome,
        };
        let (asked, resets_in) = match refusal {
            Refusal::Busy { retry_after, resets_in, .. } => (retry_after, resets_in),
            _ => (None, None),
        };
        let pause = retries.pause(asked).ok_or(refusal)?.max(resets_in.unwrap_or(0.0));
        let (host, seconds) = (host_of(url), pause.ceil());
        let _delay =
            Delay::announce(format!("{host} is not answering: trying again in {seconds} s."));
        sleep(pause).await;
    }
    attempt().await
}

pub fn host_of(url: &str) -> String {
    absolute(url).map(|url| url.host()).unwrap_or_default()
}
