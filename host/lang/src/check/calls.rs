//! The signatures of `@core`, and calls of providers' functions.

use std::collections::BTreeMap;

use super::Checker;
use super::convert::Role;
use super::expect::Demand;
use super::report::code;
use super::table::{Kind, Ty};
use crate::diagnostic::Diagnostic;
use crate::schema::FunctionSchema;
use crate::syntax::ast::Call;

/// A parameter of a `@core` function in words, and the types that it takes. There is at least one.
type Parameter<'p> = (&'static str, &'p [Ty]);

impl<'a> Checker<'a> {
    /// Unknown functions and wrong numbers of arguments are reported with the names.
    pub(super) fn call(&mut self, call: &'a Call) -> Ty {
        let alias = call.qualifier.as_ref().map_or("", |qualifier| &qualifier.name);
        let provider = self.module.provider(alias);
        call.qualifier.iter().for_each(|alias| self.note_alias(&alias.name, alias.span));
        if let Some(function) = provider.and_then(|it| it.schema.functions.get(&call.function.name))
        {
            self.note(call.function.span, &function.returns, None, &function.description);
            return self.provider_call(alias, function, call);
        }
        let types = self.infer_all(&call.arguments);
        if alias == "@core" { self.core_call(call, &types) } else { Ty::FAULTY }
    }

    fn provider_call(&mut self, alias: &str, function: &'a FunctionSchema, call: &'a Call) -> Ty {
        let owner = format!("`{alias}.{}`", call.function.name);
        let repeated = function.parameters.last().filter(|_| function.variadic);
        for (index, argument) in call.arguments.iter().enumerate() {
            let Some(parameter) = function.parameters.get(index).or(repeated) else {
                self.infer(argument);
                continue;
            };
            let target = self.import(&parameter.ty, Role::Target);
            self.expect(argument, target, &mut Demand::new(&parameter.name, &owner, None));
        }
        self.import(&function.returns, Role::Value)
    }

    fn core_call(&mut self, call: &Call, types: &[Ty]) -> Ty {
        const STRING: Parameter = ("a string", &[Ty::STRING]);
        const NUMERIC: Parameter = ("a string or a number", &[Ty::NUMBER, Ty::STRING]);
        const TRUTH: Parameter = ("a string or a boolean", &[Ty::BOOLEAN, Ty::STRING]);
        const SCALAR: Parameter =
            ("a string, a number or a boolean", &[Ty::STRING, Ty::NUMBER, Ty::BOOLEAN]);
        let (list, map) = (self.table.list(Ty::OPAQUE), self.table.map(Ty::OPAQUE));
        let (booleans, mergeable) = ([self.table.list(Ty::BOOLEAN)], [self.table.optional(map)]);
        let (parameters, result): (&[Parameter], _) = match &*call.function.name {
            "all" | "any" => (&[("a list of booleans", &booleans)], Ty::BOOLEAN),
            "b64-decode" => (&[STRING], Ty::STRING),
            "b64-encode" => (&[("a string or bytes", &[Ty::STRING, Ty::BYTES])], Ty::STRING),
            "join" => (&[("a list", &[list]), STRING], Ty::STRING),
            "length" => (&[("a string, a list or a map", &[map, list, Ty::STRING])], Ty::INTEGER),
            "merge" => (
                &vec![("an object, a map or null", &mergeable[..]); types.len()],
                self.merged(types),
            ),
            "range" => (&[("an integer", &[Ty::INTEGER])], self.table.list(Ty::INTEGER)),
            "to-boolean" => (&[TRUTH], Ty::BOOLEAN),
            "to-integer" => (&[NUMERIC], Ty::INTEGER),
            "to-json" => (&[("anything", &[Ty::OPAQUE])], Ty::STRING),
            "to-number" => (&[NUMERIC], Ty::NUMBER),
            "to-string" => (&[SCALAR], Ty::STRING),
            _ => return Ty::FAULTY,
        };
        if parameters.len() == types.len() {
            for (index, parameter) in parameters.iter().enumerate() {
                self.core_argument(call, index, *parameter, types[index]);
            }
        }
        result
    }

    fn core_argument(&mut self, call: &Call, index: usize, parameter: Parameter, found: Ty) {
        let (expected, choices) = parameter;
        let (name, span) = (&call.function.name, call.arguments[index].span());
        if !choices.iter().any(|choice| self.table.is_assignable(found, *choice)) {
            let subject = match call.arguments.len() {
                1 => format!("the argument of `@core.{name}`"),
                _ => format!("argument {} of `@core.{name}`", index + 1),
            };
            let inner = self.table.required(found);
            let nearest = choices.iter().find(|choice| self.table.is_assignable(inner, **choice));
            let wanted = *nearest.unwrap_or(&choices[0]);
            self.refuse(code::ARGUMENT, span, subject, expected, (found, wanted));
        } else if self.table.holds_asset(found)
            && (choices == [Ty::OPAQUE] || !matches!(found, Ty::ASSET_PATH | Ty::CONTENT))
        {
            let message = format!("`@core.{name}` cannot take an asset's path or content here");
            let diagnostic = Diagnostic::error(code::ASSET, message)
                .with_label(format!("this is {}", self.table.show(found)))
                .with_hint(
                    "use the asset's `content-sha256`, or `@core.b64-encode` of its `content`",
                );
            self.fail(span, diagnostic);
        }
    }

    fn merged(&mut self, arguments: &[Ty]) -> Ty {
        let mut merged = BTreeMap::new();
        let mut any_open = false;
        for &argument in arguments.iter().filter(|argument| **argument != Ty::NULL) {
            let Kind::Object { fields, open } = self.table.kind(self.table.required(argument))
            else {
                return if arguments.contains(&Ty::FAULTY) { Ty::FAULTY } else { Ty::UNKNOWN };
            };
            if !self.table.spend(fields.len()) {
                return Ty::FAULTY;
            }
            any_open |= open;
            for (name, ty) in fields.iter().cloned() {
                let ty = match merged.get(&name) {
                    _ if !self.table.is_optional(argument) => ty,
                    None => self.table.optional(ty),
                    Some(&earlier) => self.either(earlier, ty),
                };
                merged.insert(name, ty);
            }
        }
        self.table.object(merged.into_iter().collect(), any_open)
    }

    fn either(&mut self, one: Ty, other: Ty) -> Ty {
        match self.table.join(one, other) {
            Some(joined) => joined,
            None if self.table.is_assignable(other, one) => one,
            None => self.table.intern(Kind::Either(one, other)),
        }
    }
}
