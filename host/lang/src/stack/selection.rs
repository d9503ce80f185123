//! The stores and encrypters that a stack can choose, and their fields.

use super::Values;
use super::written::Choice;
use crate::Name;
use crate::diagnostic::{Diagnostic, Fix};
use crate::source::Span;
use crate::value::{Map, Value};

/// `name { fields }`. The name is known, the required fields are there, and each has its type.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Selection {
    pub name: Name,
    /// An optional field that was given as null is left out.
    pub fields: Map,
    /// Of the name.
    pub span: Span,
}

pub(super) struct Catalogue {
    what: &'static str,
    choices: &'static [(&'static str, &'static [(&'static str, Field)])],
}

#[derive(Clone, Copy, PartialEq, Eq, derive_more::Display)]
enum Field {
    #[display("a string that is not empty")]
    RequiredString,
    #[display("a string")]
    String,
    #[display("a boolean")]
    Boolean,
    #[display("an object")]
    Object,
}

pub(super) const STORES: Catalogue = Catalogue {
    what: "state store",
    choices: &[
        ("local", &[("path", Field::RequiredString)]),
        (
            "s3",
            &[
                ("bucket", Field::RequiredString),
                ("prefix", Field::String),
                ("kms-key-id", Field::String),
                ("use-path-style", Field::Boolean),
                ("lease", Field::String),
                ("aws", Field::Object),
            ],
        ),
    ],
};

pub(super) const ENCRYPTERS: Catalogue = Catalogue {
    what: "encrypter",
    choices: &[
        ("key-file", &[("path", Field::String)]),
        ("env-key", &[("env-var", Field::RequiredString)]),
        ("kms", &[("key-id", Field::RequiredString), ("aws", Field::Object)]),
        ("noop", &[]),
    ],
};

impl Catalogue {
    pub fn select(&self, values: &mut Values<'_>, choice: &Choice) -> Option<Selection> {
        let (name, span, what) = (&choice.name.name, choice.name.span, self.what);
        let Some((_, declared)) = self.choices.iter().find(|(known, _)| *known == &**name) else {
            let message = format!("there is no {what} `{name}`");
            let diagnostic = Diagnostic::error("gabion.stack.unknown-backend", message);
            values.reader.unknown(
                span,
                diagnostic,
                name,
                self.choices.iter().map(|(known, _)| known),
            );
            return None;
        };
        let faults = values.reader.diagnostics.len();
        let mut fields = Map::new();
        for given in &choice.fields {
            let Some(&(key, field)) = declared.iter().find(|(key, _)| *key == &*given.name) else {
                let diagnostic = Diagnostic::error(
                    "gabion.shape.unknown-key",
                    format!("the {what} `{name}` takes no `{}`", given.name),
                );
                values.reader.unknown(
                    given.span,
                    diagnostic,
                    &given.name,
                    declared.iter().map(|(key, _)| key),
                );
                continue;
            };
            let rule = format!("`{key}` must be {field}");
            let value = values
                .checked(&given.value, &rule, |value| field.accepts(value).then(|| value.clone()));
            fields.extend(
                value.filter(|value| !value.is_null()).map(|value| (given.name.clone(), value)),
            );
        }
        let missing = declared
            .iter()
            .find(|(key, field)| *field == Field::RequiredString && !fields.contains_key(*key));
        if let Some((key, _)) = missing
            .filter(|(key, _)| values.reader.diagnostics.len() == faults && !values.lost.hides(key))
        {
            values.reader.error(
                "gabion.shape.missing-key",
                span,
                format!("the {what} `{name}` needs `{key}`"),
                format!("add `{key}: '…'`"),
            );
            values.reader.offer([Fix::Add(vec![format!("{key}: ''")])]);
        }
        Some(Selection { name: name.clone(), fields, span })
    }
}

impl Field {
    fn accepts(self, value: &Value) -> bool {
        match self {
            Field::RequiredString => value.as_str().is_some_and(|text| !text.is_empty()),
            _ if value.is_null() => true,
            Field::String => value.as_str().is_some(),
            Field::Boolean => value.as_bool().is_some(),
            Field::Object => value.as_map().is_some(),
        }
    }
}
