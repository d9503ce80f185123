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
    paced_with(LONGEST_STALL, response, turn)
}

fn paced_with(
    longest_stall: Duration,
    response: Response,
    turn: Option<OwnedSemaphorePermit>,
) -> Response {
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
                            .send_timeout(Ok::<_, Infallible>(piece), longest_stall)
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

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use axum::body::to_bytes;
    use tokio::sync::Semaphore;

    use super::*;

    const LENGTH: usize = 10 * PIECE + 1;

    fn answer(body: impl Into<Body>, longest_stall: Duration) -> (Body, Arc<Semaphore>) {
        let turns = Arc::new(Semaphore::new(1));
        let turn = turns.clone().try_acquire_owned().ok();
        let response = Response::new(body.into());
        (paced_with(longest_stall, response, turn).into_body(), turns)
    }

    async fn await_turn(turns: &Semaphore) {
        let turn = tokio::time::timeout(Duration::from_secs(60), turns.acquire()).await;
        assert!(turn.is_ok(), "the turn was never given back");
    }

    #[tokio::test]
    async fn a_reader_holds_its_turn_until_it_has_everything() {
        let (body, turns) = answer(vec![b'x'; LENGTH], Duration::MAX);
        tokio::task::yield_now().await;
        assert_eq!(turns.available_permits(), 0);
        assert_eq!(to_bytes(body, usize::MAX).await.unwrap().len(), LENGTH);
        await_turn(&turns).await;
    }

    #[tokio::test]
    async fn a_reader_that_stalls_loses_its_turn_and_all_but_one_piece() {
        let (body, turns) = answer(vec![b'x'; LENGTH], Duration::from_millis(1));
        await_turn(&turns).await;
        assert_eq!(to_bytes(body, usize::MAX).await.unwrap().len(), PIECE);
    }

    #[tokio::test]
    async fn a_reader_that_leaves_gives_its_turn_back() {
        let silence = Body::from_stream(stream::pending::<Result<Bytes, Infallible>>());
        let (body, turns) = answer(silence, Duration::MAX);
        drop(body);
        await_turn(&turns).await;
    }
}
