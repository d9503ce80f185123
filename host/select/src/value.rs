use std::collections::{BTreeMap, BTreeSet};

use crate::literal::{is_number, quoted};
use crate::{Error, ErrorKind, FEW_KEYS};

/// A document, or a part of one. Equality heeds the order of keys and the text of numbers.
///
/// Selecting and rendering recurse, so code that builds values should bound their depth.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Value {
    /// `null`.
    Null,
    /// `true` or `false`.
    Bool(bool),
    /// A number.
    Number(Number),
    /// A string.
    String(String),
    /// A list.
    List(Vec<Value>),
    /// An object.
    Object(Object),
}

impl Value {
    /// Whether this is neither a list nor an object.
    pub fn is_scalar(&self) -> bool {
        !matches!(self, Self::List(_) | Self::Object(_))
    }

    /// A scalar's own text.
    pub(crate) fn raw(&self) -> Option<&str> {
        match self {
            Self::Null => Some(""),
            Self::Bool(truth) => Some(if *truth { "true" } else { "false" }),
            Self::Number(number) => Some(number.as_str()),
            Self::String(text) => Some(text),
            Self::List(_) | Self::Object(_) => None,
        }
    }
}

/// The text of a JSON number, of any size or precision.
///
/// ```
/// use gabion_select::Number;
///
/// assert_eq!("1e+20".parse::<Number>().unwrap().as_str(), "1e+20");
/// assert!("0x1F".parse::<Number>().is_err());
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Number(pub(crate) Box<str>);

impl Number {
    /// The number as it was written.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl From<i64> for Number {
    fn from(integer: i64) -> Self {
        Self(integer.to_string().into())
    }
}

impl std::str::FromStr for Number {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        if is_number(text.as_bytes()) {
            return Ok(Self(text.into()));
        }
        Err(Error::new(ErrorKind::Syntax, format!("{} is not a JSON number", quoted(text))))
    }
}

/// Members with distinct keys, in order. When one is collected, a repeated key keeps its first place
/// and its last value.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Object(pub(crate) Vec<(String, Value)>);

impl Object {
    /// Finds a member by searching from the first.
    pub fn get(&self, key: &str) -> Option<&Value> {
        self.iter().find(|(name, _)| *name == key).map(|(_, value)| value)
    }

    /// The members in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, &Value)> {
        self.0.iter().map(|(key, value)| (key.as_str(), value))
    }

    /// Whether there are no members.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl FromIterator<(String, Value)> for Object {
    fn from_iter<I: IntoIterator<Item = (String, Value)>>(pairs: I) -> Self {
        let pairs: Vec<_> = pairs.into_iter().collect();
        if are_distinct(&pairs) {
            return Self(pairs);
        }
        let (mut members, mut places) = (Vec::new(), BTreeMap::new());
        for (key, value) in pairs {
            let place = *places.entry(key.clone()).or_insert(members.len());
            match members.get_mut(place) {
                Some(member) => *member = (key, value),
                None => members.push((key, value)),
            }
        }
        Self(members)
    }
}

fn are_distinct(pairs: &[(String, Value)]) -> bool {
    let mut keys = pairs.iter().map(|(key, _)| key.as_str());
    if pairs.len() <= FEW_KEYS {
        return keys.enumerate().all(|(at, key)| pairs[..at].iter().all(|(it, _)| it != key));
    }
    let mut seen = BTreeSet::new();
    keys.all(|key| seen.insert(key))
}
