//! Parameter Store's limits, and what an overwrite must keep.

use serde_json::json;

use super::fake::{Answer, Fake};
use super::{boto3, settles, world};

const REGION: &str = "eu-south-2";

fn parameter(name: &str) -> String {
    format!(
        "resources: {{ it: aws.ssm-parameter {{ name: '{name}', type: 'String', insecure-value: '1' }} }}"
    )
}

#[test]
fn a_read_stops_at_the_page_that_has_the_parameter() {
    let fake = Fake::start();
    let world = fake.world(REGION, &parameter("/paged"));
    world.ok("up --yes");
    // The first page is empty, and the second has it, and neither is the last.
    fake.follow(|request| {
        let page = (request.operation == "DescribeParameters").then(|| request.json())?;
        Some(match page["NextToken"].as_str() {
            None => Answer::new(200, json!({ "Parameters": [], "NextToken": "0" })),
            Some("0") => request.pass_on().with_json(|it| it["NextToken"] = json!("more")),
            Some(_) => Answer::new(200, json!({ "Parameters": [] })),
        })
    });
    world.ok("plan").says("No changes.");
    assert_eq!(fake.sent("DescribeParameters").len(), 2);
}

#[test]
fn an_overwrite_keeps_the_tier_and_the_pattern() {
    let put = "c.put_parameter(Name='/grand', Type='String', Value='1', Tier='Advanced', AllowedPattern='^[0-9]+$')";
    boto3(REGION, "ssm", put);
    let fake = Fake::start();
    let world = fake.world(REGION, &parameter("/grand"));
    world.ok("state import resource.it /grand");
    world.edit("factory.ub", "'1'", "'2'");
    settles(&world);
    let sent = fake.sent("PutParameter")[0].json();
    assert_eq!([&sent["Tier"], &sent["AllowedPattern"]], ["Advanced", "^[0-9]+$"]);

    world.edit("factory.ub", "type:", "tier: 'Standard', type:");
    world.ok("plan").says("1 to replace");
}

#[test]
fn an_error_shows_no_secret_that_a_data_source_gave() {
    boto3(REGION, "ssm", "c.put_parameter(Name='/hush', Type='SecureString', Value='hunter2')");
    let body = "data-sources: { it: aws.ssm-parameter { name: '/hush' } }
        actions: { run: std.exec-script {
          script: 'rest=${URL#*app:}; echo bad ${rest%@*} >&2; false'
          environment: { URL: $'db://app:{{ data-source.it.value }}@host' }
        } }";
    let world = world(REGION, body);
    world.edit("factory.ub", "imports: {", "imports: { std: 'gabion:std',");
    world.edit(
        "dev.ub",
        "grants: {",
        "grants: { 'gabion:std': { exec: ['sh'], exec-env: ['URL'] },",
    );
    world.fails("up --yes").says("bad <sensitive>").never_says("hunter2");
}

#[test]
fn a_data_source_reads_what_the_same_apply_writes_without_naming_its_node() {
    let body =
        "resources: { it: aws.ssm-parameter { name: '/fresh', type: 'String', value: 'one' } }
        data-sources: { it: aws.ssm-parameter { name: '/fresh' } }
        outputs: { version: { value: data-source.it.version } }";
    let world = world(REGION, body);
    world.ok("up --yes").says("version: 1");
    world.edit("factory.ub", "'one'", "'two'");
    world.ok("up --yes").says("version: 2");
    world.ok("plan").says("No changes.");
}
