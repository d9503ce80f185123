//! A table's attributes and indexes, as inputs and as DynamoDB writes them.

use gabion_sdk::{Result, Shape};
use serde_json::{Value, json};

use crate::json::Members;
use crate::validate::{self, require};

/// Joins the attributes of a key that has several, which no input can ask for.
const AND: &str = " + ";

#[derive(Shape, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Attribute {
    pub name: String,
    /// `S` for a string, `N` for a number, or `B` for bytes.
    #[gabion(rename = "type")]
    pub kind: String,
}

#[derive(Shape, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct GlobalIndex {
    pub name: String,
    hash_key: String,
    range_key: Option<String>,
    /// `ALL`, `KEYS_ONLY` or `INCLUDE`.
    #[gabion(default = "ALL")]
    projection_type: String,
    /// What `INCLUDE` includes.
    #[gabion(default)]
    pub non_key_attributes: Vec<String>,
    #[gabion(minimum = 1)]
    read_capacity: Option<u32>,
    #[gabion(minimum = 1)]
    write_capacity: Option<u32>,
}

#[derive(Shape, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct LocalIndex {
    pub name: String,
    pub range_key: String,
    /// `ALL`, `KEYS_ONLY` or `INCLUDE`.
    #[gabion(default = "ALL")]
    projection_type: String,
    /// What `INCLUDE` includes.
    #[gabion(default)]
    pub non_key_attributes: Vec<String>,
}

impl Attribute {
    pub fn of(definition: &Value) -> Self {
        let text = |name| definition.text(name).unwrap_or_default();
        Self { name: text("AttributeName"), kind: text("AttributeType") }
    }

    pub fn to_json(&self) -> Value {
        json!({ "AttributeName": self.name, "AttributeType": self.kind })
    }
}

impl GlobalIndex {
    pub fn of(index: &Value, provisioned: bool) -> Self {
        let LocalIndex { name, projection_type, non_key_attributes, .. } = LocalIndex::of(index);
        let (read_capacity, write_capacity) = capacities(index, provisioned);
        Self {
            name,
            hash_key: key_of(index, "HASH").unwrap_or_default(),
            range_key: key_of(index, "RANGE"),
            projection_type,
            non_key_attributes,
            read_capacity,
            write_capacity,
        }
    }

    pub fn to_json(&self) -> Value {
        json!({
            "IndexName": self.name,
            "KeySchema": key_schema(&self.hash_key, self.range_key.as_deref()),
            "Projection": projection(&self.projection_type, &self.non_key_attributes),
            "ProvisionedThroughput": self.throughput(),
        })
    }

    pub fn validate(&self, field: &str) -> Result<()> {
        let differs = self.range_key.as_ref() != Some(&self.hash_key);
        require(differs, format_args!("{field}.range-key"), "must not be the hash key")?;
        let is_paired = self.read_capacity.is_some() == self.write_capacity.is_some();
        require(is_paired, field, "needs both read-capacity and write-capacity, or neither")?;
        validate_index(field, &self.name, &self.projection_type, &self.non_key_attributes)
    }

    /// Whether inputs can describe the live `index`.
    pub fn can_express(index: &Value) -> bool {
        ["HASH", "RANGE"].into_iter().all(|role| names_of(index, role).len() <= 1)
    }

    pub fn keys(&self) -> impl Iterator<Item = &String> {
        [&self.hash_key].into_iter().chain(&self.range_key)
    }

    pub fn throughput(&self) -> Option<Value> {
        throughput(self.read_capacity, self.write_capacity)
    }

    /// Whether they differ in capacity at most.
    pub fn is_like(&self, other: &Self) -> bool {
        let Self { read_capacity, write_capacity, .. } = *other;
        Self { read_capacity, write_capacity, ..self.clone() } == *other
    }
}

impl LocalIndex {
    pub fn of(index: &Value) -> Self {
        let included = index["Projection"].list("NonKeyAttributes").iter();
        Self {
            name: index.text("IndexName").unwrap_or_default(),
            range_key: key_of(index, "RANGE").unwrap_or_default(),
            projection_type: index["Projection"].text("ProjectionType").unwrap_or_default(),
            non_key_attributes: included.filter_map(Value::as_str).map(str::to_owned).collect(),
        }
    }

    pub fn validate(&self, field: &str, hash_key: &str) -> Result<()> {
        require(
            self.range_key != hash_key,
            format_args!("{field}.range-key"),
            "must not be the hash key",
        )?;
        validate_index(field, &self.name, &self.projection_type, &self.non_key_attributes)
    }

    pub fn to_json(&self, hash_key: &str) -> Value {
        json!({
            "IndexName": self.name,
            "KeySchema": key_schema(hash_key, Some(&self.range_key)),
            "Projection": projection(&self.projection_type, &self.non_key_attributes),
        })
    }
}

fn validate_index(field: &str, name: &str, projection: &str, included: &[String]) -> Result<()> {
    validate::word(format_args!("{field}.name"), name, 3..=255, "_.-")?;
    let kinds = ["ALL", "KEYS_ONLY", "INCLUDE"];
    validate::one_of(format_args!("{field}.projection-type"), projection, &kinds)?;
    let field = format!("{field}.non-key-attributes");
    let rule = "must be given exactly if projection-type is INCLUDE";
    require((projection == "INCLUDE") != included.is_empty(), &field, rule)?;
    require(included.len() <= 20, &field, "may have 20 names at most")?;
    included.iter().try_for_each(|name| validate::length(&field, name, 1..=255))
}

pub(super) fn key_schema(hash: &str, range: Option<&str>) -> Value {
    let keys = [("HASH", hash)].into_iter().chain(range.map(|name| ("RANGE", name)));
    keys.map(|(role, name)| json!({ "AttributeName": name, "KeyType": role })).collect()
}

/// The name of the `HASH` or `RANGE` key of a table or an index.
pub(super) fn key_of(owner: &Value, role: &str) -> Option<String> {
    Some(names_of(owner, role).join(AND)).filter(|names| !names.is_empty())
}

fn names_of(owner: &Value, role: &str) -> Vec<String> {
    let keys = owner.list("KeySchema").iter().filter(|key| key["KeyType"] == role);
    keys.filter_map(|key| key.text("AttributeName")).collect()
}

pub(super) fn throughput(read: Option<u32>, write: Option<u32>) -> Option<Value> {
    Some(json!({ "ReadCapacityUnits": read?, "WriteCapacityUnits": write? }))
}

/// To read and to write. On demand, DynamoDB reports zeros.
pub(super) fn capacities(owner: &Value, provisioned: bool) -> (Option<u32>, Option<u32>) {
    let units = |name| owner["ProvisionedThroughput"].number(name).filter(|_| provisioned);
    (units("ReadCapacityUnits"), units("WriteCapacityUnits"))
}

fn projection(kind: &str, included: &[String]) -> Value {
    json!({ "ProjectionType": kind, "NonKeyAttributes": (!included.is_empty()).then_some(included) })
}
