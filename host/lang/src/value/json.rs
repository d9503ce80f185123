//! Plain JSON that keeps the kind of a number: `2.0` is a float and `2` an integer.

use std::fmt;

use base64::prelude::{BASE64_STANDARD, Engine};
use gabion_select::{Value as Document, digits};
use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde::ser::{self, Serialize, Serializer};

use super::{BASE_SIZE, Data, Entries, MAX_DEPTH, MAX_SIZE, Value};
use crate::interned::Interned;

/// Reads one JSON document. A whole number beyond 64 signed bits becomes a float, and a number that would
/// lose digits is an error.
pub fn parse(text: &str) -> Result<Value, JsonError> {
    parse_exactly(text, MAX_DEPTH)
}

fn parse_exactly(text: &str, depth: usize) -> Result<Value, JsonError> {
    let value = parse_within(text, depth, MAX_SIZE)?;
    digits::first_misfit(text).map_or(Ok(value), |offset| Err(JsonError::Inexact { offset }))
}

/// Like [`parse`], for an object whose fields may each be as deep as a value may.
pub fn parse_fields(text: &str) -> Result<Value, JsonError> {
    parse_exactly(text, MAX_DEPTH + 1)
}

/// The value of a JSON or YAML document, whose parser has bounded the depth. `None` if a number
/// would lose digits.
pub(crate) fn from_document(document: &Document) -> Option<Value> {
    Some(match document {
        Document::Null => Value::NULL,
        Document::Bool(truth) => (*truth).into(),
        Document::Number(number) => parse(number.as_str()).ok()?,
        Document::String(text) => text.as_str().into(),
        Document::List(items) => {
            items.iter().map(from_document).collect::<Option<Vec<_>>>()?.into()
        }
        Document::Object(members) => (members.iter())
            .map(|(key, member)| Some((key.into(), from_document(member)?)))
            .collect::<Option<Entries>>()?
            .into(),
    })
}

/// Writes compact JSON with sorted keys. Bytes become base64 and an asset path its text.
/// Sensitive values are written like any other; an unknown value is an error.
pub fn to_string(value: &Value) -> Result<String, JsonError> {
    Ok(serde_json::to_string(&Plain(value))?)
}

/// Text that is not JSON or passes a limit, or a value that JSON cannot hold.
#[derive(Debug, thiserror::Error)]
pub enum JsonError {
    #[error(transparent)]
    Malformed(#[from] serde_json::Error),
    #[error("the number at byte {offset} has more digits than 64 bits hold; a string keeps them")]
    Inexact { offset: usize },
}

/// Serialises a value as [`to_string`] does, for use inside a larger document.
pub struct Plain<'a>(pub &'a Value);

impl Serialize for Plain<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.0.has_unknown() {
            return Err(ser::Error::custom("the value is not known until apply"));
        }
        KnownParts(self.0).serialize(serializer)
    }
}

/// Plain JSON with null in place of each unknown.
pub(super) struct KnownParts<'a>(pub &'a Value);

impl Serialize for KnownParts<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0.data() {
            Data::Null | Data::Unknown(_) => serializer.serialize_unit(),
            Data::Bool(truth) => serializer.serialize_bool(*truth),
            Data::Integer(number) => serializer.serialize_i64(*number),
            Data::Float(number) if number.is_finite() => serializer.serialize_f64(*number),
            Data::Float(_) => Err(ser::Error::custom("a number is not finite")),
            Data::String(text) | Data::AssetPath(text) => serializer.serialize_str(text),
            Data::Bytes(bytes) => serializer.serialize_str(&BASE64_STANDARD.encode(bytes)),
            Data::List(items) => serializer.collect_seq(items.iter().map(KnownParts)),
            Data::Map(entries) => {
                serializer.collect_map(entries.iter().map(|(k, v)| (&**k, KnownParts(v))))
            }
        }
    }
}

pub(super) fn parse_within(text: &str, depth: usize, size: usize) -> Result<Value, JsonError> {
    let mut deserializer = serde_json::Deserializer::from_str(text);
    // The library's own limit is below ours, which `Reader` enforces.
    deserializer.disable_recursion_limit();
    let value =
        (&mut Reader { depth_left: depth, size_left: size }).deserialize(&mut deserializer)?;
    deserializer.end()?;
    Ok(value)
}

struct Reader {
    depth_left: usize,
    size_left: usize,
}

impl Reader {
    fn spend<E: de::Error>(&mut self, bytes: usize) -> Result<(), E> {
        self.size_left = self.size_left.checked_sub(bytes).ok_or_else(|| {
            E::custom(format!("the value is larger than the limit of {} MiB", MAX_SIZE >> 20))
        })?;
        Ok(())
    }

    fn descend<E: de::Error>(&mut self) -> Result<(), E> {
        self.depth_left = self.depth_left.checked_sub(1).ok_or_else(|| {
            E::custom(format!("the value is nested deeper than the limit of {MAX_DEPTH} levels"))
        })?;
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for &mut Reader {
    type Value = Value;

    fn deserialize<D: de::Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        self.spend(BASE_SIZE)?;
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut Reader {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::NULL)
    }

    fn visit_bool<E>(self, truth: bool) -> Result<Value, E> {
        Ok(truth.into())
    }

    fn visit_i64<E>(self, number: i64) -> Result<Value, E> {
        Ok(number.into())
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<Value, E> {
        i64::try_from(number).map(Value::from).or_else(|_| self.visit_f64(number as f64))
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<Value, E> {
        Value::float(number).ok_or_else(|| E::custom("a number is not finite"))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Value, E> {
        self.spend(text.len())?;
        Ok(text.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        self.descend()?;
        let mut items = Vec::new();
        while let Some(item) = access.next_element_seed(&mut *self)? {
            items.push(item);
        }
        self.depth_left += 1;
        Ok(items.into())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        self.descend()?;
        let mut entries = Vec::new();
        while let Some(Interned(key)) = access.next_key()? {
            self.spend(key.len())?;
            entries.push((key, access.next_value_seed(&mut *self)?));
        }
        self.depth_left += 1;
        Ok(Entries::from(entries).into())
    }
}
