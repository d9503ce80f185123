//! The marker format, through the crate's public interface.

mod corpus;
mod properties;
mod rules;
