use std::collections::BTreeMap;

use gabion_sdk::http::{Request, Response};
use gabion_sdk::{Action, Duration, Error, Result, Shape, clock};

use crate::tolerance::Tolerance;

/// Those that the host keeps to itself.
const HOST_HEADERS: [&str; 8] = [
    "host",
    "http2-settings",
    "keep-alive",
    "proxy-authenticate",
    "proxy-authorization",
    "proxy-connection",
    "transfer-encoding",
    "upgrade",
];

/// Sends an HTTP request, and follows up to 10 redirects. Each origin needs a `net` grant.
#[derive(Shape)]
pub(crate) struct NetHttp {
    /// Where to send it. A user and password in it become basic authentication.
    url: String,
    /// By default `GET`.
    method: Option<String>,
    /// Headers to send, other than `Host`. A redirect to another origin keeps only those that
    /// describe the content.
    headers: Option<BTreeMap<String, String>>,
    /// The text to send.
    body: Option<String>,
    /// A limit on the whole exchange. By default, or with 0, only the step's deadline applies.
    timeout: Option<Duration>,
    /// A status of 400 or above fails the step, and shows the start of the response. With `false`, any
    /// status is a success, and `cut-output` is `true` unless it is set.
    fail_on_error: Option<bool>,
    /// With `true`, a body of over 20 MiB, or less if it is binary, is cut, and a last line says so.
    /// Otherwise it fails the step. One of over 32 MiB always does.
    cut_output: Option<bool>,
}

#[derive(Shape)]
pub(crate) struct Answered {
    /// Such as 200.
    status: u16,
    /// Such as `200 OK`.
    status_text: String,
    /// The values of each header, with its name spelt like `Content-Type`.
    headers: BTreeMap<String, Vec<String>>,
    /// The body, with U+FFFD for what is not UTF-8.
    body: String,
    /// How long it took, in nanoseconds.
    duration: Duration,
}

impl Action for NetHttp {
    type Config = ();
    type Outputs = Answered;

    fn run(&self, _: &()) -> Result<Answered> {
        let start = clock::monotonic();
        let response = self.request().send()?;
        let tolerance = Tolerance::new(self.fail_on_error, self.cut_output);
        if response.status() >= 400 && !tolerance.takes_failure {
            return Err(Error::failed(response.summary()));
        }
        Ok(Answered {
            status: response.status(),
            status_text: response.status_text(),
            headers: headers(&response),
            body: tolerance.text(
                "the request was answered, but the body",
                response.bytes(),
                false,
            )?,
            duration: clock::monotonic().saturating_sub(start),
        })
    }

    fn validate(&self, _: &()) -> Result<()> {
        if self.method.as_deref().is_some_and(|method| method.eq_ignore_ascii_case("CONNECT")) {
            return Err(Error::invalid(
                "method",
                "a tunnel is a raw socket, which no grant allows",
            ));
        }
        let mut names = self.headers.iter().flatten().map(|(name, _)| name.to_ascii_lowercase());
        if let Some(name) = names.find(|name| HOST_HEADERS.contains(&name.as_str())) {
            let message = format!("a provider cannot set the header '{name}'");
            return Err(Error::invalid("headers", message));
        }
        self.request().check()
    }
}

impl NetHttp {
    fn request(&self) -> Request {
        let method = self.method.as_deref().filter(|method| !method.is_empty()).unwrap_or("GET");
        let mut request = Request::new(&method.to_ascii_uppercase(), &self.url);
        for (name, value) in self.headers.iter().flatten() {
            // The host decides when a connection closes, and the answer is the same.
            if !name.eq_ignore_ascii_case("connection") {
                request = request.header(name, value);
            }
        }
        if let Some(timeout) = self.timeout.filter(|timeout| !timeout.is_zero()) {
            request = request.timeout(timeout);
        }
        request.body(self.body.as_deref().unwrap_or_default())
    }
}

fn headers(response: &Response) -> BTreeMap<String, Vec<String>> {
    let mut headers = BTreeMap::<_, Vec<_>>::new();
    for (name, value) in response.headers() {
        headers.entry(title_case(name)).or_default().push(value.to_owned());
    }
    headers
}

fn title_case(name: &str) -> String {
    let earlier = std::iter::once('-').chain(name.chars());
    let case = |(this, earlier): (char, char)| match earlier {
        '-' => this.to_ascii_uppercase(),
        _ => this,
    };
    name.chars().zip(earlier).map(case).collect()
}
