//! The JSON protocol, which SQS, DynamoDB and SSM speak, and the reading of JSON answers.

use gabion_sdk::{Error, Result};
use serde_json::{Value, json};

use crate::client::{self, Reply};
use crate::config::Config;
use crate::tags::{self, Tags};

pub(crate) fn call(config: &Config, service: &str, operation: &str, body: Value) -> Reply<Value> {
    let mut request = config.request(service, operation);
    request.body = encode(body);
    Ok(decode(&client::send(config, &request)?.body)?)
}

/// Leaves out the members that are null, so that an `Option` can stand for an optional one.
pub(crate) fn encode(mut body: Value) -> Vec<u8> {
    fn prune(value: &mut Value) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(prune),
            Value::Object(members) => {
                members.retain(|_, member| !member.is_null());
                members.values_mut().for_each(prune);
            }
            _ => {}
        }
    }
    prune(&mut body);
    body.to_string().into_bytes()
}

pub(crate) fn decode(body: &[u8]) -> Result<Value> {
    if body.trim_ascii().is_empty() {
        return Ok(Value::Null);
    }
    serde_json::from_slice(body)
        .map_err(|error| Error::failed(format!("AWS's answer is not JSON: {error}")))
}

/// Every item of a list that comes in pages. `page` gives an answer for the last one's `token`.
pub(crate) fn all_pages(
    items: &str,
    token: &str,
    mut page: impl FnMut(Option<String>) -> Reply<Value>,
) -> Reply<Vec<Value>> {
    let (mut all, mut next) = (Vec::new(), None);
    loop {
        let answer = page(next)?;
        all.extend_from_slice(answer.list(items));
        next = answer.text(token);
        if next.is_none() {
            return Ok(all);
        }
    }
}

/// Tags as the list of pairs that most services take.
pub(crate) fn tag_list(tags: &Tags) -> Value {
    tags.iter().map(|(key, value)| json!({ "Key": key, "Value": value })).collect()
}

pub(crate) fn tags_of_list(pairs: &[Value]) -> Option<Tags> {
    let pair = |pair: &Value| Some((pair.text("Key")?, pair.text("Value").unwrap_or_default()));
    tags::live(pairs.iter().filter_map(pair))
}

/// The members of an object in an answer.
pub(crate) trait Members {
    /// The text, unless it is missing or empty.
    fn text(&self, name: &str) -> Option<String>;
    /// A text that AWS always sends.
    fn required(&self, name: &str) -> Result<String>;
    /// A number, which SQS writes as text.
    fn number(&self, name: &str) -> Option<u32>;
    fn list(&self, name: &str) -> &[Value];
    /// A map of texts.
    fn pairs(&self, name: &str) -> Tags;
}

impl Members for Value {
    fn text(&self, name: &str) -> Option<String> {
        self[name].as_str().filter(|text| !text.is_empty()).map(str::to_owned)
    }

    fn required(&self, name: &str) -> Result<String> {
        self.text(name).ok_or_else(|| Error::failed(format!("AWS's answer has no {name}")))
    }

    fn number(&self, name: &str) -> Option<u32> {
        match &self[name] {
            Value::String(text) => text.parse().ok(),
            other => other.as_u64()?.try_into().ok(),
        }
    }

    fn list(&self, name: &str) -> &[Value] {
        self[name].as_array().map_or(&[], Vec::as_slice)
    }

    fn pairs(&self, name: &str) -> Tags {
        let members = self[name].as_object().into_iter().flatten();
        members.filter_map(|(key, value)| Some((key.clone(), value.as_str()?.to_owned()))).collect()
    }
}
