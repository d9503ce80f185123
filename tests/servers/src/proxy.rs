//! An HTTP proxy that misbehaves as a test tells it to.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::body::{Body, to_bytes};
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};

use crate::{CLIENT, RUNTIME};

#[derive(Debug, Clone, Copy)]
pub enum Fault {
    None,
    Delay(Duration),
    /// Answers 503, and the server hears nothing.
    Unavailable,
    /// Answers 409, as S3 does while another write of the key is under way.
    Conflict,
    /// Closes the connection, and the server hears nothing.
    DropRequest,
    /// Closes the connection after the server has acted.
    DropReply,
    /// Answers 503 after the server has acted.
    SpoilReply,
    /// Never answers a request with this text in it, after the server has acted.
    WithholdReplyTo(&'static str),
    /// Answers a write with 200, as a server that knows no conditions would.
    Accept,
}

type Rule = Box<dyn FnMut(&Request) -> Fault + Send>;

pub struct Proxy {
    pub url: String,
    shared: Arc<Shared>,
    server: tokio::task::JoinHandle<()>,
}

struct Shared {
    upstream: String,
    rule: Mutex<Rule>,
    requests: AtomicUsize,
}

impl Proxy {
    pub fn to(upstream: &str) -> Self {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let rule: Mutex<Rule> = Mutex::new(Box::new(|_| Fault::None));
        let shared =
            Arc::new(Shared { upstream: upstream.into(), rule, requests: AtomicUsize::new(0) });
        let router = axum::Router::new().fallback(forward).with_state(shared.clone());
        let server = RUNTIME.spawn(async {
            axum::serve(tokio::net::TcpListener::from_std(listener).unwrap(), router)
                .await
                .unwrap();
        });
        Self { url, shared, server }
    }

    pub fn follow(&self, rule: impl FnMut(&Request) -> Fault + Send + 'static) {
        *self.shared.rule.lock().unwrap() = Box::new(rule);
    }

    /// How many have come since this was last asked.
    pub fn take_count(&self) -> usize {
        self.shared.requests.swap(0, Ordering::Relaxed)
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.server.abort();
    }
}

async fn forward(State(shared): State<Arc<Shared>>, request: Request) -> Response {
    shared.requests.fetch_add(1, Ordering::Relaxed);
    let fault = shared.rule.lock().unwrap()(&request);
    let (head, body) = request.into_parts();
    let Ok(body) = to_bytes(body, usize::MAX).await else { hang_up() };
    match fault {
        Fault::Delay(time) => tokio::time::sleep(time).await,
        Fault::Unavailable => return StatusCode::SERVICE_UNAVAILABLE.into_response(),
        Fault::Conflict => return StatusCode::CONFLICT.into_response(),
        Fault::DropRequest => hang_up(),
        Fault::Accept => return [("etag", "\"0\"")].into_response(),
        _ => {}
    }
    let text = || format!("{}{}", head.uri, String::from_utf8_lossy(&body));
    let is_withheld = matches!(fault, Fault::WithholdReplyTo(wanted) if text().contains(wanted));
    // The `Host` header stays as it is, since it was signed.
    let request = CLIENT.request(head.method, format!("{}{}", shared.upstream, head.uri));
    let Ok(answer) = request.headers(head.headers).body(body).send().await else { hang_up() };
    if is_withheld {
        std::future::pending::<()>().await;
    }
    let (status, mut headers) = (answer.status(), answer.headers().clone());
    headers.remove("transfer-encoding");
    match (fault, answer.bytes().await) {
        (Fault::DropReply, _) | (_, Err(_)) => hang_up(),
        (Fault::SpoilReply, _) => StatusCode::SERVICE_UNAVAILABLE.into_response(),
        (_, Ok(body)) => (status, headers, Body::from(body)).into_response(),
    }
}

/// Ends the connection's task, and prints nothing.
fn hang_up() -> ! {
    std::panic::resume_unwind(Box::new(()))
}
