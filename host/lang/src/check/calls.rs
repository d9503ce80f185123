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

/// What a parameter of a `@core` function takes.
#[derive(Clone, Copy)]
enum Parameter {
    Anything,
    List,
    Booleans,
    String,
    Integer,
    StringOrBytes,
    StringOrNumber,
    StringOrBoolean,
    Scalar,
    Sized,
    Mergeable,
}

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
            let target = self.converter.import(&mut self.table, &parameter.ty, Role::Target);
            let mut demand = Demand {
                name: &parameter.name,
                owner: &owner,
                declared: None,
                members: Vec::new(),
            };
            self.expect(argument, target, &mut demand);
        }
        self.converter.import(&mut self.table, &function.returns, Role::Value)
    }

    fn core_call(&mut self, call: &Call, types: &[Ty]) -> Ty {
        use Parameter as P;
        let (parameters, result) = match &*call.function.name {
            "all" | "any" => (vec![P::Booleans], Ty::BOOLEAN),
            "b64-decode" => (vec![P::String], Ty::STRING),
            "b64-encode" => (vec![P::StringOrBytes], Ty::STRING),
            "join" => (vec![P::List, P::String], Ty::STRING),
            "length" => (vec![P::Sized], Ty::INTEGER),
            "merge" => (vec![P::Mergeable; types.len()], self.merged(types)),
            "range" => (vec![P::Integer], self.table.list(Ty::INTEGER)),
            "to-boolean" => (vec![P::StringOrBoolean], Ty::BOOLEAN),
            "to-integer" => (vec![P::StringOrNumber], Ty::INTEGER),
            "to-json" => (vec![P::Anything], Ty::STRING),
            "to-number" => (vec![P::StringOrNumber], Ty::NUMBER),
            "to-string" => (vec![P::Scalar], Ty::STRING),
            _ => return Ty::FAULTY,
        };
        if parameters.len() == types.len() {
            for (index, parameter) in parameters.into_iter().enumerate() {
                self.core_argument(call, index, parameter, types[index]);
            }
        }
        result
    }

    fn core_argument(&mut self, call: &Call, index: usize, parameter: Parameter, found: Ty) {
        let (expected, choices) = self.choices(parameter);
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
            && (matches!(parameter, Parameter::Anything)
                || !matches!(found, Ty::ASSET_PATH | Ty::CONTENT))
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

    /// A parameter in words, and the types that it takes. There is at least one.
    fn choices(&mut self, parameter: Parameter) -> (&'static str, Vec<Ty>) {
        let (list, map) = (self.table.list(Ty::OPAQUE), self.table.map(Ty::OPAQUE));
        match parameter {
            Parameter::Anything => ("anything", vec![Ty::OPAQUE]),
            Parameter::List => ("a list", vec![list]),
            Parameter::Booleans => ("a list of booleans", vec![self.table.list(Ty::BOOLEAN)]),
            Parameter::String => ("a string", vec![Ty::STRING]),
            Parameter::Integer => ("an integer", vec![Ty::INTEGER]),
            Parameter::StringOrBytes => ("a string or bytes", vec![Ty::STRING, Ty::BYTES]),
            Parameter::StringOrNumber => ("a string or a number", vec![Ty::NUMBER, Ty::STRING]),
            Parameter::StringOrBoolean => ("a string or a boolean", vec![Ty::BOOLEAN, Ty::STRING]),
            Parameter::Scalar => {
                ("a string, a number or a boolean", vec![Ty::STRING, Ty::NUMBER, Ty::BOOLEAN])
            }
            Parameter::Sized => ("a string, a list or a map", vec![map, list, Ty::STRING]),
            Parameter::Mergeable => ("an object, a map or null", vec![self.table.optional(map)]),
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
