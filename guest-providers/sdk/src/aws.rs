//! Calls to AWS, which the host signs and sends, so that a provider never holds a credential.
//!
//! They need an `aws` grant. A native build has no host, and answers [`Error::Unsupported`].

use crate::bindings::aws as host;
#[doc(inline)]
pub use crate::bindings::aws::{Identity, Request, Response, Server};
use crate::{Error, IN_SANDBOX, Result};

/// That of the host's environment.
impl Default for Identity {
    fn default() -> Self {
        Self { profile: None, role_arn: None, role_session_name: None, external_id: None }
    }
}

impl Request {
    /// An empty `POST /`, as the host's own identity and in its region.
    pub fn new(service: &str, operation: &str) -> Self {
        Self {
            service: service.to_owned(),
            region: None,
            operation: operation.to_owned(),
            identity: Identity::default(),
            endpoint_url: None,
            method: "POST".to_owned(),
            path: "/".to_owned(),
            query: Vec::new(),
            headers: Vec::new(),
            body: Vec::new(),
        }
    }
}

/// An empty one, for a test to fill in.
impl Default for Response {
    fn default() -> Self {
        Self { status: 0, headers: Vec::new(), body: Vec::new() }
    }
}

/// Sends a request once. Any HTTP status is a [`Response`].
///
/// # Errors
///
/// `Denied` without a grant. `Retry` if no connection was made, or if the answer to an operation
/// that only reads was lost. `Failed` if any other answer was lost.
pub fn send(request: &Request) -> Result<Response> {
    need_host()?;
    Ok(host::send(request)?)
}

/// The region of a request that names none.
///
/// # Errors
///
/// If neither the profile nor the environment names one, or the identity is not granted.
pub fn region(identity: &Identity) -> Result<String> {
    need_host()?;
    Ok(host::region(identity)?)
}

/// Where requests to `service` with that identity, region and endpoint act. The grant need not name `sts`.
///
/// # Errors
///
/// `Denied` if the identity or the endpoint is not granted, and `Retry` after a passing fault.
pub fn destination(
    service: &str,
    identity: &Identity,
    region: Option<&str>,
    endpoint_url: Option<&str>,
) -> Result<Server> {
    need_host()?;
    Ok(host::destination(service, identity, region, endpoint_url)?)
}

fn need_host() -> Result<()> {
    if IN_SANDBOX {
        return Ok(());
    }
    Err(Error::Unsupported("only the Gabion host signs requests to AWS".to_owned()))
}
