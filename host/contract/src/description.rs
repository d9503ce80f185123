//! A provider's schema as the contract's `describe` gives it, before the engine has checked it.
//! It deserialises from the names that JavaScript bindings give the fields.

use serde::Deserialize;

pub type Json = String;

pub type Annotations = Vec<(String, Json)>;

#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Library {
    pub name: String,
    pub version: String,
    pub description: String,
    pub config: Option<Shape>,
    pub location_fields: Vec<String>,
    pub resources: Vec<ResourceKind>,
    pub data_sources: Vec<Kind>,
    pub actions: Vec<Kind>,
    pub functions: Vec<Signature>,
    pub annotations: Annotations,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize)]
pub struct Field {
    pub name: String,
    pub description: String,
    #[serde(rename = "type")]
    pub ty: String,
    pub default: Option<Json>,
    pub sensitive: bool,
    pub annotations: Annotations,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize)]
pub struct Shape {
    pub fields: Vec<Field>,
    pub constraints: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize)]
pub struct Kind {
    pub name: String,
    pub description: String,
    pub inputs: Shape,
    pub outputs: Vec<Field>,
    pub annotations: Annotations,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ResourceKind {
    pub kind: Kind,
    pub schema_version: u32,
    pub replace_fields: Vec<String>,
    pub stable_outputs: Vec<String>,
    pub marker_field: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize)]
pub struct Signature {
    pub name: String,
    pub description: String,
    pub parameters: Vec<Field>,
    pub variadic: bool,
    pub returns: String,
}
