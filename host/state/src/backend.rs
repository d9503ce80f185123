use gabion_lang::value::{Map, Value};
use serde::{Deserialize, Serialize};

/// How a stack file, a plan or an envelope names a store or an encrypter: `local { path: 'state' }`.
///
/// It is written in the clear, so its fields say where a secret is and never hold one.
#[derive(Debug, Clone, PartialEq, derive_more::Display, Serialize, Deserialize)]
#[display("{} {fields}", name.escape_debug())]
#[serde(deny_unknown_fields)]
pub struct Backend {
    pub name: String,
    /// A map.
    #[serde(rename = "body", with = "plain_json")]
    pub fields: Value,
}

impl Backend {
    pub fn new(name: impl Into<String>, fields: Map) -> Self {
        Self { name: name.into(), fields: fields.into() }
    }
}

mod plain_json {
    use gabion_lang::value::{Value, json};
    use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

    pub fn serialize<S: Serializer>(value: &Value, serializer: S) -> Result<S::Ok, S::Error> {
        json::Plain(value).serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Value, D::Error> {
        let fields = serde_json::Value::Object(serde_json::Map::deserialize(deserializer)?);
        json::parse(&fields.to_string()).map_err(de::Error::custom)
    }
}
