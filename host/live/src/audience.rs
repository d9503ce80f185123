//! What is known of the browsers.

use std::sync::Arc;

use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

#[derive(Default)]
pub(crate) struct Audience {
    /// Whether one has fetched the page, and is yet to ask for the events.
    is_loading: watch::Sender<bool>,
    /// Each open stream holds a clone.
    seat: Arc<()>,
    pub has_seen_end: CancellationToken,
}

impl Audience {
    pub(crate) fn note_page(&self) {
        self.is_loading.send_replace(true);
    }

    /// The browser counts as present until this is dropped.
    pub(crate) fn take_seat(&self) -> Arc<()> {
        self.is_loading.send_replace(false);
        self.seat.clone()
    }

    pub(crate) fn is_present(&self) -> bool {
        Arc::strong_count(&self.seat) > 1 || self.has_seen_end.is_cancelled()
    }

    pub(crate) async fn loaded(&self) {
        _ = self.is_loading.subscribe().wait_for(|is_loading| !is_loading).await;
    }
}
