//! What the derive records about a struct, and how it is spelt in the language.

use serde_json::Value;

use crate::{FieldType, Shape};

/// One field, with its attributes.
pub struct Declaration {
    pub name: &'static str,
    pub(crate) description: &'static str,
    pub type_name: String,
    routes: fn(Mark) -> Vec<Route>,
    choices: &'static [&'static str],
    pub default: Option<Value>,
    pub minimum: Option<f64>,
    pub maximum: Option<f64>,
    pub flags: Flags,
}

/// The options that take no value.
#[derive(Default)]
pub struct Flags {
    pub sensitive: bool,
    pub replace: bool,
    pub identity: bool,
    pub stable: bool,
    pub marker: bool,
    pub location: bool,
    pub file: bool,
    pub on_delete: bool,
    pub reads: bool,
    pub filters: bool,
    pub octal: bool,
    pub public: bool,
    pub volatile: bool,
}

/// Whether a field has a certain option.
pub type Mark = fn(&Flags) -> bool;

/// The names that lead to a nested field, with "*" for every item of a list or a map.
pub type Route = Vec<&'static str>;

/// The routes of the fields of `S`, at any depth, that have the mark.
pub fn routes<S: Shape>(mark: Mark) -> Vec<Route> {
    let through = |field: Declaration| {
        let rest = if mark(&field.flags) { vec![Route::new()] } else { (field.routes)(mark) };
        behind(field.name, rest)
    };
    S::declarations().into_iter().flat_map(through).collect()
}

pub(super) fn behind(first: &'static str, routes: Vec<Route>) -> Vec<Route> {
    routes.into_iter().map(|rest| [vec![first], rest].concat()).collect()
}

impl Declaration {
    pub fn new<T: FieldType>(name: &'static str, description: &'static str) -> Self {
        Self {
            name,
            description,
            type_name: T::type_name(),
            routes: T::routes,
            choices: T::CHOICES,
            default: None,
            minimum: T::RANGE.0,
            maximum: T::RANGE.1,
            flags: Flags::default(),
        }
    }

    /// The field as a member of an `object` type.
    fn nested(&self) -> String {
        let choices = self.choices.iter().map(|choice| quoted(choice));
        let keys = [
            Some(format!("type: {}", self.type_name)),
            (!self.description.is_empty())
                .then(|| format!("description: {}", quoted(self.description))),
            self.default.as_ref().map(|default| format!("default: {}", literal(default))),
            self.minimum.map(|limit| format!("minimum: {limit}")),
            self.maximum.map(|limit| format!("maximum: {limit}")),
            (!self.choices.is_empty()).then(|| format!("enum: [{}]", join(choices, ", "))),
            self.flags.sensitive.then(|| "@sensitive: true".to_owned()),
        ];
        format!("{}: {{ {} }}", quoted(self.name), join(keys.into_iter().flatten(), ", "))
    }

    /// The contract gives an outermost field no modifiers, so they become constraints.
    fn constraints(&self) -> impl Iterator<Item = String> {
        let input = format!("input.{}", self.name);
        let equals = self.choices.iter().map(|choice| format!("{input} == {}", quoted(choice)));
        let bound = |operator, side, limit| {
            (format!("{input} {operator} {limit}"), format!("be at {side} {limit}"))
        };
        let demands = [
            self.minimum.map(|limit| bound(">=", "least", limit)),
            self.maximum.map(|limit| bound("<=", "most", limit)),
            (!self.choices.is_empty()).then(|| (join(equals, " || "), one_of(self.choices))),
        ];
        demands.into_iter().flatten().map(move |(mut condition, demand)| {
            if self.type_name.starts_with("optional(") {
                condition = format!("{input} == null || {condition}");
            }
            predicate(&condition, &format!("`{}` must {demand}", self.name))
        })
    }
}

/// A rule across the fields of a struct.
pub enum Rule {
    /// The first part is the rule's name in the language.
    Fields(&'static str, Presence, &'static [&'static str]),
    Require {
        condition: &'static str,
        message: &'static str,
    },
}

#[derive(Clone, Copy)]
pub enum Presence {
    ExactlyOneOf,
    AtLeastOneOf,
    AtMostOneOf,
    RequiredTogether,
    RequiredWith,
    ForbiddenWith,
}

impl Presence {
    /// `set` tells, for each of the rule's fields, whether it is not null.
    pub(super) fn holds(self, set: &[bool]) -> bool {
        let count = set.iter().filter(|set| **set).count();
        let first = set.first() == Some(&true);
        match self {
            Self::ExactlyOneOf => count == 1,
            Self::AtLeastOneOf => count >= 1,
            Self::AtMostOneOf => count <= 1,
            Self::RequiredTogether => count == 0 || count == set.len(),
            Self::RequiredWith => !first || count == set.len(),
            Self::ForbiddenWith => !first || count == 1,
        }
    }
}

pub fn object_type<S: Shape>() -> String {
    format!("object({{ {} }})", join(S::declarations().iter().map(Declaration::nested), ", "))
}

pub fn constraints<S: Shape>() -> Vec<String> {
    let rules = S::rules().iter().map(|rule| match rule {
        Rule::Fields(kind, _, names) => {
            let fields = join(names.iter().map(|name| format!("input.{name}")), ", ");
            format!("{{ kind: {kind}, fields: [{fields}] }}")
        }
        Rule::Require { condition, message } => predicate(condition, message),
    });
    S::declarations().iter().flat_map(Declaration::constraints).chain(rules).collect()
}

pub(super) fn one_of(choices: &[&str]) -> String {
    format!("be one of {}", join(choices.iter().map(|choice| quoted(choice)), ", "))
}

fn predicate(condition: &str, message: &str) -> String {
    format!("{{ kind: predicate, when: true, require: {condition}, message: {} }}", quoted(message))
}

fn literal(value: &Value) -> String {
    match value {
        Value::String(text) => quoted(text),
        Value::Array(items) => format!("[{}]", join(items.iter().map(literal), ", ")),
        Value::Object(fields) => {
            let pair = |(key, item): (&String, _)| format!("{}: {}", quoted(key), literal(item));
            format!("{{ {} }}", join(fields.iter().map(pair), ", "))
        }
        // JSON may use an exponent, which the language lacks.
        _ => match value.as_f64().filter(|_| value.is_f64()) {
            Some(number) if number.fract() == 0.0 => format!("{number}.0"),
            Some(number) => number.to_string(),
            None => value.to_string(),
        },
    }
}

fn quoted(text: &str) -> String {
    let escapes = [('\\', r"\\"), ('\'', r"\'"), ('\n', r"\n"), ('\r', r"\r"), ('\0', r"\0")];
    let escaped = escapes.iter().fold(text.to_owned(), |text, (from, to)| text.replace(*from, to));
    format!("'{escaped}'")
}

fn join(parts: impl Iterator<Item = String>, separator: &str) -> String {
    parts.collect::<Vec<_>>().join(separator)
}
