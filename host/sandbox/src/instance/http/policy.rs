//! Which requests a provider may send. It is decided from the URL alone, before any lookup.

use gabion_contract::Access;
use gabion_contract::grants::{Grant, Origin};
use gabion_contract::guard::{Denial, PLANNING, PURE, Reason, quote};
use http::{Method, Uri};
use url::Url;

/// The URL to send to, and its origin. Both come from one parse, so they cannot disagree.
pub(super) fn target(uri: &Uri) -> Option<(Url, Origin)> {
    // With no authority, the URL parser would take the first segment of the path for the host.
    uri.host().filter(|host| !host.is_empty())?;
    let url = Url::parse(&uri.to_string()).ok()?;
    let origin: Origin = url.origin().ascii_serialization().parse().ok()?;
    let has_user = !url.username().is_empty() || url.password().is_some();
    (!has_user && !origin.is_pattern()).then_some((url, origin))
}

pub(super) fn only_reads(method: &Method) -> bool {
    matches!(*method, Method::GET | Method::HEAD | Method::OPTIONS)
}

pub(super) fn judge(
    grant: &Grant,
    access: Access,
    method: &Method,
    origin: &Origin,
) -> Result<(), Denial> {
    let is_query = only_reads(method) || method == Method::POST;
    let entry = || vec![origin.to_string()];
    let mut when = "";
    let reason = if access == Access::Pure {
        Reason::Never(PURE)
    } else if method.as_str().eq_ignore_ascii_case("CONNECT") {
        Reason::Never("a tunnel is a raw socket")
    } else if is_query && origin.is_in(&grant.net_query) {
        return Ok(());
    } else if access == Access::Full || only_reads(method) {
        if grant.all || origin.is_in(&grant.net) {
            return Ok(());
        }
        Reason::Needs(Box::new(Grant { net: entry(), ..Grant::default() }))
    } else if is_query {
        when = " while planning or reading";
        Reason::Needs(Box::new(Grant { net_query: entry(), ..Grant::default() }))
    } else {
        Reason::Never(PLANNING)
    };
    Err(Denial {
        // The path is left out: it is often a secret, and no grant depends on it.
        attempt: format!("send {method} to {}{when}", quote(&origin.to_string())),
        // Whatever the method, the guest learnt nothing, so it may not conclude that an object is gone.
        is_change: false,
        reason,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_grant_opens_a_tunnel() {
        let (all, origin) = (Grant { all: true, ..Grant::default() }, "http://127.0.0.1:1");
        let passes = |method| judge(&all, Access::Full, &method, &origin.parse().unwrap()).is_ok();
        assert!(passes(Method::DELETE) && !passes(Method::CONNECT));
    }
}
