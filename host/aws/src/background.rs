//! The thread that requests run on. The engine's own may be busy for longer than a lease lasts.

use std::io;
use std::sync::LazyLock;

use tokio::runtime::{Builder, Runtime};
use tokio_util::task::AbortOnDropHandle;

static RUNTIME: LazyLock<io::Result<Runtime>> = LazyLock::new(|| {
    Builder::new_multi_thread().worker_threads(1).thread_name("gabion-aws").enable_all().build()
});

/// The work starts at once, and goes on by itself until it ends or the result is dropped. That may be
/// awaited on any executor.
pub fn spawn<T: Send + 'static>(
    work: impl Future<Output = T> + Send + 'static,
) -> impl Future<Output = Result<T, String>> + Send {
    let task = RUNTIME.as_ref().map(|runtime| AbortOnDropHandle::new(runtime.spawn(work)));
    async move {
        let task = task.map_err(|error| format!("cannot start a thread: {error}"))?;
        task.await.map_err(|error| error.to_string())
    }
}
