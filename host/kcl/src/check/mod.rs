//! The static checks, which refuse a program before it runs.
//!
//! They refuse what `kcl-lib` refuses, so that a program is valid for both or for neither. That takes
//! its inference as it is, with its oddities: `not x` has the type of `x`, and strings have no order.
//!
//! A package is checked when its name is first used, so an unused import is never checked. `globals`
//! declares its names, `schema` resolves its schemas, and `statement` then walks its files.

mod access;
mod annotation;
mod call;
mod config;
mod describe;
mod expression;
mod globals;
mod list;
mod members;
mod operator;
mod relation;
mod schema;
mod schema_body;
mod scope;
mod statement;
mod types;

use std::mem::take;

use globals::Globals;
use rustc_hash::{FxHashMap, FxHashSet};
use scope::Scope;
use types::{Ty, Types};

use crate::budget::Budget;
use crate::error::{ErrorKind, Fault};
use crate::program::{PackageId, Program};
use crate::syntax::{FileId, Span};
use crate::value::Native;

const MAX_FAULTS: usize = 20;

/// Tells for each package whether it is used, and so was checked.
pub(crate) fn check(program: &Program, budget: &Budget) -> Result<Vec<bool>, Vec<Fault>> {
    let mut checker = Checker {
        program,
        budget,
        types: Types::new(budget),
        globals: program.packages.iter().map(|_| Globals::default()).collect(),
        natives: FxHashMap::default(),
        spreads: FxHashSet::default(),
        file: FileId::default(),
        scopes: Vec::new(),
        schema: None,
        is_partial: false,
        faults: Vec::new(),
        reported: FxHashSet::default(),
        is_stopped: false,
    };
    checker.package(PackageId::MAIN);
    let used = checker.globals.iter().map(|it| it.is_checked).collect();
    if checker.faults.is_empty() { Ok(used) } else { Err(checker.faults) }
}

struct Checker<'a> {
    program: &'a Program,
    budget: &'a Budget,
    types: Types<'a>,
    /// By [`PackageId`].
    globals: Vec<Globals<'a>>,
    natives: FxHashMap<*const Native, Ty>,
    /// The types of dicts that were spread, each with a type that it was checked against.
    spreads: FxHashSet<(Ty, Ty)>,
    file: FileId,
    /// What lies between the package's names and the place being checked, innermost last.
    scopes: Vec<Scope>,
    /// The schema whose body is being checked.
    schema: Option<types::SchemaId>,
    /// Whether something else may complete the value that is being checked.
    is_partial: bool,
    faults: Vec<Fault>,
    reported: FxHashSet<(FileId, u32)>,
    is_stopped: bool,
}

impl Checker<'_> {
    /// Checks a package, unless that has been done. It may interrupt the check of another.
    fn package(&mut self, package: PackageId) {
        if std::mem::replace(&mut self.globals[package.0].is_checked, true) {
            return;
        }
        let outer =
            (self.file, take(&mut self.scopes), self.schema.take(), take(&mut self.is_partial));
        let files = &self.program.package(package).files;
        self.declare_package(files);
        for &file in files {
            self.file = file;
            self.statements(&self.program.file(file).body);
        }
        (self.file, self.scopes, self.schema, self.is_partial) = outer;
    }

    /// Keeps one fault for each place, since the first is the cause of the others.
    fn report(&mut self, fault: Fault) {
        let is_new = fault.0.span.is_none_or(|span| self.reported.insert((span.file, span.start)));
        if is_new && !self.is_stopped {
            self.faults.push(fault);
            self.is_stopped = self.faults.len() >= MAX_FAULTS;
        }
    }

    fn refuse(&mut self, span: Span, message: impl Into<String>) {
        self.report(mistyped(span, message));
    }

    /// Pays for one step of a recursion, and tells whether to take it.
    fn may_descend(&mut self, span: Span) -> bool {
        if let Err(fault) = self.budget.descend() {
            if !self.is_stopped {
                self.faults.push(fault.at(span));
            }
            self.is_stopped = true;
        }
        !self.is_stopped
    }
}

fn mistyped(span: Span, message: impl Into<String>) -> Fault {
    Fault::new(ErrorKind::Type, message).at(span)
}

fn misnamed(span: Span, message: impl Into<String>) -> Fault {
    Fault::new(ErrorKind::Name, message).at(span)
}

fn missing(subject: &str, name: &str, span: Span) -> Fault {
    misnamed(span, format!("{subject} `{name}`"))
}
