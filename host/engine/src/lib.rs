//! Gabion's engine: it turns a loaded factory and recorded state into a plan, and carries plans out.
//!
//! The engine never touches a file, socket, clock, thread, terminal or the environment. It is handed a
//! [`Provider`](provider::Provider) for each library, a [`Store`](state::Store) and a [`Platform`], so
//! the same code runs in the command line and in a browser. Its futures are not `Send`: one thread
//! drives a run, and providers do their work wherever they like.
//!
//! This crate is internal to Gabion. Programs that embed Gabion use the `gabion` crate.

mod address;
pub mod apply;
pub mod conformance;
mod digest;
pub mod editing;
mod engine;
mod fields;
pub mod grants;
mod instance;
mod locator;
mod markers;
mod object;
pub mod plan;
mod platform;
mod problem;
pub mod provider;
mod scope;
pub mod stack;
pub mod state;
mod trigger;

pub use address::{Address, AddressError, Segment};
pub use digest::Digest;
pub use engine::{Engine, Host};
pub use platform::Platform;
pub use problem::Problem;
