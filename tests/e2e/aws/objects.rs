//! Objects in buckets.

use serde_json::{Value, json};

use super::fake::{Answer, Fake};
use super::{boto3, settles, world};

const REGION: &str = "us-east-1";

fn page(bucket: &str) -> String {
    format!(
        "resources: {{ it: aws.s3-object {{ bucket: '{bucket}', key: 'page', body-content: 'one', content-type: 'text/plain' }} }}"
    )
}

/// `O` in `call` stands for the arguments that name the object.
fn s3(bucket: &str, call: &str) -> Value {
    boto3(REGION, "s3", &call.replace("(O", &format!("(Bucket='{bucket}', Key='page'")))
}

fn create_bucket(name: &str) {
    s3(name, &format!("c.create_bucket(Bucket='{name}')"));
}

#[test]
fn an_upload_keeps_what_the_kind_cannot_express() {
    create_bucket("assets");
    let more = "ContentEncoding='gzip', ContentDisposition='inline', ContentLanguage='sv', \
        StorageClass='STANDARD_IA', WebsiteRedirectLocation='/new', ServerSideEncryption='aws:kms', \
        SSEKMSKeyId='own-key', ACL='public-read', ContentType='text/plain'";
    s3("assets", &format!("c.put_object(O, Body=b'one', {more})"));
    let kept = "[c.head_object(O).get(name) for name in ['ContentEncoding', 'ContentDisposition', \
        'ContentLanguage', 'StorageClass', 'WebsiteRedirectLocation', 'SSEKMSKeyId']], \
        sorted(grant['Permission'] for grant in c.get_object_acl(O)['Grants'])";
    let expected = json!([
        ["gzip", "inline", "sv", "STANDARD_IA", "/new", "own-key"],
        ["FULL_CONTROL", "READ"]
    ]);
    let fake = Fake::start();
    let world = fake.world(REGION, &page("assets"));
    world.ok("state import resource.it assets/page");
    world.ok("plan").says("No changes.");

    world.edit("factory.ub", "'one'", "'two'");
    fake.refuse("GET /assets/page?acl", 1, || Answer::xml_error(403, "AccessDenied"));
    world.fails("up --yes").says("would drop the object's ACL");
    settles(&world);
    assert_eq!(s3("assets", kept), expected);
    assert_eq!(s3("assets", "c.get_object(O)['Body'].read().decode()"), "two");
}

#[test]
fn a_caller_who_may_not_decrypt_still_plans_and_uploads() {
    create_bucket("sealed");
    let fake = Fake::start();
    fake.follow(|request| {
        if request.header("x-amz-checksum-mode").is_some() {
            return Some(Answer::new(403, ""));
        }
        let mut answer = request.operation.starts_with("HEAD").then(|| request.pass_on())?;
        answer.headers.remove("x-amz-checksum-sha256");
        Some(answer)
    });
    let world = fake.world(REGION, &page("sealed"));
    settles(&world);
    s3("sealed", "c.put_object(O, Body=b'defaced', ContentType='text/plain')");
    settles(&world);
    assert_eq!(s3("sealed", "c.get_object(O)['Body'].read().decode()"), "one");
}

#[test]
fn an_upload_that_races_another_is_repeated() {
    create_bucket("raced");
    let fake = Fake::start();
    fake.refuse("PUT /raced/page", 1, || Answer::xml_error(409, "ConditionalRequestConflict"));
    settles(&fake.world(REGION, &page("raced")));
}

#[test]
fn objects_come_back_with_their_bucket_unless_protected() {
    let world = world(
        REGION,
        "resources: {
  site: aws.s3-bucket { bucket: 'renewed', empty-on-destroy: true }
  it: aws.s3-object { bucket: resource.site.bucket, key: 'page', body-content: 'one' }
}",
    );
    world.ok("up --yes");
    world.ok("up --yes --replace resource.site").says("2 to replace");
    assert_eq!(s3("renewed", "c.get_object(O)['Body'].read().decode()"), "one");
    world.edit("factory.ub", "key:", "@protect: true, key:");
    world.fails("plan --replace resource.site").says("it is protected");
}
