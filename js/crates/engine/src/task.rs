//! A future that JavaScript polls itself. It can then catch a trap, and pace an apply by its reader.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, Wake, Waker};

use futures::FutureExt;
use futures::future::LocalBoxFuture;
use wasm_bindgen::prelude::wasm_bindgen;

use crate::Error;

#[wasm_bindgen]
pub struct Task {
    future: LocalBoxFuture<'static, Result<Vec<String>, Error>>,
    woken: Arc<Woken>,
}

#[derive(Default)]
struct Woken(AtomicBool);

impl Wake for Woken {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Ordering::Relaxed);
    }
}

impl Task {
    pub fn new(future: impl Future<Output = Result<Vec<String>, Error>> + 'static) -> Self {
        Self { future: future.fuse().boxed_local(), woken: Arc::default() }
    }
}

#[wasm_bindgen]
impl Task {
    /// Works until it ends, or can only go on once a request has been answered.
    pub fn poll(&mut self) -> Result<Option<Vec<String>>, Error> {
        let waker = Waker::from(self.woken.clone());
        loop {
            self.woken.0.store(false, Ordering::Relaxed);
            match self.future.poll_unpin(&mut Context::from_waker(&waker)) {
                Poll::Ready(result) => return result.map(Some),
                Poll::Pending if self.woken.0.load(Ordering::Relaxed) => {}
                Poll::Pending => return Ok(None),
            }
        }
    }
}
