//! Queues, on a strict model of SQS, and what all kinds do about throttling and denials.

use super::fake::sqs::{Cloud, Queue, Sqs};
use super::fake::{Answer, Fake};
use super::{settles, world};

const QUEUE: &str = "resources: { jobs: aws.sqs-queue { name: 'jobs' } }";

#[test]
fn recovery_reads_every_page() {
    let fake = Sqs::start(Cloud::default());
    let names = ["a", "c", "e"].map(|name| format!("{name}: aws.sqs-queue {{ name: '{name}' }}"));
    let world = fake.world(&format!("resources: {{ {} }}", names.join(", ")));
    world.edit("dev.ub", "stack: {", "stack: {\nestate: 'paged'");
    world.edit(
        "dev.ub",
        "['dynamodb', 'ec2', 'iam', 'lambda', 's3', 'sqs', 'ssm', 'sts']",
        "['sqs']",
    );
    world.ok("up --yes");
    // The page of another's queue comes out empty, and is not the last.
    fake.cloud().queues.insert("b".into(), Queue::default());
    fake.cloud().log.clear();

    std::fs::remove_dir_all(world.path(".gabion/state")).unwrap();
    world.ok("state recover --yes");
    assert_eq!(fake.cloud().count("ListQueues"), 4);
    world.ok("plan").says("No changes.");
    world.ok("destroy --yes");
    assert_eq!(fake.cloud().queues.keys().collect::<Vec<_>>(), ["b"]);
}

#[test]
fn a_throttled_request_is_repeated_up_to_max_attempts() {
    let fake = Sqs::start(Cloud { throttles: 2, ..Cloud::default() });
    let world = fake.world(QUEUE);
    world.ok("up --yes");
    assert_eq!(fake.cloud().count("CreateQueue"), 3);

    fake.cloud().throttles = usize::MAX;
    fake.cloud().log.clear();
    world.edit("factory.ub", "region:", "max-attempts: 3, region:");
    world.fails("plan").says("RequestThrottled");
    assert_eq!(fake.cloud().log, ["GetQueueAttributes"; 3]);
}

#[test]
fn a_new_queue_that_is_not_found_at_first_is_awaited() {
    let fake = Sqs::start(Cloud { lag: 3, ..Cloud::default() });
    let world = fake.world(QUEUE);
    world.ok("up --yes");
    assert_eq!(fake.cloud().queues["jobs"].hidden_for, 0);
    world.ok("plan").says("No changes.");
    assert_eq!(fake.cloud().count("CreateQueue"), 1);
}

#[test]
fn a_queue_that_cannot_be_reached_is_not_gone() {
    let fake = Sqs::start(Cloud::default());
    let world = fake.world(QUEUE);
    world.ok("up --yes");
    for operation in ["GetQueueAttributes", "ListQueueTags", "DeleteQueue"] {
        fake.cloud().denied = Some(operation);
        world.fails("destroy --yes").says(&format!("{operation} answered AccessDeniedException"));
    }
    fake.cloud().denied = None;
    world.ok("plan").says("No changes.");

    fake.cloud().queues.clear();
    world.ok("up --yes");
    assert_eq!(fake.cloud().count("CreateQueue"), 2);
}

#[test]
fn no_kind_reads_a_denial_as_absence() {
    let fake = Fake::start();
    fake.follow(|request| match request.header("x-amz-target") {
        _ if request.is_for("sts") => None,
        None if !request.is_for("lambda") => Some(Answer::xml_error(403, "AccessDenied")),
        _ => Some(Answer::json_error("AccessDeniedException", "not found")),
    });
    let function = "lambda-function { function-name: 'one', role: 'r', code: { image-uri: 'i' }, package-type: 'Image' }";
    let table =
        "dynamodb-table { name: 'one', hash-key: 'k', attribute: [{ name: 'k', type: 'S' }] }";
    let role = "iam-role { role-name: 'one', assume-role-policy-document: '{}' }";
    for (node, id, error) in [
        ("s3-bucket { bucket: 'one' }", "one", "HeadBucket answered HTTP 403"),
        (
            "s3-object { bucket: 'one', key: 'k', body-content: '' }",
            "one/k",
            "HeadObject answered HTTP 403",
        ),
        (
            "ssm-parameter { name: 'one', type: 'String', value: 'v' }",
            "one",
            "GetParameter answered AccessDenied",
        ),
        ("ec2-vpc { cidr-block: '10.0.0.0/16' }", "vpc-1", "DescribeVpcs answered AccessDenied"),
        (role, "one", "GetRole answered AccessDenied"),
        (table, "one", "DescribeTable answered AccessDenied"),
        (function, "one", "GetFunction answered AccessDenied"),
    ] {
        let world = fake.world("us-east-1", &format!("resources: {{ it: aws.{node} }}"));
        world.fails(&format!("state import resource.it {id}")).says(error);
    }
}

#[test]
fn the_deadline_ends_throttling_with_the_services_own_complaint() {
    let fake = Sqs::start(Cloud::default());
    let world = fake.world(&QUEUE.replace("name:", "@timeout: '3s', name:"));
    fake.cloud().throttles = usize::MAX;
    world.fails("up --yes").says("RequestThrottled");
}

#[test]
fn a_queue_that_the_caller_may_not_see_is_not_gone() {
    let fake = Sqs::start(Cloud { hidden: &["GetQueueUrl"], ..Cloud::default() });
    let world = fake.world(QUEUE);
    settles(&world);
    fake.world(QUEUE).fails("up --yes").says("exists already");

    fake.cloud().hidden = &["GetQueueUrl", "GetQueueAttributes", "DeleteQueue"];
    for command in ["plan", "refresh", "destroy --yes"] {
        world.fails(command).says("do not have access");
    }
    fake.cloud().hidden = &["DeleteQueue"];
    world.fails("destroy --yes").says("do not have access");
    world.ok("plan").says("No changes.");
}

#[test]
fn a_policy_waits_for_its_new_principal() {
    let fake = Sqs::start(Cloud { unknown_principals: 2, ..Cloud::default() });
    let policy = "@core.to-json({ Statement: { Effect: 'Allow', Action: 'sqs:*', Principal: { AWS: 'first' } } })";
    let world = fake.world(&QUEUE.replace("name:", &format!("policy: {policy}, name:")));
    settles(&world);
    fake.cloud().unknown_principals = 2;
    world.edit("factory.ub", "first", "second");
    settles(&world);
    assert_eq!(["CreateQueue", "SetQueueAttributes"].map(|it| fake.cloud().count(it)), [3, 3]);
}

#[test]
fn a_queue_that_lingers_is_replaced_under_its_name() {
    // The delete sees through the first echoes, and the create through those after fifteen misses.
    for echoes in ["nnoen", "nnnnnnnnnnnnnnnoonoon"] {
        let fake = Sqs::start(Cloud { echoes, ..Cloud::default() });
        let world = fake.world(QUEUE);
        world.edit("dev.ub", "stack: {", "stack: {\nestate: 'lingering'");
        world.ok("up --yes");
        world.ok("up --yes --replace resource.jobs");
        world.ok("plan").says("No changes.");
    }
}

#[test]
fn one_good_read_does_not_end_the_wait_for_new_attributes() {
    let fake = Sqs::start(Cloud { echoes: "nno", ..Cloud::default() });
    let world = fake.world(QUEUE);
    world.ok("up --yes");
    world.edit("factory.ub", "name:", "delay-seconds: 5, name:");
    world.ok("up --yes");
    assert!(fake.cloud().former.as_ref().unwrap().1.is_empty());
    world.ok("plan").says("No changes.");
}

#[test]
fn a_respelt_policy_is_no_drift_while_it_changes() {
    let world = world(
        "me-central-1",
        "resources: {
  dead: aws.sqs-queue { name: 'first' }
  jobs: aws.sqs-queue { name: 'jobs', redrive-policy: @core.to-json({ deadLetterTargetArn: resource.dead.arn, maxReceiveCount: '5' }) }
}",
    );
    world.ok("up --yes");
    world.edit("factory.ub", "first", "second");
    world.ok("plan").says("redrive-policy").never_says("rift");
    settles(&world);
}
