//! The requests that make, change and revoke a security group's rules, in either direction.

use std::fmt;

use gabion_sdk::{Error, Result};

use super::cidr;
use super::objects::{Objects, validate_id};
use super::security_group::GROUPS;
use crate::client::Absent;
use crate::config::Config;
use crate::query::Query;
use crate::tags::Tags;
use crate::validate::require;
use crate::wait;
use crate::xml::Element;

pub(super) const RULES: Objects = Objects {
    name: "security-group-rule",
    describe: "DescribeSecurityGroupRules",
    id: "SecurityGroupRuleId",
    items: "securityGroupRuleSet/item",
    not_found: "InvalidSecurityGroupRuleId.NotFound",
};

const NO_PERMISSION: &str = "InvalidPermission.NotFound";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Direction {
    Ingress,
    Egress,
}

impl Direction {
    pub fn of(rule: &Element) -> Self {
        if rule.value("isEgress") == Some(true) { Self::Egress } else { Self::Ingress }
    }

    pub fn rules(self, config: &Config, group: &str) -> Result<Vec<Element>> {
        let mut rules = RULES.matching(config, &[("group-id", group)])?;
        rules.retain(|rule| Self::of(rule) == self);
        Ok(rules)
    }

    pub fn revoke(self, config: &Config, group: &str, rule: &str) -> Result<()> {
        let query = Query::ec2(&format!("RevokeSecurityGroup{self:?}")).with("GroupId", group);
        let gone = [RULES.not_found, GROUPS.not_found, NO_PERMISSION];
        query.list(RULES.id, "", [rule]).send(config).absent_on(&gone)?;
        Ok(())
    }

    pub fn revoke_all(self, config: &Config, group: &str) -> Result<()> {
        (self.rules(config, group)?.iter())
            .try_for_each(|rule| self.revoke(config, group, &rule.required("securityGroupRuleId")?))
    }
}

/// Revokes the rules by which AWS lets everything out of a new group. They have no known identifiers.
pub(super) fn revoke_defaults(config: &Config, id: &str, group: &Element) -> Result<()> {
    let ipv6 = group.get("ipPermissionsEgress/item/ipv6Ranges/item");
    let ranges =
        [Some(("IpRanges.1.CidrIp", "0.0.0.0/0")), ipv6.map(|_| ("Ipv6Ranges.1.CidrIpv6", "::/0"))];
    for (name, range) in ranges.into_iter().flatten() {
        let query = Query::ec2("RevokeSecurityGroupEgress")
            .with("GroupId", id)
            .with("IpPermissions.1.IpProtocol", "-1")
            .with(&format!("IpPermissions.1.{name}"), range);
        GROUPS.send(config, query).absent_on(&[NO_PERMISSION])?;
    }
    // In a default VPC, a revocation that finds nothing succeeds too.
    let is_open = |rule: &Element| {
        let ranges =
            [rule.all("ipRanges/item/cidrIp"), rule.all("ipv6Ranges/item/cidrIpv6")].concat();
        rule.text("ipProtocol").as_deref() == Some("-1")
            && ranges.iter().any(|it| it.content.ends_with("/0"))
    };
    wait::steadily(1, wait::PROPAGATION, &format!("{id} to lose its open egress"), || {
        let live = GROUPS.get(config, id)?;
        Ok(live.filter(|it| !it.all("ipPermissionsEgress/item").into_iter().any(is_open)).map(drop))
    })
}

/// The traffic that a rule allows. No two rules of a group and direction have the same.
#[derive(Clone, PartialEq)]
pub(super) struct Permission {
    pub ip_protocol: String,
    pub from_port: Option<i32>,
    pub to_port: Option<i32>,
    pub cidr_ipv4: Option<String>,
    pub cidr_ipv6: Option<String>,
    pub prefix_list_id: Option<String>,
    pub referenced_security_group_id: Option<String>,
}

impl Permission {
    pub fn of(rule: &Element) -> Result<Self> {
        let written = Self {
            ip_protocol: rule.required("ipProtocol")?,
            from_port: rule.value("fromPort"),
            to_port: rule.value("toPort"),
            cidr_ipv4: rule.text("cidrIpv4"),
            cidr_ipv6: rule.text("cidrIpv6"),
            prefix_list_id: rule.text("prefixListId"),
            referenced_security_group_id: rule.text("referencedGroupInfo/groupId"),
        };
        Ok(written.normal())
    }

    /// As EC2 stores it, except that a port of -1, which means any, is left out.
    pub fn normal(self) -> Self {
        let ip_protocol = match self.ip_protocol.to_ascii_lowercase().as_str() {
            "all" => "-1",
            "1" => "icmp",
            "6" => "tcp",
            "17" => "udp",
            "58" => "icmpv6",
            other => other,
        }
        .to_owned();
        let has_ports = ["icmp", "icmpv6", "tcp", "udp"].contains(&ip_protocol.as_str());
        Self {
            ip_protocol,
            from_port: self.from_port.filter(|port| has_ports && *port != -1),
            to_port: self.to_port.filter(|port| has_ports && *port != -1),
            cidr_ipv4: self.cidr_ipv4.as_deref().map(cidr::normal),
            cidr_ipv6: self.cidr_ipv6.as_deref().map(cidr::normal),
            ..self
        }
    }

    /// Of the traffic as it is written.
    pub fn validate(&self) -> Result<()> {
        let ports = (self.from_port, self.to_port);
        match &*self.clone().normal().ip_protocol {
            "tcp" | "udp" => {
                let (Some(from @ 0..), Some(to @ 0..)) = ports else {
                    return Err(Error::invalid(
                        "ip-protocol",
                        "tcp and udp need a from-port and a to-port",
                    ));
                };
                require(from <= to, "to-port", "must not be below from-port")?;
            }
            "icmp" | "icmpv6" => {
                let (kind, code) = (ports.0.unwrap_or(-1), ports.1.unwrap_or(-1));
                require(kind <= 255, "from-port", "is the ICMP type, and must be at most 255")?;
                require(code <= 255, "to-port", "is the ICMP code, and must be at most 255")?;
                require(
                    kind != -1 || code == -1,
                    "to-port",
                    "is the ICMP code, and needs a type in from-port",
                )?;
            }
            other => {
                let is_number = other.parse::<u8>().is_ok_and(|it| it.to_string() == other);
                let rule = "must be tcp, udp, icmp, icmpv6, a number up to 255, or -1 for all";
                require(is_number || other == "-1", "ip-protocol", rule)?;
                // These are the ways in which other tools write "every port".
                let is_all = matches!(
                    ports,
                    (None | Some(-1), None | Some(-1)) | (Some(0), Some(0 | 65535))
                );
                let rule = "only tcp and udp have ports, so EC2 would open every port of this \
                            ip-protocol; name one of those, or leave the ports out";
                require(is_all, "from-port", rule)?;
            }
        }
        self.cidr_ipv4.iter().try_for_each(|it| cidr::validate("cidr-ipv4", it, true).map(drop))?;
        self.cidr_ipv6
            .iter()
            .try_for_each(|it| cidr::validate("cidr-ipv6", it, false).map(drop))?;
        self.prefix_list_id.iter().try_for_each(|id| validate_id("prefix-list-id", id, "pl-"))?;
        let mut groups = self.referenced_security_group_id.iter();
        groups.try_for_each(|id| validate_id("referenced-security-group-id", id, "sg-"))
    }

    /// Makes the rule, and gives its description.
    pub fn authorize(
        &self,
        config: &Config,
        direction: Direction,
        group: &str,
        description: &Option<String>,
        tags: &Option<Tags>,
    ) -> Result<Element> {
        let query = RULES.create(&format!("AuthorizeSecurityGroup{direction:?}"), tags);
        let mut query = self.ports(query.with("GroupId", group), "IpPermissions.1");
        for (list, name, peer) in [
            ("IpRanges", "CidrIp", &self.cidr_ipv4),
            ("Ipv6Ranges", "CidrIpv6", &self.cidr_ipv6),
            ("PrefixListIds", "PrefixListId", &self.prefix_list_id),
            ("Groups", "GroupId", &self.referenced_security_group_id),
        ] {
            if let Some(peer) = peer {
                query = query
                    .with(&format!("IpPermissions.1.{list}.1.{name}"), peer)
                    .maybe(&format!("IpPermissions.1.{list}.1.Description"), description);
            }
        }
        GROUPS.send(config, query)?.child(RULES.items).cloned()
    }

    pub fn modify(
        &self,
        config: &Config,
        group: &str,
        rule: &str,
        description: &Option<String>,
    ) -> Result<()> {
        const RULE: &str = "SecurityGroupRule.1.SecurityGroupRule";
        let query = (self.ports(Query::ec2("ModifySecurityGroupRules"), RULE))
            .with("GroupId", group)
            .with("SecurityGroupRule.1.SecurityGroupRuleId", rule)
            .maybe(&format!("{RULE}.CidrIpv4"), &self.cidr_ipv4)
            .maybe(&format!("{RULE}.CidrIpv6"), &self.cidr_ipv6)
            .maybe(&format!("{RULE}.PrefixListId"), &self.prefix_list_id)
            .maybe(&format!("{RULE}.ReferencedGroupId"), &self.referenced_security_group_id)
            .with(&format!("{RULE}.Description"), description.as_deref().unwrap_or_default());
        RULES.send(config, query)?;
        wait::visible(&format!("the change of {rule}"), || {
            let live = RULES.get(config, rule)?.as_ref().map(Self::of).transpose()?;
            Ok(live.filter(|live| live == self).map(drop))
        })
    }

    fn ports(&self, query: Query, prefix: &str) -> Query {
        let any = self.ip_protocol.starts_with("icmp").then_some(-1);
        query
            .with(&format!("{prefix}.IpProtocol"), &self.ip_protocol)
            .maybe(&format!("{prefix}.FromPort"), &self.from_port.or(any))
            .maybe(&format!("{prefix}.ToPort"), &self.to_port.or(any))
    }
}

/// State records it as part of a rule's identity, so this spelling must never change.
impl fmt::Display for Permission {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [from, to] = [self.from_port, self.to_port].map(|port| port.unwrap_or(-1));
        write!(formatter, "{}/{from}/{to}", self.ip_protocol)?;
        let peers = [
            &self.cidr_ipv4,
            &self.cidr_ipv6,
            &self.prefix_list_id,
            &self.referenced_security_group_id,
        ];
        peers.into_iter().flatten().try_for_each(|peer| write!(formatter, "/{peer}"))
    }
}
