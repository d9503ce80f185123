//! What a table has that its kind cannot express, and the changes that DynamoDB cannot make.

use serde_json::json;

use super::fake::Fake;
use super::{boto3, settles, world};

const REGION: &str = "eu-central-2";

fn table(name: &str, more: &str) -> String {
    let attributes = "attribute: [{ name: 'id', type: 'S' }, { name: 'by', type: 'S' }]";
    let index = "global-secondary-index: [{ name: 'by-author', hash-key: 'by' }]";
    format!(
        "resources: {{ it: aws.dynamodb-table {{ name: '{name}', hash-key: 'id', {attributes}, {index}, {more} }} }}"
    )
}

#[test]
fn a_rebuilt_index_keeps_its_caps_and_one_of_several_keys_stays() {
    let fake = Fake::start();
    let world = fake.world(REGION, &table("indexed", ""));
    world.ok("up --yes");
    fake.follow(|request| {
        let answer = (request.operation == "DescribeTable").then(|| request.pass_on())?;
        Some(answer.with_json(|it| {
            let mut indexes = it["Table"]["GlobalSecondaryIndexes"].as_array().cloned().unwrap_or_default();
            for index in &mut indexes {
                index["OnDemandThroughput"] = json!({ "MaxReadRequestUnits": 7, "MaxWriteRequestUnits": -1 });
            }
            let keys = ["by", "id"].map(|name| json!({ "AttributeName": name, "KeyType": "HASH" }));
            indexes.push(json!({ "IndexName": "wide", "KeySchema": keys, "Projection": { "ProjectionType": "ALL" } }));
            it["Table"]["GlobalSecondaryIndexes"] = indexes.into();
        }))
    });
    world.ok("plan").says("No changes.");
    world.edit("factory.ub", "hash-key: 'by'", "hash-key: 'by', projection-type: 'KEYS_ONLY'");
    settles(&world);
    let sent = fake.sent("UpdateTable");
    let changes =
        Vec::from_iter(sent.iter().map(|it| it.json()["GlobalSecondaryIndexUpdates"][0].take()));
    assert_eq!(
        (changes.len(), &changes[0]),
        (2, &json!({ "Delete": { "IndexName": "by-author" } }))
    );
    assert_eq!(changes[1]["Create"]["OnDemandThroughput"], json!({ "MaxReadRequestUnits": 7 }));

    world.edit("factory.ub", "index: [", "index: [{ name: 'wide', hash-key: 'by' }, ");
    world.ok("plan").says("global-secondary-index");
}

#[test]
fn what_changes_after_the_plan_is_not_undone_unseen() {
    let world = world(REGION, &table("meddled", "tags: { a: '1' }"));
    world.ok("up --yes");
    world.edit("factory.ub", "a: '1'", "a: '2'");
    world.ok("plan -o saved");
    let stream = "{'StreamEnabled': True, 'StreamViewType': 'KEYS_ONLY'}";
    boto3(
        REGION,
        "dynamodb",
        &format!("c.update_table(TableName='meddled', StreamSpecification={stream})"),
    );
    world.ok("apply saved");
    let live = boto3(REGION, "dynamodb", "c.describe_table(TableName='meddled')['Table']");
    assert_eq!(live["StreamSpecification"]["StreamEnabled"], true);
    world.ok("plan").says("stream-enabled");
}

#[test]
fn moving_the_time_to_live_is_refused_by_the_plan() {
    let world = world(REGION, &table("expiring", "ttl: { attribute-name: 'ends' }"));
    world.ok("up --yes");
    world.edit("factory.ub", "'ends'", "'stops'");
    world.fails("plan").says("one change an hour");
}
