//! `wasi:http`, through std's `net-http`. Every name leads to the test's own proxy, so none is looked up.

use std::collections::HashSet;
use std::net::SocketAddr;
use std::path::Path;
use std::rc::Rc;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::body::{Body, to_bytes};
use axum::extract::{ConnectInfo, Request, State};
use axum::http::HeaderMap;
use axum::response::Response;
use futures::StreamExt;
use futures::executor::block_on;
use gabion_contract::{Access, Call, Failure, Provider, Reply};
use gabion_sandbox::{Sandbox, Settings, built_in};
use serde_json::{Value, json};

use crate::support::{call, open, remedy, subject};

#[derive(Clone)]
struct Seen {
    /// The method and the target.
    line: String,
    headers: HeaderMap,
    body: Vec<u8>,
    peer: SocketAddr,
}

type Record = Arc<Mutex<Vec<Seen>>>;

/// Serves as an origin or as a proxy. `/STATUS?LOCATION` answers with both.
struct Server {
    origin: String,
    record: Record,
    _runtime: tokio::runtime::Runtime,
}

impl Server {
    fn start() -> Self {
        let mut builder = tokio::runtime::Builder::new_multi_thread();
        let runtime = builder.worker_threads(1).enable_all().build().unwrap();
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let origin = format!("http://{}", listener.local_addr().unwrap());
        let record = Record::default();
        let router = axum::Router::new().fallback(answer).with_state(record.clone());
        let service = router.into_make_service_with_connect_info::<SocketAddr>();
        runtime.spawn(axum::serve(listener, service).into_future());
        Self { origin, record, _runtime: runtime }
    }

    fn at(&self, path: &str) -> String {
        format!("{}{path}", self.origin)
    }

    fn seen(&self) -> Vec<Seen> {
        self.record.lock().unwrap().clone()
    }

    fn lines(&self) -> Vec<String> {
        self.seen().into_iter().map(|seen| seen.line).collect()
    }
}

async fn answer(
    State(record): State<Record>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    request: Request,
) -> Response {
    let (head, body) = request.into_parts();
    let body = to_bytes(body, usize::MAX).await.unwrap().to_vec();
    let line = format!("{} {}", head.method, head.uri);
    record.lock().unwrap().push(Seen { line, headers: head.headers, body, peer });
    let response = Response::builder().header("x-two-values", "a").header("x-two-values", "b");
    let chunks = |size| futures::stream::repeat(Ok::<_, String>(vec![b'x'; size]));
    match head.uri.path() {
        _ if head.method == "CONNECT" => response.status(403).body(Body::empty()),
        "/silent" => std::future::pending().await,
        "/stalls" => {
            response.body(Body::from_stream(chunks(1).take(1).chain(futures::stream::pending())))
        }
        "/endless" => response.body(Body::from_stream(chunks(1 << 20))),
        path => (response.status(path[1..].parse::<u16>().unwrap_or(200)))
            .header("location", head.uri.query().unwrap_or(path))
            .body("hello".into()),
    }
    .unwrap()
}

struct Client {
    provider: Rc<dyn Provider>,
    _root: tempfile::TempDir,
}

impl Client {
    fn new(grant: Value) -> Self {
        Self::with_variables(grant, &[])
    }

    fn with_variables(grant: Value, variables: &[(&str, &str)]) -> Self {
        let root = tempfile::tempdir().unwrap();
        let sandbox = Sandbox::new(Settings {
            root: root.path().to_owned(),
            cache_directory: Some(Path::new(env!("CARGO_TARGET_TMPDIR")).join("compile-cache")),
            environment: variables.iter().map(|(name, it)| (name.into(), it.into())).collect(),
            ..Settings::default()
        });
        let std =
            sandbox.unwrap().compile(&"gabion:std".parse().unwrap(), built_in("std").unwrap());
        Self { provider: open(&std.unwrap(), grant), _root: root }
    }

    fn run(&self, call: Call, inputs: Value) -> Reply<Value> {
        let outputs = block_on(self.provider.run_action(call, subject("net-http", inputs)))?;
        Ok(serde_json::from_str(&outputs).unwrap())
    }

    fn apply(&self, inputs: Value) -> Reply<Value> {
        self.run(call(Access::Full), inputs)
    }

    fn get(&self, url: &str) -> Reply<Value> {
        self.apply(json!({ "url": url }))
    }

    fn plan(&self, method: &str, url: &str) -> Reply<Value> {
        self.run(call(Access::ReadOnly), json!({ "url": url, "method": method }))
    }
}

#[track_caller]
fn assert_fails(reply: Reply<Value>, reason: &str) {
    let message = reply.unwrap_err().to_string();
    assert!(message.contains(reason), "{message}");
}

#[test]
fn only_a_granted_origin_is_reached() {
    let (granted, other) = (Server::start(), Server::start());
    let client = Client::new(json!({ "net": [granted.origin] }));
    let body = "é".repeat(2 << 20);
    let inputs = json!({ "url": granted.at("/a b?c"), "method": "PUT", "body": body });
    let outputs = client.apply(inputs).unwrap();
    assert_eq!((&outputs["status-text"], &outputs["body"]), (&json!("200 OK"), &json!("hello")));
    assert_eq!(outputs["headers"]["X-Two-Values"], json!(["a", "b"]));
    assert_eq!(granted.lines(), ["PUT /a%20b?c"]);
    assert!(granted.seen()[0].body == body.as_bytes());

    let origin = &other.origin;
    let Err(Failure::Denied { message, remedy }) = client.get(&other.at("/secret")) else {
        panic!("it was not denied")
    };
    assert_eq!(message, format!("'gabion:std' has no grant to send GET to '{origin}'"));
    assert_eq!(remedy.unwrap().lines(), [format!("net: ['{origin}']")]);
    assert!(other.seen().is_empty());
    Client::new(json!({ "all": true })).get(origin).unwrap();
}

#[test]
fn a_name_that_only_looks_granted_is_refused() {
    let proxy = Server::start();
    let grant = json!({ "net": ["http://api.test", "http://*.eu.test:81"] });
    let client = Client::with_variables(grant, &[("ALL_PROXY", &proxy.origin)]);
    for (url, origin) in [
        ("http://api.test.invalid", "http://api.test.invalid"),
        ("http://myapi.test", "http://myapi.test"),
        ("http://a.api.test", "http://a.api.test"),
        ("http://api.test@other.invalid/", "http://other.invalid"),
        ("http://other.invalid#@api.test", "http://other.invalid"),
        ("http://other.invalid/api.test", "http://other.invalid"),
        ("https://api.test:80", "https://api.test:80"),
        ("http://eu.test:81", "http://eu.test:81"),
        ("http://aeu.test:81", "http://aeu.test:81"),
        ("http://a.eu.test", "http://a.eu.test"),
    ] {
        assert_eq!(remedy(client.get(url)), format!("net: ['{origin}']"));
    }
    for url in ["http://аpi.test", "http://*.eu.test:81", "http://other.invalid\\.eu.test:81"] {
        assert_fails(client.get(url), "no valid host");
    }
    assert!(proxy.seen().is_empty());

    client.get("http://API.test:80").unwrap();
    client.get("http://a.b.eu.test:81/x").unwrap();
    assert_eq!(proxy.lines(), ["GET http://api.test/", "GET http://a.b.eu.test:81/x"]);
}

#[test]
fn a_redirect_is_a_new_request_and_leaves_credentials_behind() {
    let (first, second) = (Server::start(), Server::start());
    let headers = json!({ "Authorization": "a", "X-Api-Key": "k", "Accept": "text/plain" });
    let url = first.at(&format!("/302?/302?{}", second.origin));
    let inputs = json!({ "url": url, "headers": headers });

    let refused = Client::new(json!({ "net": [first.origin] })).apply(inputs.clone());
    assert_eq!(remedy(refused), format!("net: ['{}']", second.origin));
    assert!(second.seen().is_empty());

    Client::new(json!({ "net": [first.origin, second.origin] })).apply(inputs).unwrap();
    let carried = |seen: &Seen| {
        ["authorization", "x-api-key", "accept"].map(|name| seen.headers.contains_key(name))
    };
    assert!(first.seen().iter().all(|seen| carried(seen) == [true; 3]));
    assert_eq!(carried(&second.seen()[0]), [false, false, true]);
}

#[test]
fn redirects_keep_to_their_methods_and_end_after_ten() {
    let server = Server::start();
    let client = Client::new(json!({ "net": [server.origin] }));
    client
        .apply(json!({ "url": server.at("/307?/303?/"), "method": "POST", "body": "b" }))
        .unwrap();
    assert_eq!(server.lines(), ["POST /307?/303?/", "POST /303?/", "GET /"]);
    assert_eq!(server.seen().iter().map(|seen| seen.body.len()).collect::<Vec<_>>(), [1, 1, 0]);

    client.get(&server.at(&format!("{}/", "/302?".repeat(10)))).unwrap();
    assert_fails(client.get(&server.at("/302")), "redirected over 10 times");
}

#[test]
fn a_denial_that_follows_a_change_is_a_failure() {
    let (server, other) = (Server::start(), Server::start());
    let inputs = json!({ "url": server.at(&format!("/303?{}", other.origin)), "method": "POST" });
    let reply = Client::new(json!({ "net": [server.origin] })).apply(inputs);
    assert!(matches!(&reply, Err(Failure::Failed(text)) if text.contains("net: [")), "{reply:?}");
}

#[test]
fn a_plan_only_reads() {
    let server = Server::start();
    let origin = &server.origin;
    for grant in [json!({ "net": [origin] }), json!({ "all": true })] {
        let client = Client::new(grant);
        for method in ["GET", "HEAD", "OPTIONS"] {
            client.plan(method, origin).unwrap();
        }
        assert_eq!(remedy(client.plan("POST", origin)), format!("net-query: ['{origin}']"));
        for method in ["PUT", "PATCH", "DELETE", "PURGE"] {
            assert_fails(client.plan(method, origin), "nothing may be changed while planning");
        }
        assert_fails(client.run(call(Access::Pure), json!({ "url": origin })), "has no grants");
    }
    assert_eq!(server.lines(), ["GET /", "HEAD /", "OPTIONS /"].repeat(2));
}

#[test]
fn net_query_adds_post_and_nothing_else() {
    let server = Server::start();
    let origin = &server.origin;
    let client = Client::new(json!({ "net-query": [origin] }));
    client.plan("POST", origin).unwrap();
    client.plan("GET", origin).unwrap();
    assert_fails(client.plan("PUT", origin), "while planning");
    let delete = client.apply(json!({ "url": origin, "method": "DELETE" }));
    assert_eq!(remedy(delete), format!("net: ['{origin}']"));
    assert_eq!(server.lines(), ["POST /", "GET /"]);
}

#[test]
fn a_guest_cannot_choose_another_host_or_open_a_tunnel() {
    let server = Server::start();
    let client = Client::new(json!({ "all": true }));
    let with_host = json!({ "url": server.origin, "headers": { "Host": "other.invalid" } });
    assert_fails(client.apply(with_host), "cannot set the header 'host'");
    assert_fails(client.apply(json!({ "url": server.origin, "method": "CONNECT" })), "raw socket");
    assert!(server.seen().is_empty());

    client.get(&server.origin.replace("//", "//user:p%40ss@")).unwrap();
    let headers = &server.seen()[0].headers;
    assert_eq!(headers["host"], server.origin["http://".len()..]);
    assert_eq!(headers["authorization"], "Basic dXNlcjpwQHNz");
}

#[test]
fn connections_are_kept_between_calls() {
    let server = Server::start();
    let client = Client::new(json!({ "net": [server.origin] }));
    for _ in 0..20 {
        client.get(&server.origin).unwrap();
    }
    // A request may start just before the last one's connection is back in the pool.
    let connections: HashSet<_> = server.seen().iter().map(|seen| seen.peer).collect();
    assert!(connections.len() <= 3, "{connections:?}");
}

#[test]
fn a_proxy_serves_all_but_this_machine() {
    let (proxy, local) = (Server::start(), Server::start());
    let with_password = proxy.origin.replace("http://", "u:p@");
    let variables = [("http_proxy", with_password.as_str()), ("NO_PROXY", "other.test")];
    let client = Client::with_variables(json!({ "all": true }), &variables);
    client.get("http://api.test").unwrap();
    client.get(&local.origin).unwrap();
    assert_eq!(proxy.lines(), ["GET http://api.test/"]);
    assert_eq!(proxy.seen()[0].headers["proxy-authorization"], "Basic dTpw");
    assert!(!local.seen()[0].headers.contains_key("proxy-authorization"));

    let socks = proxy.origin.replace("http://", "socks5://u:secret@");
    let client = Client::with_variables(json!({ "all": true }), &[("ALL_PROXY", &socks)]);
    let message = client.get("http://api.test").unwrap_err().to_string();
    assert!(message.contains("ALL_PROXY is not") && !message.contains("secret"), "{message}");
}

#[test]
fn time_and_size_are_bounded() {
    let server = Server::start();
    let client = Client::new(json!({ "net": [server.origin] }));
    let limit = Duration::from_millis(100);
    for url in [server.at("/silent"), server.at("/stalls")] {
        assert_fails(client.apply(json!({ "url": url, "timeout": 50_000_000 })), "than 50 ms");
        let brief = Call { time_limit: Some(limit), ..call(Access::Full) };
        assert_eq!(client.run(brief, json!({ "url": url })), Err(Failure::TimedOut(limit)));
    }
    assert_fails(client.get(&server.at("/endless")), "over the limit");
    client.get(&server.origin).unwrap();
}

#[test]
fn an_error_status_fails_the_step_unless_that_is_turned_off() {
    let server = Server::start();
    let client = Client::new(json!({ "net": [server.origin] }));
    let lenient = json!({ "url": server.at("/503"), "fail-on-error": false });
    assert_eq!(client.apply(lenient).unwrap()["status"], 503);
    assert_eq!(client.get(&server.at("/304")).unwrap()["status"], 304);
    let message = format!("GET {} answered 503 Service Unavailable: hello", server.at("/503"));
    assert_eq!(client.get(&server.at("/503?token=abc")), Err(Failure::Failed(message)));
}
