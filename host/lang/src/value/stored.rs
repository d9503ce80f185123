//! The lossless form in which state and saved plans hold a value.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};
use serde_json::value::RawValue;

use super::json::{self, KnownParts};
use super::parts::{Link, Packed};
use super::path::Reach;
use super::pieces::Piece;
use super::{Data, MAX_DEPTH, Step, Unknown, Value, ValuePath};
use crate::Name;

/// A value as plain JSON, beside the paths of all that JSON cannot express:
///
/// ```json
/// {"value": {"id": null, "key": "AQI="}, "sensitive": [["key"]],
///  "unknown": [{"path": ["id"], "waits-for": ["resource.a.id"]}], "bytes": [["key"]]}
/// ```
///
/// The enclosing document carries the version. The value is read as raw text, to escape
/// `serde_json`'s nesting limit, so it cannot be read inside a type that serde buffers: one with
/// `flatten`, `untagged` or `tag`; nor from a reader.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Stored(pub Value);

/// Records wrap values of the greatest depth in a few maps of their own.
pub(super) const MAX_STORED_DEPTH: usize = MAX_DEPTH + 16;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
struct Document<V> {
    value: V,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    sensitive: Vec<ValuePath>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    unknown: Vec<UnknownPart>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    bytes: Vec<ValuePath>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    asset_paths: Vec<ValuePath>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    parts: Vec<Link>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
struct UnknownPart {
    path: ValuePath,
    waits_for: Vec<Name>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pieces: Vec<Piece>,
}

impl Serialize for Stored {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Packed::whole(self.0.clone()).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Stored {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Stored, D::Error> {
        let whole = Packed::deserialize(deserializer)?.join(|_| None);
        whole.map(Stored).ok_or_else(|| de::Error::custom(MISFIT))
    }
}

const MISFIT: &str = "a stored value does not fit the paths listed with it";

impl Serialize for Packed {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.rest.depth() > MAX_STORED_DEPTH {
            // Nothing is written that could not be read back.
            let message =
                format!("the value is nested deeper than the limit of {MAX_DEPTH} levels");
            return Err(ser::Error::custom(message));
        }
        let (mut unknown, mut bytes, mut asset_paths) = (Vec::new(), Vec::new(), Vec::new());
        // The depth of the outermost secret that the walk is in.
        let mut secret = None;
        self.rest.walk(&mut Vec::new(), &mut |path, part| {
            let outer = secret.filter(|depth| *depth < path.len());
            secret = outer.or(part.is_sensitive().then_some(path.len()));
            match part.data() {
                Data::Bytes(_) => bytes.push(path.to_vec()),
                Data::AssetPath(_) => asset_paths.push(path.to_vec()),
                Data::Unknown(part) => unknown.push(UnknownPart {
                    path: path.to_vec(),
                    waits_for: part.waits_for().to_vec(),
                    pieces: if secret.is_some() { Vec::new() } else { part.pieces().to_vec() },
                }),
                _ => {}
            }
            part.has_unknown() || part.has_asset()
        });
        let (sensitive, parts) = (self.rest.sensitive_paths(), self.links.clone());
        Document { value: KnownParts(&self.rest), sensitive, unknown, bytes, asset_paths, parts }
            .serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Packed {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Packed, D::Error> {
        let document = Document::<&RawValue>::deserialize(deserializer)?;
        let plain = json::parse_within(document.value.get(), MAX_STORED_DEPTH, usize::MAX)
            .map_err(de::Error::custom)?;

        let mut marks: Vec<(&[Step], Mark<'_>)> = Vec::new();
        marks.extend(document.unknown.iter().map(|u| (&*u.path, Mark::Unknown(u))));
        marks.extend(document.bytes.iter().map(|path| (&**path, Mark::Bytes)));
        marks.extend(document.asset_paths.iter().map(|path| (&**path, Mark::AssetPath)));
        // The sort is stable, so a part gets its kind before it gets this mark.
        marks.extend(document.sensitive.iter().map(|path| (&**path, Mark::Sensitive)));
        marks.sort_by_key(|(path, _)| *path);

        let mut damaged = false;
        let value = plain.edit(&marks, 0, &mut |part, mark, reach| {
            let marked = mark.apply(&part).filter(|_| reach == Reach::Exact);
            damaged |= marked.is_none();
            marked.unwrap_or(part)
        });
        if damaged {
            return Err(de::Error::custom(MISFIT));
        }
        Ok(Packed { rest: value, links: document.parts })
    }
}

enum Mark<'a> {
    Unknown(&'a UnknownPart),
    Bytes,
    AssetPath,
    Sensitive,
}

impl Mark<'_> {
    fn apply(&self, part: &Value) -> Option<Value> {
        match self {
            Mark::Unknown(UnknownPart { waits_for, pieces, .. }) => part.is_null().then(|| {
                let unknown = Unknown::waiting_for(waits_for.iter().cloned());
                Data::Unknown(unknown.with_pieces(pieces.clone())).into()
            }),
            Mark::Bytes => BASE64_STANDARD.decode(part.as_str()?).ok().map(Value::bytes),
            Mark::AssetPath => part.as_name().cloned().map(Value::asset_path),
            Mark::Sensitive => Some(part.clone().into_sensitive()),
        }
    }
}
