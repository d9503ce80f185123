//! Networks in EC2.

mod cidr;
mod objects;
mod permission;
mod rule;
mod security_group;
mod subnet;
mod vpc;

pub(crate) use rule::{Ec2SecurityGroupEgressRule, Ec2SecurityGroupIngressRule};
pub(crate) use security_group::Ec2SecurityGroup;
pub(crate) use subnet::Ec2Subnet;
pub(crate) use vpc::Ec2Vpc;
