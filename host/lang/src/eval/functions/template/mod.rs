//! Jinja templates, on `minijinja`.

mod attributes;
mod compile;
mod dialect;
mod foresight;
mod imported;
mod meter;
mod spelling;

use std::collections::BTreeMap;
use std::error::Error as _;

use minijinja::machinery::{eval, make_string_output};
use minijinja::{AutoEscape, Error, ErrorKind, Value as Jinja};

use super::{Function, Invocation, Outcome, Takes, USUAL, failure};
use crate::diagnostic::Diagnostic;
use crate::eval::{Budget, code};
use crate::value::{Brief, MAX_SIZE, Value};

pub(super) use imported::Imported;

pub(super) const FUNCTIONS: &[Function] = &[Function {
    name: "template",
    foreign_names: &["templatefile", "templatestring", "render"],
    parameters: &[("text", Takes::Template), ("values", Takes::Settings)],
    summary: "Fills in a Jinja template, whose names are the keys of `values`.",
    details: "For a file, declare an asset and write `@core.template(@core.text(asset.NAME.content), { … })`. \
        In the source, write the template as a string without `$`, so that its `{{ }}` are its own.\n\n\
        - A missing name or attribute is an error, which gives the line. `is defined` and `| default(…)` test for one. \
        While a value is unknown, a plan checks only the names that are printed outside any `if` or `for`.\n\
        - A name has `_` for each `-` of its key. Deeper keys are read as they are: `db['max-size']`.\n\
        - Nothing is escaped. A final line break is kept, and CR LF becomes LF. `{%-` and `-%}` drop the white space beside a tag.\n\
        - A boolean prints as `true` or `false`. Printing null, a list or a map is an error, so use `| tojson` or `| join(', ')`.\n\
        - Text between `{% raw %}` and `{% endraw %}` is copied, which a shell's `${#name}` needs.\n\
        - It has `if`, `for`, `set`, `with`, `filter` and [MiniJinja's filters](https://docs.rs/minijinja/3.1.0/minijinja/filters/), \
        except `chain`, `pprint` and `urlencode`. It has no `include`, `macro`, `namespace`, `break` or `*args`.",
    examples: &[
        ("@core.template('Hi {{ user_name | upper }}', { user-name: 'ann' })", "'Hi ANN'"),
        ("@core.template('{% for p in ports %}{{ p }};{% endfor %}', { ports: [1, 2] })", "'1;2;'"),
        (r"@core.template('a\n{{ nmae }}', { name: 'x' })", "error: line 2: `nmae` is undefined"),
    ],
    run: template,
    foresee: check_names,
    ..USUAL
}];

/// What one unit of the engine's fuel pays for, if not for an instruction.
const BYTES_PER_FUEL: usize = 64;

/// The engine's output cannot outgrow a value on this.
const MOST_FUEL: usize = MAX_SIZE / BYTES_PER_FUEL;

pub(super) fn check(text: &str, is_secret: bool, budget: &mut Budget) -> Result<(), Diagnostic> {
    let text = as_typed(text, budget)?;
    let program =
        compile::compile(&text, budget).map_err(|error| explain(&error, is_secret, false))?;
    let Some((line, error)) = foresight::unknown_filter(&program) else { return Ok(()) };
    let mut fault = explain(&error, is_secret, false);
    fault.message.insert_str(0, &format!("line {line}: "));
    Err(fault)
}

fn check_names(it: &mut Invocation<'_>) -> Result<(), Diagnostic> {
    let is_secret = it.arguments.iter().any(Value::is_sensitive);
    let (Ok(text), Ok(values), false) = (it.text(0), it.map(1), is_secret) else { return Ok(()) };
    let text = as_typed(text, it.budget)?;
    let program =
        compile::translate(&text, it.budget).map_err(|error| explain(&error, false, false))?;
    it.budget.allocate_like(&it.arguments[1])?;
    let given = values.keys().map(|key| key.replace('-', "_")).collect();
    match foresight::missing_name(&program, &given) {
        Some((line, name)) => Err(failure(format!("line {line}: `{}` is undefined", Brief(name)))
            .with_hint(list_names(&it.arguments[1]))),
        None => Ok(()),
    }
}

/// The same text, whichever system saved its file.
fn as_typed(text: &str, budget: &mut Budget) -> Result<String, Diagnostic> {
    budget.allocate(text.len())?;
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n"))
}

fn template(it: &mut Invocation<'_>) -> Outcome {
    let (is_secret, values) = (it.arguments[0].is_sensitive(), it.data(1)?);
    let text = as_typed(it.text(0)?, it.budget)?;
    let program =
        compile::compile(&text, it.budget).map_err(|error| explain(&error, is_secret, false))?;
    let mut names = BTreeMap::new();
    if !values.is_null() {
        let entries = it.map(1)?;
        it.budget.allocate_like(values)?;
        for (key, value) in entries {
            it.budget.allocate(key.len())?;
            // A key that is written with `_` comes later, and wins.
            names.insert(
                meter::key(&key.replace('-', "_"))?,
                it.memo.imported.get(value, it.budget)?,
            );
        }
    }

    let affordable = it.budget.steps_left().min(it.budget.memory_left() / BYTES_PER_FUEL);
    let mut environment = dialect::environment();
    environment.set_fuel(Some(affordable.min(MOST_FUEL) as u64));
    let (mut output, blocks, names) = (String::new(), BTreeMap::new(), Jinja::from_object(names));
    let mut sink = make_string_output(&mut output);
    let spent = match eval(&environment, &program, names, &blocks, &mut sink, AutoEscape::None) {
        Ok((_, state)) => state.fuel_levels().map_or(0, |(spent, _)| spent as usize),
        Err(error) => {
            if error.kind() == ErrorKind::OutOfFuel && affordable < MOST_FUEL {
                it.budget.step(affordable + 1)?;
                it.budget.allocate((affordable + 1) * BYTES_PER_FUEL)?;
            }
            let mut failure = explain(&error, is_secret, values.has_sensitive());
            if error.kind() == ErrorKind::UndefinedError && !is_secret && !values.is_sensitive() {
                failure.hint = Some(list_names(values));
            }
            return Err(failure);
        }
    };
    drop(sink);
    it.budget.step(spent)?;
    it.budget.string(&output)
}

fn list_names(values: &Value) -> String {
    let keys = values.as_map().into_iter().flat_map(|entries| entries.keys()).take(100);
    let names: Vec<_> = keys.map(|key| key.replace('-', "_").escape_debug().to_string()).collect();
    match names.is_empty() {
        true => "the template was given no names".to_owned(),
        false => format!("the template was given {}", Brief(names.join(", "))),
    }
}

/// A fault of our own finding, on its way through the engine. It quotes nothing.
fn refusal(diagnostic: Diagnostic) -> Error {
    Error::from(ErrorKind::InvalidOperation).with_source(diagnostic)
}

/// The engine's own words may quote the template or a value.
fn explain(error: &Error, is_text_secret: bool, has_secret_values: bool) -> Diagnostic {
    let own = error.source().and_then(|source| source.downcast_ref::<Diagnostic>());
    let names_a_path =
        |detail: &str| error.kind() == ErrorKind::UndefinedError && detail.starts_with('`');
    let mut failure = match (own, error.detail()) {
        (Some(own), _) => own.clone(),
        _ if error.kind() == ErrorKind::OutOfFuel => {
            let message = format!("the template passed its limit of {MOST_FUEL} steps");
            Diagnostic::error(code::LIMIT, message)
                .with_hint("look for nested loops, or a huge width or repetition")
        }
        (_, Some(detail)) if !is_text_secret && (!has_secret_values || names_a_path(detail)) => {
            failure(Brief(detail.replace(char::is_control, " ")).to_string())
        }
        (_, Some(_)) => {
            failure(format!("{}; no more is said, because it is sensitive", error.kind()))
        }
        (_, None) => failure(error.kind().to_string()),
    };
    if error.kind() == ErrorKind::SyntaxError {
        failure.message.insert_str(0, "the template is malformed: ");
        let hint = "`{{`, `{%` and `{#` are plain text only between `{% raw %}` and `{% endraw %}`";
        failure.hint = Some(hint.to_owned());
    }
    if let Some(line) = error.line() {
        failure.message.insert_str(0, &format!("line {line}: "));
    }
    failure
}
