//! The evaluator, through the crate's public interface.

mod corpus;
mod harness;
mod outcome;
