//! Bodies and queries. They take exactly what the OpenAPI document allows, which is less than serde would.

use std::fmt;
use std::marker::PhantomData;
use std::num::NonZeroU16;

use gabion_render::view::Form;
use serde::de::value::MapAccessDeserializer;
use serde::de::{Error as _, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;

use super::BundleDigest;

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct PlanBody {
    pub bundle: BundleDigest,
    #[serde(default)]
    pub root: String,
    #[serde(default, deserialize_with = "not_null", skip_serializing_if = "Option::is_none")]
    pub stack_file: Option<String>,
    #[serde(default, deserialize_with = "objects")]
    pub input_files: Vec<InputFile>,
    /// Left as text, since its tree could take fifty times the room.
    #[serde(default, deserialize_with = "raw_object", skip_serializing_if = "Option::is_none")]
    pub inputs: Option<Box<RawValue>>,
    #[serde(default)]
    pub assignments: Vec<String>,
    #[serde(default)]
    pub destroy: bool,
    #[serde(default)]
    pub targets: Vec<String>,
    #[serde(default)]
    pub excludes: Vec<String>,
    #[serde(default)]
    pub replace: Vec<String>,
    #[serde(default, deserialize_with = "not_null", skip_serializing_if = "Option::is_none")]
    pub parallelism: Option<NonZeroU16>,
    #[serde(default)]
    pub allow_version_mismatch: bool,
    #[serde(default, deserialize_with = "not_null", skip_serializing_if = "Option::is_none")]
    pub lock_timeout_ms: Option<u32>,
    #[serde(default, deserialize_with = "object")]
    pub style: Style,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct InputFile {
    pub name: String,
    pub text: String,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct ApplyBody {
    #[serde(deserialize_with = "not_null", skip_serializing_if = "Option::is_none")]
    pub parallelism: Option<NonZeroU16>,
    pub fail_fast: bool,
    pub lock_timeout_ms: u32,
    #[serde(deserialize_with = "object")]
    pub style: Style,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CancelBody {
    pub force: bool,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Style {
    pub ascii: bool,
    pub colour: bool,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PlanQuery {
    pub format: PlanFormat,
    pub ascii: bool,
    pub colour: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum PlanFormat {
    #[default]
    Json,
    Summary,
    Text,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct OutputsQuery {
    #[serde(deserialize_with = "not_null", skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    pub select: Vec<String>,
    pub format: Form,
    pub reveal: bool,
}

pub fn not_null<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    from: D,
) -> Result<Option<T>, D::Error> {
    T::deserialize(from).map(Some)
}

/// A struct from an object alone, and not from a list of its fields.
pub struct Object<T>(pub T);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Object<T> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        struct Fields<T>(PhantomData<T>);
        impl<'de, T: Deserialize<'de>> Visitor<'de> for Fields<T> {
            type Value = T;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("an object")
            }

            fn visit_map<A: MapAccess<'de>>(self, fields: A) -> Result<T, A::Error> {
                T::deserialize(MapAccessDeserializer::new(fields))
            }
        }
        from.deserialize_map(Fields(PhantomData)).map(Self)
    }
}

fn object<'de, D: Deserializer<'de>, T: Deserialize<'de>>(from: D) -> Result<T, D::Error> {
    Object::deserialize(from).map(|it| it.0)
}

fn objects<'de, D: Deserializer<'de>, T: Deserialize<'de>>(from: D) -> Result<Vec<T>, D::Error> {
    Ok(Vec::<Object<T>>::deserialize(from)?.into_iter().map(|it| it.0).collect())
}

fn raw_object<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Box<RawValue>>, D::Error> {
    let raw = Box::<RawValue>::deserialize(from)?;
    raw.get()
        .starts_with('{')
        .then_some(Some(raw))
        .ok_or_else(|| D::Error::custom("expected an object"))
}
