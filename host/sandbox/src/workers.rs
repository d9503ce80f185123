//! The threads that guests run on.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;
use std::{io, mem};

use parking_lot::Mutex;
use tokio::runtime::{Builder, Handle, Runtime};
use wasmtime::Engine;

/// How often running guest code stops to see whether its call was ended.
const TICK: Duration = Duration::from_millis(25);
/// Calls do not queue for a thread: the engine's parallelism is what bounds them.
const MOST_THREADS: usize = 4096;

/// Gives each call in progress a thread, so that it may block in a system call at no cost to the others.
pub(crate) struct Workers {
    jobs: Arc<Jobs>,
    /// Present until drop.
    runtime: Option<Runtime>,
}

/// Calls that no thread has begun. While there are any, one thread is on its way, so none waits for
/// another call. Waking a thread costs more than a short call, so one that comes free takes the next.
struct Jobs {
    handle: Handle,
    waiting: Mutex<Waiting>,
}

type Job = Box<dyn FnOnce(&Handle) + Send>;

#[derive(Default)]
struct Waiting {
    jobs: VecDeque<Job>,
    has_summoned: bool,
}

impl Jobs {
    fn change<T>(self: &Arc<Self>, change: impl FnOnce(&mut Waiting) -> T) -> T {
        let mut waiting = self.waiting.lock();
        let result = change(&mut waiting);
        if !waiting.jobs.is_empty() && !mem::replace(&mut waiting.has_summoned, true) {
            drop(waiting);
            let jobs = self.clone();
            self.handle.spawn_blocking(move || jobs.serve());
        }
        result
    }

    fn serve(self: &Arc<Self>) {
        let mut next = self.change(|waiting| {
            waiting.has_summoned = false;
            waiting.jobs.pop_front()
        });
        while let Some(job) = next {
            job(&self.handle);
            next = self.change(|waiting| waiting.jobs.pop_front());
        }
    }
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
        let jobs = Arc::new(Jobs { handle: runtime.handle().clone(), waiting: Mutex::default() });
        Ok(Self { jobs, runtime: Some(runtime) })
    }

    pub(crate) fn spawn(&self, job: impl AsyncFnOnce() + Send + 'static) {
        let job = Box::new(move |handle: &Handle| handle.block_on(job()));
        self.jobs.change(|waiting| waiting.jobs.push_back(job));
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
