//! A strict model of SQS, whose servers take their time to agree.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::{Value, json};

use super::{Answer, Fake, Request};
use crate::harness::World;

const REGION: &str = "us-east-1";

pub struct Sqs {
    pub fake: Fake,
    cloud: Arc<Mutex<Cloud>>,
}

#[derive(Default)]
pub struct Cloud {
    pub queues: BTreeMap<String, Queue>,
    /// The operation of each request.
    pub log: Vec<String>,
    /// How many times each operation is throttled before it is let through.
    pub throttles: usize,
    /// For how many requests a new queue is not found.
    pub lag: usize,
    pub denied: Option<&'static str>,
    /// Operations that are denied with the code of a queue that is gone.
    pub hidden: &'static [&'static str],
    /// How many times a policy is refused, since IAM has yet to spread its principal.
    pub unknown_principals: usize,
    /// How the reads after a change are answered: `o` with the old queue, `n` as it is now, and `e`
    /// with no attributes. A deleted name is busy until all have been given.
    pub echoes: &'static str,
    /// The queue before the last change, and the echoes that are left.
    pub former: Option<(Queue, &'static str)>,
}

#[derive(Clone, Default)]
pub struct Queue {
    pub attributes: Value,
    tags: Value,
    pub hidden_for: usize,
}

impl Sqs {
    pub fn start(cloud: Cloud) -> Self {
        let (fake, cloud) = (Fake::start(), Arc::new(Mutex::new(cloud)));
        let shared = cloud.clone();
        fake.follow(move |it| (!it.is_for("sts")).then(|| shared.lock().unwrap().answer(it)));
        Self { fake, cloud }
    }

    pub fn world(&self, body: &str) -> World {
        self.fake.world(REGION, body)
    }

    pub fn cloud(&self) -> MutexGuard<'_, Cloud> {
        self.cloud.lock().unwrap()
    }
}

impl Cloud {
    pub fn count(&self, operation: &str) -> usize {
        self.log.iter().filter(|logged| *logged == operation).count()
    }

    fn answer(&mut self, request: &Request) -> Answer {
        let operation = &*request.operation;
        self.log.push(operation.to_owned());
        let has_policy = || request.json()["Attributes"]["Policy"].is_string();
        let reply = if self.denied == Some(operation) {
            Err("AccessDeniedException")
        } else if request.header("content-type") != Some("application/x-amz-json-1.0")
            || !request.is_for(&format!("{REGION}/sqs"))
        {
            Err("InvalidSecurity")
        } else if self.hidden.contains(&operation) {
            let message = "The specified queue does not exist or you do not have access to it.";
            return Answer::json_error("QueueDoesNotExist", message);
        } else if self.count(operation) <= self.throttles {
            Err("RequestThrottled")
        } else if self.unknown_principals > 0 && has_policy() {
            self.unknown_principals -= 1;
            return Answer::json_error(
                "InvalidAttributeValue",
                "Invalid value for the parameter Policy.",
            );
        } else {
            self.serve(operation, &request.json())
        };
        // The words of a message must never decide that an object is gone.
        reply.map_or_else(|code| Answer::json_error(code, "not found"), |it| Answer::new(200, it))
    }

    fn serve(&mut self, operation: &str, body: &Value) -> Result<Value, &'static str> {
        let url = |name: &str| format!("https://sqs.invalid/123456789012/{name}");
        if body.as_object().unwrap().values().any(Value::is_null) {
            return Err("InvalidParameterValue");
        }
        if operation == "ListQueues" {
            // One queue to a page, and as in SQS, no token unless a size was asked for.
            let index = body["NextToken"].as_str().map_or(0, |token| token.parse().unwrap());
            let urls: Vec<_> = self.queues.keys().skip(index).take(1).map(|it| url(it)).collect();
            let goes_on = body["MaxResults"].is_u64() && index + 1 < self.queues.len();
            let token = goes_on.then(|| (index + 1).to_string());
            return Ok(json!({ "QueueUrls": urls, "NextToken": token }));
        }
        let name = body["QueueName"].as_str().or(body["QueueUrl"].as_str()).unwrap();
        let name = name.rsplit('/').next().unwrap();
        let echo = self.next_echo();
        if operation == "CreateQueue" {
            if echo.is_some() {
                return Err("QueueDeletedRecently");
            }
            let mut attributes = body["Attributes"].clone();
            attributes["QueueArn"] = json!(format!("arn:aws:sqs:{REGION}:123456789012:{name}"));
            let queue = Queue { attributes, tags: body["tags"].clone(), hidden_for: self.lag };
            self.queues.entry(name.to_owned()).or_insert(queue);
            return Ok(json!({ "QueueUrl": url(name) }));
        }
        let mut former = echo.flatten();
        let queue = former.as_mut().or(self.queues.get_mut(name)).ok_or("QueueDoesNotExist")?;
        if queue.hidden_for > 0 {
            queue.hidden_for -= 1;
            return Err("QueueDoesNotExist");
        }
        match operation {
            "GetQueueUrl" => Ok(json!({ "QueueUrl": url(name) })),
            "GetQueueAttributes" => Ok(json!({ "Attributes": queue.attributes })),
            "ListQueueTags" => Ok(json!({ "Tags": queue.tags })),
            "SetQueueAttributes" => {
                self.former = Some((queue.clone(), self.echoes));
                let new = body["Attributes"].as_object().unwrap().clone();
                queue.attributes.as_object_mut().unwrap().extend(new);
                Ok(json!({}))
            }
            "DeleteQueue" => {
                self.former = self.queues.remove(name).map(|queue| (queue, self.echoes));
                Ok(json!({}))
            }
            _ => Err("UnsupportedOperation"),
        }
    }

    /// While echoes are left, the queue that this request sees if it is not the present one.
    fn next_echo(&mut self) -> Option<Option<Queue>> {
        let (old, echoes) = self.former.as_mut()?;
        let (echo, rest) = echoes.split_at_checked(1)?;
        *echoes = rest;
        Some(match echo {
            "o" => Some(old.clone()),
            "e" => Some(Queue { attributes: json!({}), ..Queue::default() }),
            _ => None,
        })
    }
}
