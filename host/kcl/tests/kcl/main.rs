//! The evaluator, through the crate's public interface.

mod check;
mod corpus;
mod harness;
mod imports;
mod language;
mod library;
mod outcome;
mod syntax;
