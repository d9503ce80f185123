//! What a provider's author does: start a project, build it, and test it against the contract.
//!
//! This crate is internal to Gabion. Programs that embed Gabion use the `gabion` crate.

pub mod build;
pub mod cases;
mod conformance;
pub mod report;
pub mod scaffold;
mod standalone;
pub mod suite;

pub use standalone::Standalone;
