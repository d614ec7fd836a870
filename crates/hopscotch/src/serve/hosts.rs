//! Refusing the requests that another site's page has a browser make.
//!
//! Such a page shows itself in `Origin`. If it has pointed its own name at this machine (DNS
//! rebinding), it shows itself in `Host`.

use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderName, StatusCode, Uri, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

/// The names that the server answers to.
pub struct Hosts {
    pub is_on_loopback: bool,
    /// What `--host` gave.
    pub own: String,
    /// What `--allow-host` gave. Their pages may call too.
    pub allowed: Vec<String>,
}

/// A host's name, with or without a scheme and a port.
pub fn parse_name(text: &str) -> Result<String, String> {
    let uri = text.parse::<Uri>().ok().filter(|_| !text.contains('*'));
    let name = uri.as_ref().and_then(Uri::authority).map(name);
    name.ok_or_else(|| "use one host's name, such as docs.example.org".into())
}

pub async fn guard(State(hosts): State<Arc<Hosts>>, request: Request, next: Next) -> Response {
    match hosts.stranger(&request) {
        None => next.run(request).await,
        Some(stranger) => {
            let cause = format!(
                "This server does not answer {stranger}. If that name is yours, serve with --allow-host.\n"
            );
            (StatusCode::FORBIDDEN, cause).into_response()
        }
    }
}

impl Hosts {
    /// The host or the origin for which the request is refused.
    fn stranger(&self, request: &Request) -> Option<String> {
        let text = |key: HeaderName| {
            Some(String::from_utf8_lossy(request.headers().get(key)?.as_bytes()).into_owned())
        };
        let (host, origin) = (text(header::HOST), text(header::ORIGIN));
        // On a network, programs and visitors call the machine by names that it cannot know. A page
        // gets more than files only by posting, which sends `Origin`.
        let needs_name = self.is_on_loopback || (origin.is_some() && !request.method().is_safe());
        if needs_name && host.as_deref().is_some_and(|host| !self.answers_to(host)) {
            return host;
        }
        origin.filter(|origin| !self.trusts(origin, host.as_deref().unwrap_or_default()))
    }

    fn answers_to(&self, host: &str) -> bool {
        let Ok(name) = host.parse().map(|host| name(&host)) else { return false };
        let is_own = match name.parse::<IpAddr>() {
            Ok(address) => address.to_canonical().is_loopback() || !self.is_on_loopback,
            Err(_) => name.rsplit('.').next() == Some("localhost"),
        };
        is_own || name.eq_ignore_ascii_case(&self.own) || self.allowed.contains(&name)
    }

    fn trusts(&self, origin: &str, host: &str) -> bool {
        let origin = origin.split_once("://").and_then(|(_, rest)| rest.parse::<Authority>().ok());
        origin.is_some_and(|origin| origin == *host || self.allowed.contains(&name(&origin)))
    }
}

fn name(authority: &Authority) -> String {
    authority.host().trim_matches(['[', ']']).trim_end_matches('.').to_lowercase()
}
