//! Where a factory's input values come from, and which source wins.

use std::collections::BTreeMap;

use super::text::{from_text, has_secret_field};
use super::{Document, InputError, resolve};
use crate::Name;
use crate::body::Body;
use crate::diagnostic::{Diagnostic, did_you_mean};
use crate::stack::Stack;
use crate::value::{Brief, Map, Value};

/// `UB_INPUT_my_name` supplies the input `my-name`.
pub const VARIABLE_PREFIX: &str = "UB_INPUT_";

/// Each source beats those below it, and within one the last beats the earlier. The value of an
/// input comes whole from one source.
#[derive(Clone, Copy, Default)]
pub struct Sources<'a> {
    /// Variables that a server's operator sets for many factories, so those for no input are passed over.
    pub imposed: &'a [(String, String)],
    /// The arguments of `--input`, each `NAME=VALUE`.
    pub assignments: &'a [String],
    pub documents: &'a [Document],
    pub stack: Option<&'a Stack>,
    /// Names and values. Those without [`VARIABLE_PREFIX`] are passed over.
    pub variables: &'a [(String, String)],
}

#[derive(Clone, Copy)]
enum Origin<'a> {
    Assignment,
    Document(&'a str),
    Stack(&'a Stack),
    Variable(&'a str),
}

impl Sources<'_> {
    /// The inputs of `factory`, checked against their declarations and with defaults filled in.
    /// Its constraints may call providers, so they are left to the engine.
    pub fn resolve(&self, factory: &Body) -> Result<Map, Vec<Diagnostic>> {
        let has_secrets = has_secrets(factory);
        let (mut given, mut origins, mut faults) = (Map::new(), BTreeMap::new(), Vec::new());
        let mut give = |name: Name, value, origin| {
            origins.insert(name.clone(), origin);
            given.insert(name, value);
        };
        let read = |name: &str, text: &str| match factory.input_index(name) {
            Some(index) => from_text(&factory.inputs[index].ty, text),
            None => Value::NULL,
        };

        for (variable, name, text) in input_variables(self.variables) {
            give(name.as_str().into(), read(&name, text), Origin::Variable(variable));
        }
        if let Some(stack) = self.stack {
            for (name, value) in &stack.inputs {
                give(name.clone(), value.clone(), Origin::Stack(stack));
            }
        }
        for document in self.documents {
            let values = document.values(has_secrets).map_err(|fault| faults.push(fault));
            for (name, value) in values.unwrap_or_default() {
                give(name, value, Origin::Document(&document.name));
            }
        }
        for (assignment, number) in self.assignments.iter().zip(1..) {
            match assignment.split_once('=').filter(|(name, _)| !name.is_empty()) {
                Some((name, text)) => give(name.into(), read(name, text), Origin::Assignment),
                // It is not quoted, since it may be a secret without its name.
                None => faults.push(Diagnostic::error(
                    "gabion.inputs.flag",
                    format!("`--input` number {number} is not of the form NAME=VALUE"),
                )),
            }
        }
        for (variable, name, text) in input_variables(self.imposed) {
            if factory.input_index(&name).is_some() {
                give(name.as_str().into(), read(&name, text), Origin::Variable(variable));
            }
        }
        // What an unreadable source would have given must not be reported as missing.
        if !faults.is_empty() {
            return Err(faults);
        }
        resolve(&factory.inputs, &given).map_err(|errors| {
            let locate = |error: InputError| {
                let origin = origins.get(&error.field).copied();
                self.locate(factory, error, origin, has_secrets)
            };
            errors.into_iter().map(locate).collect()
        })
    }

    fn locate(
        &self,
        factory: &Body,
        error: InputError,
        origin: Option<Origin<'_>>,
        has_secrets: bool,
    ) -> Diagnostic {
        let field = &error.field;
        let mut diagnostic = Diagnostic::error("gabion.stack.input", error.message);
        diagnostic.hint = error.hint;
        let declaration = factory.input_index(field).map(|index| &factory.inputs[index]);
        let source = match origin {
            None => {
                let Some(declaration) = declaration else { return diagnostic };
                if declaration.is_required() {
                    diagnostic.hint = Some(self.how_to_set(field));
                }
                return diagnostic.at(&factory.file, declaration.span);
            }
            Some(Origin::Stack(Stack { file, input_spans, .. })) => {
                let span = input_spans.get(field).copied().unwrap_or_default();
                // An excerpt could show a secret: this input's value, or another on the same line.
                if !has_secrets {
                    return diagnostic.at(file, span);
                }
                let (line, column) = file.line_column(span.start);
                format!("{}:{line}:{column}", file.name())
            }
            Some(Origin::Assignment) => "from `--input`".to_owned(),
            Some(Origin::Document(name)) => format!("from {name}"),
            Some(Origin::Variable(variable)) => {
                if declaration.is_none() {
                    let names = factory.inputs.iter().map(|input| &input.name);
                    diagnostic.hint = Some(match did_you_mean(field, names) {
                        Some(closest) => format!("did you mean `{}`?", variable_for(closest)),
                        None => "unset the variable, or declare the input".to_owned(),
                    });
                }
                format!("from the variable {}", Brief(variable))
            }
        };
        diagnostic.message += &format!(" ({source})");
        diagnostic
    }

    fn how_to_set(&self, input: &str) -> String {
        let stack = self.stack.map_or("the stack file", |stack| stack.file.name());
        format!(
            "set it in {stack}: factory: {{ inputs: {{ {input}: … }} }}, \
             or with `--input {input}=…` or {}",
            variable_for(input)
        )
    }
}

/// Whether a source of inputs may hold a secret, so that errors must not quote it.
pub fn has_secrets(factory: &Body) -> bool {
    factory.inputs.iter().any(|it| it.sensitive || has_secret_field(&it.ty))
}

/// Each with the name of its input, and its text.
fn input_variables(variables: &[(String, String)]) -> impl Iterator<Item = (&str, String, &str)> {
    variables.iter().filter_map(|(variable, text)| {
        Some((&**variable, variable.strip_prefix(VARIABLE_PREFIX)?.replace('_', "-"), &**text))
    })
}

fn variable_for(input: &str) -> String {
    format!("{VARIABLE_PREFIX}{}", input.replace('-', "_"))
}
