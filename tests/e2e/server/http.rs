//! A blocking client of the API, which shares no code with the program's own.

use std::sync::LazyLock;

use reqwest::header::HeaderMap;
use reqwest::{Client, Method, Response};
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use super::harness::PATIENCE;

static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());
// No connection is kept, since a later server may get the port of one that was killed.
static CLIENT: LazyLock<Client> = LazyLock::new(|| {
    gabion_aws::install_tls();
    let builder = Client::builder().no_proxy().tls_certs_only([]).pool_max_idle_per_host(0);
    builder.timeout(PATIENCE).build().unwrap()
});

#[derive(Clone)]
pub struct Api {
    pub url: String,
    pub token: Option<String>,
}

impl Api {
    fn open(&self, method: Method, path: &str, headers: &[(&str, &str)], body: &[u8]) -> Response {
        let mut request = CLIENT.request(method, format!("{}{path}", self.url)).body(body.to_vec());
        if let Some(token) = &self.token {
            request = request.bearer_auth(token);
        }
        for (name, value) in headers {
            request = request.header(*name, *value);
        }
        RUNTIME.block_on(async { request.send().await }).unwrap()
    }

    pub fn send(
        &self,
        method: Method,
        path: &str,
        headers: &[(&str, &str)],
        body: &[u8],
    ) -> Answer {
        let response = self.open(method, path, headers, body);
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        let text = String::from_utf8(RUNTIME.block_on(response.bytes()).unwrap().into()).unwrap();
        Answer { status, headers, text }
    }

    pub fn get(&self, path: &str) -> Answer {
        self.send(Method::GET, path, &[], b"")
    }

    pub fn post(&self, path: &str, body: &Value) -> Answer {
        let headers = [("content-type", "application/json")];
        self.send(Method::POST, path, &headers, body.to_string().as_bytes())
    }

    pub fn post_with_key(&self, path: &str, key: &str, body: &Value) -> Answer {
        let headers = [("content-type", "application/json"), ("idempotency-key", key)];
        self.send(Method::POST, path, &headers, body.to_string().as_bytes())
    }

    pub fn post_bundle(&self, archive: &[u8]) -> Answer {
        self.send(Method::POST, "/v1/bundles", &[("content-type", "application/x-tar")], archive)
    }

    /// Gives the digest.
    #[track_caller]
    pub fn upload(&self, archive: &[u8]) -> String {
        self.post_bundle(archive).is(201).json()["digest"].as_str().unwrap().to_owned()
    }

    /// Starts a plan of the factory `app`, and gives its id.
    #[track_caller]
    pub fn start_plan(&self, stack: &str, bundle: &str) -> String {
        let request = json!({ "bundle": bundle });
        self.post(&format!("/v1/stacks/app/{stack}/plans"), &request).accepted()
    }

    #[track_caller]
    pub fn start_apply(&self, plan: &str) -> String {
        self.post(&format!("/v1/plans/{plan}/apply"), &json!({})).accepted()
    }

    /// A plan that has succeeded.
    #[track_caller]
    pub fn plan(&self, stack: &str, bundle: &str) -> String {
        let plan = self.start_plan(stack, bundle);
        self.ends(&plan, "succeeded");
        plan
    }

    /// Plans and applies, and gives the id of the apply, which has succeeded.
    #[track_caller]
    pub fn up(&self, stack: &str, bundle: &str) -> String {
        let apply = self.start_apply(&self.plan(stack, bundle));
        self.ends(&apply, "succeeded");
        apply
    }

    #[track_caller]
    pub fn cancel(&self, id: &str, force: bool) {
        self.post(&format!("/v1/runs/{id}/cancel"), &json!({ "force": force })).is(202);
    }

    #[track_caller]
    pub fn run(&self, id: &str) -> Value {
        self.get(&format!("/v1/runs/{id}")).is(200).json()
    }

    /// The ids on the first page of `/v1/runs`.
    #[track_caller]
    pub fn run_ids(&self) -> Vec<String> {
        self.get("/v1/runs").is(200).ids()
    }

    /// Follows a run to its end, and gives its record.
    #[track_caller]
    pub fn ends(&self, id: &str, status: &str) -> Value {
        let events: Vec<_> = self.events(id, None).collect();
        let end = events.last().filter(|event| event.kind == "end");
        let run = &end.unwrap_or_else(|| panic!("no `end` in {events:#?}")).data;
        assert_eq!(run["status"], status, "{events:#?}");
        run.clone()
    }

    /// Follows a run that must fail, and gives its error.
    #[track_caller]
    pub fn error(&self, id: &str) -> Value {
        self.ends(id, "failed")["error"].take()
    }

    #[track_caller]
    pub fn events(&self, id: &str, after: Option<u64>) -> Events {
        let after = after.map(|number| number.to_string());
        let headers: Vec<_> = after.iter().map(|it| ("last-event-id", it.as_str())).collect();
        let response = self.open(Method::GET, &format!("/v1/runs/{id}/events"), &headers, b"");
        assert_eq!(response.status(), 200);
        assert_eq!(response.headers()["content-type"], "text/event-stream");
        Events { response, unread: Vec::new() }
    }
}

pub struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
}

impl Answer {
    #[track_caller]
    pub fn is(self, status: u16) -> Self {
        assert_eq!(self.status, status, "{}", self.text);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.text.contains(text), "no {text:?} in {}", self.text);
        self
    }

    /// Asserts a problem with the code `gabion.server.CODE`.
    #[track_caller]
    pub fn refuses(self, status: u16, code: &str) -> Self {
        let answer = self.is(status);
        assert_eq!(answer.headers["content-type"], "application/problem+json");
        let problem = answer.json();
        assert_eq!(problem["code"], format!("gabion.server.{code}"), "{problem}");
        assert_eq!(problem["status"], status);
        answer
    }

    /// The id of the run that was accepted.
    #[track_caller]
    pub fn accepted(self) -> String {
        let answer = self.is(202);
        let id = answer.json()["id"].as_str().unwrap().to_owned();
        assert_eq!(answer.headers["location"], format!("/v1/runs/{id}"));
        id
    }

    /// The ids of a page's runs.
    pub fn ids(&self) -> Vec<String> {
        let page = self.json();
        let runs = page["runs"].as_array().unwrap();
        runs.iter().map(|run| run["id"].as_str().unwrap().to_owned()).collect()
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.text).unwrap_or_else(|error| panic!("{error}: {}", self.text))
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Event {
    pub id: Option<u64>,
    pub kind: String,
    pub data: Value,
}

/// Each event as it comes. It ends with the connection, however that ends.
pub struct Events {
    response: Response,
    unread: Vec<u8>,
}

impl Events {
    fn line(&mut self) -> Option<String> {
        loop {
            if let Some(end) = self.unread.iter().position(|byte| *byte == b'\n') {
                let line = String::from_utf8(self.unread.drain(..=end).collect()).unwrap();
                return Some(line.trim_end().to_owned());
            }
            self.unread.extend(RUNTIME.block_on(self.response.chunk()).ok()??);
        }
    }
}

impl Iterator for Events {
    type Item = Event;

    fn next(&mut self) -> Option<Event> {
        let mut event = Event::default();
        loop {
            match self.line()?.split_once(':').map(|(name, value)| (name, value.trim_start())) {
                Some(("id", id)) => event.id = Some(id.parse().unwrap()),
                Some(("event", kind)) => event.kind = kind.to_owned(),
                Some(("data", data)) => event.data = serde_json::from_str(data).unwrap(),
                None if !event.kind.is_empty() => return Some(event),
                _ => {}
            }
        }
    }
}
