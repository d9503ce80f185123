//! AWS's partitions. `gabion:aws` compiles this file too, so it uses nothing but the language.

/// A group of regions with its own accounts and domains.
pub(crate) struct Partition {
    pub name: &'static str,
    pub dns_suffix: &'static str,
    pub dual_stack_suffix: &'static str,
    /// The region that requests to IAM are signed for.
    pub iam_region: &'static str,
}

/// What the names of its regions start with, and then the fields of a [`Partition`].
const PARTITIONS: [[&str; 5]; 7] = [
    ["cn-", "aws-cn", "amazonaws.com.cn", "api.amazonwebservices.com.cn", "cn-north-1"],
    ["eusc-", "aws-eusc", "amazonaws.eu", "api.amazonwebservices.eu", "eusc-de-east-1"],
    ["eu-isoe-", "aws-iso-e", "cloud.adc-e.uk", "api.cloud-aws.adc-e.uk", "eu-isoe-west-1"],
    ["us-gov-", "aws-us-gov", "amazonaws.com", "api.aws", "us-gov-west-1"],
    ["us-iso-", "aws-iso", "c2s.ic.gov", "api.aws.ic.gov", "us-iso-east-1"],
    ["us-isob-", "aws-iso-b", "sc2s.sgov.gov", "api.aws.scloud", "us-isob-east-1"],
    ["us-isof-", "aws-iso-f", "csp.hci.ic.gov", "api.aws.hci.ic.gov", "us-isof-south-1"],
];
const COMMERCIAL: [&str; 5] = ["", "aws", "amazonaws.com", "api.aws", "us-east-1"];

impl Partition {
    pub fn of(region: &str) -> Self {
        let own = PARTITIONS.into_iter().find(|[prefix, ..]| region.starts_with(prefix));
        let [_, name, dns_suffix, dual_stack_suffix, iam_region] = own.unwrap_or(COMMERCIAL);
        Self { name, dns_suffix, dual_stack_suffix, iam_region }
    }
}
