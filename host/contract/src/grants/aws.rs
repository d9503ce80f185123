//! The `aws` grant: which requests the host signs for a provider.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::grant::{add, list_field, quote, quoted};

/// The services that a host can sign for.
pub const AWS_SERVICES: [&str; 8] = ["dynamodb", "ec2", "iam", "lambda", "s3", "sqs", "ssm", "sts"];

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AwsGrant {
    pub services: Vec<String>,
    /// With none, every region is allowed.
    pub regions: Vec<String>,
    /// Those that a provider may name. The host's own identity needs no entry.
    pub profiles: Vec<String>,
    pub roles: Vec<String>,
    /// Where requests go, and the only endpoint that a provider may name. It has no final slash.
    pub endpoint: Option<String>,
}

impl AwsGrant {
    pub fn merge(&mut self, other: AwsGrant) {
        add(&mut self.services, other.services);
        add(&mut self.regions, other.regions);
        add(&mut self.profiles, other.profiles);
        add(&mut self.roles, other.roles);
        self.endpoint = other.endpoint.or(self.endpoint.take());
    }

    pub fn allows_region(&self, region: &str) -> bool {
        self.regions.is_empty() || self.regions.iter().any(|granted| granted == region)
    }

    /// Whether this allows all that `other` does.
    pub fn covers(&self, other: &AwsGrant) -> bool {
        let within = |some: &[String], all: &[String]| some.iter().all(|it| all.contains(it));
        within(&other.services, &self.services)
            && within(&other.profiles, &self.profiles)
            && within(&other.roles, &self.roles)
            && (self.regions.is_empty()
                || (!other.regions.is_empty() && within(&other.regions, &self.regions)))
            && (other.endpoint.is_none() || other.endpoint == self.endpoint)
    }

    /// As the stack file spells it.
    pub(super) fn field(&self) -> String {
        let lists = [
            ("services", &self.services),
            ("regions", &self.regions),
            ("profiles", &self.profiles),
            ("roles", &self.roles),
        ];
        let lists = lists.into_iter().filter_map(|(name, texts)| list_field((name, quoted(texts))));
        let endpoint = self.endpoint.iter().map(|url| format!("endpoint: {}", quote(url)));
        format!("aws: {{ {} }}", lists.chain(endpoint).join(", "))
    }
}

/// A region becomes part of a host's name, and `sqs.s3.amazonaws.com` is somebody's bucket. So
/// only the form of AWS's own regions passes: words, then a number.
pub fn is_aws_region(text: &str) -> bool {
    let Some((words, number)) = text.rsplit_once('-') else { return false };
    let is_word = |word: &str| !word.is_empty() && word.bytes().all(|it| it.is_ascii_lowercase());
    words.split_once('-').is_some_and(|(area, _)| area.len() <= 4)
        && words.split('-').all(is_word)
        && (1..=2).contains(&number.len())
        && number.bytes().all(|it| it.is_ascii_digit())
}
