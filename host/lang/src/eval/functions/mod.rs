//! The `@core` functions. Each subject's file has its rows of the table, beside their code.
//!
//! The evaluator, the checker, suggestions and `docs/functions.md` all read that table.

mod conversions;
mod documents;
mod invocation;
mod lists;
mod maps;
mod marks;
mod numbers;
mod patterns;
mod searched;
mod signature;
mod strings;
mod template;

use std::sync::Arc;

use itertools::Itertools;

use super::types::Type;
use super::{Budget, code};
use crate::diagnostic::{Diagnostic, Fix, did_you_mean};
use crate::source::SourceFile;
use crate::syntax::ast::Call;
use crate::value::Value;
pub(super) use invocation::{Invocation, Memo};
pub(crate) use signature::{Gives, Takes};

/// Every function, under the title of its subject.
pub static SUBJECTS: [(&str, &[Function]); 9] = [
    ("Lists", lists::FUNCTIONS),
    ("Maps", maps::FUNCTIONS),
    ("Strings", strings::FUNCTIONS),
    ("Patterns", patterns::FUNCTIONS),
    ("Numbers", numbers::FUNCTIONS),
    ("Conversions", conversions::FUNCTIONS),
    ("JSON and YAML", documents::FUNCTIONS),
    ("Templates", template::FUNCTIONS),
    ("Types and secrets", marks::FUNCTIONS),
];

pub struct Function {
    pub name: &'static str,
    /// What other languages call it, where the spelling is too far for a guess.
    foreign_names: &'static [&'static str],
    pub(crate) parameters: &'static [(&'static str, Takes)],
    /// Whether its one parameter takes any number of arguments.
    is_variadic: bool,
    pub(crate) gives: Gives,
    /// One line of Markdown.
    pub summary: &'static str,
    /// The edge cases, in Markdown. It may be empty.
    pub details: &'static str,
    /// Expressions, each with its value as printed, or with `error: ` and a part of the message.
    pub examples: &'static [(&'static str, &'static str)],
    pub(super) reads: Reads,
    /// It is called only with as many arguments as it takes.
    pub(super) run: fn(&mut Invocation<'_>) -> Outcome,
    /// Called in its place while an argument is unknown, to refuse what is sure to fail at apply.
    foresee: fn(&mut Invocation<'_>) -> Result<(), Diagnostic>,
}

/// What a row of the table may leave out.
const USUAL: Function = Function {
    name: "",
    foreign_names: &[],
    parameters: &[],
    is_variadic: false,
    gives: Gives::String,
    summary: "",
    details: "",
    examples: &[],
    reads: Reads::Everything,
    run: |_| Ok(Value::NULL),
    foresee: |_| Ok(()),
};

pub(super) type Outcome = Result<Value, Diagnostic>;

/// How much of its arguments a function depends on, which decides whether an unknown or a secret
/// inside one spreads to the whole result.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reads {
    Everything,
    /// Members that it passes on keep their own marks.
    TopLevel,
    /// It depends on the values, so the function itself looks for unknowns and secrets.
    Some,
}

impl Function {
    pub fn all() -> impl Iterator<Item = &'static Function> {
        SUBJECTS.iter().flat_map(|(_, functions)| *functions)
    }

    pub fn named(name: &str) -> Option<&'static Function> {
        Function::all().find(|function| function.name == name)
    }

    pub(crate) fn accepts(&self, arguments: usize) -> bool {
        self.is_variadic || arguments == self.parameters.len()
    }

    /// The parameter that an argument fills, in a call that it [accepts](Self::accepts).
    pub(crate) fn parameter(&self, position: usize) -> (&'static str, Takes) {
        self.parameters[if self.is_variadic { 0 } else { position }]
    }
}

/// Checks that `@core` has this function, and that it takes so many arguments. The error has no
/// place yet.
pub(crate) fn find(name: &str, given: usize) -> Result<&'static Function, Diagnostic> {
    let function = Function::named(name).ok_or_else(|| {
        let intended = intended(name);
        let hint = match intended {
            Some(intended) => format!("did you mean `{intended}`?"),
            None => format!("its functions are {}", names().sorted().join(", ")),
        };
        failure(format!("`@core` has no function `{name}`"))
            .with_hint(hint)
            .with_fixes(intended.map(|it| Fix::replace(name, it)))
    })?;
    if function.accepts(given) {
        return Ok(function);
    }
    let arity = function.parameters.len();
    let plural = if arity == 1 { "" } else { "s" };
    Err(failure(format!("`@core.{name}` takes {arity} argument{plural}, but has {given}"))
        .with_hint(format!("it is `{}`", function.signature())))
}

/// The function that someone who wrote `name` most likely wants.
pub(crate) fn intended(name: &str) -> Option<&'static str> {
    let known = Function::all().find(|it| it.name == name || it.foreign_names.contains(&name));
    known.map(|function| function.name).or_else(|| did_you_mean(name, names()))
}

fn names() -> impl Iterator<Item = &'static str> {
    Function::all().map(|function| function.name)
}

/// The faults of the types, patterns and templates that are written out in a call of `function`.
pub(crate) fn literal_faults(
    file: &Arc<SourceFile>,
    function: &Function,
    call: &Call,
) -> Vec<Diagnostic> {
    let mut faults = Vec::new();
    if let Some(ty) = call.type_argument() {
        Type::of_cast(file, ty, &mut faults);
    }
    for (position, argument) in call.arguments.iter().enumerate() {
        let Some(text) = argument.as_string() else { continue };
        let (takes, text) = (function.parameter(position).1, text.clone().into());
        if let Err(fault) = check_syntax(takes, &text, &mut Memo::default(), &mut Budget::default())
        {
            faults.push(fault.at(file, argument.span()));
        }
    }
    faults
}

/// Finds a malformed pattern or template, without the other arguments.
fn check_syntax(
    takes: Takes,
    text: &Value,
    memo: &mut Memo,
    budget: &mut Budget,
) -> Result<(), Diagnostic> {
    match (takes, text.as_name()) {
        (Takes::Pattern, Some(source)) => {
            memo.patterns.get(source, text.is_sensitive(), budget).map(drop)
        }
        (Takes::Template, Some(source)) => template::check(source, text.is_sensitive(), budget),
        _ => Ok(()),
    }
}

pub(super) fn failure(message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(code::CALL, message)
}
