//! A provider's connections, with the host's proxies and trusted roots.

use std::sync::OnceLock;
use std::time::Duration;

use reqwest::{NoProxy, Proxy};
use url::Url;

use crate::settings::Settings;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);

/// Each client is built on first use, so that only a run that speaks TLS reads the system's roots, and
/// only one that needs a proxy can trip over its setting. Providers share no connection.
#[derive(Default)]
pub(crate) struct Clients {
    /// By whether the origin is secure, then by whether it is on this machine.
    built: [[OnceLock<Result<Client, String>>; 2]; 2],
}

#[derive(Clone)]
pub(super) struct Client {
    pub(super) pool: reqwest::Client,
    /// The variable that named its proxy.
    pub(super) proxy_variable: Option<&'static str>,
}

impl Clients {
    pub(super) fn get(&self, url: &Url, settings: &Settings) -> Result<Client, String> {
        let (is_secure, is_local) = (url.scheme() == "https", gabion_aws::is_loopback(url));
        let slot = &self.built[usize::from(is_secure)][usize::from(is_local)];
        slot.get_or_init(|| build(is_secure, is_local, settings)).clone()
    }
}

fn build(is_secure: bool, is_local: bool, settings: &Settings) -> Result<Client, String> {
    let mut builder = gabion_aws::client_builder().no_proxy().connect_timeout(CONNECT_TIMEOUT);

    let own = if is_secure { ["HTTPS_PROXY", "https_proxy"] } else { ["HTTP_PROXY", "http_proxy"] };
    let exceptions = variable(settings, ["NO_PROXY", "no_proxy"]).map_or("", |(_, list)| list);
    let proxy = (variable(settings, own)
        .or_else(|| variable(settings, ["ALL_PROXY", "all_proxy"])))
    .filter(|_| !is_local && !exceptions.split(',').any(|entry| entry.trim() == "*"));
    let mut needs_roots = is_secure;
    if let Some((name, value)) = proxy {
        // The value is not shown, since it may hold a password.
        let unusable = || format!("{name} is not the URL of an http:// or https:// proxy");
        let url = proxy_url(value).ok_or_else(unusable)?;
        needs_roots |= url.scheme() == "https";
        let proxy = Proxy::all(url).map_err(|_| unusable())?;
        builder = builder.proxy(proxy.no_proxy(NoProxy::from_string(exceptions)));
    }
    if !needs_roots {
        builder = builder.tls_certs_only([]);
    }
    let pool = builder.build().map_err(|error| {
        let cause = gabion_aws::root_cause(&error);
        format!("{cause}; install the system's CA certificates, or set SSL_CERT_FILE")
    })?;
    Ok(Client { pool, proxy_variable: proxy.map(|(name, _)| name) })
}

/// The first of `names` that is set and not empty, with its value.
fn variable<'a>(
    settings: &'a Settings,
    names: [&'static str; 2],
) -> Option<(&'static str, &'a str)> {
    names.into_iter().find_map(|name| {
        Some((name, settings.variable(name)?.to_str()?.trim()))
            .filter(|(_, value)| !value.is_empty())
    })
}

fn proxy_url(value: &str) -> Option<Url> {
    let scheme = if value.contains("://") { "" } else { "http://" };
    let url = Url::parse(&format!("{scheme}{value}")).ok()?;
    matches!(url.scheme(), "http" | "https").then_some(url)
}
