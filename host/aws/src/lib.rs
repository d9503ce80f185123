//! How Gabion reaches AWS: whose credentials, which region and which endpoint.
//!
//! For WebAssembly, only the [`Settings`] are built.
//!
//! This crate is internal to Gabion. Programs that embed Gabion use the `gabion` crate.

#[cfg(unix)]
mod account;
#[cfg(unix)]
mod background;
#[cfg(unix)]
mod connection;
#[cfg(unix)]
mod credentials;
#[cfg(unix)]
mod endpoints;
#[cfg(unix)]
pub mod guest;
#[cfg(unix)]
mod partitions;
#[cfg(unix)]
mod profile;
#[cfg(unix)]
mod request;
#[cfg(unix)]
mod retry;
mod settings;
#[cfg(unix)]
mod signature;
#[cfg(unix)]
mod tls;

pub use settings::{OwnState, SECRET_FILE_VARIABLES, SECRET_VARIABLES, Settings, check_endpoint};
#[cfg(unix)]
pub use {
    background::spawn,
    connection::Connection,
    request::Refusal,
    retry::{causes, root_cause},
    tls::{client_builder, install_tls, is_loopback},
};
