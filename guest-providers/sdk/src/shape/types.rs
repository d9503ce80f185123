//! The Rust types that a field can have, and how each crosses to the host.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Display;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

use super::schema::{Mark, Route, behind};
use crate::{Error, Result};

/// A Rust type that a field can have. Derive [`Shape`](macro@crate::Shape) to make one: its
/// members are no part of the API.
#[diagnostic::on_unimplemented(
    message = "a field cannot have the type `{Self}`",
    note = "use String, bool, i16 to i64, u16 to u64, f32, f64, Duration, gabion_sdk::Bytes, \
        gabion_sdk::Opaque, or an Option, Vec or map with String keys of those",
    note = "for a struct or enum of your own, add `#[derive(gabion_sdk::Shape)]`"
)]
pub trait FieldType: Sized {
    /// The strings that an enum allows.
    #[doc(hidden)]
    const CHOICES: &'static [&'static str] = &[];
    /// The bounds of an integer that is narrower than the language's.
    #[doc(hidden)]
    const RANGE: (Option<f64>, Option<f64>) = (None, None);
    /// Whether the type keeps all its rules when it is the field of another.
    #[doc(hidden)]
    const NESTS: bool = true;

    /// The type in the language's syntax, such as `optional(list(string))`.
    #[doc(hidden)]
    fn type_name() -> String;

    #[doc(hidden)]
    fn encode(&self) -> Value;

    /// An error never repeats the value, which may be sensitive.
    #[doc(hidden)]
    fn decode(value: Value) -> Result<Self>;

    /// Applies the rules across fields. The schema can tell the host only the outermost ones.
    #[doc(hidden)]
    fn check(_value: &Value) -> Result<()> {
        Ok(())
    }

    #[doc(hidden)]
    fn routes(_mark: Mark) -> Vec<Route> {
        Vec::new()
    }
}

/// The value of a `bytes` field.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Bytes(pub Vec<u8>);

/// The value of an `opaque` field, which can be anything.
pub type Opaque = Value;

pub(super) fn must(demand: impl Display) -> Error {
    Error::Invalid { field: None, message: format!("must {demand}") }
}

macro_rules! scalars {
    ($($type:ty: $name:literal, $demand:expr, $encode:expr, $decode:expr $(, $range:expr)?;)+) => {$(
        impl FieldType for $type {
            $(const RANGE: (Option<f64>, Option<f64>) = $range;)?

            fn type_name() -> String {
                $name.to_owned()
            }

            fn encode(&self) -> Value {
                let encode: fn(&Self) -> Value = $encode;
                encode(self)
            }

            fn decode(value: Value) -> Result<Self> {
                let decode: fn(Value) -> Option<Self> = $decode;
                decode(value).ok_or_else(|| must($demand))
            }
        }
    )+};
}

scalars! {
    String: "string", "be a string", |text| text.as_str().into(), |value| match value {
        Value::String(text) => Some(text),
        _ => None,
    };
    bool: "boolean", "be a boolean", |flag| (*flag).into(), |value| value.as_bool();
    f32: "number", "be a number that fits 32 bits",
        // Widening 0.1 would give 0.10000000149, which reads back as drift.
        |number| number.to_string().parse::<f64>().ok().into(),
        |value| value.as_f64().map(|number| number as f32).filter(|number| number.is_finite());
    f64: "number", "be a number", |number| (*number).into(), |value| value.as_f64();
    Bytes: "bytes", "be bytes", |bytes| BASE64_STANDARD.encode(&bytes.0).into(),
        |value| BASE64_STANDARD.decode(value.as_str()?).ok().map(Bytes);
    Duration: "duration", "be a duration that is not negative",
        |length| i64::try_from(length.as_nanos()).unwrap_or(i64::MAX).into(),
        |value| value.as_u64().map(Duration::from_nanos);
    Value: "opaque", "be a value", Value::clone, Some;
    (): "object({})", "be empty", |()| Value::Object(Default::default()), |_| Some(());
}

macro_rules! integers {
    ($($type:ty),+) => {scalars! {$(
        $type: "integer", format_args!("be an integer from {} to {}", <$type>::MIN, <$type>::MAX),
            |number| (*number).into(), |value| value.as_number()?.as_i128()?.try_into().ok(),
            (narrower(<$type>::MIN as i128), narrower(<$type>::MAX as i128));
    )+}};
}

const fn narrower(limit: i128) -> Option<f64> {
    if limit.abs() < i64::MAX as i128 { Some(limit as f64) } else { None }
}

integers!(i16, i32, i64, u16, u32, u64);

impl<T: FieldType> FieldType for Option<T> {
    const CHOICES: &'static [&'static str] = T::CHOICES;
    const RANGE: (Option<f64>, Option<f64>) = T::RANGE;
    const NESTS: bool = T::NESTS;

    fn type_name() -> String {
        format!("optional({})", T::type_name())
    }

    fn encode(&self) -> Value {
        self.as_ref().map_or(Value::Null, T::encode)
    }

    fn decode(value: Value) -> Result<Self> {
        if value.is_null() { Ok(None) } else { T::decode(value).map(Some) }
    }

    fn check(value: &Value) -> Result<()> {
        if value.is_null() { Ok(()) } else { T::check(value) }
    }

    fn routes(mark: Mark) -> Vec<Route> {
        T::routes(mark)
    }
}

impl<T: FieldType> FieldType for Vec<T> {
    const NESTS: bool = T::NESTS;

    fn type_name() -> String {
        format!("list({})", T::type_name())
    }

    fn encode(&self) -> Value {
        self.iter().map(T::encode).collect()
    }

    fn decode(value: Value) -> Result<Self> {
        let Value::Array(items) = value else { return Err(must("be a list")) };
        let decode = |(index, item)| T::decode(item).map_err(|error| error.at(index));
        items.into_iter().enumerate().map(decode).collect()
    }

    fn check(value: &Value) -> Result<()> {
        let mut items = value.as_array().into_iter().flatten().enumerate();
        items.try_for_each(|(index, item)| T::check(item).map_err(|error| error.at(index)))
    }

    fn routes(mark: Mark) -> Vec<Route> {
        behind("*", T::routes(mark))
    }
}

macro_rules! maps {
    ($($map:ident),+) => {$(
        impl<T: FieldType> FieldType for $map<String, T> {
            const NESTS: bool = T::NESTS;

            fn type_name() -> String {
                format!("map({})", T::type_name())
            }

            fn encode(&self) -> Value {
                self.iter().map(|(key, item)| (key.as_str(), item.encode())).collect()
            }

            fn decode(value: Value) -> Result<Self> {
                let Value::Object(items) = value else { return Err(must("be a map")) };
                let decode = |(key, item): (String, Value)| match T::decode(item) {
                    Ok(item) => Ok((key, item)),
                    Err(error) => Err(error.inside(&key)),
                };
                items.into_iter().map(decode).collect()
            }

            fn check(value: &Value) -> Result<()> {
                let mut items = value.as_object().into_iter().flatten();
                items.try_for_each(|(key, item)| T::check(item).map_err(|error| error.inside(key)))
            }

            fn routes(mark: Mark) -> Vec<Route> {
                behind("*", T::routes(mark))
            }
        }

        impl Markers for $map<String, String> {}
        impl Markers for Option<$map<String, String>> {}
    )+};
}

maps!(BTreeMap, HashMap);

#[diagnostic::on_unimplemented(message = "a `marker` is a map of strings, not `{Self}`")]
pub trait Markers {}

pub fn holds_markers<T: Markers>() {}

#[diagnostic::on_unimplemented(message = "`minimum` and `maximum` bound numbers, not `{Self}`")]
pub trait Bounded: FieldType {}

macro_rules! bounded {
    ($($type:ty),+) => {$(impl Bounded for $type {})+};
}

bounded!(i16, i32, i64, u16, u32, u64, f32, f64);
impl<T: Bounded> Bounded for Option<T> {}

pub fn bound<T: Bounded>(limit: T) -> Option<f64> {
    limit.encode().as_f64()
}

/// What an attribute may give for a field of type `T`.
#[diagnostic::on_unimplemented(message = "a `{Self}` does not fit a field of type `{T}`")]
pub trait Literal<T> {
    fn typed(self) -> T;
}

impl<T> Literal<T> for T {
    fn typed(self) -> T {
        self
    }
}

impl<T> Literal<Option<T>> for T {
    fn typed(self) -> Option<T> {
        Some(self)
    }
}

impl Literal<String> for &str {
    fn typed(self) -> String {
        self.to_owned()
    }
}

impl Literal<Option<String>> for &str {
    fn typed(self) -> Option<String> {
        Some(self.to_owned())
    }
}
