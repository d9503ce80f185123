//! Where a factory's input values come from, and which source wins.

use std::collections::BTreeMap;

use super::text::{from_text, holds_secret};
use super::{Document, InputError, Reading};
use crate::Name;
use crate::body::Body;
use crate::diagnostic::{Diagnostic, Fix, did_you_mean};
use crate::module::Module;
use crate::stack::Stack;
use crate::types::Resolver;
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

/// The required inputs that a run cannot do without. Any other that is missing is an unknown value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Need {
    All,
    /// A destroy and a refresh take each object's inputs from state. They need only what configures its
    /// library, and what guards it.
    Configurations,
    /// A console shows what can be known.
    Nothing,
}

impl Need {
    fn covers(self, module: &Module, input: &Name) -> bool {
        self == Need::All
            || self == Need::Configurations && module.configuring_inputs.contains(input)
    }
}

#[derive(Clone, Copy, derive_more::Display)]
enum Origin<'a> {
    #[display("from `--input`")]
    Assignment,
    #[display("from {}", _0.name)]
    Document(&'a Document),
    #[display("from {}", _0.file.name())]
    Stack(&'a Stack),
    #[display("from the variable {}", Brief(_0))]
    Variable(&'a str),
}

/// The value of an input, from the source that won.
type Given<'a> = (Reading, Origin<'a>);

impl<'a> Sources<'a> {
    /// The inputs of `factory`, checked against their declarations and with defaults filled in.
    /// Its constraints may call providers, so they are left to the engine.
    pub fn resolve(&self, module: &Module, need: Need) -> Result<Map, Vec<Diagnostic>> {
        let factory = &module.body;
        let (mut values, mut origins) = (Map::new(), BTreeMap::new());
        let mut faults = Vec::new();
        let unknown = |name: &str| Value::unknown(format!("input.{name}"));
        for (name, (reading, origin)) in self.gather(factory)? {
            let input = factory.input_index(&name).map(|index| &factory.inputs[index]);
            if input.is_none() && factory.lost.hides(&name) {
                continue;
            }
            let about = |mut diagnostic: Diagnostic| {
                diagnostic.message = format!("in `{name}`, {} ({origin})", diagnostic.message);
                diagnostic
            };
            let value = reading.unwrap_or_else(|misreading| {
                faults.extend(input.map(|input| about(misreading.error(holds_secret(input)))));
                unknown(&name)
            });
            origins.insert(name.clone(), origin);
            values.insert(name, value);
        }
        for input in factory.inputs.iter().filter(|input| input.is_required()) {
            if !need.covers(module, &input.name)
                || self.stack.is_some_and(|stack| stack.lost.hides(&input.name))
            {
                values.entry(input.name.clone()).or_insert_with(|| unknown(&input.name));
            }
        }
        let from_stack = origins.iter().filter(|(_, origin)| matches!(origin, Origin::Stack(_)));
        let resolver =
            Resolver::of_written_values(from_stack.map(|(name, _)| name.clone()).collect());
        match resolver.resolve(&factory.inputs, &values) {
            Ok(values) if faults.is_empty() => return Ok(values),
            Ok(_) => {}
            Err(errors) => faults.extend(errors.into_iter().map(|error| {
                let origin = origins.get(&error.field).copied();
                self.locate(factory, error, origin)
            })),
        }
        Err(faults)
    }

    /// The variables that would give an input its value, since no other source has one.
    pub fn deciding_variables(&self, factory: &Body) -> Vec<&'a str> {
        let given = self.gather(factory).unwrap_or_default().into_iter();
        let declared = given.filter(|(name, _)| factory.input_index(name).is_some());
        let variable = |(_, (_, origin))| match origin {
            Origin::Variable(variable) => Some(variable),
            _ => None,
        };
        declared.filter_map(variable).collect()
    }

    /// The inputs that the run reads from the stack's links, since no other source beats those.
    pub fn linked_inputs(&self, module: &Module, need: Need) -> Vec<Name> {
        let Some(stack) = self.stack.filter(|it| !it.linked.is_empty()) else { return Vec::new() };
        let given = self.gather(&module.body).unwrap_or_default();
        let is_read = |name: &&Name| {
            matches!(given.get(*name), Some((_, Origin::Stack(_))))
                && module.body.input_index(name).is_some()
                && (need == Need::Nothing || need.covers(module, name))
        };
        stack.linked.keys().filter(is_read).cloned().collect()
    }

    /// Fails if a source is unreadable, so that what it would have given is not reported as missing.
    fn gather(&self, factory: &Body) -> Result<BTreeMap<Name, Given<'a>>, Vec<Diagnostic>> {
        let has_secrets = has_secrets(factory);
        // A name with no value may be a secret, or a part of one, that has lost its own name.
        let may_be_secret = |name: &str| has_secrets && factory.input_index(name).is_none();
        let (mut given, mut faults) = (BTreeMap::new(), Vec::new());
        let mut give = |name: &str, reading, origin| {
            given.insert(name.into(), (reading, origin));
        };
        let read = |name: &str, text: &str| match factory.input_index(name) {
            Some(index) => from_text(&factory.inputs[index].ty, text),
            None => Ok(Value::NULL),
        };

        for (variable, name, text) in input_variables(self.variables) {
            give(&name, read(&name, text), Origin::Variable(variable));
        }
        if let Some(stack) = self.stack {
            for (name, value) in &stack.inputs {
                give(name, Ok(value.clone()), Origin::Stack(stack));
            }
        }
        for document in self.documents {
            let values = document.values(has_secrets).map_err(|fault| faults.push(fault));
            for ((name, reading), number) in values.unwrap_or_default().into_iter().zip(1..) {
                if may_be_secret(&name) && reading.as_ref().is_ok_and(Value::is_null) {
                    faults.push(document.stray_key(number));
                } else {
                    give(&name, reading, Origin::Document(document));
                }
            }
        }
        for (assignment, number) in self.assignments.iter().zip(1..) {
            let is_stray = |(name, text): &(&str, &str)| {
                name.is_empty() || may_be_secret(name) && text.trim_matches('=').is_empty()
            };
            match assignment.split_once('=').filter(|it| !is_stray(it)) {
                Some((name, text)) => give(name, read(name, text), Origin::Assignment),
                None => {
                    // It is not quoted, since it may be a secret without its name.
                    let message = format!(
                        "`--input` number {number} is not of the form NAME=VALUE, with the name of an input"
                    );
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

    fn locate(&self, factory: &Body, error: InputError, origin: Option<Origin<'_>>) -> Diagnostic {
        let field = &error.field;
        let mut diagnostic = Diagnostic::error("gabion.stack.input", error.message);
        diagnostic.hint = error.hint;
        let declaration = factory.input_index(field).map(|index| &factory.inputs[index]);
        let source = match origin {
            None => {
                let Some(declaration) = declaration else { return diagnostic };
                if declaration.is_required() {
                    diagnostic.hint = Some(self.how_to_set(field));
                    let pair = declaration.blank();
                    diagnostic.fixes.push(Fix::Declare { blocks: &["factory", "inputs"], pair });
                }
                return diagnostic.at(&factory.file, declaration.span);
            }
            Some(Origin::Stack(Stack { file, input_spans, linked, .. })) => {
                if let Some(input) = linked.get(field).filter(|_| declaration.is_some()) {
                    diagnostic.message += &format!(" (from {})", input.origin);
                    diagnostic.hint =
                        Some("make that stack's output and this input's declaration agree".into());
                }
                let names = factory.inputs.iter().map(|input| &*input.name);
                let meant = declaration.is_none().then(|| did_you_mean(field, names)).flatten();
                diagnostic.fixes.extend(meant.map(|it| Fix::replace(&**field, it)));
                return diagnostic.at(file, input_spans.get(field).copied().unwrap_or_default());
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

/// Whether a source of inputs may hold a secret, so that errors must not quote it.
pub fn has_secrets(factory: &Body) -> bool {
    factory.inputs.iter().any(holds_secret) || factory.is_faulty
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
