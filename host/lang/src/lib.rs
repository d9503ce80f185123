//! The `.ub` language of Gabion: syntax, the typed reading of files, values and evaluation.
//!
//! The crate touches no file, clock or environment: callers hand it bytes and provider schemas.
//! Planning and applying belong to the engine, and drawing diagnostics to the command line.

pub mod assets;
pub mod body;
pub mod constraints;
pub mod diagnostic;
pub mod duration;
pub mod eval;
pub mod expression;
pub mod format;
pub mod graph;
pub mod inputs;
pub mod misreadings;
pub mod program;
pub mod references;
pub mod schema;
pub mod source;
pub mod stack;
pub mod syntax;
pub mod value;

mod category;
mod check;
mod digest;
mod files;
mod interned;
mod library;
mod module;
mod names;
mod shape;
mod suggestion;

pub use category::Category;
pub use digest::Digest;
pub use eval::types;
pub use interned::{from_text, interned, interned_name};
pub use library::{LibraryPath, LibrarySource, ParseLibraryPathError};

/// A name or a key, cheap to clone.
pub type Name = std::sync::Arc<str>;
