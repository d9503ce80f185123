//! The evaluator, through the crate's public interface.

mod check;
mod corpus;
mod harness;
mod imports;
mod language;
mod outcome;
mod syntax;
