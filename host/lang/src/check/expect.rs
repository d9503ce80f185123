//! An expression that faces a declared type. Literals are checked member by member, so that an
//! error points at the member.

use std::collections::HashSet;
use std::fmt;

use itertools::Itertools;

use super::Checker;
use super::mentions::Definition;
use super::report::code;
use super::table::{Fields, Kind, Ty, field};
use crate::diagnostic::{Diagnostic, Fix, did_you_mean};
use crate::duration;
use crate::shape::quoted_list;
use crate::source::Span;
use crate::syntax::ast::{self, Comprehension, Expr, ExprKind, KeyForm, Pair};
use crate::types::Declaration;
use crate::value::{Brief, Key};

/// Who wants the value, such as the argument `ports[1]` of `std.server`.
pub(super) struct Demand<'a> {
    name: &'a str,
    owner: &'a dyn fmt::Display,
    /// Where the user declared it. What a provider declares has no place.
    declared: Definition<'a>,
    /// The way from the whole value to the member at hand.
    members: Vec<Member<'a>>,
}

#[derive(derive_more::Display)]
enum Member<'a> {
    #[display(".{}", Brief(Key(_0)))]
    Key(&'a str),
    #[display("[{_0}]")]
    Index(usize),
    #[display("[*]")]
    Any,
}

impl fmt::Display for Demand<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let path = format!("{}{}", self.name, self.members.iter().format(""));
        write!(f, "`{}` of {}", Brief(path), self.owner)
    }
}

impl<'a> Demand<'a> {
    pub fn new(name: &'a str, owner: &'a dyn fmt::Display, declared: Definition<'a>) -> Self {
        Demand { name, owner, declared, members: Vec::new() }
    }

    fn explain(&self, diagnostic: Diagnostic) -> Diagnostic {
        let Some((file, span)) = self.declared else { return diagnostic };
        diagnostic.with_related(file, span, format!("`{}` is declared here", self.name))
    }
}

impl<'a: 'd, 'd> Checker<'a> {
    pub(super) fn expect(&mut self, expr: &'a Expr, target: Ty, demand: &mut Demand<'d>) {
        let inner = self.table.required(target);
        match (expr.kind(), self.table.kind(inner)) {
            _ if inner.is_unknown() || inner == Ty::OPAQUE => _ = self.infer(expr),
            (ExprKind::If { condition, then, otherwise }, _) => {
                let outcomes = self.condition(condition, "the condition of `if`");
                for (branch, facts) in
                    [(then, outcomes.when_true), (otherwise, outcomes.when_false)]
                {
                    let mark = self.facts.assume(&facts);
                    self.expect(branch, target, demand);
                    self.facts.forget(mark);
                }
            }
            (ExprKind::List(items), Kind::List(element)) => {
                for (index, item) in items.iter().enumerate() {
                    self.expect_member(item, element, Member::Index(index), demand);
                }
            }
            (ExprKind::List(items), Kind::Tuple(members)) if items.len() == members.len() => {
                for (index, item) in items.iter().enumerate() {
                    self.expect_member(item, members[index], Member::Index(index), demand);
                }
            }
            (ExprKind::Object(pairs), Kind::Map(element)) => {
                for pair in pairs {
                    let Some(key) = pair.key() else { continue };
                    self.expect_member(&pair.value, element, Member::Key(&key.name), demand);
                }
            }
            (ExprKind::Object(pairs), Kind::Object { fields, open }) => {
                self.expect_fields(expr.span(), pairs, &fields, open, demand)
            }
            (ExprKind::Comprehension(comprehension), kind)
                if let Some(element) = self.comprehension_target(comprehension, &kind) =>
            {
                let scope = self.enter(comprehension);
                self.expect_member(&comprehension.value, element, Member::Any, demand);
                self.leave(scope);
            }
            _ => {
                let found = self.infer(expr);
                self.expect_whole(expr, found, target, demand);
            }
        }
    }

    fn expect_member(
        &mut self,
        expr: &'a Expr,
        ty: Ty,
        member: Member<'d>,
        demand: &mut Demand<'d>,
    ) {
        demand.members.push(member);
        self.expect(expr, ty, demand);
        demand.members.pop();
    }

    /// What the value of a comprehension faces, if `target` is its sort of collection.
    fn comprehension_target(&self, comprehension: &Comprehension, target: &Kind) -> Option<Ty> {
        match (target, &comprehension.key) {
            (Kind::List(element), None) => Some(*element),
            (Kind::Map(element), Some(_)) if !comprehension.grouped => Some(*element),
            (Kind::Map(group), Some(_)) => match self.table.kind(self.table.required(*group)) {
                Kind::List(element) => Some(element),
                _ => None,
            },
            _ => None,
        }
    }

    fn expect_fields(
        &mut self,
        span: Span,
        pairs: &'a [Pair],
        fields: &Fields,
        open: bool,
        demand: &mut Demand<'d>,
    ) {
        let mut undeclared = Vec::new();
        for pair in pairs {
            let Some(key) = pair.key() else { continue };
            let ty = field(fields, &key.name);
            if ty.is_none() && !open {
                undeclared.push(key);
            }
            self.expect_member(
                &pair.value,
                ty.unwrap_or(Ty::UNKNOWN),
                Member::Key(&key.name),
                demand,
            );
        }
        // A key of the wrong form has its own error, and may have been meant for any field.
        if pairs.iter().all(|pair| pair.key().is_some_and(|key| key.form != KeyForm::Dotted)) {
            self.check_keys(span, pairs, &undeclared, fields, demand);
        }
    }

    fn check_keys(
        &mut self,
        span: Span,
        pairs: &[Pair],
        undeclared: &[&ast::Key],
        fields: &Fields,
        demand: &Demand<'_>,
    ) {
        if !self.table.spend(fields.len() * (1 + undeclared.len())) {
            return;
        }
        let names = || fields.iter().map(|(name, _)| &**name);
        let mut given: HashSet<_> =
            pairs.iter().filter_map(|pair| Some(&*pair.key()?.name)).collect();
        for key in undeclared {
            let message = format!("{demand} has no field `{}`", Brief(Key(&key.name)));
            let diagnostic = demand.explain(Diagnostic::error(code::UNKNOWN_FIELD, message));
            self.reader.unknown(key.span, diagnostic, &key.name, names());
            // A misspelt field is one fault, not two.
            given.extend(did_you_mean(&key.name, names()));
        }
        let absent: Vec<_> = (fields.iter())
            .filter(|(name, ty)| !given.contains(&**name) && !self.table.may_be_absent(*ty))
            .collect();
        let (missing, additions): (Vec<_>, Vec<_>) = (absent.iter())
            .map(|(name, ty)| {
                (&**name, format!("`{name}` ({})", self.table.show(*ty).trim_matches('`')))
            })
            .unzip();
        if !missing.is_empty() {
            let message = format!("{demand} needs {}", quoted_list(&missing));
            let blanks = absent
                .iter()
                .map(|(name, ty)| Declaration::new(name.clone(), self.export(*ty)).blank());
            let diagnostic = Diagnostic::error(code::MISSING_FIELD, message)
                .with_hint(format!("add {}", additions.join(", ")))
                .with_fixes([Fix::Add(blanks.collect())]);
            self.fail(span, demand.explain(diagnostic));
        }
    }

    fn expect_whole(&mut self, expr: &Expr, found: Ty, target: Ty, demand: &Demand<'_>) {
        let inner = self.table.required(target);
        let diagnostic = if !self.table.is_assignable(found, target) {
            let expected = self.table.show(inner);
            let diagnostic = self.wrong_type(code::MISMATCH, demand, &expected, (found, target));
            // The usual advice, to convert it, would turn the mode '0644' into 644.
            let digits = expr.as_string().filter(|_| inner == Ty::INTEGER);
            match digits.and_then(|digits| crate::misreadings::for_leading_zero(digits)) {
                Some(hint) => diagnostic.with_hint(hint),
                None => diagnostic,
            }
        } else if inner == Ty::DURATION
            && let Some(Err(error)) = expr.as_string().map(|text| duration::parse(text))
        {
            Diagnostic::error(code::MISMATCH, format!("{demand} is not a duration"))
                .with_hint(error.to_string())
        } else {
            return;
        };
        self.fail(expr.span(), demand.explain(diagnostic));
    }
}
