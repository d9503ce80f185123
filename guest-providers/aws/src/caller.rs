//! Data sources that say who is calling, and where.

use gabion_sdk::{DataSource, Result, Shape};

use crate::config::Config;
use crate::query::Query;

/// The account and the user or role that requests are signed as.
#[derive(Shape)]
pub(crate) struct StsCallerIdentity {}

#[derive(Shape)]
pub(crate) struct Caller {
    account: String,
    arn: String,
    user_id: String,
}

impl DataSource for StsCallerIdentity {
    type Config = Config;
    type Outputs = Caller;

    fn read(&self, config: &Config) -> Result<Caller> {
        let answer = Query::sts("GetCallerIdentity").send(config)?;
        Ok(Caller {
            account: answer.required("Account")?,
            arn: answer.required("Arn")?,
            user_id: answer.required("UserId")?,
        })
    }
}

/// The region that requests go to.
#[derive(Shape)]
pub(crate) struct Region {}

#[derive(Shape)]
pub(crate) struct RegionNames {
    region: String,
    partition: String,
    dns_suffix: String,
}

impl DataSource for Region {
    type Config = Config;
    type Outputs = RegionNames;

    fn read(&self, config: &Config) -> Result<RegionNames> {
        let PartitionNames { partition, dns_suffix } = Partition {}.read(config)?;
        Ok(RegionNames { region: config.region()?, partition, dns_suffix })
    }
}

/// The group of regions that requests go to, such as 'aws' or 'aws-cn'.
#[derive(Shape)]
pub(crate) struct Partition {}

#[derive(Shape)]
pub(crate) struct PartitionNames {
    partition: String,
    dns_suffix: String,
}

impl DataSource for Partition {
    type Config = Config;
    type Outputs = PartitionNames;

    fn read(&self, config: &Config) -> Result<PartitionNames> {
        let found = config.partition()?;
        Ok(PartitionNames {
            partition: found.name.to_owned(),
            dns_suffix: found.dns_suffix.to_owned(),
        })
    }
}
