//! What all of EC2's objects share: how they are described, tagged and deleted.

use std::fmt::Display;

use gabion_sdk::{Found, Page, Resource, Result};

use crate::client::{Absent, Reply};
use crate::config::Config;
use crate::query::Query;
use crate::tags::{self, Change, Tags};
use crate::validate::require;
use crate::wait;
use crate::xml::Element;

/// The tag that holds a create's idempotency token, for as long as the create may be repeated.
pub(super) const TOKEN_TAG: &str = "gabion:create-token";
pub(super) const TAG_LIMITS: tags::Limits =
    tags::Limits { takes_any_character: true, ..tags::USUAL };

/// How EC2 spells one type of object.
pub(super) struct Objects {
    /// As in a tag specification or an ARN.
    pub name: &'static str,
    pub describe: &'static str,
    /// The parameter that takes an identifier.
    pub id: &'static str,
    /// Where a description has the objects.
    pub items: &'static str,
    pub not_found: &'static str,
}

impl Objects {
    pub fn get(&self, config: &Config, id: &str) -> Result<Option<Element>> {
        let query = Query::ec2(self.describe).list(self.id, "", [id]);
        let answer = query.send(config).absent_on(&[self.not_found])?;
        Ok(answer.and_then(|answer| answer.get(self.items).cloned()))
    }

    /// A new object, once it can be seen and is no longer pending.
    pub fn ready(&self, config: &Config, id: &str) -> Result<Element> {
        wait::until(&format!("{id} to be available"), || {
            let item = wait::visible(id, || self.get(config, id))?;
            Ok((item.text("state").as_deref() != Some("pending")).then_some(item))
        })
    }

    /// The objects of every page that match all `filters` exactly.
    pub fn matching(&self, config: &Config, filters: &[(&str, &str)]) -> Result<Vec<Element>> {
        let (mut all, mut cursor) = (Vec::new(), None);
        loop {
            let (items, next) = self.page(config, filters, cursor.as_deref())?;
            all.extend(items);
            if next.is_none() {
                return Ok(all);
            }
            cursor = next;
        }
    }

    /// One page of the objects that carry `wanted`, and that `found` does not pass over.
    pub fn find<R: Resource>(
        &self,
        config: &Config,
        wanted: &Tags,
        cursor: Option<&str>,
        found: impl Fn(&Element) -> Result<Option<Found<R>>>,
    ) -> Result<Page<R>> {
        let filters: Vec<_> =
            wanted.iter().map(|(key, value)| (format!("tag:{key}"), value.as_str())).collect();
        let (items, next) = self.page(config, &filters, cursor)?;
        let items = items.iter().filter(|item| tags::carries(&tags_of(item), wanted));
        let objects = items.filter_map(|item| found(item).transpose()).collect::<Result<_>>()?;
        Ok(Page::new(objects, next))
    }

    fn page(
        &self,
        config: &Config,
        filters: &[(impl AsRef<str>, &str)],
        cursor: Option<&str>,
    ) -> Result<(Vec<Element>, Option<String>)> {
        let literal =
            |text: &str| text.replace('\\', r"\\").replace('*', r"\*").replace('?', r"\?");
        let answer = Query::ec2(self.describe)
            .list("Filter", ".Name", filters.iter().map(|(name, _)| name.as_ref()))
            .list("Filter", ".Value.1", filters.iter().map(|(_, value)| literal(value)))
            .with("MaxResults", 1000)
            .maybe("NextToken", &cursor)
            .send(config)?;
        Ok((answer.all(self.items).into_iter().cloned().collect(), answer.text("nextToken")))
    }

    /// A request that makes an object, which has `tags` from its first moment.
    pub fn create(&self, operation: &str, tags: &Option<Tags>) -> Query {
        let query = Query::ec2(operation);
        let Some(tags) = tags.as_ref().filter(|tags| !tags.is_empty()) else { return query };
        query
            .with("TagSpecification.1.ResourceType", self.name)
            .tags("TagSpecification.1.Tag", tags)
    }

    /// Sends a request that names an object of this type, which may be too new for EC2 to know.
    pub fn send(&self, config: &Config, query: Query) -> Reply<Element> {
        wait::retrying_on(&[self.not_found], || query.send(config))
    }

    pub fn retag(&self, config: &Config, id: &str, change: Change) -> Result<()> {
        let query = |operation| Query::ec2(operation).with("ResourceId.1", id);
        change.send(
            |keys| self.send(config, query("DeleteTags").list("Tag", ".Key", keys)),
            |tags| self.send(config, query("CreateTags").tags("Tag", tags)),
        )
    }

    pub fn delete(&self, config: &Config, operation: &str, id: &str) -> Result<()> {
        let query = Query::ec2(operation).with(self.id, id);
        // What was inside it may have been deleted only a moment ago.
        wait::retrying_on(&["DependencyViolation"], || query.send(config))
            .absent_on(&[self.not_found])?;
        wait::gone(id, || self.get(config, id))
    }

    pub fn arn(&self, config: &Config, owner: &str, id: &str) -> Result<String> {
        config.arn("ec2", owner, &format!("{}/{id}", self.name))
    }
}

/// Without the [`TOKEN_TAG`], which is no input.
pub(super) fn tags_of(item: &Element) -> Option<Tags> {
    tags::live(tags::pairs(item.all("tagSet/item")).filter(|(key, _)| key != TOKEN_TAG))
}

pub(super) fn token_of(item: &Element) -> Option<String> {
    tags::live(tags::pairs(item.all("tagSet/item")))?.remove(TOKEN_TAG)
}

/// A wrong one would otherwise be awaited, as if it were too new for EC2 to know.
pub(super) fn validate_id(field: impl Display, id: &str, prefix: &str) -> Result<()> {
    require(id.starts_with(prefix), field, format_args!("must be an id that starts with {prefix}"))
}

/// For the name and the description of a security group, and the description of a rule.
pub(super) const LABEL_PUNCTUATION: &str = " ._-:/()#,@[]+=&;{}!$*";
