//! The one walk along a selector, for built values and for JSON text alike.

use std::borrow::Cow;

use crate::literal::quoted;
use crate::{Error, ErrorKind, Object, Value};

const KEYS_LISTED: usize = 12;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Null,
    Bool,
    Number,
    String,
    List,
    Object,
}

impl Kind {
    pub(crate) fn phrase(self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Bool => "a boolean",
            Self::Number => "a number",
            Self::String => "a string",
            Self::List => "a list",
            Self::Object => "an object",
        }
    }
}

pub(crate) trait Node: Copy {
    fn kind(&self) -> Kind;
    /// Only asked of an object.
    fn members(&self) -> impl Iterator<Item = (impl AsRef<str>, Self)>;
    /// Only asked of a list.
    fn items(&self) -> impl Iterator<Item = Self>;
    fn build(&self) -> Value;
}

impl Node for &Value {
    fn kind(&self) -> Kind {
        match self {
            Value::Null => Kind::Null,
            Value::Bool(_) => Kind::Bool,
            Value::Number(_) => Kind::Number,
            Value::String(_) => Kind::String,
            Value::List(_) => Kind::List,
            Value::Object(_) => Kind::Object,
        }
    }

    fn members(&self) -> impl Iterator<Item = (impl AsRef<str>, Self)> {
        let object = if let Value::Object(object) = *self { Some(object) } else { None };
        object.into_iter().flat_map(Object::iter)
    }

    fn items(&self) -> impl Iterator<Item = Self> {
        if let Value::List(items) = *self { items.iter() } else { [].iter() }
    }

    fn build(&self) -> Value {
        (*self).clone()
    }
}

impl Value {
    /// With no selector, the whole value; with one, what it names; with more, an object keyed by
    /// selector. A selector is a path such as `pools.0.name` or `labels["app.io/tier"]`.
    pub fn select<S: AsRef<str>>(&self, selectors: &[S]) -> Result<Value, Error> {
        select(self, selectors)
    }
}

pub(crate) fn select(root: impl Node, selectors: &[impl AsRef<str>]) -> Result<Value, Error> {
    match selectors {
        [] => Ok(root.build()),
        [only] => walk(root, only.as_ref()),
        several => several
            .iter()
            .map(|selector| Ok((selector.as_ref().to_owned(), walk(root, selector.as_ref())?)))
            .collect::<Result<_, _>>()
            .map(Value::Object),
    }
}

fn walk(mut node: impl Node, selector: &str) -> Result<Value, Error> {
    let malformed = |cause: &str| {
        let message = format!("the selector {} is malformed: {cause}", quoted(selector));
        Error::new(ErrorKind::MalformedSelector, message)
    };
    let (mut reached, mut rest) = ("", selector);
    loop {
        let plain = &rest[..rest.bytes().position(|byte| byte == b'.').unwrap_or(rest.len())];
        if plain.is_empty() {
            return Err(malformed("it has an empty segment"));
        }
        let starts_segment = reached.is_empty() || selector[reached.len()..].starts_with('.');
        // A key that is spelt like the whole segment wins over reading brackets in it.
        let literal = (starts_segment && plain.contains('[')).then(|| child(node, plain)).flatten();
        (node, rest) = match literal {
            Some(found) => (found, &rest[plain.len()..]),
            None => {
                let (key, after) = first_step(rest, plain).map_err(malformed)?;
                (child(node, &key).ok_or_else(|| absent(node, reached, &key, selector))?, after)
            }
        };
        if rest.is_empty() {
            return Ok(node.build());
        }
        reached = &selector[..selector.len() - rest.len()];
        rest = rest.strip_prefix('.').unwrap_or(rest);
    }
}

/// The key that `rest` starts with, and what follows it. `plain` is `rest` up to its first dot.
fn first_step<'a>(rest: &'a str, plain: &str) -> Result<(Cow<'a, str>, &'a str), &'static str> {
    let opens_quote = |pair: &[u8]| matches!(pair, [b'[', b'"' | b'\'']);
    let end = plain.as_bytes().windows(2).position(opens_quote).unwrap_or(plain.len());
    if end > 0 {
        return Ok((rest[..end].into(), &rest[end..]));
    }
    let mut characters = rest[1..].chars();
    let (quote, mut key) = (characters.next(), String::new());
    loop {
        match characters.next().ok_or("a quote is never closed")? {
            '\\' if characters.as_str().starts_with(['\\', '"', '\'']) => {
                key.extend(characters.next());
            }
            character if Some(character) == quote => break,
            character => key.push(character),
        }
    }
    let after = characters.as_str().strip_prefix(']').ok_or("`]` must follow a quoted key")?;
    if after.is_empty() || [".", "[\"", "['"].iter().any(|next| after.starts_with(next)) {
        Ok((key.into(), after))
    } else {
        Err("a dot or another quoted key must follow `]`")
    }
}

fn child<N: Node>(node: N, key: &str) -> Option<N> {
    match node.kind() {
        Kind::Object => node.members().find(|(name, _)| name.as_ref() == key).map(|(_, it)| it),
        Kind::List => node.items().nth(key.parse::<i64>().ok()?.try_into().ok()?),
        _ => None,
    }
}

fn absent(node: impl Node, reached: &str, key: &str, selector: &str) -> Error {
    let place = if reached.is_empty() { "the document".to_owned() } else { quoted(reached) };
    let name = quoted(key);
    let mut message = match node.kind() {
        Kind::Object => format!("{place} has no field {name}; {}", listing(node)),
        Kind::List => {
            let list = format!("{place} is a list of length {}", node.items().count());
            match key.parse::<i64>() {
                Ok(index) => format!("{list}, so it has no index {index}"),
                Err(_) => format!("{list}, and {name} is not an index"),
            }
        }
        kind => {
            let (kind, selector) = (kind.phrase(), quoted(selector));
            format!("{place} is {kind}, so it has no field {name} (selecting {selector})")
        }
    };
    if key.contains('[') && key.ends_with(']') {
        message += "; write an index as a.0, and a key with dots as a[\"x.y\"]";
    }
    Error::no_such_field(reached, message)
}

fn listing(object: impl Node) -> String {
    let (mut first, mut count) = (Vec::<String>::new(), 0);
    for (key, _) in object.members() {
        let place = first.partition_point(|other| other.as_str() < key.as_ref());
        first.insert(place, key.as_ref().to_owned());
        first.truncate(KEYS_LISTED);
        count += 1;
    }
    let listed = first.iter().map(|key| quoted(key)).collect::<Vec<_>>().join(", ");
    match count {
        0 => "it has no fields".to_owned(),
        1..=KEYS_LISTED => format!("it has {listed}"),
        _ => format!("it has {listed} and {} more", count - KEYS_LISTED),
    }
}
