//! The little HTTP that the benchmarks send to their own servers.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::time::Duration;

use anyhow::{Context, Result, ensure};

/// Each line of `headers` ends in CRLF.
pub(super) fn get(address: SocketAddr, path: &str, headers: &str) -> Result<String> {
    send(address, &format!("GET {path}"), headers, "")
}

pub(super) fn post(address: SocketAddr, path: &str, headers: &str, body: &str) -> Result<String> {
    let headers = format!("{headers}Content-Length: {}\r\n", body.len());
    send(address, &format!("POST {path}"), &headers, body)
}

/// The body of a success, over a new connection. In HTTP/1.0 it is all that follows the head.
fn send(address: SocketAddr, call: &str, headers: &str, body: &str) -> Result<String> {
    let mut connection = TcpStream::connect(address).context("cannot reach the server")?;
    connection.set_read_timeout(Some(Duration::from_secs(60)))?;
    let request = format!("{call} HTTP/1.0\r\nHost: {address}\r\n{headers}\r\n{body}");
    connection.write_all(request.as_bytes())?;
    let mut answer = String::new();
    connection.read_to_string(&mut answer).with_context(|| format!("{call} had no answer"))?;
    let (head, body) = answer.split_once("\r\n\r\n").unwrap_or_default();
    let status = head.split(' ').nth(1).unwrap_or_default();
    ensure!(status.starts_with('2'), "{call} was answered with {answer:?}");
    Ok(body.to_owned())
}
