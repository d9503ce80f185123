//! Runs a program.
//!
//! Statements run in order. A name that is read before its last assignment has that assignment run
//! early (`variables`), which makes attributes and globals independent of order. Where the language
//! leaves room, as in what runs twice or which scope wins, this follows `kcl-lib`: a program must
//! give the value that its author has seen.

mod access;
mod assign;
mod call;
mod collections;
mod expression;
mod instance;
mod key_order;
mod layout;
mod locals;
mod loops;
mod merge;
mod operators;
mod package;
mod scope;
mod sharing;
mod statement;
mod types;
mod variables;

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

use rustc_hash::FxHashMap;

use self::instance::Building;
use self::layout::Definition;
use self::locals::Locals;
use self::package::PackageState;
use crate::budget::Budget;
use crate::context::Context;
use crate::error::Result;
use crate::program::{PackageId, Program};
use crate::syntax::Span;
use crate::syntax::ast::Entry;
use crate::value::{Arguments, Keys, Native, Runtime, SchemaId, Value};
use crate::{Document, library};

pub(crate) fn run(
    program: &Program,
    used: &[bool],
    context: &Context,
    budget: &Budget,
) -> Result<Document> {
    let mut schemas = Vec::new();
    let packages = (program.packages.iter())
        .map(|package| PackageState::declare(program, package, &mut schemas))
        .collect();
    let evaluator = Evaluator {
        program,
        used,
        context,
        budget,
        packages,
        schemas,
        builtins: library::BUILTINS.iter().map(|native| (native.name, native)).collect(),
        types: RefCell::default(),
        literal_keys: RefCell::default(),
        locals: RefCell::default(),
        lent: RefCell::default(),
        target: RefCell::default(),
        latest: Cell::default(),
        calls: Cell::default(),
        unfinished: Cell::default(),
        is_in_lambda: Cell::default(),
        successors: RefCell::default(),
        loose: RefCell::default(),
        captured: RefCell::default(),
    };
    evaluator.run_package(PackageId::MAIN)?;
    match context.stream.take() {
        Some(documents) => Ok(Document::Stream(documents)),
        None => evaluator.current(evaluator.result()?)?.to_document().map(Document::One),
    }
}

struct Evaluator<'a> {
    program: &'a Program,
    /// By [`PackageId`]: whether it is used, and not just imported.
    used: &'a [bool],
    context: &'a Context<'a>,
    budget: &'a Budget,
    /// By [`PackageId`].
    packages: Vec<PackageState<'a>>,
    /// By [`SchemaId`].
    schemas: Vec<Definition>,
    builtins: FxHashMap<&'static str, &'static Native>,
    /// By the span of their text.
    types: RefCell<FxHashMap<Span, Rc<types::Type>>>,
    /// By the address of a dict literal's entries, the keys that it gave last.
    literal_keys: RefCell<FxHashMap<*const Entry, Keys>>,
    locals: RefCell<Locals>,
    /// Within a dict, a loop, a lambda or a schema: the globals that setters have set ahead of their
    /// turn, with their earlier values, to which they return when that ends.
    lent: RefCell<Option<Vec<(PackageId, usize, Value)>>>,
    /// The name that the innermost assignment sets. Reading it gives its value so far.
    target: RefCell<Option<Rc<str>>>,
    /// The statement that began last. A setter that has run others no longer counts as the last one.
    latest: Cell<Option<Span>>,
    /// How many lambdas and schemas are running.
    calls: Cell<usize>,
    /// How many instances are being configured or built. Within them, one may still lack attributes.
    unfinished: Cell<usize>,
    is_in_lambda: Cell<bool>,
    successors: RefCell<sharing::Successors>,
    /// The values of the entry's bare expressions.
    loose: RefCell<Vec<(Value, Span)>>,
    /// The instances that lambdas hold, and that may hold those lambdas in turn.
    captured: RefCell<Vec<Weak<Building>>>,
}

impl Drop for Evaluator<'_> {
    fn drop(&mut self) {
        let held: Vec<_> = self.captured.get_mut().iter().filter_map(Weak::upgrade).collect();
        held.iter().for_each(|building| building.variables.borrow_mut().clear());
    }
}

/// The evaluator as a native function sees it.
struct Caller<'a> {
    evaluator: &'a Evaluator<'a>,
    frame: &'a scope::Frame<'a>,
    span: Span,
}

impl Runtime for Caller<'_> {
    fn call(&self, function: &Value, arguments: Arguments) -> Result<Value> {
        self.evaluator.call(self.frame, function, arguments, self.span)
    }

    fn copy(&self, value: Value) -> Result<Value> {
        self.evaluator.copy(value)
    }

    fn package_name(&self, schema: SchemaId) -> Rc<str> {
        let Evaluator { program, schemas, .. } = self.evaluator;
        program.package(program.package_at(schemas[schema.0].syntax.name.span)).name.clone()
    }
}

/// Runs `work` with another value in `cell`.
fn with<T: Copy, R>(cell: &Cell<T>, value: T, work: impl FnOnce() -> R) -> R {
    let before = cell.replace(value);
    let result = work();
    cell.set(before);
    result
}
