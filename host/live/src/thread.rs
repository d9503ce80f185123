//! The thread that keeps the record and serves it, apart from the one that drives the run.

use std::io;
use std::net::TcpListener;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use futures::future::join;
use tokio::runtime::Builder;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use crate::audience::Audience;
use crate::http;
use crate::listener::{Bounded, Place};
use crate::news::News;
use crate::record::Record;

/// News is taken in batches, so that the run need not wake this thread for each step.
const PACE: Duration = Duration::from_millis(100);
/// How long a browser that is slow, or has stalled, may delay the program's exit.
const GRACE: Duration = Duration::from_secs(2);

pub(crate) struct Thread {
    /// It is emptied at each [`PACE`], whatever the browsers do.
    news: UnboundedSender<News>,
    closing: CancellationToken,
    /// Its sender is dropped when the thread is done.
    done: mpsc::Receiver<()>,
}

impl Thread {
    pub(crate) fn start(
        listener: TcpListener,
        secret: String,
        audience: Arc<Audience>,
    ) -> io::Result<Self> {
        let ((news, queue), closing) = (unbounded_channel(), CancellationToken::new());
        let ((alive, done), (ready, readiness)) = (mpsc::channel(), mpsc::channel());
        let token = closing.clone();
        // The runtime is made there, since one that is dropped inside the caller's own would panic.
        std::thread::Builder::new().name("page".into()).spawn(move || {
            let _alive: mpsc::Sender<()> = alive;
            let served = Builder::new_current_thread().enable_all().build().and_then(|runtime| {
                runtime.block_on(async {
                    let listener = Bounded::new(listener)?;
                    _ = ready.send(Ok(()));
                    serve(listener, &secret, queue, audience, token).await
                })
            });
            _ = ready.send(served);
        })?;
        readiness.recv().map_err(io::Error::other)??;
        Ok(Self { news, closing, done })
    }

    pub(crate) fn tell(&self, news: News) {
        _ = self.news.send(news);
    }

    pub(crate) fn finish(self) {
        drop(self.news);
        self.closing.cancel();
        _ = self.done.recv_timeout(GRACE);
    }
}

async fn serve(
    listener: Bounded,
    secret: &str,
    queue: UnboundedReceiver<News>,
    audience: Arc<Audience>,
    closing: CancellationToken,
) -> io::Result<()> {
    let (record, reader) = watch::channel(Record::default());
    let router = http::router(secret, reader, audience.clone());
    let closed = closing.clone().cancelled_owned();
    let server = axum::serve(listener, router.into_make_service_with_connect_info::<Place>())
        .with_graceful_shutdown(async move {
            closed.await;
            audience.loaded().await;
        });
    join(server.into_future(), keep(&record, queue, &closing)).await.0
}

async fn keep(
    record: &watch::Sender<Record>,
    mut queue: UnboundedReceiver<News>,
    closing: &CancellationToken,
) {
    let mut batch = Vec::new();
    while queue.recv_many(&mut batch, usize::MAX).await > 0 {
        record.send_modify(|record| batch.drain(..).for_each(|news| record.take(news)));
        closing.run_until_cancelled(tokio::time::sleep(PACE)).await;
    }
}
