//! Creates whose answer is lost, and calls that AWS plainly refuses. No stack here has an estate.

use serde_json::{Value, json};

use super::fake::{Answer, Fake};
use super::services::{TRUST, ZIPS};
use super::{boto3, settles};

const REGION: &str = "ap-south-2";

fn vpc(cidr: &str) -> String {
    format!("resources: {{ it: aws.ec2-vpc {{ cidr-block: '{cidr}' }} }}")
}

/// The tags of each VPC with that range.
fn vpcs(cidr: &str) -> Value {
    boto3(
        REGION,
        "ec2",
        &format!(
            "[v.get('Tags', []) for v in c.describe_vpcs()['Vpcs'] if v['CidrBlock'] == '{cidr}']"
        ),
    )
}

#[test]
fn a_vpc_is_found_again_by_its_token_even_after_a_run_that_could_not_look() {
    let fake = Fake::start();
    let world = fake.world(REGION, &vpc("10.1.0.0/16"));
    fake.lose_answer_to("CreateVpc");
    world.fails("up --yes");
    fake.refuse("DescribeVpcs", usize::MAX, || Answer::xml_error(403, "UnauthorizedOperation"));
    world.fails("up --yes");
    fake.follow(|_| None);
    settles(&world);
    assert!(fake.sent("CreateVpc").is_empty());
    assert_eq!(vpcs("10.1.0.0/16"), json!([[]]));
}

#[test]
fn a_twin_that_the_search_showed_too_late_is_deleted() {
    let fake = Fake::start();
    let world = fake.world(REGION, &vpc("10.2.0.0/16"));
    fake.lose_answer_to("CreateVpc");
    world.fails("up --yes");
    let mut blind_searches = 2_u8;
    fake.follow(move |request| {
        blind_searches =
            blind_searches.checked_sub(request.text().contains("Filter.1").then_some(1)?)?;
        Some(Answer::new(200, "<DescribeVpcsResponse><vpcSet/></DescribeVpcsResponse>"))
    });
    settles(&world);
    assert_eq!((fake.sent("CreateVpc").len(), vpcs("10.2.0.0/16")), (1, json!([[]])));
}

#[test]
fn a_destroy_finds_the_vpc_of_a_lost_answer() {
    let fake = Fake::start();
    let world = fake.world(REGION, &vpc("10.3.0.0/16"));
    fake.lose_answer_to("CreateVpc");
    world.fails("up --yes");
    world.ok("destroy --yes");
    assert_eq!(vpcs("10.3.0.0/16"), json!([]));
}

#[test]
fn a_caller_who_may_not_tag_or_untag_still_makes_a_vpc() {
    for (cidr, denied, tags) in
        [("10.4.0.0/16", "TagSpecification", 0), ("10.5.0.0/16", "DeleteTags", 1)]
    {
        let fake = Fake::start();
        fake.follow(move |it| {
            it.text().contains(denied).then(|| Answer::xml_error(403, "UnauthorizedOperation"))
        });
        let world = fake.world(REGION, &vpc(cidr));
        settles(&world);
        assert_eq!(vpcs(cidr)[0].as_array().unwrap().len(), tags);
        world.ok("destroy --yes");
    }
}

#[test]
fn a_group_is_finished_and_not_doubled_with_a_name_or_without() {
    for (description, name) in [("named", "name: 'cut-off'"), ("unnamed", "")] {
        let fake = Fake::start();
        let group = format!(
            "resources: {{ it: aws.ec2-security-group {{ description: '{description}', {name} }} }}"
        );
        let world = fake.world(REGION, &group);
        fake.lose_answer_to("CreateSecurityGroup");
        world.fails("up --yes");
        settles(&world);
        let egress = format!(
            "[g['IpPermissionsEgress'] for g in c.describe_security_groups()['SecurityGroups'] if g['Description'] == '{description}']"
        );
        assert_eq!(boto3(REGION, "ec2", &egress), json!([[]]));
    }
}

/// One of each kind. NAME makes them a test's own.
fn every_kind(name: &str) -> String {
    let allow = "@core.to-json({ Statement: { Effect: 'Allow', Action: 's3:GetObject', Resource: '*' }, Version: '2012-10-17' })";
    let zip = ZIPS[0];
    format!(
        "resources: {{
  vpc: aws.ec2-vpc {{ cidr-block: '10.6.0.0/16' }}
  subnet: aws.ec2-subnet {{ vpc-id: resource.vpc.vpc-id, cidr-block: '10.6.1.0/24', map-public-ip-on-launch: true }}
  group: aws.ec2-security-group {{ name: '{name}', description: 'all', vpc-id: resource.vpc.vpc-id }}
  rule: aws.ec2-security-group-ingress-rule {{ security-group-id: resource.group.id, ip-protocol: 'icmp', cidr-ipv4: '10.0.0.0/8' }}
  role: aws.iam-role {{ role-name: '{name}', assume-role-policy-document: {TRUST} }}
  policy: aws.iam-role-policy {{ role-name: resource.role.role-name, policy-name: 'p', policy-document: {allow} }}
  bucket: aws.s3-bucket {{ bucket: '{name}', lifecycle: {{ rules: [{{ id: 'old', expiration-days: 1 }}] }} }}
  object: aws.s3-object {{ bucket: resource.bucket.bucket, key: 'k', body-content: 'text' }}
  queue: aws.sqs-queue {{ name: '{name}' }}
  table: aws.dynamodb-table {{ name: '{name}', hash-key: 'k', attribute: [{{ name: 'k', type: 'S' }}], ttl: {{ attribute-name: 't' }} }}
  parameter: aws.ssm-parameter {{ name: '{name}', type: 'String', insecure-value: 'v' }}
  function: aws.lambda-function {{
    function-name: '{name}', role: resource.role.arn, runtime: 'python3.13', handler: 'main.run', code: {{ zip-file-content: '{zip}' }}
  }}
}}"
    )
}

#[test]
fn every_kind_is_made_once_and_whole_though_each_answer_is_lost() {
    const CREATES: [&str; 12] = [
        "CreateVpc",
        "CreateSubnet",
        "CreateSecurityGroup",
        "AuthorizeSecurityGroupIngress",
        "CreateRole",
        "PutRolePolicy",
        "PUT /unheard",
        "PUT /unheard/k",
        "CreateQueue",
        "CreateTable",
        "PutParameter",
        "POST /2015-03-31/functions",
    ];
    let fake = Fake::start();
    let world = fake.world(REGION, &every_kind("unheard"));
    fake.follow(|it| {
        CREATES.contains(&&*it.operation).then(|| Answer { status: 0, ..it.pass_on() })
    });
    // Each run gets one layer of the dependencies further.
    for _ in 0..3 {
        world.fails("up --yes").says("no answer from");
    }
    settles(&world);
    assert_eq!(CREATES.map(|operation| fake.sent(operation).len()), [1; 12]);
}

#[test]
fn a_refused_change_leaves_no_doubt_and_a_fault_does() {
    let fake = Fake::start();
    let world = fake.world(REGION, &every_kind("refused"));
    world.ok("up --yes");
    let answer_changes_with = |status, code| {
        fake.follow(move |request| {
            let reads = ["Describe", "Get", "List", "GET", "HEAD"];
            (!reads.iter().any(|verb| request.operation.starts_with(verb)))
                .then(|| Answer::xml_error(status, code))
        });
    };
    answer_changes_with(403, "AccessDenied");
    let source = world.read("factory.ub");
    world.edit("factory.ub", "aws.sqs-queue {", "aws.sqs-queue { delay-seconds: 1,");
    world.edit("factory.ub", "aws.ec2-vpc {", "aws.ec2-vpc { tags: { a: '1' },");
    world.edit(
        "factory.ub",
        "aws.s3-bucket {",
        "aws.s3-bucket { versioning: { status: 'Enabled' },",
    );
    world.edit("factory.ub", "aws.iam-role {", "aws.iam-role { description: 'new',");
    world.edit("factory.ub", "aws.dynamodb-table {", "aws.dynamodb-table { stream-enabled: true,");
    world.edit("factory.ub", "'v'", "'w'");
    world.fails("up --yes").says("AccessDenied");
    world.write("factory.ub", &source);
    world.fails("destroy --yes").says("AccessDenied");
    world.ok("plan").says("No changes.");

    answer_changes_with(500, "InternalError");
    world.edit("factory.ub", "region:", "max-attempts: 1, region:");
    world.fails("destroy --yes").says("InternalError");
    world.run("plan --detailed-exitcode").exits(2);
}
