//! `http://host:port[/v1][,http://other...][#model]`.

use std::net::IpAddr;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use ureq::http::Uri;

const CHAT: &str = "/chat/completions";
const MOST_SERVERS: usize = 64;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// One model, on one server or several.
pub struct Address {
    /// Each up to and with `/v1`, or whatever path was given in its place.
    pub bases: Vec<Url>,
    pub model: Option<String>,
}

/// An `http` or `https` URL that holds no secret.
#[derive(Clone, PartialEq)]
pub struct Url {
    /// The scheme, the host and the port.
    origin: String,
    /// The same in lower case, and with no port if it is the scheme's own.
    host: String,
    /// With no slash at its end.
    pub path: String,
    pub is_loopback: bool,
}

impl Address {
    /// `None` if `text` names some other kind of model. No error repeats it, as it may hold a key.
    pub fn parse(text: &str) -> Result<Option<Self>> {
        if !text.contains("://") || text.starts_with("https://huggingface.co/") {
            return Ok(None);
        }
        let (urls, model) = text.trim().split_once('#').unwrap_or((text.trim(), ""));
        ensure!(
            !urls.contains(['@', '?']),
            "a server's URL may hold no user, password or query; put its key in HOPSCOTCH_API_KEY"
        );
        ensure!(
            !model.contains("://"),
            "name the model once, after the last server: http://a:8080,http://b:8080#model-name"
        );
        let mut bases = Vec::new();
        for url in urls.split(',').map(str::trim).filter(|url| !url.is_empty()) {
            let mut base = Url::parse(url)
                .context("a server's URL must be like http://localhost:8080/v1#model-name, and several are joined by commas")?;
            let given = if base.path.is_empty() { "/v1" } else { &base.path };
            base.path = given.strip_suffix(CHAT).unwrap_or(given).to_owned();
            if !bases.contains(&base) {
                bases.push(base);
            }
            ensure!(bases.len() <= MOST_SERVERS, "give at most {MOST_SERVERS} servers");
        }
        ensure!(!bases.is_empty(), "a server's URL must come before the #");
        let model = (!model.is_empty()).then(|| model.to_owned());
        Ok(Some(Self { bases, model }))
    }

    /// The address with its own model's name, or else with `served`.
    pub fn naming(&self, served: Option<&str>) -> String {
        let bases = self.bases.iter().map(Url::to_string).collect::<Vec<_>>().join(",");
        match self.model.as_deref().or(served).filter(|model| !model.is_empty()) {
            Some(model) => format!("{bases}#{model}"),
            None => bases,
        }
    }
}

impl Url {
    pub fn parse(text: &str) -> Option<Self> {
        let uri: Uri = Some(text).filter(|text| !text.contains(['@', '?', '#']))?.parse().ok()?;
        let scheme = uri.scheme_str().filter(|scheme| matches!(*scheme, "http" | "https"))?;
        let (authority, host) = (uri.authority()?, uri.host().filter(|host| !host.is_empty())?);
        let usual_port = if scheme == "https" { 443 } else { 80 };
        let port = authority.port_u16().filter(|&port| port != usual_port);
        let port = port.map(|port| format!(":{port}")).unwrap_or_default();
        (authority == host || authority.port_u16().is_some()).then(|| Self {
            origin: format!("{scheme}://{authority}"),
            host: format!("{scheme}://{}{port}", host.to_lowercase()),
            path: uri.path().trim_end_matches('/').to_owned(),
            is_loopback: is_loopback(host),
        })
    }

    /// What a key belongs to.
    pub fn host(&self) -> &str {
        &self.host
    }

    pub fn chat_url(&self) -> String {
        format!("{self}{CHAT}")
    }

    /// Whether others on the network could read what is sent to it.
    pub fn is_exposed(&self) -> bool {
        !self.is_loopback && self.origin.starts_with("http:")
    }

    /// A client that follows no redirect, and reaches this machine without the proxy.
    pub fn agent(&self, timeout: Duration) -> ureq::Agent {
        let config = crate::http::config()
            .max_redirects(0)
            .timeout_connect(Some(CONNECT_TIMEOUT))
            .timeout_global(Some(timeout));
        if self.is_loopback { config.proxy(None) } else { config }.build().new_agent()
    }
}

impl std::fmt::Display for Url {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}{}", self.origin, self.path)
    }
}

fn is_loopback(host: &str) -> bool {
    let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
    host.eq_ignore_ascii_case("localhost") || address.is_ok_and(|address| address.is_loopback())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bare_host_gains_v1_and_any_other_path_is_kept() {
        for (given, name, is_loopback) in [
            ("http://localhost:8080", "http://localhost:8080/v1", true),
            ("http://[::1]:8080/v1/#a/b:7b", "http://[::1]:8080/v1#a/b:7b", true),
            ("https://llm.example/api/v2/chat/completions#", "https://llm.example/api/v2", false),
            ("http://a:1, http://b/x,http://a:1/v1,#m", "http://a:1/v1,http://b/x#m", false),
        ] {
            let address = Address::parse(given).unwrap().unwrap();
            assert_eq!(address.naming(None), name);
            assert_eq!(address.bases[0].is_loopback, is_loopback);
        }
    }
}
