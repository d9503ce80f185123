//! Sends a request that was admitted. Both bodies stream, so the host holds only a chunk of each, and
//! the guest's memory cap bounds the rest.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use bytes::Bytes;
use futures::stream;
use http::{Request, Response};
use http_body::{Body, Frame};
use http_body_util::{BodyExt, StreamBody};
use parking_lot::Mutex;
use url::Url;
use wasmtime_wasi_http::{Error, RequestOptions, WasiBody};

use super::clients::Client;

pub(super) async fn send(
    client: Client,
    url: Url,
    request: Request<WasiBody>,
    options: RequestOptions,
) -> Result<Response<WasiBody>, Error> {
    let (head, body) = request.into_parts();
    let mut request = reqwest::Request::new(head.method, url);
    *request.headers_mut() = head.headers;
    if !body.is_end_stream() {
        *request.body_mut() = Some(reqwest::Body::wrap(SharedBody(Mutex::new(body))));
    }

    // A pool does not say when it has connected, so the two limits are spent as one.
    let connecting = options.connect_timeout.unwrap_or_default();
    let limit = options.first_byte_timeout.map(|limit| limit.saturating_add(connecting));
    let response = within(limit, client.pool.execute(request)).await?;
    let response = Response::from(response.map_err(|error| failure(&error, &client))?);
    Ok(response.map(|body: reqwest::Body| {
        let frames = stream::try_unfold(body, move |mut body| async move {
            let frame = within(options.between_bytes_timeout, body.frame()).await?;
            let frame = frame.transpose().map_err(|_| Error::HttpResponseIncomplete)?;
            Ok::<_, Error>(frame.map(|frame| (frame, body)))
        });
        StreamBody::new(frames).boxed_unsync()
    }))
}

async fn within<T>(limit: Option<Duration>, work: impl Future<Output = T>) -> Result<T, Error> {
    let Some(limit) = limit else { return Ok(work.await) };
    tokio::time::timeout(limit, work).await.map_err(|_| Error::ConnectionReadTimeout)
}

/// WASI's codes carry no text, so they are used only where they say it all.
fn failure(error: &reqwest::Error, client: &Client) -> Error {
    let cause = gabion_aws::root_cause(error);
    let kind = cause.downcast_ref().map(io::Error::kind);
    let mut text = cause.to_string();
    if text.contains("UnknownIssuer") {
        text += "; to trust a private authority, name its certificate in SSL_CERT_FILE";
    }
    match client.proxy_variable {
        Some(name) if error.is_connect() => text += &format!(" ({name} is set)"),
        _ if kind == Some(io::ErrorKind::ConnectionRefused) => return Error::ConnectionRefused,
        _ if error.is_connect() && error.is_timeout() => return Error::ConnectionTimeout,
        _ => {}
    }
    Error::InternalError(Some(text))
}

/// Makes a guest's body `Sync`, as the client demands. The lock is never taken.
struct SharedBody(Mutex<WasiBody>);

impl Body for SharedBody {
    type Data = Bytes;
    type Error = Error;

    fn poll_frame(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Error>>> {
        Pin::new(self.get_mut().0.get_mut()).poll_frame(context)
    }
}
