//! How every download checks its server.

use std::sync::Arc;

use ureq::tls::{RootCerts, TlsConfig};

/// The system's own certificates, checked by ring.
pub fn config() -> TlsConfig {
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds far sooner")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let config = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier);
    config.unversioned_rustls_crypto_provider(provider).build()
}
