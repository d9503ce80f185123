//! Sends a long answer so that a client which stops reading holds little memory, and no turn for long.

use std::convert::Infallible;
use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::response::Response;
use futures::{StreamExt, stream};
use tokio::sync::{OwnedSemaphorePermit, mpsc};

pub(super) const PIECE: usize = 64 << 10;
const LONGEST_STALL: Duration = Duration::from_secs(30);

/// `turn` ends when the body has been sent or given up. A client must be able to tell that it was cut short.
pub(super) fn paced(response: Response, turn: Option<OwnedSemaphorePermit>) -> Response {
    let (sender, mut receiver) = mpsc::channel(1);
    response.map(|body| {
        let mut chunks = body.into_data_stream();
        tokio::spawn(async move {
            let _turn = turn;
            let send_all = async {
                while let Some(Ok(chunk)) = chunks.next().await {
                    // A slice would keep the whole chunk alive.
                    for piece in chunk.chunks(PIECE).map(Bytes::copy_from_slice) {
                        sender
                            .send_timeout(Ok::<_, Infallible>(piece), LONGEST_STALL)
                            .await
                            .ok()?;
                    }
                }
                Some(())
            };
            tokio::select! {
                _ = send_all => {}
                () = sender.closed() => {}
            }
        });
        Body::from_stream(stream::poll_fn(move |context| receiver.poll_recv(context)))
    })
}
