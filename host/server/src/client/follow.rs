//! Follows a run to its end, across broken connections and restarts of the server.

use std::convert::Infallible;
use std::time::Duration;

use futures::{StreamExt, stream};
use gabion_driver::{Error, Result};
use sse_stream::SseByteStream;
use tokio::time::{Instant, sleep, timeout};

use super::{Client, LONGEST_ABSENCE, UNREACHABLE, unreadable};
use crate::protocol::{END_EVENT, Event, LAST_EVENT_ID, Run, RunId, Status};

/// A live server sends a comment every 15 seconds.
const LONGEST_SILENCE: Duration = Duration::from_secs(45);
const RESUME_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_UNEXPLAINED_WAIT: Duration = Duration::from_secs(5);
const LASTING_FAULTS: [&str; 2] = ["gabion.server.unauthenticated", "gabion.server.not-found"];

impl Client {
    pub async fn follow(
        &self,
        id: RunId,
        on_wait: impl FnOnce(&str),
        on_event: impl FnMut(Event),
    ) -> Result<Run> {
        tokio::select! {
            run = self.follow_to_end(id, on_event) => run.map_err(|error| {
                error.with_hint(format!("the run {id} may still go on; plan again to see what it did"))
            }),
            never = self.explain_wait(id, on_wait) => match never {},
        }
    }

    async fn explain_wait(&self, id: RunId, on_wait: impl FnOnce(&str)) -> Infallible {
        sleep(LONGEST_UNEXPLAINED_WAIT).await;
        if self.run(id).await.is_ok_and(|run| run.status == Status::Queued) {
            on_wait(&format!("The run {id} is waiting for its turn on the server."));
        }
        std::future::pending().await
    }

    async fn follow_to_end(&self, id: RunId, mut on_event: impl FnMut(Event)) -> Result<Run> {
        let (mut seen, mut last_contact) = (0_u64, Instant::now());
        let url = self.route(&format!("runs/{id}/events"));
        loop {
            let failure = match self.send(|| self.http.get(&url).header(LAST_EVENT_ID, seen)).await
            {
                Ok(response) => {
                    let pieces = stream::unfold(response, async |mut response| {
                        let piece =
                            timeout(LONGEST_SILENCE, response.chunk()).await.ok()?.ok()??;
                        Some((Ok::<_, Infallible>(piece), response))
                    });
                    let (mut frames, opened) =
                        (std::pin::pin!(SseByteStream::new(pieces)), Instant::now());
                    while let Some(Ok(frame)) = frames.next().await {
                        let Some(data) = frame.data else { continue };
                        if frame.event.as_deref() == Some(END_EVENT) {
                            return serde_json::from_str(&data).map_err(unreadable);
                        }
                        on_event(serde_json::from_str(&data).map_err(unreadable)?);
                        seen = frame.id.and_then(|id| id.parse().ok()).unwrap_or(seen);
                        last_contact = Instant::now();
                    }
                    // A stream that stays open is contact too, however quiet its run is.
                    if opened.elapsed() > RESUME_PAUSE {
                        last_contact = Instant::now();
                    }
                    Error::new(UNREACHABLE, format!("{} keeps breaking off the events", self.url))
                }
                Err(error) => error,
            };
            let is_lasting = LASTING_FAULTS.iter().any(|code| failure.has_code(code));
            if is_lasting || last_contact.elapsed() > LONGEST_ABSENCE {
                return Err(failure);
            }
            sleep(RESUME_PAUSE).await;
        }
    }
}
