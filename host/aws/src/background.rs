//! The thread that requests run on. The engine's own may be busy for longer than a lease lasts.

use std::io;
use std::sync::LazyLock;

use tokio::runtime::{Builder, Runtime};
use tokio::task::JoinHandle;

static RUNTIME: LazyLock<io::Result<Runtime>> = LazyLock::new(|| {
    Builder::new_multi_thread().worker_threads(1).thread_name("gabion-aws").enable_all().build()
});

/// Work that goes on by itself, until it ends or this is dropped.
pub struct Task<T>(Result<JoinHandle<T>, String>);

pub fn spawn<T: Send + 'static>(work: impl Future<Output = T> + Send + 'static) -> Task<T> {
    Task(match &*RUNTIME {
        Ok(runtime) => Ok(runtime.spawn(work)),
        Err(error) => Err(format!("cannot start a thread: {error}")),
    })
}

impl<T> Task<T> {
    /// It may be awaited on any executor.
    pub async fn join(mut self) -> Result<T, String> {
        match &mut self.0 {
            Ok(handle) => handle.await.map_err(|error| error.to_string()),
            Err(reason) => Err(reason.clone()),
        }
    }
}

impl<T> Drop for Task<T> {
    fn drop(&mut self) {
        self.0.iter().for_each(JoinHandle::abort);
    }
}
