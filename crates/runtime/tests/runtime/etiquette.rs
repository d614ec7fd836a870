//! How often a wiki is asked, on a stand-in for HTTP that only notes what it is told to do.

use std::cell::RefCell;

use futures::FutureExt;
use futures::future::{LocalBoxFuture, pending};
use hopscotch_runtime::wikipedia::{Fetch, Reply, Site, Wikipedia};
use pollster::block_on;

#[derive(Default)]
struct Recorder {
    is_identified: bool,
    /// The `Retry-After` of a refusal of the first request.
    first_asks: Option<u64>,
    never_wakes: bool,
    /// A wait's seconds, or `None` for a request.
    log: RefCell<Vec<Option<f64>>>,
}

impl Fetch for &Recorder {
    fn get<'a>(&'a self, _: &'a str) -> LocalBoxFuture<'a, Result<Reply, String>> {
        let retry_after = self.first_asks.filter(|_| self.log.borrow().is_empty());
        self.log.borrow_mut().push(None);
        let status = if retry_after.is_some() { 429 } else { 200 };
        let body = br#"{"query": {"search": []}}"#.into();
        Box::pin(async move { Ok(Reply { status, retry_after, body }) })
    }

    fn wait<'a>(&'a self, seconds: f64, _: &'a str) -> LocalBoxFuture<'a, ()> {
        self.log.borrow_mut().push(Some(seconds));
        if self.never_wakes { Box::pin(pending()) } else { Box::pin(async {}) }
    }

    fn is_identified(&self) -> bool {
        self.is_identified
    }
}

fn wiki<'a>(name: &str, recorder: &'a Recorder) -> Wikipedia<&'a Recorder> {
    Wikipedia::new(Site::parse(name).unwrap().unwrap(), recorder)
}

#[test]
fn with_no_contact_wikimedia_gets_ten_requests_before_a_wait_and_other_wikis_any_number() {
    for (name, is_identified, first_wait) in [
        ("wikipedia:de", false, Some(10)),
        ("wikipedia:https://en.Wikivoyage.org/w/api.php", false, Some(10)),
        ("wikipedia", true, None),
        ("wikipedia:https://wikipedia.org.test/w/api.php", false, None),
    ] {
        let recorder = Recorder { is_identified, ..Default::default() };
        let wiki = wiki(name, &recorder);
        (0..12).for_each(|_| drop(block_on(wiki.search("Ada", 1)).unwrap()));
        assert_eq!(recorder.log.take().iter().position(Option::is_some), first_wait, "{name}");
    }
}

#[test]
fn a_search_after_a_stopped_one_still_waits_for_retry_after() {
    let recorder = Recorder { first_asks: Some(60), never_wakes: true, ..Default::default() };
    let wiki = wiki("wikipedia", &recorder);
    for _ in 0..2 {
        assert!(wiki.search("Ada", 1).now_or_never().is_none());
    }
    let log = recorder.log.take();
    assert!(matches!(log[..], [None, Some(8.0..=60.0), Some(8.0..=60.0)]), "{log:?}");
}
