//! `http://host:port[/v1][#model]`.

use std::net::IpAddr;

use anyhow::{Context, Result, ensure};
use ureq::http::Uri;

const CHAT: &str = "/chat/completions";

pub struct Address {
    /// Up to and with `/v1`, or whatever path was given in its place.
    pub base: String,
    pub model: Option<String>,
    pub is_loopback: bool,
}

impl Address {
    /// `None` if `text` names some other kind of model. No error repeats it, as it may hold a key.
    pub fn parse(text: &str) -> Result<Option<Self>> {
        if !text.contains("://") || text.starts_with("https://huggingface.co/") {
            return Ok(None);
        }
        let (url, model) = text.trim().split_once('#').unwrap_or((text.trim(), ""));
        ensure!(
            !url.contains(['@', '?']),
            "a server's URL may hold no user, password or query; put its key in HOPSCOTCH_API_KEY"
        );
        let split = || {
            let uri: Uri = url.parse().ok()?;
            let scheme = uri.scheme_str().filter(|scheme| matches!(*scheme, "http" | "https"))?;
            let (authority, host) = (uri.authority()?, uri.host().filter(|host| !host.is_empty())?);
            (authority == host || authority.port_u16().is_some()).then_some(())?;
            let path = uri.path().trim_end_matches('/');
            let path =
                path.strip_suffix(CHAT).unwrap_or(if path.is_empty() { "/v1" } else { path });
            Some((format!("{scheme}://{authority}{path}"), is_loopback(host)))
        };
        let (base, is_loopback) =
            split().context("a server's URL must be like http://localhost:8080/v1#model-name")?;
        let model = (!model.is_empty()).then(|| model.to_owned());
        Ok(Some(Self { base, model, is_loopback }))
    }

    pub fn chat_url(&self) -> String {
        format!("{}{CHAT}", self.base)
    }

    /// The address with its own model's name, or else with `served`.
    pub fn naming(&self, served: Option<&str>) -> String {
        match self.model.as_deref().or(served).filter(|model| !model.is_empty()) {
            Some(model) => format!("{}#{model}", self.base),
            None => self.base.clone(),
        }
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
        ] {
            let address = Address::parse(given).unwrap().unwrap();
            assert_eq!((address.naming(None).as_str(), address.is_loopback), (name, is_loopback));
        }
    }
}
