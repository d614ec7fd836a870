//! Asking a host about a file, without downloading it.

use std::{cell::RefCell, collections::BTreeMap};

use crate::{
    benchmark::seconds,
    http::{Download, Refusal, Span, fetch_whole},
    retry::{Patience, host_of, retrying},
};

/// No browser can run a larger file, and a list of its chunks must stay small.
pub const LARGEST_FILE: u64 = 64 << 30;
/// Seconds for which a host that hung is not asked, lest each of its files wait in turn.
const SHUNNED: f64 = 60.0;

thread_local! {
    static HUNG_AT: RefCell<BTreeMap<String, f64>> = RefCell::default();
}

/// A file as its host describes it.
#[derive(Clone, Default)]
pub struct Hosted {
    pub url: String,
    /// Its ETag or date.
    pub tag: Option<String>,
    pub size: Option<u64>,
    /// Where there is no size, what a download may come to.
    pub estimate: Option<u64>,
    pub has_ranges: bool,
}

impl Hosted {
    /// Of which nothing is known but the address.
    pub fn at(url: String) -> Self {
        Self { url, ..Self::default() }
    }
}

pub async fn probe(url: &str, patience: Patience) -> Result<Hosted, Refusal> {
    let host = host_of(url);
    if HUNG_AT.with_borrow(|hung| hung.get(&host).is_some_and(|at| seconds() < at + SHUNNED)) {
        return Err(Refusal::Silent);
    }
    let hosted = retrying(url, patience, async || ask(url, patience).await).await;
    if let Err(Refusal::Silent) = hosted {
        HUNG_AT.with_borrow_mut(|hung| hung.insert(host, seconds()));
    }
    hosted
}

async fn ask(url: &str, patience: Patience) -> Result<Hosted, Refusal> {
    let mut download = Download::start(url, Span { start: 0, end: Some(1) }, patience).await?;
    let is_whole = download.is_whole_file();
    // From another origin, only its body shows that a range is of the compressed file.
    let has_ranges = !is_whole
        && match download.read_to_end().await {
            Err(Refusal::Silent) => return Err(Refusal::Silent),
            body => body.is_ok_and(|bytes| bytes.len() == 1),
        };
    let size = match download.file_size().filter(|_| is_whole || has_ranges) {
        Some(LARGEST_FILE..) => {
            return Err(Refusal::Failed("it is too large for a browser".into()));
        }
        // Hosts often compress these on the fly, and they are small enough to measure.
        None if url.ends_with(".json") || url.ends_with(".jinja") => {
            Some(fetch_whole(url, patience).await?.len() as u64)
        }
        size => size,
    };
    let (tag, estimate) = (Some(download.tag()), download.sent_size());
    Ok(Hosted { url: url.into(), tag, size, estimate, has_ranges })
}
