//! VPCs, subnets, security groups and their rules.

use serde_json::{Value, json};

use super::{boto3, conforms, world};

#[test]
fn every_kind_conforms() {
    let vpc = "vpc: { kind: 'ec2-vpc', create: { cidr-block: '10.1.0.0/16' } }";
    let group =
        "{ kind: 'ec2-security-group', create: { description: 'd', vpc-id: resource.vpc.vpc-id } }";
    // moto drops the description of a rule that names a group.
    let rule = |direction| {
        format!(
            "{direction}: {{
  kind: 'ec2-security-group-{direction}-rule'
  needs: {{ {vpc}, group: {group}, peer: {group} }}
  create: {{ security-group-id: resource.group.id, ip-protocol: '6', from-port: 80, to-port: 80,
    cidr-ipv4: '10.0.0.0/8', description: 'web', tags: {{ a: '1' }} }}
  update: {{ to-port: 81, description: 'more', tags: {{ b: '2' }} }}
  replace: {{ cidr-ipv4: null, description: null, referenced-security-group-id: resource.peer.id }}
}}"
        )
    };
    let (ingress, egress) = (rule("ingress"), rule("egress"));
    // CreateVpc takes no client token, so only a marker finds a VPC whose create was cut off.
    let cases = format!(
        "vpc: {{
  kind: 'ec2-vpc', waive: ['repeatable']
  create: {{ cidr-block: '10.0.0.0/16', tags: {{ a: '1 & <2>', empty: '' }} }}
  update: {{ tags: {{ b: '2' }} }}
  replace: {{ instance-tenancy: 'dedicated' }}
}}
subnet: {{
  kind: 'ec2-subnet', needs: {{ {vpc} }}
  create: {{ vpc-id: resource.vpc.vpc-id, cidr-block: '10.1.1.0/24', map-public-ip-on-launch: true }}
  update: {{ map-public-ip-on-launch: false, tags: {{ a: '1' }} }}
  replace: {{ availability-zone: 'eu-north-1b' }}
}}
named: {{
  kind: 'ec2-security-group'
  create: {{ name: 'web', description: 'one', tags: {{ a: '1' }} }}
  update: {{ revoke-rules-on-delete: true, tags: {{}} }}
  replace: {{ description: 'two' }}
}}
unnamed: {{
  kind: 'ec2-security-group', needs: {{ {vpc} }}
  create: {{ name-prefix: 'web-', description: 'one', vpc-id: resource.vpc.vpc-id }}
}}
{ingress}
{egress}"
    );
    conforms("eu-north-1", &cases);
}

const NETWORK: &str = "resources: {
  vpc: aws.ec2-vpc { cidr-block: '10.7.0.0/16', tags: { Name: 'main', old: 'x' } }
  subnet: aws.ec2-subnet { vpc-id: resource.vpc.vpc-id, cidr-block: '10.7.1.0/24', map-public-ip-on-launch: true }
  group: aws.ec2-security-group { name: 'web', description: 'Web', vpc-id: resource.vpc.vpc-id }
  https: aws.ec2-security-group-ingress-rule {
    security-group-id: resource.group.id, ip-protocol: 'tcp', from-port: 443, to-port: 443, cidr-ipv4: '10.0.0.0/8'
  }
  out: aws.ec2-security-group-egress-rule { security-group-id: resource.group.id, ip-protocol: 'all', cidr-ipv6: '::/0' }
}";

/// The VPCs of [`NETWORK`].
fn vpcs(region: &str) -> Value {
    boto3(
        region,
        "ec2",
        "[v for v in c.describe_vpcs()['Vpcs'] if v['CidrBlock'] == '10.7.0.0/16']",
    )
}

#[test]
fn a_network_is_made_changed_and_destroyed() {
    let region = "ap-northeast-3";
    let world = world(region, NETWORK);
    world.ok("up --yes");
    world.ok("plan").says("No changes.");

    let id = &vpcs(region)[0]["VpcId"];
    let inside = format!("Filters=[{{'Name': 'vpc-id', 'Values': [{id}]}}]");
    let subnets = format!(
        "[(s['CidrBlock'], s['MapPublicIpOnLaunch']) for s in c.describe_subnets({inside})['Subnets']]"
    );
    assert_eq!(boto3(region, "ec2", &subnets), json!([["10.7.1.0/24", true]]));
    let rules = format!(
        "sorted((r['IsEgress'], r['IpProtocol'], r.get('ToPort', -1), r.get('CidrIpv4') or r['CidrIpv6'])
        for g in c.describe_security_groups({inside})['SecurityGroups'] if g['GroupName'] == 'web'
        for r in c.describe_security_group_rules()['SecurityGroupRules'] if r['GroupId'] == g['GroupId'])"
    );
    let expected = |port| json!([[false, "tcp", port, "10.0.0.0/8"], [true, "-1", -1, "::/0"]]);
    assert_eq!(boto3(region, "ec2", &rules), expected(443));

    let tag = "Tags=[{'Key': 'foreign', 'Value': 'y'}]";
    boto3(region, "ec2", &format!("c.create_tags(Resources=[{id}], {tag})"));
    world.edit("factory.ub", "Name: 'main', old: 'x'", "Name: 'other'");
    world.edit("factory.ub", "to-port: 443", "to-port: 444");
    world.ok("up --yes");
    world.ok("plan").says("No changes.");
    assert_eq!(boto3(region, "ec2", &rules), expected(444));
    let tags = format!(
        "{{t['Key']: t['Value'] for t in c.describe_vpcs(VpcIds=[{id}])['Vpcs'][0]['Tags']}}"
    );
    assert_eq!(boto3(region, "ec2", &tags), json!({ "Name": "other", "foreign": "y" }));

    world.ok("destroy --yes");
    assert_eq!(vpcs(region), json!([]));
}

#[test]
fn every_kind_is_found_by_its_marker() {
    let region = "ap-southeast-3";
    let world = world(region, NETWORK);
    world.edit("dev.ub", "stack: {", "stack: {\nestate: 'network'");
    world.ok("up --yes");
    std::fs::remove_dir_all(world.path(".gabion/state")).unwrap();
    world.ok("state recover --yes");
    world.ok("plan").says("No changes.");
    world.ok("destroy --yes");
    assert_eq!(vpcs(region), json!([]));
}
