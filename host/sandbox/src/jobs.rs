//! Hands calls to threads. Waking a thread costs more than a quick call, so those share a few that stay
//! awake, and only calls that take their time get one each.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::future::poll_fn;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::task::Poll;
use std::time::{Duration, Instant};
use std::{mem, thread};

use parking_lot::Mutex;
use tokio::runtime::Handle;

/// While calls take less on average, they are computing, and more threads than cores would not help.
const QUICK: Duration = Duration::from_micros(250);
/// Calls that take less leave a core to their caller, since taking turns on one would cost as much again.
const BRIEF: Duration = Duration::from_micros(60);
/// How long the last thread looks out for another call before it sleeps.
const LINGER: Duration = Duration::from_micros(100);
/// No call waits much longer than this behind one that turns out to be slow.
const PATIENCE: Duration = Duration::from_millis(1);
/// One more thread joins the quick calls when this many wait for each that is at work.
const BACKLOG_PER_THREAD: usize = 4;

type Job = Box<dyn FnOnce(&Handle) + Send>;

pub(crate) struct Jobs {
    pub handle: Handle,
    cores: usize,
    queue: Mutex<Queue>,
    added: AtomicUsize,
    finished: AtomicUsize,
}

#[derive(Default)]
struct Queue {
    waiting: VecDeque<Job>,
    threads: usize,
    /// One thread is on its way, or is looking out.
    is_expecting: bool,
    is_watched: bool,
    begun: usize,
    usual_time: Duration,
}

impl Jobs {
    pub fn new(handle: Handle) -> Arc<Self> {
        let cores = thread::available_parallelism().map_or(1, usize::from);
        let (queue, added, finished) = Default::default();
        Arc::new(Self { handle, cores, queue, added, finished })
    }

    pub fn add(self: &Arc<Self>, job: Job) {
        self.change(|queue| {
            queue.waiting.push_back(job);
            self.added.fetch_add(1, Ordering::Relaxed);
        });
    }

    /// Keeps the thread that has added a job from sleeping while quick ones run and a core is free. Waking
    /// it would take as long as a call, and would draw both threads onto one core.
    pub async fn stay_awake(&self) -> Infallible {
        let (own, mut seen) = (self.added.load(Ordering::Relaxed), None);
        poll_fn(|context| {
            let finished = self.finished.load(Ordering::Relaxed);
            // The newest job's caller does it for all.
            if self.added.load(Ordering::Relaxed) != own || !self.leaves_a_core() {
                return Poll::Pending;
            }
            // The thread has had its turn at everything else, unless a job has ended since.
            let is_idle = seen.replace(finished) == Some(finished);
            if !is_idle || spin(QUICK, || self.finished.load(Ordering::Relaxed) != finished) {
                context.waker().wake_by_ref();
            }
            Poll::Pending
        })
        .await
    }

    fn leaves_a_core(&self) -> bool {
        let queue = self.queue.lock();
        queue.usual_time < QUICK && queue.threads < self.cores
    }

    fn change<T>(self: &Arc<Self>, change: impl FnOnce(&mut Queue) -> T) -> T {
        let mut queue = self.queue.lock();
        let result = change(&mut queue);
        if queue.waiting.is_empty() || queue.is_expecting {
            return result;
        }
        let cores = (self.cores - usize::from(queue.usual_time < BRIEF)).max(1);
        let has_use =
            queue.threads < cores && queue.waiting.len() > queue.threads * BACKLOG_PER_THREAD;
        if has_use || queue.usual_time >= QUICK {
            (queue.is_expecting, queue.threads) = (true, queue.threads + 1);
            drop(queue);
            let jobs = self.clone();
            self.handle.spawn_blocking(move || jobs.serve());
        } else if !mem::replace(&mut queue.is_watched, true) {
            drop(queue);
            self.handle.spawn(self.clone().watch());
        }
        result
    }

    fn serve(self: &Arc<Self>) {
        let mut next = self.look_out(Duration::ZERO);
        while let Some(job) = next {
            let start = Instant::now();
            job(&self.handle);
            self.finished.fetch_add(1, Ordering::Relaxed);
            // One very slow call must not outweigh the many that follow it.
            let time = start.elapsed().min(QUICK * 4);
            let mut lingers = false;
            next = self.change(|queue| {
                queue.usual_time = (queue.usual_time * 7 + time) / 8;
                let job = queue.take();
                lingers = job.is_none() && queue.threads == 1 && self.cores > 1;
                queue.is_expecting |= lingers;
                queue.threads -= usize::from(job.is_none() && !lingers);
                job
            });
            if lingers {
                next = self.look_out(LINGER);
            }
        }
    }

    /// For the thread that is expected. It ends unless a job comes in time.
    fn look_out(self: &Arc<Self>, time: Duration) -> Option<Job> {
        spin(time, || self.added.load(Ordering::Relaxed) != self.finished.load(Ordering::Relaxed));
        self.change(|queue| {
            let job = queue.take();
            queue.is_expecting = false;
            queue.threads -= usize::from(job.is_none());
            job
        })
    }

    /// Counts the calls as slow when they stand still.
    async fn watch(self: Arc<Self>) {
        loop {
            let begun = self.queue.lock().begun;
            tokio::time::sleep(PATIENCE).await;
            let is_over = self.change(|queue| {
                if queue.begun == begun && !queue.waiting.is_empty() {
                    queue.usual_time = QUICK * 2;
                }
                queue.is_watched = queue.begun != begun || !queue.waiting.is_empty();
                !queue.is_watched
            });
            if is_over {
                return;
            }
        }
    }
}

impl Queue {
    fn take(&mut self) -> Option<Job> {
        self.waiting.pop_front().inspect(|_| self.begun += 1)
    }
}

/// Whether `has_come` held in time.
fn spin(time: Duration, has_come: impl Fn() -> bool) -> bool {
    let start = Instant::now();
    while !has_come() {
        if start.elapsed() >= time {
            return false;
        }
        thread::yield_now();
    }
    true
}
