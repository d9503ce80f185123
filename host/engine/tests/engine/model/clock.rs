//! Time that passes only when everything waits for it, and randomness from a seed.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, Wake, Waker};
use std::time::Duration;

use async_trait::async_trait;
use futures::channel::oneshot;
use gabion_state::Platform;
use jiff::Timestamp;

pub struct Clock {
    now: Cell<Duration>,
    sleepers: RefCell<BTreeMap<Duration, Vec<oneshot::Sender<()>>>>,
    random: RefCell<fastrand::Rng>,
}

struct Woken(AtomicBool);

impl Wake for Woken {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Ordering::SeqCst);
    }
}

impl Clock {
    pub fn new(seed: u64) -> Self {
        let random = RefCell::new(fastrand::Rng::with_seed(seed));
        Self { now: Cell::default(), sleepers: RefCell::default(), random }
    }

    /// One that goes on from here as this one would.
    pub fn fork(&self) -> Self {
        Self { now: self.now.clone(), sleepers: RefCell::default(), random: self.random.clone() }
    }

    /// Panics if `work` waits for something that can never happen.
    pub fn block_on<F: Future>(&self, work: F) -> F::Output {
        let woken = Arc::new(Woken(AtomicBool::new(false)));
        let waker = Waker::from(woken.clone());
        let mut work = pin!(work);
        loop {
            if let Poll::Ready(output) = work.as_mut().poll(&mut Context::from_waker(&waker)) {
                return output;
            }
            while !woken.0.swap(false, Ordering::SeqCst) {
                let (time, sleepers) = self.sleepers.borrow_mut().pop_first().expect("a deadlock");
                for sleeper in sleepers {
                    if sleeper.send(()).is_ok() {
                        self.now.set(time);
                    }
                }
            }
        }
    }
}

#[async_trait(?Send)]
impl Platform for Clock {
    fn now(&self) -> Timestamp {
        Timestamp::constant(1_786_363_200, 0) + self.now.get()
    }

    fn uptime(&self) -> Duration {
        self.now.get()
    }

    async fn sleep(&self, duration: Duration) {
        let (sender, receiver) = oneshot::channel();
        self.sleepers.borrow_mut().entry(self.now.get() + duration).or_default().push(sender);
        receiver.await.unwrap();
    }

    fn random(&self) -> [u8; 16] {
        self.random.borrow_mut().u128(..).to_le_bytes()
    }
}
