//! What every HTTP client here has in common.

use std::sync::Arc;

use serde_json::Value;
use ureq::config::ConfigBuilder;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::typestate::AgentScope;

use crate::report::excerpt;

/// Any status is an answer, and servers are checked by ring against the system's own certificates.
pub fn config() -> ConfigBuilder<AgentScope> {
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds far sooner")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier);
    ureq::Agent::config_builder()
        .tls_config(tls.unversioned_rustls_crypto_provider(provider).build())
        .http_status_as_error(false)
        .user_agent(concat!("hopscotch/", env!("CARGO_PKG_VERSION")))
}

/// A server's own words, in brackets, less the `key` that some repeat.
pub fn said(body: &str, key: Option<&str>) -> String {
    let json: Value = serde_json::from_str(body).unwrap_or_default();
    let places = [&json["error"]["message"], &json["error"], &json["message"], &json["detail"]];
    let words = match places.into_iter().find_map(Value::as_str).unwrap_or(body.trim()) {
        "" => return String::new(),
        page if page.starts_with('<') => "a web page",
        words => words,
    };
    let words = key.map_or(words.to_owned(), |key| words.replace(key, "[key]"));
    format!(" ({})", excerpt(&words, 300))
}
