//! Where a factory's input values come from, and which source wins.

use std::collections::BTreeMap;
use std::fmt;

use super::text::{from_text, holds_secret};
use super::{Document, InputError, Resolver, advice};
use crate::Name;
use crate::body::Body;
use crate::diagnostic::{Diagnostic, Severity, did_you_mean};
use crate::stack::Stack;
use crate::syntax::Doubt;
use crate::types::Declaration;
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
    Document(&'a Document),
    Stack(&'a Stack),
    Variable(&'a str),
}

impl fmt::Display for Origin<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Origin::Assignment => write!(f, "from `--input`"),
            Origin::Document(document) => write!(f, "from {}", document.name),
            Origin::Stack(stack) => write!(f, "from {}", stack.file.name()),
            Origin::Variable(variable) => write!(f, "from the variable {}", Brief(variable)),
        }
    }
}

/// The value of an input, from the source that won.
struct Given<'a> {
    value: Value,
    origin: Origin<'a>,
    doubt: Option<Doubt>,
}

impl<'a> Sources<'a> {
    /// The inputs of `factory`, checked against their declarations and with defaults filled in.
    /// Its constraints may call providers, so they are left to the engine.
    pub fn resolve(&self, factory: &Body) -> Result<Map, Vec<Diagnostic>> {
        self.resolve_with_warnings(factory).map(|(values, _)| values)
    }

    /// As [`Self::resolve`], with a warning for each value that is unlikely to be what was meant.
    pub fn resolve_with_warnings(
        &self,
        factory: &Body,
    ) -> Result<(Map, Vec<Diagnostic>), Vec<Diagnostic>> {
        let has_secrets = has_secrets(factory);
        let mut given = self.gather(factory, has_secrets)?;
        let (mut faults, warnings): (Vec<_>, Vec<_>) = (factory.inputs.iter())
            .filter_map(|input| given.get_mut(&input.name)?.question(input))
            .partition(|it| it.severity == Severity::Error);
        let values = given.iter().map(|(name, it)| (name.clone(), it.value.clone())).collect();
        match Resolver::of_written_values().resolve(&factory.inputs, &values) {
            Ok(values) if faults.is_empty() => return Ok((values, warnings)),
            Ok(_) => {}
            Err(errors) => faults.extend(errors.into_iter().map(|error| {
                let origin = given.get(&error.field).map(|it| it.origin);
                self.locate(factory, error, origin, has_secrets)
            })),
        }
        Err(faults)
    }

    /// Fails if a source is unreadable, so that what it would have given is not reported as missing.
    fn gather(
        &self,
        factory: &Body,
        has_secrets: bool,
    ) -> Result<BTreeMap<Name, Given<'a>>, Vec<Diagnostic>> {
        let (mut given, mut faults) = (BTreeMap::new(), Vec::new());
        let mut give = |name: &str, (value, doubt), origin| {
            given.insert(name.into(), Given { value, origin, doubt });
        };
        let read = |name: &str, text: &str| match factory.input_index(name) {
            Some(index) => from_text(&factory.inputs[index].ty, text),
            None => (Value::NULL, None),
        };

        for (variable, name, text) in input_variables(self.variables) {
            give(&name, read(&name, text), Origin::Variable(variable));
        }
        if let Some(stack) = self.stack {
            for (name, value) in &stack.inputs {
                give(name, (value.clone(), None), Origin::Stack(stack));
            }
        }
        for document in self.documents {
            let values = document.values(has_secrets).map_err(|fault| faults.push(fault));
            for (name, reading) in values.unwrap_or_default() {
                give(&name, reading, Origin::Document(document));
            }
        }
        for (assignment, number) in self.assignments.iter().zip(1..) {
            match assignment.split_once('=').filter(|(name, _)| !name.is_empty()) {
                Some((name, text)) => give(name, read(name, text), Origin::Assignment),
                None => {
                    // It is not quoted, since it may be a secret without its name.
                    let message =
                        format!("`--input` number {number} is not of the form NAME=VALUE");
                    let hint = "write `--input name=value`; a file is named with `--inputs`";
                    faults.push(Diagnostic::error("gabion.inputs.flag", message).with_hint(hint));
                }
            }
        }
        for (variable, name, text) in input_variables(self.imposed) {
            if factory.input_index(&name).is_some() {
                give(&name, read(&name, text), Origin::Variable(variable));
            }
        }
        if faults.is_empty() { Ok(given) } else { Err(faults) }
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
            Some(origin @ Origin::Variable(_)) if declaration.is_none() => {
                let names = factory.inputs.iter().map(|input| &input.name);
                diagnostic.hint = Some(match did_you_mean(field, names) {
                    Some(closest) => format!("did you mean `{}`?", variable_for(closest)),
                    None => "unset the variable, or declare the input".to_owned(),
                });
                origin.to_string()
            }
            Some(origin) => origin.to_string(),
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

impl Given<'_> {
    /// The language says what a variable's text means, so there a doubt is only a warning.
    fn question(&mut self, input: &Declaration) -> Option<Diagnostic> {
        let is_refused = self.doubt.is_some() && matches!(self.origin, Origin::Assignment);
        let doubt = self.doubt.take().or_else(|| match self.origin {
            Origin::Stack(_) => None,
            Origin::Document(document) if document.is_json() => None,
            _ => advice::for_pasted_text(&self.value),
        })?;
        let mut diagnostic = doubt.warning(holds_secret(input));
        diagnostic.message =
            format!("in `{}`, {} ({})", input.name, diagnostic.message, self.origin);
        if is_refused {
            diagnostic.severity = Severity::Error;
        }
        Some(diagnostic)
    }
}

/// Whether a source of inputs may hold a secret, so that errors must not quote it.
pub fn has_secrets(factory: &Body) -> bool {
    factory.inputs.iter().any(holds_secret)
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
