//! Collects a guest's standard output and error. Writing never fails, however much there is.

use std::collections::VecDeque;
use std::sync::Arc;

use bytes::Bytes;
use parking_lot::Mutex;
use tokio::io::{AsyncWrite, sink};
use tokio_util::io::InspectWriter;
use wasmtime_wasi::cli::{IsTerminal, StdoutStream};
use wasmtime_wasi::p2::{OutputStream, Pollable, StreamResult};

const HEAD_SIZE: usize = 48 << 10;
/// The end is kept too, because that is where a crash explains itself.
const TAIL_SIZE: usize = 16 << 10;

#[derive(Clone, Default)]
pub(crate) struct Log(Arc<Mutex<Kept>>);

#[derive(Default)]
struct Kept {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    written: usize,
}

impl Log {
    /// All that was kept since the last time.
    pub(crate) fn take(&self) -> String {
        let Kept { mut head, mut tail, written } = std::mem::take(&mut *self.0.lock());
        if written > head.len() + tail.len() {
            // Only whole lines are kept, because half of a secret would escape masking.
            head.truncate(head.iter().rposition(|byte| *byte == b'\n').map_or(0, |end| end + 1));
            tail.drain(
                ..tail.iter().position(|byte| *byte == b'\n').map_or(tail.len(), |end| end + 1),
            );
            let dropped = written - head.len() - tail.len();
            head.extend(format!("[{dropped} bytes of the log were left out]\n").bytes());
        }
        head.extend(tail);
        String::from_utf8_lossy(&head).into_owned()
    }

    fn append(&self, bytes: &[u8]) {
        let kept = &mut *self.0.lock();
        kept.written = kept.written.saturating_add(bytes.len());
        let (early, late) = bytes.split_at(bytes.len().min(HEAD_SIZE - kept.head.len()));
        kept.head.extend_from_slice(early);
        kept.tail.extend(&late[late.len().saturating_sub(TAIL_SIZE)..]);
        kept.tail.drain(..kept.tail.len().saturating_sub(TAIL_SIZE));
    }
}

impl IsTerminal for Log {
    fn is_terminal(&self) -> bool {
        false
    }
}

impl StdoutStream for Log {
    fn async_stream(&self) -> Box<dyn AsyncWrite + Send + Sync> {
        let log = self.clone();
        Box::new(InspectWriter::new(sink(), move |bytes| log.append(bytes)))
    }

    fn p2_stream(&self) -> Box<dyn OutputStream> {
        Box::new(self.clone())
    }
}

#[async_trait::async_trait]
impl Pollable for Log {
    async fn ready(&mut self) {}
}

impl OutputStream for Log {
    fn write(&mut self, bytes: Bytes) -> StreamResult<()> {
        self.append(&bytes);
        Ok(())
    }

    fn flush(&mut self) -> StreamResult<()> {
        Ok(())
    }

    fn check_write(&mut self) -> StreamResult<usize> {
        Ok(HEAD_SIZE)
    }
}
