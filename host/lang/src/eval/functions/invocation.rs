//! One call of a `@core` function: its arguments by kind, and what it may spend.

use std::collections::HashMap;
use std::fmt::Display;
use std::sync::Arc;

use super::patterns::Patterns;
use super::searched::Searched;
use super::template::Imported;
use super::{Function, check_syntax, failure};
use crate::diagnostic::Diagnostic;
use crate::eval::types::Type;
use crate::eval::{Budget, wrong_kind};
use crate::source::SourceFile;
use crate::syntax::ast::{Call, Expr, ExprKind};
use crate::value::{Data, Entries, Value};

pub(in crate::eval) struct Invocation<'a> {
    pub function: &'static Function,
    pub file: &'a Arc<SourceFile>,
    pub call: &'a Call,
    pub arguments: &'a [Value],
    pub budget: &'a mut Budget,
    pub memo: &'a mut Memo,
}

/// What one run has compiled, so that a call in a comprehension or a `@for-each` pays for it once.
#[derive(Default)]
pub(in crate::eval) struct Memo {
    pub(super) patterns: Patterns,
    /// By the address of their syntax, which is kept with each.
    pub(super) types: HashMap<*const ExprKind, (Expr, Type)>,
    pub(super) searched: Searched,
    pub(super) imported: Imported,
}

impl<'a> Invocation<'a> {
    /// An asset path may fill a parameter that is declared as a string.
    pub fn text(&self, position: usize) -> Result<&'a Arc<str>, Diagnostic> {
        match self.arguments[position].data() {
            Data::String(text) | Data::AssetPath(text) => Ok(text),
            _ => Err(self.unfit(position)),
        }
    }

    pub fn integer(&self, position: usize) -> Result<i64, Diagnostic> {
        self.arguments[position].as_integer().ok_or_else(|| self.unfit(position))
    }

    pub fn number(&self, position: usize) -> Result<f64, Diagnostic> {
        self.arguments[position].as_number().ok_or_else(|| self.unfit(position))
    }

    /// An integer that is not negative. One that no memory could hold is given as the largest.
    pub fn count(&self, position: usize) -> Result<usize, Diagnostic> {
        let (name, given) = (self.function.parameter(position).0, &self.arguments[position]);
        match self.integer(position)? {
            ..0 => Err(failure(format!("`{name}` must not be negative, but is {given}"))),
            count => Ok(usize::try_from(count).unwrap_or(usize::MAX)),
        }
    }

    /// The part of `length` items that the second and third arguments name.
    pub fn range(&self, length: usize) -> Result<std::ops::Range<usize>, Diagnostic> {
        let place = |index: i64| {
            let distance = usize::try_from(index.unsigned_abs()).unwrap_or(length).min(length);
            if index < 0 { length - distance } else { distance }
        };
        let (from, to) = (place(self.integer(1)?), place(self.integer(2)?));
        Ok(from..to.max(from))
    }

    pub fn list(&self, position: usize) -> Result<&'a [Value], Diagnostic> {
        self.arguments[position].as_list().ok_or_else(|| self.unfit(position))
    }

    pub fn map(&self, position: usize) -> Result<&'a Entries, Diagnostic> {
        self.arguments[position].as_map().ok_or_else(|| self.unfit(position))
    }

    /// The argument, if it holds no bytes and no asset path.
    pub fn data(&self, position: usize) -> Result<&'a Value, Diagnostic> {
        if self.arguments[position].has_asset() {
            return Err(failure("an argument cannot hold bytes or an asset path")
                .with_hint("`@core.text` and `@core.b64-encode` turn bytes into a string"));
        }
        Ok(&self.arguments[position])
    }

    pub fn unfit(&self, position: usize) -> Diagnostic {
        let (name, takes) = self.function.parameter(position);
        wrong_kind(format_args!("`{name}`"), takes.phrase(), &self.arguments[position])
    }

    /// Fails with `detailed`, which may quote the arguments, or with `discreet` if one holds a secret.
    pub fn refuse(&self, detailed: impl Display, discreet: impl Display) -> Diagnostic {
        failure(match self.arguments.iter().any(Value::has_sensitive) {
            true => format!("{discreet}; no more is said, because it is sensitive"),
            false => detailed.to_string(),
        })
    }

    /// The result while some arguments are unknown. A plan already refuses a pattern or a template
    /// that would fail at apply.
    pub fn pending(&mut self) -> Result<Value, Diagnostic> {
        for (position, argument) in self.arguments.iter().enumerate() {
            check_syntax(self.function.parameter(position).1, argument, self.memo, self.budget)?;
        }
        (self.function.foresee)(self)?;
        self.budget.unknown_from(self.arguments)
    }
}
