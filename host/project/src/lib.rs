//! The driver on a machine: a project's directory, wasmtime, and the stores and keys that stack files name.
//!
//! Nothing here prints or looks at the process's environment: the caller describes both in
//! [`Surroundings`].
//!
//! This crate is internal to Gabion. Programs that embed Gabion use the `gabion` crate.

mod backends;
mod bundle;
mod compile;
mod disk;
pub mod formatting;
mod init;
mod inputs;
pub mod kcl;
mod machine;
pub mod paths;
mod pin;
pub mod plan_file;
mod platform;
mod project;
mod surroundings;

pub use self::bundle::Bundle;
pub use self::disk::{read_file, read_stream, write_atomically};
pub use self::init::{create_file, init};
pub use self::machine::Machine;
pub use self::pin::Pinned;
pub use self::platform::{System, random_bytes};
pub use self::project::Project;
pub use self::surroundings::Surroundings;
