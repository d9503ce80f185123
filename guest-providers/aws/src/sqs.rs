//! `sqs-queue`.

use gabion_sdk::{Error, Found, Page, Prior, Resource, Result, Shape};
use serde_json::{Map, Value, json};

use crate::client::{Absent, Failure, Reply, unchanged};
use crate::config::Config;
use crate::json::{self, Members};
use crate::tags::{self, Tags};
use crate::{policy, wait};

const GONE: &[&str] = &["QueueDoesNotExist", "AWS.SimpleQueueService.NonExistentQueue"];
/// A name cannot be used again for a minute.
const JUST_DELETED: &[&str] =
    &["QueueDeletedRecently", "AWS.SimpleQueueService.QueueDeletedRecently"];

/// A queue of messages.
#[derive(Shape, Clone)]
pub(crate) struct SqsQueue {
    /// That of a FIFO queue ends in `.fifo`.
    #[gabion(replace, identity)]
    name: String,
    /// Whether messages keep their order.
    #[gabion(replace, default)]
    fifo_queue: bool,
    /// How long a new message stays hidden.
    #[gabion(default = 0, maximum = 900)]
    delay_seconds: u32,
    /// For how many seconds a message stays hidden once it is received.
    #[gabion(default = 30, maximum = 43200)]
    visibility_timeout: u32,
    /// For how many seconds a message is kept.
    #[gabion(default = 345600, minimum = 60, maximum = 1209600)]
    message_retention_period: u32,
    /// Who may use the queue, as JSON.
    policy: Option<String>,
    /// `deadLetterTargetArn` and `maxReceiveCount`, as JSON.
    redrive_policy: Option<String>,
    #[gabion(marker)]
    tags: Option<Tags>,
}

#[derive(Shape)]
pub(crate) struct Outputs {
    #[gabion(stable)]
    arn: String,
    #[gabion(stable)]
    url: String,
}

impl Resource for SqsQueue {
    type Config = Config;
    type Outputs = Outputs;

    fn validate(&self, config: &Config) -> Result<()> {
        if self.fifo_queue != self.name.ends_with(".fifo") {
            return Err(Error::invalid(
                Self::NAME,
                "must end in .fifo exactly if fifo-queue is true",
            ));
        }
        self.clone().normalize(config).map(drop)
    }

    fn normalize(mut self, _: &Config) -> Result<Self> {
        self.policy = self.policy.map(|text| policy::normal(Self::POLICY, &text)).transpose()?;
        self.redrive_policy = self.redrive_policy.as_deref().map(normal_redrive).transpose()?;
        self.tags = tags::normal(self.tags);
        Ok(self)
    }

    fn create(&self, config: &Config) -> Result<Outputs> {
        // CreateQueue succeeds for a queue that exists with the same attributes.
        if url_of(config, &self.name).map_err(unchanged)?.is_some() {
            return Err(Error::invalid(Self::NAME, format!("the queue {} exists", self.name)));
        }
        let mut attributes = self.attributes();
        attributes["FifoQueue"] = json!(self.fifo_queue.then_some("true"));
        let body = json!({
            "QueueName": self.name,
            "Attributes": attributes,
            "tags": tags::normal(self.tags.clone()),
        });
        let create = || call(config, "CreateQueue", body.clone());
        let created = wait::retrying(|failure| failure.is(JUST_DELETED), create);
        let url = created.map_err(Failure::refused)?.required("QueueUrl")?;
        // A read goes by the name, which may be known later than the URL.
        wait::visible(&self.name, || Ok(url_of(config, &self.name)?))?;
        Ok(wait::visible(&self.name, || describe(config, &url))?.1)
    }

    fn read(&self, config: &Config, _: Option<Outputs>) -> Result<Option<Found<Self>>> {
        Self::lookup(config, &self.name)
    }

    fn update(&self, config: &Config, prior: Prior<Self>) -> Result<Outputs> {
        let url = &prior.outputs.url;
        let mut attributes = self.attributes();
        // An empty text removes a policy.
        for (name, field) in [("Policy", Self::POLICY), ("RedrivePolicy", Self::REDRIVE_POLICY)] {
            if attributes[name].is_null() && prior.changed(field) {
                attributes[name] = json!("");
            }
        }
        call(config, "SetQueueAttributes", json!({ "QueueUrl": url, "Attributes": attributes }))?;

        let change = tags::Change::of(Self::TAGS, &self.tags, &prior);
        if !change.remove.is_empty() {
            call(config, "UntagQueue", json!({ "QueueUrl": url, "TagKeys": change.remove }))?;
        }
        if !change.set.is_empty() {
            call(config, "TagQueue", json!({ "QueueUrl": url, "Tags": change.set }))?;
        }

        // Attributes take up to a minute to spread, and would meanwhile look like drift.
        let wanted = self.clone().normalize(config)?.attributes();
        wait::visible(&format!("the new attributes of {}", self.name), || {
            let Some((live, outputs)) = describe(config, url)? else { return Ok(None) };
            Ok((live.normalize(config)?.attributes() == wanted).then_some(outputs))
        })
    }

    fn delete(&self, config: &Config, outputs: Outputs) -> Result<()> {
        let delete = call(config, "DeleteQueue", json!({ "QueueUrl": outputs.url }));
        delete.absent_on(GONE).map_err(Failure::refused)?;
        wait::gone(&self.name, || Ok(url_of(config, &self.name)?))
    }

    fn find(config: &Config, wanted: &Tags, cursor: Option<&str>) -> Result<Page<Self>> {
        // Without MaxResults, SQS cuts the list short and gives no token.
        let page = call(config, "ListQueues", json!({ "MaxResults": 100, "NextToken": cursor }))?;
        let mut objects = Vec::new();
        for url in page.list("QueueUrls").iter().filter_map(Value::as_str) {
            if tags_of(config, url)?.is_some_and(|live| tags::carries(&live, wanted)) {
                objects.extend(describe(config, url)?.map(found));
            }
        }
        Ok(Page::new(objects, page.text("NextToken")))
    }

    /// By name or URL.
    fn lookup(config: &Config, id: &str) -> Result<Option<Found<Self>>> {
        let url = if id.contains("://") { Some(id.to_owned()) } else { url_of(config, id)? };
        let Some(url) = url else { return Ok(None) };
        Ok(describe(config, &url)?.map(found))
    }
}

impl SqsQueue {
    fn attributes(&self) -> Value {
        json!({
            "DelaySeconds": self.delay_seconds.to_string(),
            "VisibilityTimeout": self.visibility_timeout.to_string(),
            "MessageRetentionPeriod": self.message_retention_period.to_string(),
            "Policy": self.policy,
            "RedrivePolicy": self.redrive_policy,
        })
    }
}

fn call(config: &Config, operation: &str, body: Value) -> Reply<Value> {
    json::call(config, "sqs", operation, body)
}

fn url_of(config: &Config, name: &str) -> Reply<Option<String>> {
    let answer = call(config, "GetQueueUrl", json!({ "QueueName": name })).absent_on(GONE)?;
    Ok(answer.map(|answer| answer.required("QueueUrl")).transpose()?)
}

/// The outer `None` is for a queue that is gone.
fn tags_of(config: &Config, url: &str) -> Result<Option<Option<Tags>>> {
    let answer = call(config, "ListQueueTags", json!({ "QueueUrl": url })).absent_on(GONE)?;
    Ok(answer.map(|answer| tags::live(answer.pairs("Tags"))))
}

fn describe(config: &Config, url: &str) -> Result<Option<(SqsQueue, Outputs)>> {
    let body = json!({ "QueueUrl": url, "AttributeNames": ["All"] });
    let Some(answer) = call(config, "GetQueueAttributes", body).absent_on(GONE)? else {
        return Ok(None);
    };
    let Some(tags) = tags_of(config, url)? else { return Ok(None) };
    let attributes = &answer["Attributes"];
    let arn = attributes.required("QueueArn")?;
    let queue = SqsQueue {
        name: arn.rsplit(':').next().unwrap_or_default().to_owned(),
        fifo_queue: attributes["FifoQueue"] == "true",
        delay_seconds: attributes.number("DelaySeconds").unwrap_or(0),
        visibility_timeout: attributes.number("VisibilityTimeout").unwrap_or(30),
        message_retention_period: attributes.number("MessageRetentionPeriod").unwrap_or(345600),
        policy: attributes.text("Policy"),
        redrive_policy: attributes.text("RedrivePolicy"),
        tags,
    };
    Ok(Some((queue, Outputs { arn, url: url.to_owned() })))
}

fn found((queue, outputs): (SqsQueue, Outputs)) -> Found<SqsQueue> {
    Found::new(outputs).with_inputs(&queue)
}

/// SQS takes the count as a number or as text, and 10 if there is none.
fn normal_redrive(document: &str) -> Result<String> {
    let members: Map<String, Value> = serde_json::from_str(document).map_err(|error| {
        Error::invalid(SqsQueue::REDRIVE_POLICY, format!("is not a JSON object: {error}"))
    })?;
    let mut document = Value::Object(members);
    document["maxReceiveCount"] = document.number("maxReceiveCount").unwrap_or(10).into();
    document.sort_all_objects();
    Ok(document.to_string())
}
