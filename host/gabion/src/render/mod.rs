//! Pure functions from the engine's results to text and JSON.
//!
//! Whatever they return is safe to send to a terminal, and holds no secret that the caller did not
//! reveal first. These modules use nothing else of this crate, so that any front end can share them.

pub(crate) mod apply;
mod because;
pub(crate) mod conformance;
mod diff;
pub(crate) mod errors;
pub(crate) mod graph;
pub(crate) mod json;
pub(crate) mod plan;
pub(crate) mod provider;
pub(crate) mod refresh;
pub(crate) mod schema;
pub(crate) mod state;
mod steps;
pub(crate) mod text;
