//! Calls, and the making of instances.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::types::{Function, Kind, SchemaId, Ty};
use super::{Checker, missing, mistyped};
use crate::syntax::Span;
use crate::syntax::ast::{Arguments, BinaryOperator, Construct, Entry, Expression, ExpressionKind};

impl Checker<'_> {
    pub(super) fn call(&mut self, callee: &Expression, arguments: &Arguments, span: Span) -> Ty {
        let ty = self.infer(callee);
        let subject = match &callee.kind {
            ExpressionKind::Name(name) => format!("`{name}`"),
            ExpressionKind::Member { name, .. } => format!("`{}`", name.text),
            _ => "the function".to_owned(),
        };
        match self.types.kind(ty).clone() {
            Kind::Function(function) => {
                self.arguments(&subject, &function, arguments, span);
                function.returns
            }
            Kind::Schema(schema) => {
                self.schema_arguments(schema, arguments, span);
                self.instance_of(ty)
            }
            Kind::Any => {
                let unknown =
                    Function { parameters: Vec::new(), is_variadic: true, returns: Ty::ANY };
                let function = self.later_lambda(callee).unwrap_or(unknown);
                self.arguments(&subject, &function, arguments, span);
                function.returns
            }
            _ => self.unfit(ty, callee.span, "cannot be called"),
        }
    }

    /// The signature of a lambda of the package whose assignment has not been reached.
    fn later_lambda(&mut self, callee: &Expression) -> Option<Function> {
        let ExpressionKind::Name(name) = &callee.kind else { return None };
        let lambda =
            *self.package_globals().lambdas.get(name).filter(|_| self.local(name).is_none())?;
        // Its types are named by the imports of its own file.
        let file = std::mem::replace(&mut self.file, lambda.span.file);
        let function = Function { returns: Ty::ANY, ..self.signature(lambda) };
        self.file = file;
        Some(function)
    }

    pub(super) fn arguments(
        &mut self,
        subject: &str,
        function: &Function,
        arguments: &Arguments,
        span: Span,
    ) {
        let (parameters, given) = (&function.parameters, arguments.positional.len());
        self.types.pay(parameters.len());
        for (place, argument) in arguments.positional.iter().enumerate() {
            self.demand(argument, parameters.get(place).map_or(Ty::ANY, |it| it.ty));
        }
        if let Some(extra) =
            arguments.positional.get(parameters.len()).filter(|_| !function.is_variadic)
        {
            let (most, plural) = (parameters.len(), if parameters.len() == 1 { "" } else { "s" });
            self.refuse(
                extra.span,
                format!("{subject} takes {most} argument{plural}, not {given}"),
            );
        }
        let by_name = parameters.iter().filter(|_| !arguments.named.is_empty());
        let by_name: FxHashMap<_, _> = by_name.map(|it| (&*it.name, it.ty)).collect();
        let mut named = FxHashSet::default();
        for (name, argument) in &arguments.named {
            if !named.insert(&*name.text) {
                self.refuse(name.span, format!("the argument `{}` is given twice", name.text));
            }
            let expected = by_name.get(&*name.text).copied();
            if expected.is_none() && !function.is_variadic && !self.is_stopped {
                let fault = missing(&format!("{subject} has no parameter"), &name.text, name.span);
                let known = by_name.keys().copied().filter(|it| !it.is_empty());
                self.report(fault.suggest(&name.text, known));
            }
            // `kcl-lib` does not look into a named argument that meets no parameter.
            if let Some(expected) = expected {
                self.demand(argument, expected);
            }
        }
        let mut unnamed =
            parameters.iter().filter(|it| it.is_required && !named.contains(&*it.name));
        if let Some(lacking) = unnamed.nth(given) {
            let what = if lacking.name.is_empty() {
                (given + 1).to_string()
            } else {
                format!("`{}`", lacking.name)
            };
            self.refuse(span, format!("{subject} needs a value for its parameter {what}"));
        }
    }

    fn schema_arguments(&mut self, id: SchemaId, arguments: &Arguments, span: Span) {
        let schema = self.types.schema(id);
        let function = Function::new(schema.parameters.clone(), Ty::ANY);
        self.arguments(&format!("`{}`", schema.tree.name.text), &function, arguments, span);
    }

    pub(super) fn construct(&mut self, construct: &Construct) -> Ty {
        let Construct { base, arguments, entries, span } = construct;
        let ty = self.infer(base);
        match *self.types.kind(ty) {
            Kind::Any => Ty::ANY,
            Kind::Schema(schema) => {
                let instance = self.instance_of(ty);
                self.require_attributes(schema, entries, *span);
                self.config(entries, instance);
                self.schema_arguments(schema, arguments, *span);
                instance
            }
            Kind::Instance(_) => {
                self.config(entries, ty);
                if !arguments.positional.is_empty() || !arguments.named.is_empty() {
                    self.refuse(*span, "only a schema takes arguments, and this is an instance");
                }
                ty
            }
            Kind::Dict(_) => {
                let changes = self.config(entries, ty);
                self.binary(ty, BinaryOperator::BitOr, changes, *span)
            }
            _ => self.unfit(
                ty,
                base.span,
                "cannot be configured: that takes a schema, an instance or a dict",
            ),
        }
    }

    /// Inside a schema an instance may be completed later, by the configuration of that schema.
    fn require_attributes(&mut self, id: SchemaId, entries: &[Entry], span: Span) {
        let schema = self.types.schema(id);
        if self.schema.is_some()
            || self.is_partial
            || schema.required.is_empty()
            || !self.types.pay(schema.required.len())
        {
            return;
        }
        let keys = entries.iter().map(super::config::entry_name);
        let Some(keys) = keys.collect::<Option<FxHashSet<_>>>() else { return };
        let missing: Vec<_> = schema.required.iter().filter(|it| !keys.contains(it)).collect();
        let Some(first) = missing.first().and_then(|it| schema.attributes.get(*it)) else { return };
        let names = missing.iter().join("`, `");
        let message = format!("`{}` requires a value for `{names}`", schema.tree.name.text);
        self.report(mistyped(span, message).related(first.span, "it is declared here"));
    }
}
