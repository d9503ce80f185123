//! One exchange, through the host's `wasi:http`.

use std::time::Duration;

use wasip2::clocks::monotonic_clock;
use wasip2::http::outgoing_handler;
use wasip2::http::types::{
    ErrorCode, Fields, IncomingResponse, Method, OutgoingBody, OutgoingRequest, Scheme,
    http_error_code,
};
use wasip2::io::poll::{Pollable, poll};
use wasip2::io::streams::StreamError;

use super::send::Fault;
use super::{Request, Response};
use crate::Error;

const READ_SIZE: u64 = 256 << 10;

pub(super) fn exchange(request: &Request, timeout: Option<Duration>) -> Result<Response, Fault> {
    let timer = Timer(timeout.map(|timeout| {
        monotonic_clock::subscribe_duration(timeout.as_nanos().try_into().unwrap_or(u64::MAX))
    }));
    let outgoing = head(request)?;
    let body = request.has_length().then(|| outgoing.body()).transpose().map_err(out_of_turn)?;
    let answer = outgoing_handler::handle(outgoing, None)?;
    if let Some(body) = body {
        write(body, &request.body, &answer.subscribe(), &timer)?;
    }
    timer.wait(&[&answer.subscribe()])?;
    let incoming = answer.get().unwrap_or(Err(())).map_err(out_of_turn)??;
    let headers = incoming.headers().entries().into_iter();
    Ok(Response {
        status: incoming.status(),
        headers: headers.map(|(name, it)| (name, String::from_utf8_lossy(&it).into())).collect(),
        body: read(&incoming, request.max_response_size, &timer)?,
        ..Response::default()
    })
}

fn head(request: &Request) -> Result<OutgoingRequest, Fault> {
    let fields = Fields::new();
    let length = ("content-length".to_owned(), request.body.len().to_string());
    for (name, value) in request.headers.iter().chain(request.has_length().then_some(&length)) {
        fields
            .append(name, value.as_bytes())
            .map_err(|_| invalid(format!("a provider cannot set the header '{name}'")))?;
    }
    let outgoing = OutgoingRequest::new(fields);
    let scheme = if request.url.is_secure { Scheme::Https } else { Scheme::Http };
    (outgoing.set_method(&Method::Other(request.method.clone())))
        .and_then(|()| outgoing.set_scheme(Some(&scheme)))
        .and_then(|()| outgoing.set_authority(Some(&request.url.authority)))
        .and_then(|()| outgoing.set_path_with_query(Some(&request.url.path_and_query())))
        .map_err(|()| ErrorCode::HttpRequestUriInvalid)?;
    Ok(outgoing)
}

/// A write that fails is no fault in itself: the answer says why the body was not wanted.
fn write(
    body: OutgoingBody,
    mut bytes: &[u8],
    answered: &Pollable,
    timer: &Timer,
) -> Result<(), Fault> {
    let stream = body.write().map_err(out_of_turn)?;
    while !bytes.is_empty() {
        timer.wait(&[&stream.subscribe(), answered])?;
        let room = match stream.check_write() {
            Ok(0) if answered.ready() => return Ok(()),
            Ok(room) => usize::try_from(room).unwrap_or(usize::MAX),
            Err(_) => return Ok(()),
        };
        let (chunk, rest) = bytes.split_at(room.min(bytes.len()));
        if !chunk.is_empty() && stream.write(chunk).is_err() {
            return Ok(());
        }
        bytes = rest;
    }
    drop(stream);
    Ok(OutgoingBody::finish(body, None)?)
}

fn read(response: &IncomingResponse, limit: usize, timer: &Timer) -> Result<Vec<u8>, Fault> {
    let body = response.consume().map_err(out_of_turn)?;
    let stream = body.stream().map_err(out_of_turn)?;
    let readable = stream.subscribe();
    let mut bytes = Vec::new();
    loop {
        timer.wait(&[&readable])?;
        match stream.read(READ_SIZE) {
            Ok(chunk) if chunk.len() > limit - bytes.len() => return Err(Fault::TooLarge),
            Ok(chunk) => bytes.extend_from_slice(&chunk),
            Err(StreamError::Closed) => return Ok(bytes),
            Err(StreamError::LastOperationFailed(error)) => {
                return Err(http_error_code(&error)
                    .map_or_else(|| Fault::Broken(error.to_debug_string()), Fault::from));
            }
        }
    }
}

struct Timer(Option<Pollable>);

impl Timer {
    /// Waits for any of `events`.
    fn wait(&self, events: &[&Pollable]) -> Result<(), Fault> {
        let all: Vec<_> = events.iter().copied().chain(&self.0).collect();
        let has_rung = poll(&all).iter().any(|index| *index as usize == events.len());
        if has_rung { Err(Fault::TimedOut) } else { Ok(()) }
    }
}

impl From<ErrorCode> for Fault {
    fn from(code: ErrorCode) -> Self {
        Self::Broken(match code {
            ErrorCode::HttpRequestDenied => {
                return Self::Refused(Error::Denied("the request has no grant".to_owned()));
            }
            ErrorCode::HttpRequestUriInvalid => {
                return invalid("the URL has no valid host and port".to_owned());
            }
            ErrorCode::InternalError(Some(reason)) => reason,
            ErrorCode::DnsError(_) => "the host's name was not found".to_owned(),
            ErrorCode::ConnectionRefused => "the connection was refused".to_owned(),
            ErrorCode::ConnectionTimeout => "the connection timed out".to_owned(),
            ErrorCode::HttpResponseIncomplete => "the response was cut short".to_owned(),
            other => format!("{other:?}"),
        })
    }
}

fn invalid(message: String) -> Fault {
    Fault::Refused(Error::Invalid { field: None, message })
}

fn out_of_turn((): ()) -> Fault {
    Fault::Broken("the host did not follow wasi:http".to_owned())
}
