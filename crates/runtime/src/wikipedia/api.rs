//! The two requests that are made of MediaWiki, `list=search` and `prop=extracts`, and their replies.

use serde::Deserialize;

use crate::{Error, Result};

/// `origin=*` lets a page on any site read the reply.
const COMMON: &str = "action=query&format=json&formatversion=2&origin=*";
/// Wikimedia's projects, which share one rate limit. Each has its name under `.org`.
const WIKIMEDIA: &str = "wikipedia wiktionary wikibooks wikinews wikiquote wikisource wikiversity \
                         wikivoyage wikidata wikifunctions wikimedia mediawiki";

/// A wiki.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Site {
    name: String,
    api: String,
}

/// An HTTP response.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reply {
    /// Its status code.
    pub status: u16,
    /// Its `Retry-After` header, in seconds.
    pub retry_after: Option<u64>,
    /// Its body.
    pub body: Vec<u8>,
}

impl Reply {
    /// A response with no `Retry-After`.
    pub fn new(status: u16, body: Vec<u8>) -> Self {
        Self { status, retry_after: None, body }
    }
}

pub(super) struct Page {
    pub title: String,
    pub url: String,
    pub text: String,
}

#[derive(Deserialize)]
struct Envelope {
    error: Option<ApiError>,
    query: Option<Query>,
}

#[derive(Deserialize)]
struct ApiError {
    code: String,
    #[serde(default)]
    info: String,
}

#[derive(Deserialize)]
struct Query {
    search: Option<Vec<Found>>,
    pages: Option<Vec<Listed>>,
}

#[derive(Deserialize)]
struct Found {
    pageid: u64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Listed {
    missing: bool,
    title: String,
    fullurl: String,
    extract: Option<String>,
}

impl Site {
    /// Reads `wikipedia` (English), `wikipedia:LANGUAGE` or `wikipedia:URL`, where the URL is any
    /// MediaWiki's `api.php`. `None` if the name is none of these kinds.
    pub fn parse(name: &str) -> Option<Result<Self>> {
        let (prefix, which) = name.split_once(':').unwrap_or((name, "en"));
        prefix.eq_ignore_ascii_case("wikipedia").then(|| Self::new(which))
    }

    fn new(which: &str) -> Result<Self> {
        let is_language = (2..=20).contains(&which.len())
            && which.split('-').all(|part| {
                !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_alphabetic())
            });
        if is_language {
            let language = which.to_ascii_lowercase();
            let api = format!("https://{language}.wikipedia.org/w/api.php");
            return Ok(Self { name: format!("wikipedia:{language}"), api });
        }
        let address = which.strip_prefix("https://").or_else(|| which.strip_prefix("http://"));
        match address.filter(|rest| !rest.is_empty() && !rest.contains(['?', '#', ' '])) {
            Some(_) => Ok(Self { name: format!("wikipedia:{which}"), api: which.to_owned() }),
            None => Err(Error::Wiki(format!(
                "wikipedia:{which} names no wiki; use a language code, as in wikipedia:de, or the \
                 address of an API, as in wikipedia:https://wiki.example.org/w/api.php"
            ))),
        }
    }

    /// What traces call it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The address of its `api.php`.
    pub fn api(&self) -> &str {
        &self.api
    }

    pub(super) fn is_wikimedia(&self) -> bool {
        let host = self.api.split('/').nth(2).unwrap_or_default().to_ascii_lowercase();
        let mut labels = host.rsplit('.');
        labels.next() == Some("org")
            && labels.next().is_some_and(|name| WIKIMEDIA.split(' ').any(|own| own == name))
    }

    pub(super) fn search_url(&self, words: &str, limit: usize) -> String {
        let (api, words) = (&self.api, percent_encode(words));
        format!("{api}?{COMMON}&list=search&srnamespace=0&srprop=&srlimit={limit}&srsearch={words}")
    }

    pub(super) fn page_url(&self, id: u64) -> String {
        let text = "prop=extracts%7Cinfo&explaintext=1&exsectionformat=wiki&inprop=url";
        format!("{}?{COMMON}&{text}&pageids={id}", self.api)
    }

    /// The ids of the pages that a search found, best first.
    pub(super) fn found(&self, reply: &Reply) -> Result<Vec<u64>> {
        let found = self.query(reply)?.search.ok_or_else(|| self.sent("other JSON"))?;
        Ok(found.into_iter().map(|page| page.pageid).collect())
    }

    /// `None` if the page was deleted after the wiki indexed it.
    pub(super) fn page(&self, reply: &Reply) -> Result<Option<Page>> {
        let pages = self.query(reply)?.pages.ok_or_else(|| self.sent("other JSON"))?;
        let Some(page) = pages.into_iter().find(|page| !page.missing) else { return Ok(None) };
        let text = page.extract.ok_or_else(|| {
            self.failed(
                "gives no plain text of its pages; the wiki needs the TextExtracts extension",
            )
        })?;
        Ok(Some(Page { title: page.title, url: page.fullurl, text }))
    }

    fn query(&self, reply: &Reply) -> Result<Query> {
        let json = reply.body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&reply.body);
        // The API's own errors mostly come with status 200.
        let (error, query) = serde_json::from_slice(json)
            .map_or((None, None), |envelope: Envelope| (envelope.error, envelope.query));
        let status = reply.status;
        if status == 429 || error.as_ref().is_some_and(|error| error.code == "ratelimited") {
            let wait =
                reply.retry_after.map_or("a few minutes".into(), |it| format!("{it} seconds"));
            return Err(self
                .failed(&format!("is limiting the rate of requests; wait {wait} and try again")));
        }
        if let Some(ApiError { code, info }) = error {
            return Err(self.failed(&format!("refused the request ({code}): {info}")));
        }
        let cure = match status {
            200..300 if json.trim_ascii_start().starts_with(b"<") => {
                return Err(self.sent("a web page"));
            }
            200..300 => return query.ok_or_else(|| self.sent("something else")),
            401 | 403 => "the wiki is private, or it wants contact details in the User-Agent",
            500.. => "try again later",
            _ => "check the address, which should end in api.php",
        };
        Err(self.failed(&format!("answered HTTP {status}; {cure}")))
    }

    fn sent(&self, what: &str) -> Error {
        self.failed(&format!(
            "sent {what}, not the reply of MediaWiki's API; check the address, which should end in \
             api.php, and any network login page"
        ))
    }

    fn failed(&self, how: &str) -> Error {
        Error::Wiki(format!("{} {how}", self.api))
    }
}

fn percent_encode(text: &str) -> String {
    let encode = |byte: u8| match byte.is_ascii_alphanumeric() {
        true => char::from(byte).to_string(),
        false => format!("%{byte:02X}"),
    };
    text.bytes().map(encode).collect()
}
