//! What a plan refuses: inputs that the service would reject, ignore or widen, and names that are taken.

use super::services::{TRUST, ZIPS};
use super::{boto3, world};

const REGION: &str = "ca-west-1";

/// Each row is the fields that differ from the sound `node`, and a part of the complaint about them.
#[track_caller]
fn refuses(kind: &str, sound: &[(&str, &str)], rows: &[(&str, &str)]) {
    let node = |name: String, change: &str| {
        let own = change.split(['{', '[']).next().unwrap();
        let kept =
            sound.iter().filter(|(field, _)| !format!(" {own}").contains(&format!(" {field}:")));
        let fields: String = kept.map(|(field, value)| format!("{field}: {value}, ")).collect();
        format!("{name}: aws.{kind} {{ {} {change} }}\n", fields.replace("NAME", &name))
    };
    world(REGION, &format!("resources: {{ {} }}", node("sound".into(), ""))).ok("plan");
    for (change, complaint) in rows {
        let world = world(REGION, &format!("resources: {{ {} }}", node("unsound".into(), change)));
        world.fails("plan").says(complaint);
    }
}

#[test]
fn networks() {
    refuses(
        "ec2-vpc",
        &[("cidr-block", "'10.0.0.0/16'"), ("tags", "{ 'any <text>': '&' }")],
        &[
            ("cidr-block: '10.0.0.1/16'", "beyond its prefix length"),
            ("cidr-block: '10.0.0.0/8'", "from 16 to 28"),
            ("instance-tenancy: 'host'", "default, dedicated"),
            ("tags: { 'AWS:own': '1' }", "which AWS reserves"),
        ],
    );
    refuses(
        "ec2-subnet",
        &[("vpc-id", "'vpc-1'"), ("cidr-block", "'10.0.0.0/24'")],
        &[("cidr-block: '10.0.0.0'", "a range such as"), ("vpc-id: 'main'", "starts with vpc-")],
    );
    refuses(
        "ec2-security-group",
        &[("description", "'Web (public)'")],
        &[
            ("description: 'Café'", "may have only ASCII"),
            ("name: 'sg-web'", "must not start with sg-"),
        ],
    );
}

#[test]
fn rules() {
    let sound = [
        ("security-group-id", "'sg-1'"),
        ("ip-protocol", "'-1'"),
        ("from-port", "0"),
        ("to-port", "0"),
        ("cidr-ipv4", "'10.0.0.0/8'"),
    ];
    refuses(
        "ec2-security-group-ingress-rule",
        &sound,
        &[
            ("from-port: 8443, to-port: 8443", "would open every port"),
            ("ip-protocol: '50', from-port: 1, to-port: 2", "would open every port"),
            ("ip-protocol: 'http'", "a number up to 255"),
            ("ip-protocol: '6', from-port: 2, to-port: 1", "must not be below"),
            ("ip-protocol: 'icmp', from-port: -1, to-port: 3", "needs a type"),
            ("cidr-ipv4: '192.0.2.7/24'", "beyond its prefix length"),
            ("cidr-ipv4: '::/0'", "a range such as"),
        ],
    );
}

#[test]
fn roles_and_policies() {
    refuses(
        "iam-role",
        &[("role-name", "'NAME'"), ("assume-role-policy-document", TRUST)],
        &[
            ("role-name: 'two words'", "may have only ASCII"),
            ("path: 'team'", "start and end with a slash"),
            ("assume-role-policy-document: '{ not json'", "is not a JSON object"),
            ("assume-role-policy-document: '{}'", "needs a Statement"),
            ("tags: { team: 'a', Team: 'b' }", "differ only in case"),
        ],
    );
    let statement = |members: &str| format!("@core.to-json({{ Statement: {{ {members} }} }})");
    let document = |members| format!("policy-document: {}", statement(members));
    let sound = statement("Effect: 'Deny', NotAction: 's3:*', Resource: '*'");
    refuses(
        "iam-role-policy",
        &[("role-name", "'r'"), ("policy-name", "'p'"), ("policy-document", &sound)],
        &[
            (&document("Effect: 'allow', Action: '*', Resource: '*'"), "Allow or Deny"),
            (&document("Effect: 'Allow', Action: '*'"), "either Resource or NotResource"),
            (
                &document("Effect: 'Allow', Action: '*', Resource: '*', Conditions: {}"),
                "has \"Conditions\"",
            ),
        ],
    );
}

#[test]
fn buckets_and_objects() {
    refuses(
        "s3-bucket",
        &[("bucket", "'a.sound-name'")],
        &[
            ("bucket: 'Not_A_Bucket'", "lower-case"),
            ("bucket: 'ends-'", "start and end with"),
            ("bucket: '192.168.5.4'", "IP address"),
            ("bucket: 'xn--name'", "S3 reserves"),
            ("encryption: { sse-algorithm: 'AES256', kms-master-key-id: 'k' }", "only for aws:kms"),
            ("lifecycle: { rules: [{ id: 'idle' }] }", "needs a number of days"),
            ("tags: { a: '<b>' }", "may have only letters"),
        ],
    );
    refuses(
        "s3-object",
        &[("bucket", "'absent'"), ("key", "'k'"), ("body-content", "''")],
        &[
            ("key: 'a/../b'", "segment"),
            ("metadata: { owner: 'a', Owner: 'b' }", "differ only in case"),
            (
                "tags: { for n in [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11] : @core.to-string(n) => 'x' }",
                "10 tags at most",
            ),
        ],
    );
}

#[test]
fn queues_and_parameters() {
    let redrive = |members: &str| format!("redrive-policy: @core.to-json({{ {members} }})");
    let target = "deadLetterTargetArn: 'arn:aws:sqs:ca-west-1:123456789012:dead'";
    refuses(
        "sqs-queue",
        &[("name", "'NAME'")],
        &[
            ("name: 'a.b'", "may have only ASCII"),
            (&redrive("maxReceiveCount: 3"), "deadLetterTargetArn"),
            (&redrive(&format!("{target}, maxReceiveCount: 'many'")), "a whole number"),
            (&redrive(&format!("{target}, maxRecieveCount: 3")), "maxRecieveCount"),
        ],
    );
    refuses(
        "ssm-parameter",
        &[("name", "'/app/NAME'"), ("type", "'String'"), ("value", "'hunter2'")],
        &[
            ("name: 'app/key'", "a path such as"),
            ("name: '/AWS/key'", "must not start with aws"),
            ("value: ''", "1 to 8192 bytes"),
            ("tier: 'Premium'", "must be one of"),
        ],
    );
}

#[test]
fn tables() {
    let index = |more: &str| {
        format!("global-secondary-index: [{{ name: 'again', hash-key: 'id', {more} }}]")
    };
    refuses(
        "dynamodb-table",
        &[("name", "'NAME'"), ("hash-key", "'id'"), ("attribute", "[{ name: 'id', type: 'S' }]")],
        &[
            ("name: 'ab'", "3 to 255"),
            ("hash-key: 'idd'", "lacks the key idd"),
            ("attribute: [{ name: 'id', type: 'String' }]", "one of S, N, B"),
            (
                "billing-mode: 'PAY_PER_REQUEST', read-capacity: 1, write-capacity: 1",
                "exactly if it is PROVISIONED",
            ),
            ("stream-view-type: 'KEYS_ONLY'", "needs stream-enabled"),
            (&index("read-capacity: 5"), "needs both"),
            (&index("non-key-attributes: ['a']"), "projection-type is INCLUDE"),
        ],
    );
}

#[test]
fn functions() {
    let code = format!("{{ zip-file-content: '{}' }}", ZIPS[0]);
    let sound = [
        ("function-name", "'NAME'"),
        ("role", "'arn:aws:iam::123456789012:role/r'"),
        ("runtime", "'python3.13'"),
        ("handler", "'main.run'"),
        ("code", &code),
    ];
    refuses(
        "lambda-function",
        &sound,
        &[
            ("role: 'worker'", "a role's ARN"),
            ("handler: 'main run'", "no spaces"),
            ("code: { zip-file-content: '', s3-object-version: '1' }", "only for code in S3"),
            ("environment: { variables: { 'AWS_REGION': 'x' } }", "Lambda reserves"),
            ("environment: { variables: { my-key: 'x' } }", "must be a letter and then"),
        ],
    );
}

#[test]
fn a_name_that_is_taken_is_refused_with_its_import() {
    let group = boto3(
        REGION,
        "ec2",
        "c.create_security_group(GroupName='taken', Description='d')['GroupId']",
    );
    boto3(REGION, "sqs", "c.create_queue(QueueName='taken')");
    boto3(REGION, "ssm", "c.put_parameter(Name='taken', Type='String', Value='v')");
    let place = format!("CreateBucketConfiguration={{'LocationConstraint': '{REGION}'}}");
    boto3(
        REGION,
        "s3",
        &format!("c.create_bucket(Bucket='taken', {place}), c.put_object(Bucket='taken', Key='k')"),
    );
    for (node, id) in [
        ("ec2-security-group { name: 'taken', description: 'd' }", group.as_str().unwrap()),
        ("sqs-queue { name: 'taken' }", "taken"),
        ("ssm-parameter { name: 'taken', type: 'String', value: 'hunter2' }", "taken"),
        ("s3-bucket { bucket: 'taken' }", "taken"),
        ("s3-object { bucket: 'taken', key: 'k', body-content: '' }", "taken/k"),
    ] {
        let world = world(REGION, &format!("resources: {{ it: aws.{node} }}"));
        world.fails("plan").says(&format!("gabion state import ADDRESS {id}`"));
        world.ok(&format!("state import resource.it {id}"));
    }
    world("eu-west-1", "resources: { it: aws.s3-bucket { bucket: 'taken' } }")
        .fails("plan")
        .says("has this name");
}

#[test]
fn a_file_to_upload_must_be_there() {
    let function = "lambda-function { function-name: 'f', role: 'arn:aws:iam::123456789012:role/r',
        runtime: 'python3.13', handler: 'a.b', code: { zip-file-path: 'in/f' } }";
    for node in ["s3-object { bucket: 'absent', key: 'k', body-path: 'in/f' }", function] {
        let world = world(REGION, &format!("resources: {{ it: aws.{node} }}"));
        world.edit("dev.ub", "{ aws: {", "{ read: ['in'], aws: {");
        world.write("in/other", "");
        world.fails("plan").says("there is no file at this path");
        world.write("in/f", "");
        world.ok("plan");
    }
}
