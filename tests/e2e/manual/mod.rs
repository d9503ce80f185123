//! Keeps the README and `docs/` true.

pub mod commands;
mod language;
mod links;
pub mod page;
pub mod reader;
pub mod readme;
mod reference;
