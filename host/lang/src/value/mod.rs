//! The values that expressions give, providers exchange and state records.

mod display;
mod entries;
mod fields;
pub mod json;
pub(crate) mod lent;
mod mask;
pub(crate) mod number;
mod parts;
mod path;
mod pieces;
mod sharing;
mod stored;
mod unknown;

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::sync::Arc;

use crate::Name;

pub(crate) use display::braced;
pub use display::{Brief, Key, Quoted};
pub use entries::Entries;
pub use fields::{Fields, no_fields};
pub use parts::{Packed, PartId, Splitter};
pub use path::{Step, ValuePath};
pub(crate) use pieces::Part;
pub use sharing::{Answers, Equalities};
pub use stored::Stored;
pub use unknown::Unknown;

/// A value with its sensitivity mark. Cloning never copies a string or a collection.
///
/// `==` is exact: it tells `1` from `1.0`, and a marked value from an unmarked one. The language's
/// equality is [`Value::same`]. Both `Display` and `Debug` hide what is sensitive.
#[derive(Clone, derive_more::Debug)]
#[debug("{self}")]
pub struct Value {
    data: Data,
    sensitive: bool,
    /// What the members hold, at any depth, as `HOLDS_*` bits.
    holds: u8,
    size: u32,
    depth: u16,
}

/// The content of a value. It has no `Debug`, because only the value knows whether it is a secret.
#[derive(Clone, PartialEq, derive_more::From, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Data {
    Null,
    #[from]
    #[strum(serialize = "boolean")]
    Bool(bool),
    #[from]
    Integer(i64),
    Float(f64),
    #[from(&str, String, Name)]
    String(Arc<str>),
    Bytes(Arc<[u8]>),
    AssetPath(Arc<str>),
    #[from(Vec<Value>)]
    List(Arc<[Value]>),
    #[from(Map, Entries)]
    Map(Entries),
    Unknown(Unknown),
}

/// A map that is being built. Its keys are in ascending byte order, which is the language's.
pub type Map = BTreeMap<Name, Value>;

/// The largest [`Value::size`] that evaluation and JSON reading give.
pub const MAX_SIZE: usize = 256 << 20;

/// The largest [`Value::depth`] that evaluation and JSON reading give.
pub const MAX_DEPTH: usize = 256;

/// What each value adds to a size, beside its text and its members.
const BASE_SIZE: usize = 8;

const HOLDS_SENSITIVE: u8 = 1;
const HOLDS_UNKNOWN: u8 = 2;
const HOLDS_ASSET: u8 = 4;

impl Value {
    pub const NULL: Value =
        Value { data: Data::Null, sensitive: false, holds: 0, size: BASE_SIZE as u32, depth: 0 };

    /// A float, unless it is infinite or not a number: the language has neither.
    pub fn float(number: f64) -> Option<Value> {
        number.is_finite().then(|| Data::Float(number).into())
    }

    pub fn bytes(bytes: impl Into<Arc<[u8]>>) -> Value {
        Data::Bytes(bytes.into()).into()
    }

    pub fn asset_path(path: impl Into<Arc<str>>) -> Value {
        Data::AssetPath(path.into()).into()
    }

    /// The value that the reference `waits_for`, such as `resource.id.hex`, will have at apply.
    pub fn unknown(waits_for: impl Into<Name>) -> Value {
        Data::Unknown(Unknown::reference(waits_for.into())).into()
    }

    pub fn data(&self) -> &Data {
        &self.data
    }

    pub fn as_str(&self) -> Option<&str> {
        self.as_name().map(|text| &**text)
    }

    /// The text of a string, in the form that a map key takes.
    pub fn as_name(&self) -> Option<&Name> {
        if let Data::String(text) = &self.data { Some(text) } else { None }
    }

    pub fn as_bool(&self) -> Option<bool> {
        if let Data::Bool(truth) = self.data { Some(truth) } else { None }
    }

    pub fn as_integer(&self) -> Option<i64> {
        if let Data::Integer(number) = self.data { Some(number) } else { None }
    }

    /// A float, or an integer widened to one.
    pub fn as_number(&self) -> Option<f64> {
        match self.data {
            Data::Integer(number) => Some(number as f64),
            Data::Float(number) => Some(number),
            _ => None,
        }
    }

    pub fn as_list(&self) -> Option<&[Value]> {
        if let Data::List(items) = &self.data { Some(items) } else { None }
    }

    pub fn as_map(&self) -> Option<&Entries> {
        if let Data::Map(entries) = &self.data { Some(entries) } else { None }
    }

    pub fn is_null(&self) -> bool {
        matches!(self.data, Data::Null)
    }

    /// The kind as one word, such as `integer`.
    pub fn kind_name(&self) -> &'static str {
        self.data().into()
    }

    /// The kind as it reads in a sentence, such as `an integer`.
    pub fn kind_phrase(&self) -> &'static str {
        match self.data {
            Data::Null => "null",
            Data::Bool(_) => "a boolean",
            Data::Integer(_) => "an integer",
            Data::Float(_) => "a float",
            Data::String(_) => "a string",
            Data::Bytes(_) => "bytes",
            Data::AssetPath(_) => "an asset path",
            Data::List(_) => "a list",
            Data::Map(_) => "a map",
            Data::Unknown(_) => "a value known only at apply",
        }
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self.data, Data::Unknown(_))
    }

    /// Whether this value or any part of it is unknown.
    pub fn has_unknown(&self) -> bool {
        self.holds & HOLDS_UNKNOWN != 0 || self.is_unknown()
    }

    pub fn is_sensitive(&self) -> bool {
        self.sensitive
    }

    /// Whether this value or any part of it is sensitive.
    pub fn has_sensitive(&self) -> bool {
        self.sensitive || self.holds_sensitive()
    }

    #[must_use]
    pub fn into_sensitive(self) -> Value {
        self.sensitive_if(true)
    }

    /// Adds the mark when `sensitive` holds. It never removes one.
    #[must_use]
    pub fn sensitive_if(mut self, sensitive: bool) -> Value {
        self.sensitive |= sensitive;
        self
    }

    /// A copy with no sensitivity mark at any depth, for showing a secret on request.
    #[must_use]
    pub fn revealed(&self) -> Value {
        match &self.data {
            Data::List(items) if self.holds_sensitive() => {
                items.iter().map(Value::revealed).collect::<Vec<_>>().into()
            }
            Data::Map(entries) if self.holds_sensitive() => {
                entries.iter().map(|(k, v)| (k.clone(), v.revealed())).collect::<Entries>().into()
            }
            _ => Value { sensitive: false, ..self.clone() },
        }
    }

    /// Roughly the bytes of this value written out, so a shared part counts each time it appears.
    pub fn size(&self) -> usize {
        self.size as usize
    }

    /// The number of nested collections: 0 for a scalar, 1 for a list of scalars.
    pub fn depth(&self) -> usize {
        self.depth.into()
    }

    /// The language's `==`: deep, numbers by value, marks ignored. An unknown equals nothing.
    pub fn same(&self, other: &Value) -> bool {
        if self.has_unknown() || other.has_unknown() {
            return false;
        }
        match (&self.data, &other.data) {
            (Data::Integer(integer), Data::Float(float))
            | (Data::Float(float), Data::Integer(integer)) => *integer as f64 == *float,
            (Data::List(a), Data::List(b)) => {
                Arc::ptr_eq(a, b)
                    || a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| a.same(b))
            }
            (Data::Map(a), Data::Map(b)) => {
                Arc::ptr_eq(&a.0, &b.0)
                    || a.len() == b.len()
                        && a.iter().zip(b.iter()).all(|(a, b)| a.0 == b.0 && a.1.same(b.1))
            }
            // A provider gives a path back as plain text.
            (Data::AssetPath(a), Data::String(b)) | (Data::String(a), Data::AssetPath(b)) => a == b,
            (a, b) => a == b,
        }
    }

    /// The elements of a list or the values of a map, and nothing for any other kind.
    pub(crate) fn members(&self) -> impl Iterator<Item = &Value> {
        let entries = self.as_map().into_iter().flat_map(Entries::values);
        self.as_list().unwrap_or_default().iter().chain(entries)
    }

    /// Whether this value or any part of it is bytes or an asset path.
    pub(crate) fn has_asset(&self) -> bool {
        self.holds & HOLDS_ASSET != 0 || matches!(self.data, Data::Bytes(_) | Data::AssetPath(_))
    }

    /// The order of two numbers or two strings. Only a mixed pair compares as floats.
    pub(crate) fn order(&self, other: &Value) -> Option<Ordering> {
        match (&self.data, &other.data) {
            (Data::Integer(a), Data::Integer(b)) => Some(a.cmp(b)),
            (Data::String(a), Data::String(b)) => Some(a.cmp(b)),
            _ => self.as_number()?.partial_cmp(&other.as_number()?),
        }
    }

    /// The content of bytes, or of a list of integers from 0 to 255.
    pub(crate) fn to_bytes(&self) -> Option<Arc<[u8]>> {
        if let Data::Bytes(bytes) = &self.data {
            return Some(bytes.clone());
        }
        self.as_list()?.iter().map(|item| u8::try_from(item.as_integer()?).ok()).collect()
    }

    fn holds_sensitive(&self) -> bool {
        self.holds & HOLDS_SENSITIVE != 0
    }

    fn grow(&mut self, bytes: usize) {
        self.size = self.size.saturating_add(u32::try_from(bytes).unwrap_or(u32::MAX));
    }

    fn account_for(&mut self, member: &Value) {
        self.size = self.size.saturating_add(member.size);
        self.depth = self.depth.max(member.depth.saturating_add(1));
        self.holds |= member.holds | if member.sensitive { HOLDS_SENSITIVE } else { 0 };
        self.holds |= match member.data {
            Data::Unknown(_) => HOLDS_UNKNOWN,
            Data::Bytes(_) | Data::AssetPath(_) => HOLDS_ASSET,
            _ => 0,
        };
    }
}

impl<T: Into<Data>> From<T> for Value {
    fn from(data: T) -> Value {
        let (mut value, data) = (Value::NULL, data.into());
        match &data {
            Data::String(text) | Data::AssetPath(text) => value.grow(text.len()),
            Data::Bytes(bytes) => value.grow(bytes.len()),
            Data::List(items) => {
                value.depth = 1;
                items.iter().for_each(|item| value.account_for(item));
            }
            Data::Map(entries) => {
                value.depth = 1;
                for (key, member) in entries.iter() {
                    value.grow(key.len());
                    value.account_for(member);
                }
            }
            _ => {}
        }
        value.data = data;
        value
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Value) -> bool {
        (self.sensitive, self.size) == (other.sensitive, other.size)
            && (self.shares_all_with(other) || self.data == other.data)
    }
}

impl Default for Value {
    fn default() -> Value {
        Value::NULL
    }
}
