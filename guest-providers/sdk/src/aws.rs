//! Calls to AWS, which the host signs and sends, so that a provider never holds a credential.
//!
//! They need an `aws` grant. A native build has no host, and answers [`Error::Unsupported`].

use crate::bindings::aws as host;
use crate::{Error, IN_SANDBOX, Result};

/// Whose credentials to use. The default is those of the host's environment.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Identity {
    /// A profile of the host's AWS configuration.
    pub profile: Option<String>,
    /// A role to assume.
    pub role_arn: Option<String>,
    /// What AWS's logs call the session of that role.
    pub role_session_name: Option<String>,
    /// What that role's trust policy may ask for.
    pub external_id: Option<String>,
}

/// One call. The host adds `Host`, `Action`, `X-Amz-Target` and the signature, and for the query
/// and JSON protocols `Content-Type`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Request {
    /// Such as `sqs`.
    pub service: String,
    /// `None` is the profile's or the environment's.
    pub region: Option<String>,
    /// Such as `CreateQueue`.
    pub operation: String,
    /// Who makes the call.
    pub identity: Identity,
    /// Replaces AWS's endpoint, if the grant names it.
    pub endpoint_url: Option<String>,
    /// `POST`, except for a REST service.
    pub method: String,
    /// Percent-encoded. `/` for the query and JSON protocols, and `/BUCKET/KEY` for S3.
    pub path: String,
    /// Not encoded. A bare flag has an empty value.
    pub query: Vec<(String, String)>,
    /// The operation's own headers.
    pub headers: Vec<(String, String)>,
    /// For the query protocol, the form with `Version` and without `Action`.
    pub body: Vec<u8>,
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

/// What AWS answered.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Response {
    /// The HTTP status, which may be an error's.
    pub status: u16,
    /// Their names are in lower case.
    pub headers: Vec<(String, String)>,
    /// The whole body.
    pub body: Vec<u8>,
}

/// What answers the requests to a service.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Server {
    /// `None` for a server that has no accounts, such as another one of S3's protocol.
    pub account: Option<String>,
    /// Such as `http://localhost:9000`; `None` for any endpoint of AWS itself.
    pub origin: Option<String>,
}

/// Sends a request once. Any HTTP status is a [`Response`].
///
/// # Errors
///
/// `Denied` without a grant. `Retry` if no connection was made, or if the answer to an operation
/// that only reads was lost. `Failed` if any other answer was lost.
pub fn send(request: &Request) -> Result<Response> {
    need_host()?;
    let request = request.clone();
    let host::Response { status, headers, body } = host::send(&host::Request {
        service: request.service,
        region: request.region,
        operation: request.operation,
        identity: lower(request.identity),
        endpoint_url: request.endpoint_url,
        method: request.method,
        path: request.path,
        query: request.query,
        headers: request.headers,
        body: request.body,
    })?;
    Ok(Response { status, headers, body })
}

/// The region of a request that names none.
///
/// # Errors
///
/// If neither the profile nor the environment names one, or the identity is not granted.
pub fn region(identity: &Identity) -> Result<String> {
    need_host()?;
    Ok(host::region(&lower(identity.clone()))?)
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
    let found = host::destination(service, &lower(identity.clone()), region, endpoint_url)?;
    Ok(Server { account: found.account, origin: found.origin })
}

fn need_host() -> Result<()> {
    if IN_SANDBOX {
        return Ok(());
    }
    Err(Error::Unsupported("only the Gabion host signs requests to AWS".to_owned()))
}

fn lower(identity: Identity) -> host::Identity {
    let Identity { profile, role_arn, role_session_name, external_id } = identity;
    host::Identity { profile, role_arn, role_session_name, external_id }
}
