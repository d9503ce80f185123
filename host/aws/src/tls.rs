//! Whose certificates are trusted, and the clients that trust them.

use std::time::Duration;

use rustls::RootCertStore;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;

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
    install_tls();
    let build = || {
        let builder = reqwest::Client::builder()
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(CONNECT_TIMEOUT)
            .pool_idle_timeout(IDLE_TIMEOUT)
            .user_agent(concat!("gabion/", env!("CARGO_PKG_VERSION")));
        match bundle {
            Some(pem) => {
                builder.tls_certs_only(reqwest::Certificate::from_pem_bundle(pem)?).build()
            }
            None => builder.build(),
        }
    };
    build().map_err(|error| causes(&error))
}
