//! Gives expressions their values.
//!
//! Evaluation keeps its own stack, so neither deep nesting nor a long chain of locals needs a
//! deep native one, and a local is evaluated only when it is reached. Whatever is computed from
//! an unknown value is unknown, and whatever is computed from or chosen by a secret is sensitive.
//!
//! Types are a part of it, since a declaration's default is an expression, and a cast holds a type.

pub mod functions;
pub mod types;

mod budget;
mod call;
mod comprehension;
mod constant;
mod format;
mod invariants;
mod machine;
mod operators;
mod paths;
mod text;

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::sync::Arc;

use crate::assets::Asset;
use crate::diagnostic::Diagnostic;
use crate::source::SourceFile;
use crate::syntax::ast::Expr;
use crate::value::Value;
use crate::{Category, Name};

pub(crate) use budget::Budget;
pub use budget::Limits;
pub use constant::constant;
pub(crate) use constant::{constant_faults, constant_with_words, is_literal, scalar_literal};
pub use invariants::Invariants;

type Local = Result<(Value, invariants::Reads), Diagnostic>;

/// Evaluates the expressions of one instance of a body, and remembers the values of its locals.
#[derive(Default)]
pub struct Evaluator {
    limits: Limits,
    locals: RefCell<HashMap<Name, Local>>,
    /// The memory that `locals` holds on to, which later evaluations cannot spend again.
    retained: Cell<usize>,
    invariants: invariants::Remembered,
    common: Invariants,
    /// The body may have other instances in this run.
    has_siblings: bool,
}

impl Evaluator {
    pub fn new() -> Evaluator {
        Evaluator::default()
    }

    /// For one of a run's bodies.
    pub fn sharing(common: &Invariants, has_siblings: bool) -> Evaluator {
        Evaluator { common: common.clone(), has_siblings, ..Evaluator::default() }
    }

    pub fn with_limits(limits: Limits) -> Evaluator {
        Evaluator { limits, ..Evaluator::default() }
    }

    /// `each` is the current item of the node's `@for-each`, if it has one.
    pub fn evaluate(
        &self,
        env: &dyn Environment,
        expr: &Expr,
        each: Option<&Each>,
    ) -> Result<Value, Diagnostic> {
        machine::run(self, env, expr, machine::Scope { each, ..Default::default() })
    }

    /// Evaluates an expression that stands in `file`, and not in that of `env`.
    pub(crate) fn evaluate_from(
        &self,
        env: &dyn Environment,
        file: &Arc<SourceFile>,
        expr: &Expr,
    ) -> Result<Value, Diagnostic> {
        machine::run(self, env, expr, machine::Scope { file: Some(file), ..Default::default() })
    }

    /// Evaluates a part of a constraint, in which a path to something absent gives null.
    pub(crate) fn evaluate_leniently(
        &self,
        env: &dyn Environment,
        expr: &Expr,
        bindings: &[(&str, Value)],
    ) -> Result<Value, Diagnostic> {
        let scope =
            machine::Scope { bindings: bindings.to_vec(), lenient: true, ..Default::default() };
        machine::run(self, env, expr, scope)
    }
}

/// What `@each` stands for.
#[derive(Clone, Debug, PartialEq)]
pub struct Each {
    pub key: Value,
    pub value: Value,
}

/// The names that the expressions of a body can read. `None` is always an error: a value that
/// does not exist yet is [`Value::unknown`].
pub trait Environment {
    /// The file that holds the expressions and the locals.
    fn file(&self) -> &Arc<SourceFile>;

    fn local(&self, _name: &str) -> Option<Expr> {
        None
    }

    /// Learns of each text that a function makes, of each value that it makes from texts alone, and
    /// of each that it turns into a secret.
    fn note_result(&self, _result: &Value) {}

    fn input(&self, _name: &str) -> Option<Value> {
        None
    }

    fn asset(&self, _name: &str) -> Option<&Asset> {
        None
    }

    /// All outputs of a stack file's link. `output` is the one that is about to be read, if it is written out.
    fn upstream(&self, _link: &Name, _output: Option<&Name>) -> Option<Result<Value, Diagnostic>> {
        None
    }

    /// A node's attributes or, if it has `@for-each`, the map of its instances.
    fn node(&self, _category: Category, _name: &str) -> Option<Value> {
        None
    }

    /// One instance of a node with `@for-each`, which can be read before its siblings exist. It is
    /// asked first for any string step after a node's name; on `None` the step goes into `node`.
    fn instance(&self, _category: Category, _name: &str, _key: &str) -> Option<Value> {
        None
    }

    /// Calls a provider's function. No argument has an unknown part.
    fn call(&self, _alias: &str, _function: &str, _arguments: &[Value]) -> Result<Value, String> {
        Err("only `@core` functions can be called here".into())
    }
}

/// The codes of run-time errors.
mod code {
    pub const ARITHMETIC: &str = "gabion.eval.arithmetic";
    pub const CALL: &str = "gabion.eval.call";
    pub const CYCLE: &str = "gabion.eval.cycle";
    pub const FORMAT: &str = "gabion.eval.format";
    pub const KEY: &str = "gabion.eval.key";
    pub const LIMIT: &str = "gabion.eval.limit";
    pub const NO_SUCH_FIELD: &str = "gabion.eval.no-such-field";
    pub const TYPE: &str = "gabion.eval.type";
    pub const UNDEFINED: &str = "gabion.eval.undefined";
}

/// A failure of an expression that calls nothing, in words that show no value and no key.
pub(crate) fn without_values(mut failure: Diagnostic) -> Diagnostic {
    let message = match failure.code {
        code::NO_SUCH_FIELD => "this reads a key or an element that is not there",
        code::KEY => "a key comes up twice",
        code::FORMAT => "this format is malformed, or does not fit its value",
        _ => return failure,
    };
    (failure.message, failure.hint) = (message.to_owned(), None);
    failure
}

/// Says that `subject` needs `expected`, naming the kind of `found` and never its content.
pub(crate) fn wrong_kind(
    subject: impl std::fmt::Display,
    expected: &str,
    found: &Value,
) -> Diagnostic {
    let message = format!("{subject} must be {expected}, but is {}", found.kind_phrase());
    Diagnostic::error(code::TYPE, message)
}
