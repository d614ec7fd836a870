//! HTTP to the hub and to the publishers of data sets. Redirects are followed here, because the hub
//! puts a file's identity in the redirect's own headers, and because the token must stay with it.

use anyhow::{Context, Result, anyhow, bail, ensure};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use ureq::http::{Method, Request, Response, Uri};
use ureq::{Agent, Body};

use super::settings::Settings;
use crate::http;
use crate::retry::{Transient, retrying};

const MOST_REDIRECTS: usize = 10;
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

/// The server has the file or not, but will not give it.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Refused(String);

/// One version of one file.
pub struct RemoteFile {
    pub name: String,
    pub url: String,
    /// Empty for a file that is not on the hub.
    pub commit: String,
    /// On the hub, the SHA-256 of a large file and git's hash of a small one. Elsewhere, a short
    /// name for the version.
    pub etag: String,
    pub size: u64,
}

/// A connection to one repository, or to none.
pub struct Client<'a> {
    agent: Agent,
    settings: &'a Settings,
    repository: &'a str,
    hub: String,
}

impl<'a> Client<'a> {
    pub fn new(settings: &'a Settings, repository: &'a str) -> Result<Self> {
        ensure!(
            !settings.offline,
            "it is not in {}, and HF_HUB_OFFLINE is set; unset that to download it",
            settings.cache.display()
        );
        let hub = origin(&settings.endpoint).with_context(|| {
            format!("HF_ENDPOINT is \"{}\", which is not an http(s) URL", settings.endpoint)
        })?;
        let agent = http::config().max_redirects(0).build().new_agent();
        Ok(Self { agent, settings, repository, hub })
    }

    /// A client for [`Client::describe_url`].
    pub fn for_publishers(settings: &'a Settings) -> Result<Self> {
        Self::new(settings, "")
    }

    /// What an ordinary server has at `url`, or `None` if there is no such file.
    pub fn describe_url(&self, url: &str) -> Result<Option<RemoteFile>> {
        origin(url).context("HOPSCOTCH_DATA_MIRROR is not an http(s) URL")?;
        let chain = retrying(|| self.follow(Method::HEAD, url, 0))?;
        let Some(last) = chain.last().filter(|last| last.status() != 404) else { return Ok(None) };
        let version = ["content-length", "etag", "last-modified"].map(|name| header(last, name));
        let size = version[0].and_then(|size| size.parse().ok());
        Ok(Some(RemoteFile {
            name: url.rsplit('/').next().unwrap_or_default().to_owned(),
            url: url.to_owned(),
            commit: String::new(),
            etag: crate::cache::key(version.map(Option::unwrap_or_default)),
            size: size.context("the server does not say how large the file is; check any proxy")?,
        }))
    }

    /// What `name` is at `revision`, or `None` if there is no such file.
    pub fn describe(&self, revision: &str, name: &str) -> Result<Option<RemoteFile>> {
        let url = self.file_url(revision, name);
        let chain = retrying(|| self.follow(Method::HEAD, &url, 0))?;
        let Some(last) = chain.last().filter(|last| last.status() != 404) else { return Ok(None) };
        let first = |name| chain.iter().find_map(|response| header(response, name));
        let commit = first("x-repo-commit").filter(|commit| is_hash(commit));
        let etag = first("x-linked-etag").or_else(|| header(last, "etag"));
        let etag = etag.map(|etag| etag.trim_start_matches("W/").trim_matches('"'));
        let size = first("x-linked-size").or_else(|| header(last, "content-length"));
        match (commit, etag.filter(|etag| is_hash(etag)), size.and_then(|size| size.parse().ok())) {
            (Some(commit), Some(etag), Some(size)) => Ok(Some(RemoteFile {
                name: name.to_owned(),
                url: self.file_url(commit, name),
                commit: commit.to_owned(),
                etag: etag.to_owned(),
                size,
            })),
            _ => bail!(
                "{} did not answer as a model hub does (no commit, hash or size for {name}); \
                 check HF_ENDPOINT and any proxy",
                self.hub
            ),
        }
    }

    /// Whether one try finds the file. A rate limit is waited out, since it shows that the hub is there.
    pub fn answers_for(&self, name: &str) -> bool {
        let chain = retrying(|| {
            self.follow(Method::HEAD, &self.file_url("main", name), 0).map_err(|error| match error
                .downcast_ref()
            {
                Some(Transient { resets_in: Some(_), .. }) => error,
                _ => anyhow!("{error}"),
            })
        });
        chain.is_ok_and(|chain| chain.last().is_some_and(|last| last.status() != 404))
    }

    /// The names of the repository's files, or `None` if there is no such repository.
    pub fn list(&self) -> Result<Option<Vec<String>>> {
        #[derive(Deserialize)]
        struct Listing {
            siblings: Vec<Sibling>,
        }
        #[derive(Deserialize)]
        struct Sibling {
            rfilename: String,
        }
        let url = format!("{}/api/models/{}", self.settings.endpoint, self.repository);
        let Some(mut response) = retrying(|| self.get(&url, 0))? else { return Ok(None) };
        let listing: Listing = serde_json::from_slice(&response.body_mut().read_to_vec()?)
            .with_context(|| format!("{url} is not a list of files; check HF_ENDPOINT"))?;
        Ok(Some(listing.siblings.into_iter().map(|sibling| sibling.rfilename).collect()))
    }

    /// Asks for the file from byte `offset`. The server may send all of it instead.
    pub fn open(&self, file: &RemoteFile, offset: u64) -> Result<Response<Body>> {
        self.get(&file.url, offset)?.context("the server lists the file but does not have it")
    }

    fn file_url(&self, revision: &str, name: &str) -> String {
        let name = utf8_percent_encode(name, ESCAPED);
        format!("{}/{}/resolve/{revision}/{name}", self.settings.endpoint, self.repository)
    }

    fn get(&self, url: &str, offset: u64) -> Result<Option<Response<Body>>> {
        Ok(self.follow(Method::GET, url, offset)?.pop().filter(|last| last.status() != 404))
    }

    /// Every response from `url` to the end of its redirects. The last is a success, a 404, or,
    /// for HEAD, a redirect that already describes the file.
    fn follow(&self, method: Method, url: &str, offset: u64) -> Result<Vec<Response<Body>>> {
        let mut url = url.to_owned();
        let mut chain = Vec::new();
        while chain.len() <= MOST_REDIRECTS {
            let host = origin(&url).context("a redirect leads to an invalid address")?;
            let response = self.send(&method, &url, &host, offset)?;
            let described = method == Method::HEAD && header(&response, "x-linked-size").is_some();
            let redirected = response.status().is_redirection();
            if !redirected {
                self.check(&response, &host)?;
            }
            if described || !redirected {
                chain.push(response);
                return Ok(chain);
            }
            let location = header(&response, "location").context("a redirect leads nowhere")?;
            url = join(&url, &host, location);
            chain.push(response);
        }
        bail!("the server redirects without end; check HF_ENDPOINT and any proxy")
    }

    fn send(&self, method: &Method, url: &str, host: &str, offset: u64) -> Result<Response<Body>> {
        let mut request =
            Request::builder().method(method).uri(url).header("accept-encoding", "identity");
        if let Some(token) = self.settings.token.as_ref().filter(|_| host == self.hub) {
            request = request.header("authorization", format!("Bearer {token}"));
        }
        if offset > 0 {
            request = request.header("range", format!("bytes={offset}-"));
        }
        let request = request.body(()).context("HF_TOKEN or the token file is not a token")?;
        let timeout = Some(match *method {
            Method::HEAD => self.settings.metadata_timeout,
            _ => self.settings.download_timeout,
        });
        let request = self.agent.configure_request(request);
        let request = request.timeout_connect(timeout).timeout_per_read(timeout).build();
        self.agent.run(request).map_err(|error| {
            let message = format!("cannot reach {host} ({error}); check the connection");
            let reason = error.to_string();
            if reason.contains("certificate") {
                anyhow!("{message}, or name the certificates to trust in SSL_CERT_FILE")
            } else {
                Transient::new(message).into()
            }
        })
    }

    fn check(&self, response: &Response<Body>, host: &str) -> Result<()> {
        let status = response.status();
        let html = header(response, "content-type").is_some_and(|kind| kind.contains("text/html"));
        let is_hub = !self.repository.is_empty();
        let cure =
            if status == 429 && is_hub { "wait, or set HF_TOKEN" } else { "try again later" };
        if let Some(failure) =
            Transient::of(response, || format!("{host} answered {status}; {cure}"))
        {
            bail!(failure);
        }
        match status.as_u16() {
            200..300 if html => Err(web_page(host)),
            200..300 | 404 => Ok(()),
            401 | 403 if is_hub => bail!(Refused(format!(
                "{host} answered {status}: the repository is misspelt, private or gated, or \
                 HF_TOKEN is missing or wrong"
            ))),
            451 => bail!(Refused(format!("{host} answered {status}"))),
            _ => bail!("{host} answered {status}"),
        }
    }
}

/// The error for HTML in place of a file.
pub fn web_page(sender: &str) -> anyhow::Error {
    anyhow!("{sender} sent a web page, not the file; check HF_ENDPOINT and any network login page")
}

pub fn header<'a>(response: &'a Response<Body>, name: &str) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok()
}

/// Whether the text is safe as a file name in the cache.
pub fn is_hash(text: &str) -> bool {
    (1..=128).contains(&text.len()) && text.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'-')
}

/// The scheme, host and port of an http(s) URL.
fn origin(url: &str) -> Option<String> {
    let uri: Uri = url.parse().ok()?;
    let scheme = uri.scheme_str().filter(|scheme| matches!(*scheme, "http" | "https"))?;
    Some(format!("{scheme}://{}", uri.authority()?.as_str().to_lowercase()))
}

/// Where a `Location` header leads from `url`, whose origin is `host`.
fn join(url: &str, host: &str, location: &str) -> String {
    if origin(location).is_some() {
        location.to_owned()
    } else if location.starts_with("//") {
        format!("{}:{location}", host.split(':').next().unwrap_or_default())
    } else if location.starts_with('/') {
        format!("{host}{location}")
    } else {
        let path = url.get(host.len()..).and_then(|rest| rest.split('?').next()).unwrap_or("");
        format!("{host}{}/{location}", path.rsplit_once('/').map_or("", |(folder, _)| folder))
    }
}
