//! What the host takes from AWS's variables and profiles, for providers, the store and KMS alike.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use gabion_test_servers::{BUCKET, Fault, Proxy, VARIABLES, kms_key, minio, moto};
use serde_json::json;

use super::fake::{Answer, Fake};
use super::{boto3, world, world_at};
use crate::harness::{LOCAL_STATE, World, repository};

const REGION: &str = "us-east-1";
const WHO: &str = "data-sources: { me: aws.sts-caller-identity {} }";

fn with_profile(world: &World, config: &str) {
    world.write("../home/.aws/config", format!("[profile own]\n{config}\n"));
    world.edit("dev.ub", "services:", "profiles: ['own'], services:");
    world.edit("factory.ub", "region:", "profile: 'own', region:");
}

/// A stack with no provider of AWS, under `key`.
fn sealed_with(key: &str, endpoint: &str) -> World {
    let mut world = World::hello();
    world.variables = &VARIABLES;
    world.edit(
        "dev.ub",
        "key-file {}",
        &format!("kms {{ key-id: '{key}', aws: {{ endpoint-url: '{endpoint}' }} }}"),
    );
    world
}

#[test]
fn a_session_of_aws_login_signs_requests() {
    let fake = Fake::start();
    let world = fake.world(REGION, WHO);
    with_profile(&world, "login_session = session\nregion = us-east-1");
    let token = json!({
        "accessToken": {
            "accessKeyId": "logged-in", "secretAccessKey": "dummy", "sessionToken": "dummy",
            "accountId": "123456789012", "expiresAt": "2999-01-01T00:00:00Z"
        },
        "tokenType": "aws_sigv4", "refreshToken": "dummy", "idToken": "dummy", "clientId": "dummy", "dpopKey": "dummy"
    });
    let name = boto3(REGION, "sts", "__import__('hashlib').sha256(b'session').hexdigest()");
    world.write(
        &format!("../home/.aws/login/cache/{}.json", name.as_str().unwrap()),
        token.to_string(),
    );
    world.execute(world.command("plan").env("AWS_ENDPOINT_URL", &fake.url)).exits(0);
    assert!(
        fake.sent("GetCallerIdentity")[0].header("authorization").unwrap().contains("=logged-in/")
    );
}

#[test]
fn a_profile_that_wants_a_code_is_given_a_way_out() {
    let fake = Fake::start();
    fake.refuse("AssumeRole", usize::MAX, || {
        Answer::new(403, "<ErrorResponse><Error><Code>AccessDenied</Code></Error></ErrorResponse>")
    });
    let world = fake.world(REGION, WHO);
    let role =
        "role_arn = arn:aws:iam::123456789012:role/r\nmfa_serial = device\nsource_profile = own";
    with_profile(
        &world,
        &format!("{role}\naws_access_key_id = dummy\naws_secret_access_key = dummy"),
    );
    let run = world.execute(world.command("plan").env("AWS_ENDPOINT_URL", &fake.url));
    run.exits(1).says("mfa_serial").says("aws configure export-credentials");
}

/// Serves moto over TLS, under an authority of its own whose certificate it writes to `ca.pem`.
struct Secure(Child, String);

impl Secure {
    fn start(world: &World) -> Self {
        let mut python = Command::new(repository().join("target/tools/moto/bin/python"));
        python.env_clear().current_dir(world.path("")).args([
            "-c",
            include_str!("tls_front.py"),
            moto(),
        ]);
        let mut child = python.stdout(Stdio::piped()).spawn().unwrap();
        let port = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self(child, format!("https://127.0.0.1:{port}"))
    }
}

impl Drop for Secure {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

#[test]
fn a_ca_bundle_is_trusted_by_every_client() {
    let world = world(REGION, WHO);
    let server = Secure::start(&world);
    let role = "arn:aws:iam::123456789012:role/trusting";
    let aws = format!(
        "aws: {{ endpoint-url: '{}', max-attempts: 1, assume-role: {{ role-arn: '{role}' }} }}",
        server.1
    );
    boto3(REGION, "s3", "c.create_bucket(Bucket='over-tls')");
    world.edit("dev.ub", moto(), &server.1);
    world.edit(
        "dev.ub",
        LOCAL_STATE,
        &format!("factory: {{ name: 'app' }}\nstate: s3 {{ bucket: 'over-tls', {aws} }}"),
    );
    world.edit("dev.ub", "key-file {}", &format!("kms {{ key-id: '{}', {aws} }}", kms_key()));
    let up = |bundle: &str| world.execute(world.command("up --yes").env("AWS_CA_BUNDLE", bundle));
    up("").exits(1).says("certificate");
    up("ca.pem").exits(0);

    world.write("../home/.aws/config", "[default]\nca_bundle = ca.pem\n");
    world.execute(world.command("up --yes").env("AWS_PROFILE", "default")).exits(0);
    let plain = world_at(&server.1, REGION, WHO);
    let run = plain.execute(plain.command("plan").env("AWS_CA_BUNDLE", "dev.ub"));
    run.exits(1).says("cannot use the CA bundle dev.ub");
}

#[test]
fn every_write_of_the_store_has_the_checksum_that_object_lock_demands() {
    let proxy = Proxy::to(minio());
    proxy.follow(|request| {
        match request.method() == "PUT" && !request.headers().contains_key("x-amz-checksum-sha256")
        {
            true => Fault::DropRequest,
            false => Fault::None,
        }
    });
    let mut world = World::hello();
    world.variables = &VARIABLES;
    let store = format!(
        "s3 {{ bucket: '{BUCKET}', prefix: 'locked', aws: {{ endpoint-url: '{}', max-attempts: 1 }} }}",
        proxy.url
    );
    world.edit("dev.ub", "local {\n    path: '.gabion/state'\n  }", &store);
    world.ok("up --yes");
    assert!(proxy.take_count() > 0);
}

#[test]
fn state_opens_after_its_alias_has_moved_and_a_rekey_frees_the_old_key() {
    let kms = |call: String| boto3(REGION, "kms", &call);
    let (old, new) = (kms_key(), kms_key());
    kms(format!("c.create_alias(AliasName='alias/moved', TargetKeyId='{old}')"));
    let fake = Fake::start();
    let world = sealed_with("alias/moved", &fake.url);
    world.ok("up --yes");
    kms(format!("c.update_alias(AliasName='alias/moved', TargetKeyId='{new}')"));
    // moto has another code for this than KMS.
    fake.follow(|request| {
        let answer = (request.operation == "Decrypt").then(|| request.pass_on())?;
        Some(if answer.status == 200 {
            answer
        } else {
            Answer::json_error("IncorrectKeyException", "")
        })
    });
    world.ok("plan").says("No changes.");
    world.ok("state rekey");
    kms(format!("c.disable_key(KeyId='{old}')"));
    world.ok("state verify");
}

#[test]
fn an_alias_opens_nothing_of_another_alias_or_of_another_accounts_key() {
    let kms = |call: String| boto3(REGION, "kms", &call);
    for alias in ["first", "second"] {
        kms(format!("c.create_alias(AliasName='alias/{alias}', TargetKeyId='{}')", kms_key()));
    }
    let fake = Fake::start();
    let world = sealed_with("alias/first", &fake.url);
    world.ok("up --yes");
    world.edit("dev.ub", "alias/first", "alias/second");
    world.fails("plan");

    world.edit("dev.ub", "alias/second", "alias/first");
    fake.follow(|request| {
        let body = (request.operation == "Decrypt").then(|| request.json())?;
        Some(match body.get("KeyId") {
            Some(_) => Answer::json_error("IncorrectKeyException", ""),
            None => request.pass_on().with_text(|it| it.replace("123456789012", "666666666666")),
        })
    });
    world.fails("plan").says("another key");
}
