//! The configuration file as it is written.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use gabion_contract::grants::{self, Grant};
use gabion_lang::Digest;
use gabion_lang::source::MAX_SOURCE_BYTES;
use gabion_lang::value::{Value, json};
use gabion_project::read_file;
use gabion_select::{Format, Syntax};
use gabion_state::Backend;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use crate::tokens::Scope;

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `tenants`")]
pub(super) struct File {
    #[serde(default, deserialize_with = "address")]
    pub listen: Option<String>,
    #[serde(default, deserialize_with = "path")]
    pub directory: Option<PathBuf>,
    #[serde(default, deserialize_with = "path")]
    pub files: Option<PathBuf>,
    #[serde(default, deserialize_with = "backend")]
    pub state: Option<Backend>,
    #[serde(default, deserialize_with = "backend")]
    pub encryption: Option<Backend>,
    pub workers: Option<NonZeroUsize>,
    pub policy: Option<Policy>,
    pub tenants: BTreeMap<String, Tenant>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `tokens`")]
pub(super) struct Tenant {
    pub tokens: Vec<Token>,
    pub policy: Option<Policy>,
    pub variables: Option<BTreeMap<String, Variable>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `name`, `scope` and `sha256`")]
pub(super) struct Token {
    pub name: String,
    pub scope: Scope,
    #[serde(deserialize_with = "digest")]
    pub sha256: Digest,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case", expecting = "an object of limits")]
pub(super) struct Policy {
    #[serde(deserialize_with = "grant")]
    pub grants: Option<Grant>,
    #[serde(deserialize_with = "size")]
    pub memory: Option<u64>,
    #[serde(deserialize_with = "duration")]
    pub time: Option<Duration>,
    pub parallelism: Option<NonZeroUsize>,
    pub concurrent_runs: Option<NonZeroUsize>,
    pub queued_runs: Option<usize>,
    #[serde(deserialize_with = "size")]
    pub bundle_size: Option<u64>,
}

pub(super) enum Variable {
    Text(String),
    /// The name of one of the server's.
    From(String),
}

impl File {
    pub(super) fn read(path: &Path) -> Result<Self, String> {
        let bytes = read_file(path, MAX_SOURCE_BYTES).map_err(|error| error.to_string())?;
        let json = gabion_select::decode(&bytes)
            .and_then(|text| gabion_select::parse(&text, Syntax::Detect))
            .and_then(|document| document.render(Format::Json))
            .map_err(|error| error.to_string())?;
        let mut reader = serde_json::Deserializer::from_str(&json);
        serde_path_to_error::deserialize(&mut reader).map_err(|error| {
            let message = (error.to_string())
                .replace("expected a nonzero usize", "expected a whole number above zero")
                .replace("expected usize", "expected a whole number");
            // The line is one of the JSON above, and not of the file.
            message.rsplit_once(" at line ").map_or(&*message, |(rest, _)| rest).to_owned()
        })
    }
}

impl<'de> Deserialize<'de> for Variable {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Lent {
            from: String,
        }
        let raw = Box::<RawValue>::deserialize(from)?;
        let text = raw.get();
        let read = match text.as_bytes().first() {
            Some(b'"') => serde_json::from_str(text).ok().map(Self::Text),
            Some(b'{') => serde_json::from_str(text).ok().map(|Lent { from }| Self::From(from)),
            Some(b'[' | b'n') => None,
            // A number keeps its digits, since `1.10` may be a version.
            _ => Some(Self::Text(text.to_owned())),
        };
        read.ok_or_else(|| D::Error::custom("write a text, or `{ from: NAME }`"))
    }
}

fn value<'de, D: Deserializer<'de>>(from: D) -> Result<Value, D::Error> {
    json::parse(Box::<RawValue>::deserialize(from)?.get()).map_err(D::Error::custom)
}

fn address<'de, D: Deserializer<'de>>(from: D) -> Result<Option<String>, D::Error> {
    Option::deserialize(from)
        .map_err(|_| D::Error::custom("write a host and a port, such as `127.0.0.1:8420`"))
}

fn path<'de, D: Deserializer<'de>>(from: D) -> Result<Option<PathBuf>, D::Error> {
    let Some(path) = Option::<String>::deserialize(from)? else { return Ok(None) };
    gabion_store::check_path(&path).map_err(|it| D::Error::custom(format!("the server {it}")))?;
    Ok(Some(path.into()))
}

fn backend<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Backend>, D::Error> {
    let written = value(from)?;
    let only = written.as_map().filter(|map| map.len() == 1).and_then(|map| map.iter().next());
    only.and_then(|(name, fields)| Some(Backend::new(&**name, fields.as_map()?.to_map())))
        .map(Some)
        .ok_or_else(|| D::Error::custom("write one kind and its fields, as in `{ KIND: { … } }`"))
}

/// The error quotes nothing, since the likeliest mistake is to paste the token itself.
fn digest<'de, D: Deserializer<'de>>(from: D) -> Result<Digest, D::Error> {
    let text = String::deserialize(from)?.to_ascii_lowercase();
    text.parse().map_err(|_| {
        D::Error::custom("write the 64 digits of the digest that `gabion serve token` prints")
    })
}

fn grant<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Grant>, D::Error> {
    Grant::from_value("grants", &value(from)?).map(Some).map_err(|errors| {
        D::Error::custom(errors.iter().map(ToString::to_string).collect::<Vec<_>>().join("; "))
    })
}

fn size<'de, D: Deserializer<'de>>(from: D) -> Result<Option<u64>, D::Error> {
    grants::size(&value(from)?).map(Some).map_err(D::Error::custom)
}

fn duration<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Duration>, D::Error> {
    let written = value(from)?;
    let parsed = written.as_str().and_then(|text| gabion_lang::duration::parse(text).ok());
    let time = parsed.filter(|time| !time.is_zero());
    time.map(Some).ok_or_else(|| D::Error::custom("write a duration above zero, such as `20m`"))
}
