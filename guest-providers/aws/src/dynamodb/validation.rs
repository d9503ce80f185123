//! What DynamoDB demands of a table's inputs.

use gabion_sdk::Result;

use super::schema::GlobalIndex;
use super::{BOTH_IMAGES, DynamodbTable as Table, ON_DEMAND, PROVISIONED};
use crate::tags;
use crate::validate::{self, require};

const VIEWS: [&str; 4] = ["KEYS_ONLY", "NEW_IMAGE", "OLD_IMAGE", BOTH_IMAGES];

pub(super) fn check(table: &Table) -> Result<()> {
    validate::word(Table::NAME, &table.name, 3..=255, "_.-")?;
    validate::one_of(Table::BILLING_MODE, table.billing(), &[PROVISIONED, ON_DEMAND])?;
    let provisioned = table.billing() == PROVISIONED;
    let indexes = table.global_secondary_index.iter().map(GlobalIndex::throughput);
    require(
        indexes.chain([table.throughput()]).all(|capacity| capacity.is_some() == provisioned),
        Table::BILLING_MODE,
        "the table and each global index have capacities exactly if it is PROVISIONED",
    )?;
    if let Some(view) = &table.stream_view_type {
        validate::one_of(Table::STREAM_VIEW_TYPE, view, &VIEWS)?;
        require(table.stream_enabled, Table::STREAM_VIEW_TYPE, "needs stream-enabled: true")?;
    }
    if let Some(ttl) = &table.ttl {
        validate::length("ttl.attribute-name", &ttl.attribute_name, 1..=255)?;
    }
    check_keys(table)?;
    check_indexes(table)?;
    tags::validate(&table.tags, &tags::USUAL)
}

fn check_keys(table: &Table) -> Result<()> {
    let differs = table.range_key.as_ref() != Some(&table.hash_key);
    require(differs, Table::RANGE_KEY, "must not be the hash key")?;
    let keys = table.keys_without(&[]);
    for key in &keys {
        require(
            table.type_of(key).is_some(),
            Table::ATTRIBUTE,
            format_args!("lacks the key {key}"),
        )?;
    }
    for (index, attribute) in table.attribute.iter().enumerate() {
        let name = &attribute.name;
        require(keys.contains(&name), Table::ATTRIBUTE, format_args!("{name} is no key"))?;
        validate::length(format!("attribute[{index}].name"), name, 1..=255)?;
        validate::one_of(format!("attribute[{index}].type"), &attribute.kind, &["S", "N", "B"])?;
    }
    let names = table.attribute.iter().map(|attribute| &attribute.name);
    validate::distinct(Table::ATTRIBUTE, names, "attributes with one name")
}

fn check_indexes(table: &Table) -> Result<()> {
    let (global, local) = (&table.global_secondary_index, &table.local_secondary_index);
    for (position, index) in global.iter().enumerate() {
        index.validate(&format!("{}[{position}]", Table::GLOBAL_SECONDARY_INDEX))?;
    }
    for (position, index) in local.iter().enumerate() {
        index
            .validate(&format!("{}[{position}]", Table::LOCAL_SECONDARY_INDEX), &table.hash_key)?;
    }
    require(local.len() <= 5, Table::LOCAL_SECONDARY_INDEX, "may have 5 indexes at most")?;
    let is_ordered = local.is_empty() || table.range_key.is_some();
    require(is_ordered, Table::LOCAL_SECONDARY_INDEX, "needs a table with a range-key")?;

    let all = (global.iter().map(|it| (&it.name, &it.non_key_attributes)))
        .chain(local.iter().map(|it| (&it.name, &it.non_key_attributes)));
    let field = if global.is_empty() { "local-secondary-index" } else { "global-secondary-index" };
    validate::distinct(field, all.clone().map(|(name, _)| name), "indexes with one name")?;
    let included: usize = all.map(|(_, included)| included.len()).sum();
    require(included <= 100, field, "the indexes may have 100 non-key-attributes in all")
}
