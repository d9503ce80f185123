//! The keys of a declaration that narrow its type: bounds, lengths, patterns and choices.

use std::cmp::Ordering;
use std::sync::LazyLock;

use regex::Regex;

use super::Type;
use super::pattern::Pattern;
use crate::eval::scalar_literal;
use crate::syntax::ast::Expr;
use crate::value::{Brief, Data, Quoted, Value};

/// The rules that a value must meet beyond its type.
#[derive(Clone, Debug, Default)]
pub struct Modifiers(Vec<Rule>);

#[derive(Clone, Debug)]
enum Rule {
    /// The measure must not be on the `refused` side of the limit.
    Bound {
        measure: Measure,
        limit: Value,
        refused: Ordering,
    },
    Pattern(Pattern),
    DateTime,
    OneOf(Value),
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Measure {
    Number,
    Characters,
    Items,
}

const BOUNDS: [(&str, Measure, Ordering); 6] = [
    ("minimum", Measure::Number, Ordering::Less),
    ("maximum", Measure::Number, Ordering::Greater),
    ("min-length", Measure::Characters, Ordering::Less),
    ("max-length", Measure::Characters, Ordering::Greater),
    ("min-items", Measure::Items, Ordering::Less),
    ("max-items", Measure::Items, Ordering::Greater),
];

impl Modifiers {
    pub(super) fn keys() -> impl Iterator<Item = &'static str> {
        BOUNDS.iter().map(|(key, ..)| *key).chain(["pattern", "format", "enum"])
    }

    /// Adds the modifier `key`, which is one of [`Modifiers::keys`], to a declaration of type `ty`.
    pub(super) fn add(&mut self, key: &str, expr: &Expr, ty: &Type) -> Result<(), String> {
        let rule = Rule::read(key, expr).map_err(|problem| format!("`{key}` {problem}"))?;
        let required = ty.required();
        let (fits, kinds) = match &rule {
            Rule::Bound { measure: Measure::Number, .. } => {
                (matches!(required, Type::Integer | Type::Number | Type::Duration), "numbers")
            }
            Rule::Bound { measure: Measure::Items, .. } => {
                (matches!(required, Type::List(_) | Type::Tuple(_)), "lists and tuples")
            }
            Rule::OneOf(_) => {
                let listed = matches!(required, Type::List(_) | Type::Tuple(_));
                let keyed =
                    matches!(required, Type::Map(_) | Type::Object { .. } | Type::LibraryConfig(_));
                (!listed && !keyed, "strings, numbers and booleans")
            }
            _ => (matches!(required, Type::String), "strings"),
        };
        if !fits && !matches!(required, Type::Unknown) {
            return Err(format!("`{key}` applies to {kinds}, and the type is `{}`", Brief(ty)));
        }
        self.0.push(rule);
        Ok(())
    }

    /// One phrase for each rule, such as `be at least 1`.
    pub fn demands(&self) -> impl Iterator<Item = String> {
        self.0.iter().map(Rule::demand)
    }

    /// Those that `enum` lists.
    pub fn choices(&self) -> &[Value] {
        let listed = self.0.iter().find_map(|rule| match rule {
            Rule::OneOf(choices) => choices.as_list(),
            _ => None,
        });
        listed.unwrap_or_default()
    }

    /// What checking `value` is worth, in bytes of a plain scan.
    pub(super) fn work(&self, value: &Value) -> usize {
        let work = |rule: &Rule| match rule {
            Rule::Pattern(pattern) => value.size().saturating_mul(4 * pattern.source.len()),
            Rule::OneOf(choices) => choices.size(),
            Rule::Bound { .. } | Rule::DateTime => value.size(),
        };
        self.0.iter().map(work).fold(0, usize::saturating_add)
    }

    /// What `value` fails to be, one phrase for each rule that it breaks, such as `be at least 1`.
    /// Null and unknown values break none.
    pub(crate) fn broken_by<'a>(&'a self, value: &'a Value) -> impl Iterator<Item = String> + 'a {
        let exempt = value.is_null() || value.is_unknown();
        self.0.iter().filter(move |rule| !exempt && !rule.holds(value)).map(Rule::demand)
    }
}

impl Rule {
    fn read(key: &str, expr: &Expr) -> Result<Rule, String> {
        if let Some(&(_, measure, refused)) = BOUNDS.iter().find(|(name, ..)| *name == key) {
            let limit = scalar_literal(expr).unwrap_or_default();
            return match (measure, limit.data()) {
                (_, Data::Integer(0..)) | (Measure::Number, Data::Integer(_) | Data::Float(_)) => {
                    Ok(Rule::Bound { measure, limit, refused })
                }
                (Measure::Number, _) => Err("takes a number literal".into()),
                _ => Err("takes an integer literal that is not negative".into()),
            };
        }
        match key {
            "pattern" => Pattern::new(expr.as_string().ok_or("takes a string literal")?)
                .map(Rule::Pattern)
                .map_err(|reason| format!("is not a valid regular expression: {reason}")),
            "format" if expr.as_word().is_some_and(|word| &**word == "date-time") => {
                Ok(Rule::DateTime)
            }
            "format" => Err("takes only the bare word `date-time`".into()),
            _ => expr
                .as_list()
                .and_then(|items| items.iter().map(scalar_literal).collect::<Option<Vec<_>>>())
                .map(|choices| Rule::OneOf(choices.into()))
                .ok_or_else(|| "takes a list of string, number, boolean or null literals".into()),
        }
    }

    fn holds(&self, value: &Value) -> bool {
        match self {
            Rule::Bound { measure, limit, refused } => {
                let count = |count: usize| Value::from(count as i64);
                let measured = match measure {
                    Measure::Number => Some(value.clone()),
                    Measure::Characters => value.as_str().map(|text| count(text.chars().count())),
                    Measure::Items => value.as_list().map(|items| count(items.len())),
                };
                measured.and_then(|measured| measured.order(limit)) != Some(*refused)
            }
            Rule::Pattern(pattern) => value.as_str().is_none_or(|text| pattern.is_found_in(text)),
            Rule::DateTime => value.as_str().is_none_or(|text| date_of(text).is_some()),
            Rule::OneOf(choices) => choices.members().any(|choice| choice.same(value)),
        }
    }

    fn demand(&self) -> String {
        match self {
            Rule::Bound { measure, limit, refused } => {
                let side = if refused.is_lt() { "at least" } else { "at most" };
                let plural = if limit.as_integer() == Some(1) { "" } else { "s" };
                match measure {
                    Measure::Number => format!("be {side} {limit}"),
                    Measure::Characters => format!("have {side} {limit} character{plural}"),
                    Measure::Items => format!("have {side} {limit} item{plural}"),
                }
            }
            Rule::Pattern(pattern) => format!("match {}", Brief(Quoted(&pattern.source))),
            Rule::DateTime => "be an RFC 3339 time, such as '2030-01-31T12:00:00Z'".into(),
            Rule::OneOf(choices) => format!("be one of {}", Brief(choices)),
        }
    }
}

/// The date of an RFC 3339 time. The calendar library alone would take many other spellings.
fn date_of(text: &str) -> Option<jiff::civil::Date> {
    static SHAPE: LazyLock<Regex> = LazyLock::new(|| {
        let clock = "(?:[01][0-9]|2[0-3]):[0-5][0-9]";
        let time = format!(r"{clock}:[0-5][0-9](?:\.[0-9]+)?(?:Z|[+-]{clock})");
        Regex::new(&format!("^[0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}}T{time}$"))
            .expect("the pattern is a valid constant")
    });
    SHAPE.find(text)?.as_str().split_once('T')?.0.parse().ok()
}
