//! `gabion:aws`: networks, storage, queues, roles and functions on AWS.
//!
//! It never sees a credential: the host signs and sends each request. After a change here or in
//! the SDK, `cargo xtask components` rebuilds the copy that the host embeds.

mod arn;
mod backoff;
mod caller;
mod client;
mod config;
mod dynamodb;
mod ec2;
mod effects;
mod iam;
mod json;
mod lambda;
#[path = "../../../host/aws/src/partitions.rs"]
#[expect(dead_code, reason = "the host uses the rest")]
mod partitions;
mod place;
mod policy;
mod query;
mod rest;
mod s3;
mod sqs;
mod ssm;
mod tags;
mod vacancy;
mod validate;
mod wait;
mod xml;

gabion_sdk::provider! {
    name: "aws",
    description: "Networks, storage, queues, roles and functions on AWS.",
    config: config::Config,
    locate: place::locate,
    around: effects::tracked,
    resources: [
        ec2::Ec2Vpc,
        ec2::Ec2Subnet,
        ec2::Ec2SecurityGroup,
        ec2::Ec2SecurityGroupIngressRule,
        ec2::Ec2SecurityGroupEgressRule,
        iam::IamRole,
        iam::IamRolePolicy,
        s3::S3Bucket,
        s3::S3Object,
        sqs::SqsQueue,
        dynamodb::DynamodbTable,
        ssm::SsmParameter,
        lambda::LambdaFunction,
    ],
    data_sources: [
        caller::StsCallerIdentity,
        caller::Region,
        caller::Partition,
        ssm::SsmParameterSource,
    ],
}
