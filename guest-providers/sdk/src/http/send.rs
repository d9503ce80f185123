//! Carries a request through redirects, and knows whether it is safe to repeat the call.

use std::cell::Cell;
use std::time::Duration;

use super::{Request, Response, transport};
use crate::{Error, IN_SANDBOX, Result, clock};

const MOST_REPEATS: u32 = 5;
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
const HEADERS_FOR_ANY_ORIGIN: [&str; 7] = [
    "accept",
    "accept-encoding",
    "accept-language",
    "content-encoding",
    "content-type",
    "range",
    "user-agent",
];

thread_local! {
    /// Whether a request of the host's current call may have changed something.
    static HAS_CHANGED: Cell<bool> = const { Cell::new(false) };
}

/// Forgets the requests of the instance's last call.
pub(crate) fn begin_call() {
    HAS_CHANGED.set(false);
}

/// Why one exchange gave no response.
pub(super) enum Fault {
    TimedOut,
    TooLarge,
    /// The host would not send it.
    Refused(Error),
    Broken(String),
}

pub(super) fn send(mut request: Request) -> Result<Response> {
    if !IN_SANDBOX {
        // With no host, nothing marks where one call ends and the next begins.
        begin_call();
    }
    let deadline = request.timeout.map(|timeout| clock::monotonic().saturating_add(timeout));
    let time_left = || deadline.map(|deadline| deadline.saturating_sub(clock::monotonic()));
    let first = format!("{} {}", request.method, request.shown);
    let mut label = first.clone();
    let may_repeat = HAS_CHANGED.get();
    let (mut redirects, mut repeats) = (0, 0);
    loop {
        let follows_change = HAS_CHANGED.get();
        let mut response = transport::exchange(&request, time_left())
            .map_err(|fault| explain(fault, &request, &label))?;
        response.is_transient = matches!(response.status, 429 | 503)
            || (request.only_reads() && matches!(response.status, 408 | 502 | 504));
        if !request.only_reads() && !matches!(response.status, 307 | 308 | 400..500 | 503) {
            HAS_CHANGED.set(true);
        }

        let pause = response.retry_after().unwrap_or(FIRST_PAUSE * (1 << repeats));
        let has_time = pause <= LONGEST_PAUSE && time_left().is_none_or(|left| pause < left);
        if response.is_transient && may_repeat && repeats < MOST_REPEATS && has_time {
            repeats += 1;
            clock::sleep(pause);
            continue;
        }

        let is_redirect = matches!(response.status, 301..=303 | 307 | 308);
        match response.header("location").filter(|_| is_redirect && request.max_redirects > 0) {
            None => return Ok(Response { request: label, follows_change, ..response }),
            Some(_) if redirects == request.max_redirects => {
                return Err(Error::Failed(format!(
                    "{first} was redirected over {redirects} times"
                )));
            }
            Some(location) => {
                redirect(&mut request, response.status, location).map_err(|reason| {
                    Error::Failed(format!(
                        "{first} was redirected to a URL that cannot be used: it {reason}"
                    ))
                })?
            }
        }
        redirects += 1;
        label = format!("{first} (redirected to {})", request.url.origin());
    }
}

fn redirect(request: &mut Request, status: u16, location: &str) -> Result<(), &'static str> {
    let url = request.url.join(location)?;
    if url.origin() != request.url.origin() {
        request.headers.retain(|(name, _)| HEADERS_FOR_ANY_ORIGIN.contains(&name.as_str()));
    }
    request.url = url;
    // A PUT or DELETE that became a GET would seem to succeed, and have done nothing.
    let becomes_get = match status {
        301 | 302 => request.method == "POST",
        _ => status == 303 && request.method != "HEAD",
    };
    if becomes_get {
        request.method = "GET".to_owned();
        request.body.clear();
        request.headers.retain(|(name, _)| !name.starts_with("content-"));
    }
    Ok(())
}

fn explain(fault: Fault, request: &Request, label: &str) -> Error {
    let reason = match fault {
        Fault::Refused(error) if HAS_CHANGED.get() => error.to_string(),
        Fault::Refused(error) => return error,
        Fault::TimedOut => {
            format!("it took more than {} ms", request.timeout.unwrap_or_default().as_millis())
        }
        Fault::TooLarge => {
            format!("the response is over the limit of {} bytes", request.max_response_size)
        }
        Fault::Broken(reason) => reason,
    };
    if !request.only_reads() {
        HAS_CHANGED.set(true);
    }
    Error::Failed(format!("{label} failed: {reason}"))
}
