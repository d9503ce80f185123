//! The six kinds that count which fields are set.

use itertools::Itertools;

use super::verify::MAX_VIOLATIONS;
use super::{Field, FieldRule};
use crate::shape::quoted_list;
use crate::value::{Step, Value};

/// One sentence for each failure: a rule with `[*]` can fail once for each element.
pub(super) fn failures<'a>(
    rule: FieldRule,
    fields: &'a [Field],
    inputs: &'a Value,
) -> impl Iterator<Item = String> + 'a {
    let runs = match fields.iter().find(|field| field.in_element.is_some()) {
        Some(field) => follow(inputs, &field.path).and_then(Value::as_list).map_or(0, <[_]>::len),
        None => 1,
    };
    (0..runs).filter_map(move |element| failure(rule, fields, inputs, element)).take(MAX_VIOLATIONS)
}

fn failure(rule: FieldRule, fields: &[Field], inputs: &Value, element: usize) -> Option<String> {
    let (mut all, mut set, mut unset) = (Vec::new(), Vec::new(), Vec::new());
    for field in fields {
        let mut path = field.path.clone();
        if let Some(rest) = &field.in_element {
            path.push(Step::Index(element));
            path.extend_from_slice(rest);
        }
        let value = follow(inputs, &path);
        if value.is_some_and(Value::is_unknown) {
            return None;
        }
        let name = spell(&path);
        if value.is_none_or(Value::is_null) { &mut unset } else { &mut set }.push(name.clone());
        all.push(name);
    }
    let first = all.first()?;
    let first_is_set = set.first() == Some(first);
    let count = |demand: &str, verb: &str| {
        format!("{demand} of {} {verb} be set, but {}", quoted_list(&all), state(&set, ""))
    };
    Some(match rule {
        FieldRule::ExactlyOneOf if set.len() != 1 => count("exactly one", "must"),
        FieldRule::AtLeastOneOf if set.is_empty() => count("at least one", "must"),
        FieldRule::AtMostOneOf if set.len() > 1 => count("at most one", "may"),
        FieldRule::RequiredTogether if !set.is_empty() && !unset.is_empty() => {
            format!("{} must be set together, but {}", quoted_list(&all), state(&unset, " not"))
        }
        FieldRule::RequiredWith if first_is_set && !unset.is_empty() => {
            format!("`{first}` is set, so {} must be set too", quoted_list(&unset))
        }
        FieldRule::ForbiddenWith if first_is_set && set.len() > 1 => {
            format!("`{first}` is set, so {} must not be set", quoted_list(&set[1..]))
        }
        _ => return None,
    })
}

fn state(names: &[String], not: &str) -> String {
    match names.len() {
        0 => "none is".to_owned(),
        1 => format!("{} is{not}", quoted_list(names)),
        _ => format!("{} are{not}", quoted_list(names)),
    }
}

/// The value at `path`, or the unknown that hides it.
fn follow<'a>(mut value: &'a Value, path: &[Step]) -> Option<&'a Value> {
    for step in path {
        value = match step {
            _ if value.is_unknown() => break,
            Step::Key(key) => value.as_map()?.get(key)?,
            Step::Index(index) => value.as_list()?.get(*index)?,
        };
    }
    Some(value)
}

fn spell(path: &[Step]) -> String {
    path.iter().join("").trim_start_matches('.').to_owned()
}
