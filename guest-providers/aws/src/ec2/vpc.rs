use gabion_sdk::{Error, Found, Page, Prior, Resource, Result, Shape, step};

use super::cidr;
use super::objects::{Objects, tags_of};
use crate::client::Failure;
use crate::config::Config;
use crate::tags::{self, Change, Tags};
use crate::xml::Element;

pub(super) const VPCS: Objects = Objects {
    name: "vpc",
    describe: "DescribeVpcs",
    id: "VpcId",
    items: "vpcSet/item",
    not_found: "InvalidVpcID.NotFound",
};

/// A virtual private cloud.
#[derive(Shape)]
pub(crate) struct Ec2Vpc {
    /// Its IPv4 addresses, such as 10.0.0.0/16.
    #[gabion(replace)]
    cidr_block: String,
    /// 'dedicated' keeps its instances off shared hardware.
    #[gabion(replace, default = "default")]
    instance_tenancy: String,
    #[gabion(marker)]
    tags: Option<Tags>,
}

#[derive(Shape)]
pub(crate) struct Outputs {
    #[gabion(stable)]
    vpc_id: String,
    #[gabion(stable)]
    dhcp_options_id: String,
    #[gabion(stable)]
    owner_id: String,
}

impl Resource for Ec2Vpc {
    type Config = Config;
    type Outputs = Outputs;

    fn create(&self, config: &Config) -> Result<Outputs> {
        let query = (VPCS.create("CreateVpc", &self.tags))
            .with("CidrBlock", &self.cidr_block)
            .with("InstanceTenancy", &self.instance_tenancy);
        let made = outputs(query.send(config).map_err(Failure::refused)?.child("vpc")?)?;
        step::checkpoint(&made)?;
        outputs(&VPCS.ready(config, &made.vpc_id)?)
    }

    fn read(&self, config: &Config, outputs: Option<Outputs>) -> Result<Option<Found<Self>>> {
        let unnamed = || Error::Unsupported("a VPC has no name to be found by".to_owned());
        Self::lookup(config, &outputs.ok_or_else(unnamed)?.vpc_id)
    }

    fn update(&self, config: &Config, prior: Prior<Self>) -> Result<Outputs> {
        VPCS.retag(config, &prior.outputs.vpc_id, Change::of(Self::TAGS, &self.tags, &prior))?;
        Ok(prior.observed.map_or(prior.outputs, |found| found.outputs))
    }

    fn delete(&self, config: &Config, outputs: Outputs) -> Result<()> {
        VPCS.delete(config, "DeleteVpc", &outputs.vpc_id)
    }

    fn normalize(self, _: &Config) -> Result<Self> {
        Ok(Self {
            cidr_block: cidr::normal(&self.cidr_block),
            tags: tags::normal(self.tags),
            ..self
        })
    }

    fn find(config: &Config, tags: &Tags, cursor: Option<&str>) -> Result<Page<Self>> {
        VPCS.find(config, tags, cursor, |item| found(item).map(Some))
    }

    fn lookup(config: &Config, id: &str) -> Result<Option<Found<Self>>> {
        VPCS.get(config, id)?.as_ref().map(found).transpose()
    }
}

fn outputs(item: &Element) -> Result<Outputs> {
    Ok(Outputs {
        vpc_id: item.required("vpcId")?,
        dhcp_options_id: item.text("dhcpOptionsId").unwrap_or_default(),
        owner_id: item.text("ownerId").unwrap_or_default(),
    })
}

fn found(item: &Element) -> Result<Found<Ec2Vpc>> {
    Ok(Found::new(outputs(item)?).with_inputs(&Ec2Vpc {
        cidr_block: item.required("cidrBlock")?,
        instance_tenancy: item.text("instanceTenancy").unwrap_or_else(|| "default".to_owned()),
        tags: tags_of(item),
    }))
}
