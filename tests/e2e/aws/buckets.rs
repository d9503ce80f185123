//! Buckets and their settings.

use serde_json::{Value, json};

use super::fake::{Answer, Fake};
use super::{boto3, changed_inputs, settles, world};

const REGION: &str = "eu-west-1";

fn bucket(name: &str, more: &str) -> String {
    format!("resources: {{ it: aws.s3-bucket {{ bucket: '{name}', {more} }} }}")
}

/// `B` in `call` stands for the argument that names the bucket.
fn s3(name: &str, call: &str) -> Value {
    boto3(REGION, "s3", &call.replace("(B", &format!("(Bucket='{name}'")))
}

#[test]
fn object_lock_is_turned_on_in_place_and_never_off() {
    let world = world(REGION, &bucket("locked", "empty-on-destroy: true"));
    world.ok("up --yes");
    world.edit("factory.ub", "empty-on", "object-lock-enabled: true, empty-on");
    world.ok("plan").says("0 to replace");
    settles(&world);
    let lock = s3("locked", "c.get_object_lock_configuration(B)['ObjectLockConfiguration']");
    assert_eq!(lock["ObjectLockEnabled"], "Enabled");

    world.edit("factory.ub", "object-lock-enabled: true,", "");
    world.fails("plan").says("S3 never turns off");
}

#[test]
fn a_lock_that_was_enabled_outside_keeps_its_retention() {
    let world = world(REGION, &bucket("retained", "versioning: { status: 'Enabled' }"));
    world.ok("up --yes");
    let lock = "{'ObjectLockEnabled': 'Enabled', 'Rule': {'DefaultRetention': {'Mode': 'GOVERNANCE', 'Days': 3}}}";
    s3("retained", &format!("c.put_object_lock_configuration(B, ObjectLockConfiguration={lock})"));
    world.fails("plan").says("write object-lock-enabled: true");
    world.edit("factory.ub", "versioning", "object-lock-enabled: true, versioning");
    settles(&world);
    let lock = s3("retained", "c.get_object_lock_configuration(B)['ObjectLockConfiguration']");
    assert_eq!(lock["Rule"]["DefaultRetention"]["Days"], 3);
}

#[test]
fn a_caller_with_only_the_older_rights_tags_a_new_bucket() {
    let fake = Fake::start();
    fake.follow(|request| {
        let tags_at_creation =
            request.operation == "PUT /older" && request.text().contains("<Tags>");
        (tags_at_creation || request.operation.contains("/v20180820/"))
            .then(|| Answer::xml_error(403, "AccessDenied"))
    });
    settles(&fake.world(REGION, &bucket("older", "tags: { a: '1' }")));
    assert_eq!(
        s3("older", "c.get_bucket_tagging(B)['TagSet']"),
        json!([{ "Key": "a", "Value": "1" }])
    );
    // CreateBucket takes no checksum.
    let creates = fake.sent("PUT /older");
    assert!(
        creates.len() == 2 && creates.iter().all(|it| it.header("x-amz-checksum-sha256").is_none())
    );
}

#[test]
fn tags_change_one_by_one_where_the_whole_set_is_refused() {
    let fake = Fake::start();
    let world = fake.world(REGION, &bucket("by-attribute", "tags: { a: '1', b: '2' }"));
    world.ok("up --yes");
    fake.follow(|request| {
        let is_write = !request.operation.starts_with("GET");
        (is_write && request.operation.ends_with("?tagging"))
            .then(|| Answer::xml_error(400, "BadRequest"))
    });
    world.edit("factory.ub", "a: '1', b: '2'", "b: '3'");
    settles(&world);
    let tags = s3("by-attribute", "c.get_bucket_tagging(B)['TagSet']");
    assert_eq!(tags, json!([{ "Key": "b", "Value": "3" }]));
    let sent = fake.sent("POST /v20180820/tags/arn%3Aaws%3As3%3A%3A%3Aby-attribute");
    assert_eq!(sent[0].header("x-amz-account-id"), Some("123456789012"));
}

#[test]
fn a_bucket_moves_to_another_region_only_under_another_name() {
    let world = world(REGION, &bucket("rooted", ""));
    world.ok("up --yes");
    world.edit("factory.ub", REGION, "eu-west-2");
    world.fails("plan").says("rooted is in eu-west-1").says("choose another name");
    world.edit("factory.ub", "rooted", "uprooted");
    world.ok("plan").says("1 to replace");
    settles(&world);
}

#[test]
fn a_name_that_another_account_may_have_is_explained() {
    let fake = Fake::start();
    fake.refuse("HEAD /popular", usize::MAX, || Answer::new(403, ""));
    fake.world(REGION, &bucket("popular", ""))
        .fails("up --yes")
        .says("another account has the name popular");
}

#[test]
fn an_account_regional_name_is_made_in_that_namespace() {
    let fake = Fake::start();
    for (name, namespace) in
        [("own-123456789012-eu-west-1-an", Some("account-regional")), ("shared-123456789012", None)]
    {
        fake.world(REGION, &bucket(name, "")).ok("up --yes");
        assert_eq!(
            fake.sent(&format!("PUT /{name}"))[0].header("x-amz-bucket-namespace"),
            namespace
        );
    }
}

#[test]
fn what_a_lifecycle_rule_cannot_hold_is_left_alone() {
    let own = "lifecycle: { rules: [{ id: 'own', prefix: 'logs/', expiration-days: 90 }] }";
    let fake = Fake::start();
    let world = fake.world(REGION, &bucket("richer", own));
    world.ok("up --yes");
    let cold = json!([{ "Days": 30, "StorageClass": "GLACIER" }]);
    let filter = json!({ "And": { "Prefix": "logs/", "Tags": [{ "Key": "a", "Value": "b" }] } });
    let theirs = json!({
        "ID": "theirs", "Status": "Enabled", "Filter": { "Tag": { "Key": "c", "Value": "d" } },
        "Expiration": { "Days": 5 }
    });
    let mut enriched = json!({
        "ID": "own", "Status": "Enabled", "Filter": filter, "Transitions": cold, "Expiration": { "Days": 90 }
    });
    let rules = json!({ "Rules": [enriched, theirs] });
    s3(
        "richer",
        &format!("c.put_bucket_lifecycle_configuration(B, LifecycleConfiguration={rules})"),
    );
    world.ok("plan").says("No changes.");

    const SIZE: &str = "x-amz-transition-default-minimum-object-size";
    fake.follow(|request| {
        let mut answer =
            (request.operation == "GET /richer?lifecycle").then(|| request.pass_on())?;
        answer.headers.insert(SIZE, "varies_by_storage_class".parse().unwrap());
        Some(answer)
    });
    let live = || s3("richer", "c.get_bucket_lifecycle_configuration(B)['Rules']");
    world.edit("factory.ub", "days: 90", "days: 60");
    settles(&world);
    enriched["Expiration"]["Days"] = json!(60);
    assert_eq!(live(), json!([enriched, theirs]));
    assert_eq!(fake.sent("PUT /richer?lifecycle")[0].header(SIZE), Some("varies_by_storage_class"));

    world.edit("factory.ub", &own.replace("90", "60"), "");
    settles(&world);
    enriched.as_object_mut().unwrap().remove("Expiration");
    assert_eq!(live(), json!([enriched, theirs]));
}

#[test]
fn an_expiration_of_another_form_is_not_overwritten() {
    let world = world(REGION, &bucket("dated", ""));
    world.ok("up --yes");
    let rule = "{'ID': 'end', 'Status': 'Enabled', 'Filter': {'Prefix': ''}, 'Expiration': {'Date': '2040-01-01'}}";
    s3(
        "dated",
        &format!(
            "c.put_bucket_lifecycle_configuration(B, LifecycleConfiguration={{'Rules': [{rule}]}})"
        ),
    );
    world.ok("plan").says("No changes.");
    world.edit(
        "factory.ub",
        "'dated',",
        "'dated', lifecycle: { rules: [{ id: 'end', expiration-days: 1 }] }",
    );
    world.fails("plan").says("an expiration of another form");
}

#[test]
fn a_new_cipher_keeps_the_blocked_ones() {
    const BLOCKED: &str =
        "<BlockedEncryptionTypes><EncryptionType>SSE-C</EncryptionType></BlockedEncryptionTypes>";
    let fake = Fake::start();
    let world = fake.world(REGION, &bucket("blocking", "encryption: { sse-algorithm: 'aws:kms' }"));
    world.ok("up --yes");
    fake.follow(|request| {
        let answer =
            (request.operation == "GET /blocking?encryption").then(|| request.pass_on())?;
        Some(answer.with_text(|it| match it.contains("Blocked") {
            true => it,
            false => it.replace("</Rule>", &format!("{BLOCKED}</Rule>")),
        }))
    });
    world.edit("factory.ub", "aws:kms", "AES256");
    settles(&world);
    assert!(fake.sent("PUT /blocking?encryption")[0].text().contains(BLOCKED));
}

#[test]
fn an_apply_makes_the_changes_that_its_step_names_and_no_other() {
    s3(
        "taken-in",
        &format!(
            "c.create_bucket(B, CreateBucketConfiguration={{'LocationConstraint': '{REGION}'}})"
        ),
    );
    let enable = "c.put_bucket_versioning(B, VersioningConfiguration={'Status': 'Enabled'})";
    let status = || s3("taken-in", "c.get_bucket_versioning(B)['Status']");
    s3("taken-in", enable);
    let world = world(REGION, &bucket("taken-in", ""));
    world.ok("state import resource.it taken-in");
    assert_eq!(changed_inputs(&world), json!(["public-access-block", "versioning"]));
    settles(&world);
    assert_eq!(status(), "Suspended");

    world.edit("factory.ub", "'taken-in',", "'taken-in', tags: { a: '1' }");
    world.ok("plan -o saved");
    s3("taken-in", enable);
    world.ok("apply saved");
    assert_eq!(status(), "Enabled");
}

#[test]
fn a_bucket_with_odd_keys_is_emptied_and_a_race_is_sat_out() {
    let fake = Fake::start();
    let world = fake.world(REGION, &bucket("odd", "empty-on-destroy: true"));
    world.ok("up --yes");
    s3("odd", "[c.put_object(B, Key=key, Body=b'') for key in ['a\\x01b', 'c d+e']]");
    // moto cannot list these keys, so the first listing is given as S3 would encode it.
    let (mut is_listed, mut has_raced) = (false, false);
    fake.follow(move |request| match &*request.operation {
        "GET /odd?versions" if !std::mem::replace(&mut is_listed, true) => {
            assert!(request.uri.query()?.contains("encoding-type=url"));
            let versions = ["a%01b", "c+d%2Be"].map(|key| {
                format!("<Version><Key>{key}</Key><VersionId>null</VersionId></Version>")
            });
            Some(Answer::new(
                200,
                format!("<List><EncodingType>url</EncodingType>{}</List>", versions.concat()),
            ))
        }
        "DELETE /odd" if !std::mem::replace(&mut has_raced, true) => {
            Some(Answer::xml_error(409, "OperationAborted"))
        }
        _ => None,
    });
    world.ok("destroy --yes");
    assert_eq!(fake.sent("POST /odd?delete").len(), 1);
    assert_eq!(s3("", "'odd' in [it['Name'] for it in c.list_buckets()['Buckets']]"), false);
}

#[test]
fn the_delete_of_a_replacement_goes_by_todays_empty_on_destroy() {
    let world = world(REGION, &bucket("terms-old", "empty-on-destroy: true"));
    world.ok("up --yes");
    s3("terms-old", "c.put_object(B, Key='kept')['ETag']");
    world.edit("factory.ub", "terms-old', empty-on-destroy: true", "terms-new'");
    world.fails("up --yes");
    assert_eq!(s3("terms-old", "c.list_objects_v2(B)['KeyCount']"), 1);
    world.edit("factory.ub", "terms-new'", "terms-new', empty-on-destroy: true");
    settles(&world);
}
