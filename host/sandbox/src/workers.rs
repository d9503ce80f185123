//! The threads that guests run on.

use std::convert::Infallible;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use tokio::runtime::{Builder, Handle, Runtime};
use wasmtime::Engine;

use crate::jobs::Jobs;

/// How often running guest code stops to see whether its call was ended.
const TICK: Duration = Duration::from_millis(25);
/// Calls do not queue for a thread: the engine's parallelism is what bounds them.
const MOST_THREADS: usize = 4096;

/// A call has a thread to itself, so that it may block in a system call at no cost to the others.
pub(crate) struct Workers {
    jobs: Arc<Jobs>,
    /// Present until drop.
    runtime: Option<Runtime>,
}

impl Workers {
    pub(crate) fn start(engine: &Engine) -> io::Result<Self> {
        // The one asynchronous worker only drives timers and pipes.
        let runtime = Builder::new_multi_thread()
            .worker_threads(1)
            .max_blocking_threads(MOST_THREADS)
            .thread_name("provider")
            .enable_all()
            .build()?;

        // A store keeps its engine alive, so the ticks outlast every guest that still has to be stopped.
        let engine = engine.weak();
        std::thread::Builder::new().name("provider-epochs".into()).spawn(move || {
            while engine.upgrade().map(|engine| engine.increment_epoch()).is_some() {
                std::thread::sleep(TICK);
            }
        })?;
        let jobs = Jobs::new(runtime.handle().clone());
        Ok(Self { jobs, runtime: Some(runtime) })
    }

    pub(crate) fn spawn(&self, job: impl AsyncFnOnce() + Send + 'static) {
        self.jobs.add(Box::new(move |handle: &Handle| handle.block_on(job())));
    }

    pub(crate) fn spawn_slow(&self, work: impl FnOnce() + Send + 'static) {
        self.jobs.handle.spawn_blocking(work);
    }

    pub(crate) async fn stay_awake(&self) -> Infallible {
        self.jobs.stay_awake().await
    }

    /// A timer that any executor can wait for. `None` never ends.
    pub(crate) async fn sleep(&self, duration: Option<Duration>) {
        let Some(duration) = duration else { return std::future::pending().await };
        let timer = {
            let _context = self.jobs.handle.enter();
            tokio::time::sleep(duration)
        };
        timer.await;
    }
}

impl Drop for Workers {
    fn drop(&mut self) {
        // Waiting would panic inside an executor, and hang behind a call that is stuck in the kernel.
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}

/// Waits for a call on the current thread, even if that thread is in the middle of polling a task.
pub(crate) fn block_on<T>(call: impl Future<Output = T>) -> T {
    // Tokio's timers stall when the surrounding task has used up its budget.
    pollster::block_on(tokio::task::unconstrained(call))
}
