//! The account and the region that objects are in, and how the host finds them.

use gabion_test_servers::{minio, moto};
use serde_json::json;

use super::fake::{Answer, Fake};
use super::services::TRUST;
use super::{boto3, settles, world};
use crate::harness::{Run, World};

const REGION: &str = "us-east-1";

fn queue(name: &str) -> String {
    format!("resources: {{ it: aws.sqs-queue {{ name: '{name}' }} }}")
}

fn run_with(world: &World, arguments: &str, variables: &[(&str, &str)]) -> Run {
    world.execute(world.command(arguments).envs(variables.iter().copied()))
}

#[test]
fn credentials_of_another_account_are_refused_with_no_grant_of_sts() {
    let world = world(REGION, &queue("accounted"));
    world.edit("dev.ub", ", 'sts'", "");
    world.ok("up --yes");
    refuses_another_account(&world, &[]);
}

#[track_caller]
fn refuses_another_account(world: &World, variables: &[(&str, &str)]) {
    let assume =
        "c.assume_role(RoleArn='arn:aws:iam::222222222222:role/other', RoleSessionName='other')";
    let keys = &boto3(REGION, "sts", assume)["Credentials"];
    let other = [("AWS_ACCESS_KEY_ID", "AccessKeyId"), ("AWS_SESSION_TOKEN", "SessionToken")]
        .map(|(variable, name)| (variable, keys[name].as_str().unwrap()));
    for command in ["plan", "refresh", "destroy --yes"] {
        let run = run_with(world, command, &[variables, &other].concat());
        run.exits(1).says("123456789012").says("222222222222");
    }
    run_with(world, "plan", variables).exits(0).says("No changes.");
}

#[test]
fn one_service_on_a_server_without_accounts_leaves_the_others_their_account() {
    let object =
        "file: aws.s3-object { bucket: 'state', key: 'places/mixed', body-content: 'text' }";
    for variable in ["AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3"] {
        let world = world(REGION, &queue(variable));
        world.edit("dev.ub", &format!(", endpoint: '{}'", moto()), "");
        let variables = [(variable, minio()), ("AWS_ENDPOINT_URL_SQS", moto())];
        run_with(&world, "up --yes", &variables).exits(0);
        refuses_another_account(&world, &variables);

        world.edit("factory.ub", "resources: {", &format!("resources: {{ {object},"));
        run_with(&world, "up --yes --target resource.file", &variables).exits(0);
        run_with(&world, "destroy --yes", &variables).exits(0);
    }
}

#[test]
fn an_object_is_followed_to_another_address_but_not_missed_there() {
    let (fake, empty) = (Fake::start(), Fake::start());
    empty.refuse("GetQueueAttributes", usize::MAX, || Answer::json_error("QueueDoesNotExist", ""));
    let world = world(REGION, &queue("followed"));
    world.ok("up --yes");
    world.edit("dev.ub", moto(), &fake.url);
    world.edit("factory.ub", "it:", "renamed:");
    world.ok("up --yes");
    assert!(fake.sent("DeleteQueue").is_empty());

    world.edit("dev.ub", &fake.url, &empty.url);
    for command in ["plan", "refresh", "destroy --yes"] {
        world.fails(command).says(&fake.url).says(&empty.url).says("state remove");
    }
    world.ok("state remove resource.renamed");
    world.ok("plan").says("1 to create");
}

#[test]
fn the_region_may_be_written_down_but_not_changed_by_the_environment() {
    let world = world(REGION, &queue("regional"));
    world.edit("factory.ub", &format!("region: '{REGION}'"), "");
    world.ok("up --yes");
    run_with(&world, "plan", &[("AWS_REGION", "eu-west-1")])
        .exits(1)
        .says(REGION)
        .says("eu-west-1");
    world.edit("factory.ub", "{ aws: { ", &format!("{{ aws: {{ region: '{REGION}'"));
    world.ok("plan").says("No changes.");
}

#[test]
fn a_role_is_in_no_region() {
    let role = format!(
        "resources: {{ it: aws.iam-role {{ role-name: 'global', assume-role-policy-document: {TRUST} }} }}"
    );
    let world = world(REGION, &role);
    world.ok("up --yes");
    world.edit("factory.ub", REGION, "eu-west-1");
    world.ok("plan").says("No changes.");
}

#[test]
fn sts_is_asked_once_in_a_run_and_not_at_all_for_a_role() {
    let fake = Fake::start();
    let world = fake.world(REGION, &queue("asked"));
    world.ok("up --yes");
    assert_eq!(fake.sent("GetCallerIdentity").len(), 1);

    let role = "arn:aws:iam::123456789012:role/deploy";
    world.edit("dev.ub", "services:", &format!("roles: ['{role}'], services:"));
    world.edit("factory.ub", "region:", &format!("assume-role: {{ role-arn: '{role}' }}, region:"));
    fake.follow(|_| None);
    world.ok("plan").says("No changes.");
    assert!(fake.sent("GetCallerIdentity").is_empty());
}

#[test]
fn a_fault_of_sts_is_never_taken_for_a_server_without_accounts() {
    let fake = Fake::start();
    let world = fake.world(REGION, &queue("flaky"));
    fake.refuse("GetCallerIdentity", 2, || Answer::new(503, ""));
    world.ok("up --yes");
    fake.follow(|_| None);
    world.ok("plan").says("No changes.");
    fake.refuse("GetCallerIdentity", 1, || {
        Answer::new(403, "<ErrorResponse><Error><Code>ExpiredToken</Code></Error></ErrorResponse>")
    });
    world.fails("plan").says("cannot tell which AWS account").says("ExpiredToken");
}

#[test]
fn an_account_id_that_a_profile_claims_is_not_believed() {
    let world = world(REGION, &queue("claimed"));
    world.ok("up --yes");
    let keys = json!({ "Version": 1, "AccessKeyId": "a", "SecretAccessKey": "b", "Expiration": "2999-01-01T00:00:00Z" });
    world.write("keys.json", keys.to_string());
    let profile =
        "[profile stale]\ncredential_process = cat keys.json\naws_account_id = 333333333333\n";
    world.write("../home/.aws/config", profile);
    world.edit("dev.ub", "services:", "profiles: ['stale'], services:");
    world.edit("factory.ub", "region:", "profile: 'stale', region:");
    world.ok("plan").says("No changes.");
}

#[test]
fn a_server_of_s3_alone_has_no_account() {
    let body = "resources: { it: aws.s3-object { bucket: 'state', key: 'places/KEY', body-content: 'text' } }";
    // A request for any other server would go to this proxy, and no further.
    let outside = Fake::start();
    outside.follow(|_| Some(Answer::new(502, "")));
    for variable in ["AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3"] {
        let world = world(REGION, &body.replace("KEY", variable));
        world.edit("dev.ub", &format!(", endpoint: '{}'", moto()), "");
        let variables = [(variable, minio()), ("HTTPS_PROXY", &outside.url)];
        run_with(&world, "up --yes", &variables).exits(0);
        run_with(&world, "plan", &variables).exits(0).says("No changes.");
        run_with(&world, "destroy --yes", &variables).exits(0);
    }
}

#[test]
fn a_queue_in_an_inlined_composite_keeps_its_messages() {
    let world = world(REGION, "resources: { it: part.queue {} }");
    let config = format!("library-configs: {{ aws: {{ region: '{REGION}' }} }}");
    world.write(
        "part/part.ub",
        format!(
            "queue: resource {{ imports: {{ aws: 'gabion:aws' }}\n{config}\n{} }}",
            queue("inlined")
        ),
    );
    world.edit("factory.ub", "imports: {", "imports: { part: './part',");
    world.ok("up --yes");
    let url = "QueueUrl=c.get_queue_url(QueueName='inlined')['QueueUrl']";
    boto3(REGION, "sqs", &format!("c.send_message({url}, MessageBody='kept')"));
    world.edit("factory.ub", "resources: { it: part.queue {} }", &queue("inlined"));
    settles(&world);
    assert_eq!(
        boto3(REGION, "sqs", &format!("c.receive_message({url})['Messages'][0]['Body']")),
        "kept"
    );
}
