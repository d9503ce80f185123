//! Evaluates one KCL file to a document.
//!
//! `syntax` parses, `program` follows imports, `check` refuses what must not run, and `eval` runs the
//! rest, with the functions of `library`. Files and the clock come from a [`Host`], so the crate builds
//! for the browser. Where the language's documentation is silent, `kcl-lib` 0.13.2 decides. The tests
//! are in `tests/kcl`.
//!
//! This crate is a part of Gabion, and its interface is not promised to others.

mod budget;
mod check;
mod context;
mod document;
mod error;
mod eval;
mod host;
mod library;
mod program;
mod sources;
mod span;
mod syntax;
mod value;

pub use document::Document;
pub use error::{Error, ErrorKind, Place, Problem};
pub use host::{FileKind, Host, MemoryHost};

use context::Context;
use sources::Sources;

/// One evaluation.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Request {
    /// The `.k` file, as a path of the [`Host`].
    pub entry: String,
    /// What `option()` reads. A value is JSON, or else a string. The last of one name wins.
    pub options: Vec<(String, String)>,
    /// The names and directories of packages from outside the program's own module.
    pub packages: Vec<(String, String)>,
    /// How much of the calling thread's stack a recursion may use before it is an error.
    pub stack_bytes: usize,
}

impl Request {
    pub fn new(entry: impl Into<String>) -> Self {
        Self {
            entry: entry.into(),
            options: Vec::new(),
            packages: Vec::new(),
            stack_bytes: 1 << 20,
        }
    }
}

pub fn evaluate(request: &Request, host: &dyn Host) -> Result<Document, Error> {
    let budget = budget::Budget::new(request.stack_bytes);
    let mut sources = Sources::default();
    let program = program::load(request, host, &mut sources).map_err(|it| sources.explain([it]))?;
    let used = check::check(&program, &budget).map_err(|faults| sources.explain(faults))?;
    let context = Context::new(request, host, &sources);
    eval::run(&program, &used, &context, &budget).map_err(|it| sources.explain([it]))
}

/// Reads and parses the entry and all that it imports, without checking or running any of it.
pub fn parse_only(request: &Request, host: &dyn Host) -> Result<(), Error> {
    let mut sources = Sources::default();
    program::load(request, host, &mut sources).map(drop).map_err(|it| sources.explain([it]))
}
