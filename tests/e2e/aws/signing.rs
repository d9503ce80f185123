//! What the host signs for a provider, and what it refuses. The provider here sends whatever it is told.

use std::process::Command;

use gabion_test_servers::{BUCKET, Fault, Proxy, SECRET_KEY, VARIABLES, minio, moto, strict_moto};

use crate::harness::{LOCAL_STATE, Run, World, component, repository};

const WHO: &str = "service: 'sts', operation: 'GetCallerIdentity', body: 'Version=2011-06-15'";
const QUEUES: &str = "service: 'sqs', operation: 'ListQueues', body: '{}'";
const ACCOUNT: &str = "headers: { x-amz-account-id: '123456789012' }";
const SERVICES: &str = "services: ['dynamodb', 'ec2', 'iam', 'lambda', 's3', 'sqs', 'ssm', 'sts']";

fn caller(aws: &str) -> World {
    let mut world = World::empty();
    world.variables = &VARIABLES;
    world.write("caller.wasm", component("caller"));
    let grants = match aws {
        "" => String::new(),
        _ => format!("grants: {{ './caller.wasm': {{ aws: {{ {aws} }} }} }}"),
    };
    world.write(
        "dev.ub",
        format!("stack: {{\n{grants}\n{LOCAL_STATE}\nencryption: key-file {{}}\n}}\n"),
    );
    world
}

fn caller_at(endpoint: &str) -> World {
    caller(&format!("{SERVICES}, endpoint: '{endpoint}'"))
}

/// Makes the factory one call, in the block `data-sources` or `actions`.
fn declare(world: &World, block: &str, call: &str) {
    let (node, trigger) = match block {
        "actions" => ("action", "@trigger: 'always', "),
        _ => ("data-source", ""),
    };
    let outputs = ["status", "body", "found"]
        .map(|name| format!("{name}: {{ value: {node}.it.{name} }}"))
        .join("\n");
    world.write(
        "factory.ub",
        format!(
            "factory: {{\nimports: {{ c: './caller.wasm' }}\n\
             {block}: {{ it: c.call {{ {trigger}{call} }} }}\noutputs: {{\n{outputs}\n}}\n}}\n"
        ),
    );
}

/// Whatever the grant says, a request that is sent stays on this machine.
fn run(world: &World, arguments: &str, variables: &[(&str, &str)]) -> Run {
    let mut command = world.command(arguments);
    world.execute(command.env("AWS_ENDPOINT_URL", moto()).envs(variables.iter().copied()))
}

fn plan(world: &World, call: &str) -> Run {
    declare(world, "data-sources", call);
    run(world, "plan", &[])
}

fn apply(world: &World, call: &str, variables: &[(&str, &str)]) -> Run {
    declare(world, "actions", call);
    run(world, "up --yes", variables)
}

fn s3(operation: &str, method: &str, path: &str, more: &str) -> String {
    format!("service: 's3', operation: '{operation}', method: '{method}', path: '{path}', {more}")
}

#[test]
fn a_denial_gives_the_line_that_allows_the_call() {
    let proxy = Proxy::to(moto());
    let (url, role) = (&proxy.url, "arn:aws:iam::123456789012:role/deploy");
    let held = "services: ['sts'], regions: ['us-east-1']";
    for (grant, call, needed) in [
        ("", WHO.to_owned(), "services: ['sts']".to_owned()),
        ("services: ['sts']", QUEUES.to_owned(), "services: ['sts', 'sqs']".to_owned()),
        (
            held,
            format!("{WHO}, region: 'eu-west-1'"),
            "services: ['sts'], regions: ['us-east-1', 'eu-west-1']".to_owned(),
        ),
        (held, format!("{WHO}, profile: 'other'"), format!("{held}, profiles: ['other']")),
        (held, format!("{WHO}, role: '{role}'"), format!("{held}, roles: ['{role}']")),
        (held, format!("{WHO}, endpoint: '{url}/'"), format!("{held}, endpoint: '{url}'")),
    ] {
        let line = format!("grants: {{ './caller.wasm': {{ aws: {{ {needed} }} }} }}");
        let attempt = |grant| {
            let world = caller(grant);
            let keys = "[other]\naws_access_key_id=other\naws_secret_access_key=dummy\n";
            world.write("../home/.aws/credentials", keys);
            world.write("../home/.aws/config", "[profile other]\nregion=us-east-1\n");
            declare(&world, "data-sources", &call);
            run(&world, "plan", &[("AWS_ENDPOINT_URL", url)])
        };
        attempt(grant).exits(1).says("has no grant to call").says(&line);
        assert_eq!(proxy.take_count(), 0, "{call}");
        attempt(&needed).exits(0);
        assert!(proxy.take_count() > 0, "{call}");
    }
}

#[test]
fn the_region_of_the_environment_must_be_granted_too() {
    let world = caller("services: ['sts'], regions: ['eu-west-1']");
    plan(&world, WHO).exits(1).says("'sts:GetCallerIdentity' in 'us-east-1'");
    run(&world, "plan --allow-all", &[]).exits(0);
}

#[test]
fn a_request_cannot_pass_for_another() {
    let proxy = Proxy::to(moto());
    let world = caller_at(&proxy.url);
    let vpcs = "service: 'ec2', operation: 'DescribeVpcs'";
    let ssm = |operation, members| {
        format!("service: 'ssm', operation: '{operation}', body: '{{{members}}}'")
    };
    let lambda = "service: 'lambda', operation: 'GetFunction', method: 'GET'";
    for (call, complaint) in [
        (format!("{WHO}, region: 'example.invalid/'"), "is not a region"),
        (format!("{WHO}, region: 's3-us-west-2'"), "is not a region"),
        (format!("{WHO}, headers: {{ 'Host': 'localhost' }}"), "may not set the header"),
        (format!("{WHO}, headers: {{ 'Authorization': 'x' }}"), "may not set the header"),
        (format!("{QUEUES}, headers: {{ 'X-Amz-Target': 'x' }}"), "may not set the header"),
        (format!("{vpcs}, body: '%41ction=CreateVpc'"), "may not set the parameter"),
        (format!("{vpcs}, query: {{ 'Action': 'CreateVpc' }}"), "with no query"),
        ("service: 'ec2', operation: 'Describe&Action=X'".into(), "not the name of an operation"),
        (s3("GetObject", "DELETE", "/a/b", ""), "GetObject is GET"),
        (s3("GetObject", "GET", "/a/", ""), "GetObject is GET"),
        (s3("GetObject", "GET", "/a/%2E%2E/b/c", ""), "a path starts with"),
        (s3("GetObject", "GET", "/a/b", "query: { acl: '' }"), "has no parameter"),
        (s3("GetBucketTagging", "GET", "/a", ""), "needs the parameter"),
        (s3("PutObject", "PUT", "/a/b", "headers: { 'x-amz-copy-source': 'c/d' }"), "may not set"),
        (s3("CreateSession", "GET", "/a", ""), "does not sign that operation"),
        (format!("{lambda}, path: '/2015-03-31/functions/f/policy'"), "GetFunction is GET"),
        ("service: 'kms', operation: 'Decrypt'".into(), "does not sign for that service"),
        ("service: 'sts', operation: 'GetSessionToken'".into(), "it returns credentials"),
        ("service: 'sts', operation: 'AssumeRole'".into(), "it returns credentials"),
        ("service: 'iam', operation: 'CreateAccessKey'".into(), "it returns credentials"),
        ("service: 'ec2', operation: 'DescribeVpnConnections'".into(), "it returns credentials"),
        (ssm("GetParameter", r#""Name": "/aws/reference/secretsmanager/a""#), "Secrets Manager"),
        (
            ssm("GetParameters", r#""Names": ["a", " /AWS/reference/SecretsManager/a"]"#),
            "Secrets Manager",
        ),
        (s3("TagResource", "POST", "/v20180820/tags/arn:aws:s3:::a", ""), "must be 12 digits"),
        (
            s3("TagResource", "POST", "/v20180820/tags/arn:aws:s3:a:b:c", ACCOUNT),
            "only the tagging of buckets",
        ),
    ] {
        declare(&world, "actions", &call);
        run(&world, "up --yes --allow-all", &[]).exits(1).says(complaint);
    }
    assert_eq!(proxy.take_count(), 0);
}

#[test]
fn a_plan_passes_only_reading_operations() {
    let proxy = Proxy::to(moto());
    let world = caller_at(&proxy.url);
    let create = r#"service: 'sqs', operation: 'CreateQueue', body: '{"QueueName": "signing"}'"#;
    for call in [create, &s3("DeleteBucket", "DELETE", "/signing", "")] {
        plan(&world, call).exits(1).says("nothing may be changed while planning");
    }
    assert_eq!(proxy.take_count(), 0);
    plan(&world, QUEUES).exits(0);
    proxy.follow(|_| Fault::Accept);
    for (service, operation) in [
        ("dynamodb", "TransactGetItems"),
        ("iam", "SimulateCustomPolicy"),
        ("ec2", "SearchTransitGatewayRoutes"),
    ] {
        plan(&world, &format!("service: '{service}', operation: '{operation}'")).exits(0);
    }
    proxy.follow(|_| Fault::None);
    apply(&world, &format!("{create}, region: 'ca-west-1'"), &[]).exits(0).says("status: 200");
}

#[test]
fn a_change_whose_answer_is_lost_is_sent_once() {
    let proxy = Proxy::to(moto());
    proxy.follow(|_| Fault::DropRequest);
    let call = "service: 'sqs', operation: 'CreateQueue', body: '{}'";
    apply(&caller_at(&proxy.url), call, &[]).exits(1).says("no answer from");
    assert_eq!(proxy.take_count(), 1);
}

#[test]
fn the_stacks_own_state_is_out_of_reach() {
    let (world, url) = (caller_at(minio()), minio());
    let store = format!(
        "state: s3 {{ bucket: '{BUCKET}', prefix: 'signing', aws: {{ endpoint-url: '{url}' }} }}"
    );
    world.edit("dev.ub", LOCAL_STATE, &format!("factory: {{ name: 'app' }}\n{store}"));
    for call in [
        s3("GetObject", "GET", "/state/signing/a", ""),
        s3("PutObject", "PUT", "/state//%73igning%2Fa", ""),
        s3("ListObjectsV2", "GET", "/state", "query: { list-type: '2' }"),
        s3("DeleteObjects", "POST", "/state", "query: { delete: '' }"),
        s3("DeleteBucket", "DELETE", "/state/", ""),
        s3("TagResource", "POST", "/v20180820/tags/arn:aws:s3:::state", ACCOUNT),
    ] {
        apply(&world, &call, &[]).exits(1).says("where this project's state is kept");
    }
    let beside = s3("PutObject", "PUT", "/state/signing-not/a", "");
    apply(&world, &beside, &[]).exits(0).says("status: 200");
}

#[test]
fn a_saved_plan_needs_its_grant_at_apply() {
    let world = caller(&format!("services: ['sts', 'sqs'], endpoint: '{}'", moto()));
    declare(&world, "actions", WHO);
    run(&world, "plan -o saved", &[]).exits(0).says("aws: { services: ['sts', 'sqs'], endpoint");
    let stack = world.read("dev.ub");
    for (old, new) in [(", 'sqs'", ""), ("endpoint", "regions: ['us-east-1'], endpoint")] {
        world.write("dev.ub", stack.replace(old, new));
        run(&world, "apply saved", &[]).exits(1).says("aws: { services: ['sts', 'sqs']");
    }
    world.write("dev.ub", stack);
    run(&world, "apply saved", &[]).exits(0).says("status: 200");
}

#[test]
fn mistakes_in_the_grant_are_reported() {
    let world =
        caller("services: ['kms'], regions: [], endpoint: 'http://user@localhost', role: 'x'");
    (plan(&world, WHO).exits(1))
        .says("services[0]: it is not one of the services")
        .says("the list is empty")
        .says("with no user or query")
        .says("there is no field 'role'");
}

#[test]
fn minio_verifies_the_signatures_of_s3() {
    let world = caller_at(minio());
    let key = "/signing/a%20b/%C3%A9+%25=(1).txt";
    let list = "query: { list-type: '2', prefix: 'a b/é+' }";
    for (call, answer) in [
        (s3("CreateBucket", "PUT", "/signing", ""), "status: 200"),
        (s3("PutObject", "PUT", key, "body: 'hi', headers: { x-amz-meta-a: 'b  c' }"), "body: ''"),
        (s3("GetObject", "GET", key, ""), "body: 'hi'"),
        (s3("GetObjectTagging", "GET", key, "query: { tagging: '' }"), "<Tagging"),
        (s3("ListObjectsV2", "GET", "/signing", list), "<KeyCount>1<"),
    ] {
        apply(&world, &call, &[]).exits(0).says("status: 200").says(answer);
    }
    let wrong = [("AWS_SECRET_ACCESS_KEY", "wrong")];
    apply(&world, &s3("GetObject", "GET", key, ""), &wrong).says("SignatureDoesNotMatch");
}

#[test]
fn moto_verifies_the_signatures_of_the_query_and_json_protocols() {
    const SCRIPT: &str = "import boto3, json, sys
c = boto3.client('iam', region_name='us-east-1', endpoint_url=sys.argv[1])
policy = lambda **more: json.dumps({'Version': '2012-10-17', 'Statement': [{'Effect': 'Allow', **more}]})
anything = dict(PolicyName='all', PolicyDocument=policy(Action='*', Resource='*'))
c.create_user(UserName='me')
c.put_user_policy(UserName='me', **anything)
c.create_role(RoleName='deploy', AssumeRolePolicyDocument=policy(Action='sts:AssumeRole', Principal={'AWS': '*'}))
c.put_role_policy(RoleName='deploy', **anything)
key = c.create_access_key(UserName='me')['AccessKey']
print(key['AccessKeyId'], key['SecretAccessKey'], end='')";
    let (url, role) = (strict_moto(), "arn:aws:iam::123456789012:role/deploy");
    let world = caller(&format!("{SERVICES}, roles: ['{role}'], endpoint: '{url}'"));
    let mut python = Command::new(repository().join("target/tools/moto/bin/python"));
    python.env_clear().env("HOME", world.path("")).envs(VARIABLES).args(["-c", SCRIPT, url]);
    let keys = String::from_utf8(python.output().unwrap().stdout).unwrap();
    let (id, secret) = keys.split_once(' ').unwrap();
    let keys = |secret| [("AWS_ACCESS_KEY_ID", id), ("AWS_SECRET_ACCESS_KEY", secret)];

    for call in [
        WHO,
        QUEUES,
        "service: 'ec2', operation: 'DescribeVpcs', body: 'Version=2016-11-15'",
        "service: 'iam', operation: 'ListRoles', region: 'eu-west-1', body: 'Version=2010-05-08'",
        "service: 'dynamodb', operation: 'ListTables', body: '{}'",
        "service: 'ssm', operation: 'DescribeParameters', body: '{}'",
    ] {
        apply(&world, call, &keys(secret)).exits(0).says("status: 200");
        apply(&world, call, &keys("wrong")).exits(0).says("status: 4");
    }
    let as_role = format!("{WHO}, role: '{role}'");
    apply(&world, &as_role, &keys(secret)).exits(0).says("assumed-role/deploy/gabion");
}

#[test]
fn the_secret_key_is_nowhere_in_the_guests_memory() {
    let (token, in_file, public) = ("dummy-session-token", "dummy-secret-in-a-file", "no-secret");
    let world = caller_at(moto());
    world.write("../home/.aws/credentials", format!("[a]\naws_secret_access_key={in_file}\n"));
    // The last two show that the search finds what is there: a variable, and the answer's text.
    let sought = [SECRET_KEY, token, in_file, public, "GetCallerIdentityResponse"];
    let backwards = sought.map(|text| format!("'{}'", text.chars().rev().collect::<String>()));
    let call = format!(
        "{WHO}, variables: ['PUBLIC'], files: ['{}'], backwards: [{}]",
        world.path("../home/.aws/credentials").display(),
        backwards.join(", ")
    );
    declare(&world, "actions", &call);
    let variables = [("AWS_SESSION_TOKEN", token), ("PUBLIC", public)];
    (run(&world, "up --yes --allow-all", &variables).exits(0))
        .says("status: 200")
        .says("found: [false, false, false, true, true]");
}

#[test]
fn another_spelling_of_an_import_plans_nothing() {
    let vpc = "resources: { main: aws.ec2-vpc { cidr-block: '10.9.0.0/16' } }";
    let world = super::world("ap-east-1", vpc);
    world.ok("up --yes");
    let alias = "'github.com/cloudboss/unobin-library-aws//service/ec2'";
    world.edit("factory.ub", "'gabion:aws'", alias);
    world.edit("factory.ub", "aws.ec2-vpc", "aws.vpc");
    world.edit("dev.ub", "'gabion:aws'", alias);
    world.ok("plan").says("No changes");
}
