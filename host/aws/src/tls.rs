//! Whose certificates are trusted, and the clients that trust them.

use std::time::Duration;

use rustls::RootCertStore;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use url::{Host, Url};

use crate::causes;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// A request on a connection that the server is closing is lost, and may not be safe to repeat.
const IDLE_TIMEOUT: Duration = Duration::from_secs(4);

/// To be called before a client is built.
pub fn install_tls() {
    // This fails only if a provider is installed already, and that one serves as well.
    #[expect(deprecated, reason = "the alternative adds a large C library to every install")]
    let _ = rustls::crypto::ring::default_provider().install_default();
}

/// The PEM text of a bundle. It is checked here, because AWS's own client panics on a bad one.
pub(crate) fn read_bundle(path: &str) -> Result<Vec<u8>, String> {
    let read = || -> Result<Vec<u8>, Box<dyn std::error::Error>> {
        let (pem, mut roots) = (std::fs::read(path)?, RootCertStore::empty());
        for certificate in CertificateDer::pem_slice_iter(&pem) {
            roots.add(certificate?)?;
        }
        if roots.is_empty() { Err("it holds no PEM certificate".into()) } else { Ok(pem) }
    };
    read().map_err(|error| format!("cannot use the CA bundle {path}: {error}"))
}

/// A client that trusts the certificates of `bundle` alone, or with none the system's.
pub(crate) fn client(bundle: Option<&[u8]>) -> Result<reqwest::Client, String> {
    let builder = client_builder().connect_timeout(CONNECT_TIMEOUT).pool_idle_timeout(IDLE_TIMEOUT);
    let built = match bundle.map(reqwest::Certificate::from_pem_bundle) {
        Some(roots) => roots.and_then(|roots| builder.tls_certs_only(roots).build()),
        None => builder.build(),
    };
    built.map_err(|error| causes(&error))
}

/// What all of Gabion's clients start from. None follows a redirect.
pub fn client_builder() -> reqwest::ClientBuilder {
    install_tls();
    let builder = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none());
    builder.user_agent(concat!("gabion/", env!("CARGO_PKG_VERSION")))
}

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        name => name == Some(Host::Domain("localhost")),
    }
}
