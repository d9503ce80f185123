//! Requests that a provider writes and the host signs. Grants are the sandbox's business.

mod address;
mod checked;
mod pacing;
mod routes;
mod services;
mod signer;

pub use checked::{Checked, Rejection};
pub use signer::{Caller, Response, SendError, Server, Signer};

/// What a provider wrote. None of it is trusted.
pub struct Request {
    pub service: String,
    pub operation: String,
    pub method: String,
    pub path: String,
    pub query: Vec<(String, String)>,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}
