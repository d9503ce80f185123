use gabion_sdk::{Error, Found, Page, Prior, Resource, Result, Shape, step};

use super::objects::{Objects, tags_of};
use super::permission::{self, Direction};
use super::vpc::VPCS;
use crate::config::Config;
use crate::tags::{self, Change, Tags};
use crate::xml::Element;

pub(super) const GROUPS: Objects = Objects {
    name: "security-group",
    describe: "DescribeSecurityGroups",
    id: "GroupId",
    items: "securityGroupInfo/item",
    not_found: "InvalidGroup.NotFound",
};

/// A firewall. It starts with no rules, not even AWS's usual one that lets everything out.
#[derive(Shape)]
#[gabion(at_most_one_of(name, name_prefix))]
pub(crate) struct Ec2SecurityGroup {
    #[gabion(replace)]
    description: String,
    /// By default, a unique one.
    #[gabion(replace, identity)]
    name: Option<String>,
    /// The start of a unique name.
    #[gabion(replace)]
    name_prefix: Option<String>,
    /// By default, the region's default VPC.
    #[gabion(replace, identity)]
    vpc_id: Option<String>,
    /// Revokes its rules before it is deleted, which frees groups that refer to each other.
    #[gabion(default)]
    revoke_rules_on_delete: bool,
    #[gabion(marker)]
    tags: Option<Tags>,
}

#[derive(Shape)]
pub(crate) struct Outputs {
    #[gabion(stable)]
    id: String,
    #[gabion(stable)]
    arn: String,
    #[gabion(stable)]
    owner_id: String,
}

impl Resource for Ec2SecurityGroup {
    type Config = Config;
    type Outputs = Outputs;

    fn create(&self, config: &Config) -> Result<Outputs> {
        // EC2 takes no client token here, so the name serves as one.
        let prefix = self.name_prefix.as_deref().unwrap_or("gabion-");
        let name = self.name.clone().unwrap_or(format!("{prefix}{}", step::idempotency_token()));
        let query = (GROUPS.create("CreateSecurityGroup", &self.tags))
            .with("GroupName", &name)
            .with("GroupDescription", &self.description)
            .maybe("VpcId", &self.vpc_id);
        let id = match VPCS.send(config, query) {
            Ok(answer) => answer.required("groupId")?,
            Err(failure) if self.name.is_none() && failure.is(&["InvalidGroup.Duplicate"]) => {
                self.named(config, &name)?.ok_or(failure)?.required("groupId")?
            }
            Err(failure) => return Err(failure.refused()),
        };
        step::checkpoint(&Outputs { id: id.clone(), arn: String::new(), owner_id: String::new() })?;
        let item = GROUPS.ready(config, &id)?;
        permission::revoke_defaults(config, &id, &item)?;
        outputs(config, &item)
    }

    fn read(&self, config: &Config, outputs: Option<Outputs>) -> Result<Option<Found<Self>>> {
        let item = match (outputs, &self.name) {
            (Some(outputs), _) => GROUPS.get(config, &outputs.id)?,
            (None, Some(name)) => self.named(config, name)?,
            (None, None) => return Err(Error::Unsupported("the group has no name".to_owned())),
        };
        let Some(item) = item else { return Ok(None) };
        Ok(Some(
            found(config, &item)?
                .with_input(Self::NAME, self.name.as_ref().and(item.text("groupName")))
                .with_input(Self::VPC_ID, self.vpc_id.as_ref().and(item.text("vpcId"))),
        ))
    }

    fn update(&self, config: &Config, prior: Prior<Self>) -> Result<Outputs> {
        GROUPS.retag(config, &prior.outputs.id, Change::of(Self::TAGS, &self.tags, &prior))?;
        Ok(prior.observed.map_or(prior.outputs, |found| found.outputs))
    }

    fn delete(&self, config: &Config, outputs: Outputs) -> Result<()> {
        if self.revoke_rules_on_delete && GROUPS.get(config, &outputs.id)?.is_some() {
            Direction::Ingress.revoke_all(config, &outputs.id)?;
            Direction::Egress.revoke_all(config, &outputs.id)?;
        }
        GROUPS.delete(config, "DeleteSecurityGroup", &outputs.id)
    }

    fn normalize(self, _: &Config) -> Result<Self> {
        Ok(Self { tags: tags::normal(self.tags), ..self })
    }

    fn find(config: &Config, tags: &Tags, cursor: Option<&str>) -> Result<Page<Self>> {
        GROUPS.find(config, tags, cursor, |item| found(config, item).map(Some))
    }

    fn lookup(config: &Config, id: &str) -> Result<Option<Found<Self>>> {
        GROUPS.get(config, id)?.map(|item| found(config, &item)).transpose()
    }
}

impl Ec2SecurityGroup {
    /// A name is unique only within a VPC.
    fn named(&self, config: &Config, name: &str) -> Result<Option<Element>> {
        let vpc = match &self.vpc_id {
            Some(id) => id.clone(),
            None => match VPCS.matching(config, &[("is-default", "true")])?.pop() {
                Some(default) => default.required("vpcId")?,
                None => return Ok(None),
            },
        };
        Ok(GROUPS.matching(config, &[("vpc-id", &vpc), ("group-name", name)])?.pop())
    }
}

fn outputs(config: &Config, item: &Element) -> Result<Outputs> {
    let (id, owner_id) = (item.required("groupId")?, item.required("ownerId")?);
    Ok(Outputs { arn: GROUPS.arn(config, &owner_id, &id)?, id, owner_id })
}

fn found(config: &Config, item: &Element) -> Result<Found<Ec2SecurityGroup>> {
    Ok(Found::new(outputs(config, item)?)
        .with_input(
            Ec2SecurityGroup::DESCRIPTION,
            item.text("groupDescription").unwrap_or_default(),
        )
        .with_input(Ec2SecurityGroup::NAME, item.text("groupName"))
        .with_input(Ec2SecurityGroup::VPC_ID, item.text("vpcId"))
        .with_input(Ec2SecurityGroup::TAGS, tags_of(item)))
}
