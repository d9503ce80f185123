//! What is kept of a program's standard output or standard error.

use std::collections::VecDeque;
use std::io;

use tokio::io::{AsyncRead, AsyncReadExt};

const HEAD_SIZE: usize = 8 << 20;
const TAIL_SIZE: usize = 16 << 10;

#[derive(Default)]
pub(super) struct Output {
    head: Vec<u8>,
    /// The end of what did not fit in `head`.
    tail: VecDeque<u8>,
}

impl Output {
    /// Reads to the end, so that the program is never blocked.
    pub(super) async fn collect(&mut self, pipe: Option<impl AsyncRead + Unpin>) -> io::Result<()> {
        let Some(mut pipe) = pipe else { return Ok(()) };
        (&mut pipe).take(HEAD_SIZE as u64).read_to_end(&mut self.head).await?;
        let mut piece = Vec::with_capacity(TAIL_SIZE);
        while pipe.read_buf(&mut piece).await? > 0 {
            self.tail.extend(piece.drain(..));
            self.tail.drain(..self.tail.len().saturating_sub(TAIL_SIZE));
        }
        Ok(())
    }

    /// A line says where it was cut. The last lines follow if the program failed, since they say why.
    pub(super) fn into_bytes(self, has_failed: bool) -> Vec<u8> {
        let Self { mut head, tail } = self;
        if !tail.is_empty() {
            head.extend(format!("\n[cut off after {} MiB]\n", HEAD_SIZE >> 20).bytes());
        }
        if has_failed {
            // Half of a secret would escape masking.
            head.extend(tail.into_iter().skip_while(|byte| *byte != b'\n').skip(1));
        }
        head
    }
}
