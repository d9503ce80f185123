//! Changing a table. DynamoDB takes one change at a time, and refuses one that changes nothing.

use gabion_sdk::{Prior, Result};
use serde_json::{Value, json};

use super::{DynamodbTable as Table, ON_DEMAND, Ttl, when_idle};
use crate::config::Config;
use crate::json::{self, Members};
use crate::tags;
use crate::validate::require;

pub(super) fn apply(table: &Table, config: &Config, prior: &Prior<Table>) -> Result<()> {
    let description = table.active(config)?;
    let observed =
        prior.observed.as_ref().and_then(|it| it.inputs.get(Table::GLOBAL_SECONDARY_INDEX));
    let lists = [&table.global_secondary_index, &prior.inputs.global_secondary_index];
    let planned: Vec<_> = lists.into_iter().chain(&observed).flatten().map(|it| &it.name).collect();
    let is_planned = |index: &Value| planned.iter().any(|name| index["IndexName"] == **name);
    let live = Table::of(config, &description, is_planned)?.canonical();
    let wanted = as_planned(table.clone().canonical(), live.clone(), prior);
    check_ttl(&wanted.ttl, &live.ttl)?;
    update_indexes_and_capacity(&wanted, config, &live, &description)?;

    if wanted.stream() != live.stream() {
        if live.stream_enabled {
            table.change(config, json!({ "StreamSpecification": { "StreamEnabled": false } }))?;
        }
        if wanted.stream_enabled {
            table.change(config, json!({ "StreamSpecification": wanted.stream() }))?;
        }
    }
    if wanted.ttl != live.ttl {
        live.ttl.iter().try_for_each(|ttl| table.set_ttl(config, ttl, false))?;
        wanted.ttl.iter().try_for_each(|ttl| table.set_ttl(config, ttl, true))?;
    }

    let arn = &prior.outputs.arn;
    let change = tags::Change::of(Table::TAGS, &table.tags, prior);
    let call = |operation, member: &str, value| {
        when_idle(config, operation, json!({ "ResourceArn": arn, member: value }))
    };
    change.send(
        |keys| call("UntagResource", "TagKeys", json!(keys)),
        |tags| call("TagResource", "Tags", json::tag_list(tags)),
    )?;
    table.await_tags(config, arn, &change.set, &change.remove)
}

pub(super) fn check_ttl(wanted: &Option<Ttl>, live: &Option<Ttl>) -> Result<()> {
    let wanted = wanted.as_ref().filter(|ttl| ttl.enabled);
    let rule = "DynamoDB allows one change an hour: remove it, apply, and set it an hour later";
    require(wanted.zip(live.as_ref()).is_none_or(|(new, old)| new == old), Table::TTL, rule)
}

/// What the plan showed no change of stays as it is, even if it has changed since.
fn as_planned(mut wanted: Table, live: Table, prior: &Prior<Table>) -> Table {
    let resizes = prior.changed(Table::BILLING_MODE)
        || prior.changed(Table::READ_CAPACITY)
        || prior.changed(Table::WRITE_CAPACITY);
    if !resizes {
        wanted.billing_mode = live.billing_mode;
        (wanted.read_capacity, wanted.write_capacity) = (live.read_capacity, live.write_capacity);
    }
    if !prior.changed(Table::GLOBAL_SECONDARY_INDEX) && !prior.changed(Table::ATTRIBUTE) {
        (wanted.global_secondary_index, wanted.attribute) =
            (live.global_secondary_index, live.attribute);
    }
    if !prior.changed(Table::STREAM_ENABLED) && !prior.changed(Table::STREAM_VIEW_TYPE) {
        (wanted.stream_enabled, wanted.stream_view_type) =
            (live.stream_enabled, live.stream_view_type);
    }
    if !prior.changed(Table::TTL) {
        wanted.ttl = live.ttl;
    }
    wanted
}

fn update_indexes_and_capacity(
    wanted: &Table,
    config: &Config,
    live: &Table,
    description: &Value,
) -> Result<()> {
    let (mut kept, mut resized) = (Vec::new(), Vec::new());
    for old in &live.global_secondary_index {
        let retyped = old.keys().any(|key| wanted.retypes(&live.attribute, key));
        match wanted.global_secondary_index.iter().find(|new| new.is_like(old) && !retyped) {
            Some(new) => {
                kept.push(&new.name);
                if let Some(size) =
                    new.throughput().filter(|it| Some(it) != old.throughput().as_ref())
                {
                    let update = json!({ "IndexName": new.name, "ProvisionedThroughput": size });
                    resized.push(json!({ "Update": update }));
                }
            }
            None => {
                let delete = json!({ "Delete": { "IndexName": old.name } });
                wanted.change(config, json!({ "GlobalSecondaryIndexUpdates": [delete] }))?;
            }
        }
    }

    let billing = Some(wanted.billing()).filter(|billing| *billing != live.billing());
    let size = wanted.throughput().filter(|size| Some(size) != live.throughput().as_ref());
    if billing.is_some() || size.is_some() || !resized.is_empty() {
        let body = json!({
            "BillingMode": billing,
            "ProvisionedThroughput": size,
            "GlobalSecondaryIndexUpdates": (!resized.is_empty()).then_some(resized),
        });
        wanted.change(config, body)?;
    }

    let new = wanted.global_secondary_index.iter().filter(|index| !kept.contains(&&index.name));
    let mut pending: Vec<_> = new.collect();
    while let Some(index) = pending.pop() {
        let mut create = index.to_json();
        if wanted.billing() == ON_DEMAND {
            create["OnDemandThroughput"] = json!(request_limits(description, &index.name));
        }
        let body = json!({
            "AttributeDefinitions": wanted.definitions(&pending),
            "GlobalSecondaryIndexUpdates": [{ "Create": create }],
        });
        wanted.change(config, body)?;
    }
    Ok(())
}

/// The caps on an index's requests, which no input sets and which it keeps when it is built again.
fn request_limits(description: &Value, name: &str) -> Option<Value> {
    let index =
        description.list("GlobalSecondaryIndexes").iter().find(|it| it["IndexName"] == name)?;
    let mut limits = index["OnDemandThroughput"].as_object()?.clone();
    // No cap is reported as -1.
    limits.retain(|_, units| units.as_u64().is_some());
    (!limits.is_empty()).then_some(limits.into())
}
