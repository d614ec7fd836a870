//! What most tests start from: a served site, and a browser to visit it.

use crate::{Browser, Server, Site};

/// A browser, with the site that it visits.
pub struct Page {
    browser: Browser,
    /// The page's address.
    pub url: String,
    _server: Server,
    /// Its files, which may be changed while they are served.
    pub site: Site,
}

impl Page {
    /// Serves `site`. Nothing is visited yet.
    pub fn of(site: Site) -> Self {
        let (browser, server) = (Browser::start(), site.serve());
        Self { browser, url: server.url.clone(), _server: server, site }
    }

    /// The complete site, visited with this query or fragment.
    pub fn at(settings: &str) -> Self {
        let page = Self::of(Site::complete());
        page.open(settings);
        page
    }

    /// Visits the page afresh with this query or fragment.
    pub fn open(&self, settings: &str) {
        self.visit(&format!("{}{settings}", self.url));
    }
}

impl std::ops::Deref for Page {
    type Target = Browser;

    fn deref(&self) -> &Browser {
        &self.browser
    }
}
