//! The query protocol of EC2, IAM and STS: a form is sent, and XML comes back.

use std::fmt::{Display, Write};

use crate::client::{self, Reply};
use crate::config::Config;
use crate::rest::encoded;
use crate::tags::Tags;
use crate::xml::Element;

#[must_use]
pub(crate) struct Query {
    service: &'static str,
    operation: String,
    form: String,
}

impl Query {
    pub fn ec2(operation: &str) -> Self {
        Self::new("ec2", "2016-11-15", operation)
    }

    pub fn iam(operation: &str) -> Self {
        Self::new("iam", "2010-05-08", operation)
    }

    pub fn sts(operation: &str) -> Self {
        Self::new("sts", "2011-06-15", operation)
    }

    fn new(service: &'static str, version: &str, operation: &str) -> Self {
        Self { service, operation: operation.to_owned(), form: format!("Version={version}") }
    }

    pub fn with(mut self, name: &str, value: impl Display) -> Self {
        _ = write!(self.form, "&{name}={}", encoded(&value.to_string()));
        self
    }

    pub fn maybe(self, name: &str, value: &Option<impl Display>) -> Self {
        value.iter().fold(self, |query, value| query.with(name, value))
    }

    /// Adds `PREFIX.1SUFFIX`, `PREFIX.2SUFFIX` and so on.
    pub fn list(
        self,
        prefix: &str,
        suffix: &str,
        values: impl IntoIterator<Item = impl Display>,
    ) -> Self {
        (1..).zip(values).fold(self, |query, (index, value)| {
            query.with(&format!("{prefix}.{index}{suffix}"), value)
        })
    }

    pub fn tags(self, prefix: &str, tags: &Tags) -> Self {
        self.list(prefix, ".Key", tags.keys()).list(prefix, ".Value", tags.values())
    }

    /// The element that holds the operation's results.
    pub fn send(&self, config: &Config) -> Reply<Element> {
        let mut request = config.request(self.service, &self.operation);
        request.body = self.form.clone().into_bytes();
        let root = Element::parse(&client::send(config, &request)?.body)?;
        // EC2 alone puts them directly in the root.
        Ok(root.get(&format!("{}Result", self.operation)).cloned().unwrap_or(root))
    }
}
