//! What moto never does: page, throttle, lag and deny. A strict fake of SQS does them all.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};

use axum::Json;
use axum::body::Bytes;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use super::world_at;
use crate::harness::World;

const REGION: &str = "us-east-1";
const QUEUE: &str = "resources: { jobs: aws.sqs-queue { name: 'jobs' } }";

struct Fake {
    url: String,
    cloud: Arc<Mutex<Cloud>>,
    _server: Runtime,
}

#[derive(Default)]
struct Cloud {
    queues: BTreeMap<String, Queue>,
    /// The operation of each request.
    log: Vec<String>,
    /// How many times each operation is throttled before it is let through.
    throttles: usize,
    /// For how many requests a new queue is not found.
    lag: usize,
    /// An operation, or `*` for those of every service.
    denied: Option<&'static str>,
}

#[derive(Default)]
struct Queue {
    attributes: Value,
    tags: Value,
    hidden_for: usize,
}

impl Fake {
    fn start(cloud: Cloud) -> Self {
        let server = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(1)
            .enable_all()
            .build()
            .unwrap();
        let listener = server.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let cloud = Arc::new(Mutex::new(cloud));
        let router = axum::Router::new().fallback(answer).with_state(cloud.clone());
        server.spawn(async { axum::serve(listener, router).await.unwrap() });
        Self { url, cloud, _server: server }
    }

    fn world(&self, body: &str) -> World {
        world_at(&self.url, REGION, body)
    }

    fn cloud(&self) -> MutexGuard<'_, Cloud> {
        self.cloud.lock().unwrap()
    }
}

async fn answer(
    State(cloud): State<Arc<Mutex<Cloud>>>,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let mut cloud = cloud.lock().unwrap();
    let header = |name| headers.get(name).and_then(|it| it.to_str().ok()).unwrap_or_default();
    let operation = header("x-amz-target").rsplit('.').next().unwrap();
    cloud.log.push(operation.to_owned());
    let reply = if cloud.denied.is_some_and(|denied| denied == "*" || denied == operation) {
        if operation.is_empty() && !uri.path().contains("/functions/") {
            let error = "<Error><Code>AccessDenied</Code></Error>";
            return (StatusCode::FORBIDDEN, error).into_response();
        }
        Err("AccessDeniedException")
    } else if header("content-type") != "application/x-amz-json-1.0"
        || !header("authorization").contains("/us-east-1/sqs/aws4_request")
    {
        Err("InvalidSecurity")
    } else if cloud.count(operation) <= cloud.throttles {
        Err("RequestThrottled")
    } else {
        cloud.serve(operation, &serde_json::from_slice(&body).unwrap())
    };
    match reply {
        Ok(body) => Json(body).into_response(),
        Err(code) => {
            // The words of a message must never decide that an object is gone.
            let error =
                json!({ "__type": format!("com.amazonaws#{code}"), "message": "not found" });
            (StatusCode::BAD_REQUEST, Json(error)).into_response()
        }
    }
}

impl Cloud {
    fn count(&self, operation: &str) -> usize {
        self.log.iter().filter(|logged| *logged == operation).count()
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
        if operation == "CreateQueue" {
            let mut attributes = body["Attributes"].clone();
            attributes["QueueArn"] = json!(format!("arn:aws:sqs:{REGION}:123456789012:{name}"));
            let queue = Queue { attributes, tags: body["tags"].clone(), hidden_for: self.lag };
            self.queues.entry(name.to_owned()).or_insert(queue);
            return Ok(json!({ "QueueUrl": url(name) }));
        }
        let queue = self.queues.get_mut(name).ok_or("QueueDoesNotExist")?;
        if queue.hidden_for > 0 {
            queue.hidden_for -= 1;
            return Err("QueueDoesNotExist");
        }
        match operation {
            "GetQueueUrl" => Ok(json!({ "QueueUrl": url(name) })),
            "GetQueueAttributes" => Ok(json!({ "Attributes": queue.attributes })),
            "ListQueueTags" => Ok(json!({ "Tags": queue.tags })),
            "DeleteQueue" => {
                self.queues.remove(name);
                Ok(json!({}))
            }
            _ => Err("UnsupportedOperation"),
        }
    }
}

#[test]
fn recovery_reads_every_page() {
    let fake = Fake::start(Cloud::default());
    let names = ["a", "c", "e"].map(|name| format!("{name}: aws.sqs-queue {{ name: '{name}' }}"));
    let world = fake.world(&format!("resources: {{ {} }}", names.join(", ")));
    world.edit("dev.ub", "stack: {", "stack: {\nestate: 'paged'");
    world.edit(
        "dev.ub",
        "['dynamodb', 'ec2', 'iam', 'lambda', 's3', 'sqs', 'ssm', 'sts']",
        "['sqs']",
    );
    world.ok("up --yes");
    // The page of another's queue comes out empty, and is not the last.
    fake.cloud().queues.insert("b".into(), Queue::default());
    fake.cloud().log.clear();

    std::fs::remove_dir_all(world.path(".gabion/state")).unwrap();
    world.ok("state recover --yes");
    assert_eq!(fake.cloud().count("ListQueues"), 4);
    world.ok("plan").says("No changes.");
    world.ok("destroy --yes");
    assert_eq!(fake.cloud().queues.keys().collect::<Vec<_>>(), ["b"]);
}

#[test]
fn a_throttled_request_is_repeated_up_to_max_attempts() {
    let fake = Fake::start(Cloud { throttles: 2, ..Cloud::default() });
    let world = fake.world(QUEUE);
    world.ok("up --yes");
    assert_eq!(fake.cloud().count("CreateQueue"), 3);

    fake.cloud().throttles = usize::MAX;
    fake.cloud().log.clear();
    world.edit("factory.ub", "region:", "max-attempts: 3, region:");
    world.fails("plan").says("RequestThrottled");
    assert_eq!(fake.cloud().log, ["GetQueueUrl"; 3]);
}

#[test]
fn a_new_queue_that_is_not_found_at_first_is_awaited() {
    let fake = Fake::start(Cloud { lag: 3, ..Cloud::default() });
    let world = fake.world(QUEUE);
    world.ok("up --yes");
    assert_eq!(fake.cloud().queues["jobs"].hidden_for, 0);
    world.ok("plan").says("No changes.");
    assert_eq!(fake.cloud().count("CreateQueue"), 1);
}

#[test]
fn a_queue_that_cannot_be_reached_is_not_gone() {
    let fake = Fake::start(Cloud::default());
    let world = fake.world(QUEUE);
    world.ok("up --yes");
    for operation in ["GetQueueUrl", "GetQueueAttributes", "ListQueueTags", "DeleteQueue"] {
        fake.cloud().denied = Some(operation);
        world.fails("destroy --yes").says(&format!("{operation} answered AccessDeniedException"));
    }
    fake.cloud().denied = None;
    world.ok("plan").says("No changes.");

    fake.cloud().queues.clear();
    world.ok("up --yes");
    assert_eq!(fake.cloud().count("CreateQueue"), 2);
}

#[test]
fn no_kind_reads_a_denial_as_absence() {
    let fake = Fake::start(Cloud { denied: Some("*"), ..Cloud::default() });
    let function = "lambda-function { function-name: 'one', role: 'r', code: { image-uri: 'i' }, package-type: 'Image' }";
    let table =
        "dynamodb-table { name: 'one', hash-key: 'k', attribute: [{ name: 'k', type: 'S' }] }";
    let role = "iam-role { role-name: 'one', assume-role-policy-document: '{}' }";
    for (node, id, error) in [
        ("s3-bucket { bucket: 'one' }", "one", "HeadBucket answered HTTP 403"),
        (
            "s3-object { bucket: 'one', key: 'k', body-content: '' }",
            "one/k",
            "HeadObject answered HTTP 403",
        ),
        (
            "ssm-parameter { name: 'one', type: 'String', value: 'v' }",
            "one",
            "GetParameter answered AccessDenied",
        ),
        ("ec2-vpc { cidr-block: '10.0.0.0/16' }", "vpc-1", "DescribeVpcs answered AccessDenied"),
        (role, "one", "GetRole answered AccessDenied"),
        (table, "one", "DescribeTable answered AccessDenied"),
        (function, "one", "GetFunction answered AccessDenied"),
    ] {
        let world = fake.world(&format!("resources: {{ it: aws.{node} }}"));
        world.fails(&format!("state import resource.it {id}")).says(error);
    }
}
