//! The server's end of a worker.

use std::io;
use std::process::Stdio;
use std::time::Duration;

use futures::StreamExt;
use gabion_contract::grants::memory_text;
use rustix::process::{Pid, Signal, getpriority_process, kill_process_group, setpriority_pgrp};
use serde::Serialize;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command};
use tokio::task::JoinHandle;
use tokio::time::timeout;
use tokio_util::codec::{FramedRead, LinesCodec};

use super::{Job, LONGEST_LINE, Message, Task};
use crate::config::{Config, Tenant};
use crate::protocol::Fault;
use crate::records::Stop;
use crate::replica::crashed;

/// How much nicer than the server a worker is, at first and once it gives way.
const NICENESS: [i32; 2] = [5, 15];
const LONGEST_LAST_WORDS: u64 = 4096;
const LONGEST_EXIT: Duration = Duration::from_secs(1);

/// It is killed when it is dropped.
pub(crate) struct Worker {
    child: Child,
    lines: FramedRead<ChildStdout, LinesCodec>,
    last_words: JoinHandle<String>,
    memory: u64,
}

/// The worker exits when these are dropped, as they are when the server dies. They must be dropped before
/// [`Worker::end`], after which the process's id may be another's.
pub(crate) struct Reins {
    group: Pid,
    input: ChildStdin,
}

impl Worker {
    pub(crate) async fn start(
        config: &Config,
        tenant: &Tenant,
        task: Task,
    ) -> io::Result<(Self, Reins)> {
        let mut command = Command::new(&config.program);
        command.arg0("gabion").args(["serve", "worker"]).kill_on_drop(true);
        // What the allocator reserves would otherwise count towards the tenant's memory at once.
        command.env("MIMALLOC_ARENA_EAGER_COMMIT", "0");
        // In a group of its own, it does not get the Ctrl-C that is meant to drain the server.
        command
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut child = command.spawn()?;
        let group = child.id().and_then(|id| Pid::from_raw(id.cast_signed()));
        let (Some(group), Some(input), Some(output), Some(errors)) =
            (group, child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            return Err(io::Error::other("it has no pipes"));
        };
        let mut reins = Reins { group, input };
        reins.set_niceness(NICENESS[0]);
        reins.send(&Job { site: config.site.clone(), tenant: tenant.clone(), task }).await?;
        let lines = FramedRead::new(output, LinesCodec::new_with_max_length(LONGEST_LINE));
        let last_words = tokio::spawn(last_words(errors));
        Ok((Self { child, lines, last_words, memory: tenant.policy.memory }, reins))
    }

    /// Gives `None` once it says nothing more that makes sense. It is safe to cancel.
    pub(crate) async fn next(&mut self) -> Option<Message> {
        serde_json::from_str(&self.lines.next().await?.ok()?).ok()
    }

    /// Gives what to say if it had not finished.
    pub(crate) async fn end(mut self) -> Fault {
        _ = self.child.start_kill();
        let status = self.child.wait().await.map(|it| it.to_string()).unwrap_or_default();
        let said = timeout(LONGEST_EXIT, self.last_words).await.ok().and_then(Result::ok);
        if let Some(said) = said.filter(|said| !said.is_empty()) {
            tracing::warn!(said, status, "a worker wrote to standard error");
        }
        let limit = memory_text(self.memory);
        crashed(format!("its process died ({status}), perhaps at its memory limit of {limit}"))
    }
}

impl Reins {
    pub(crate) async fn stop(&mut self, stop: Stop) {
        // It may have exited already.
        _ = self.send(&stop).await;
    }

    pub(crate) fn kill(&self) {
        _ = kill_process_group(self.group, Signal::KILL);
    }

    pub(crate) fn give_way(&self) {
        self.set_niceness(NICENESS[1]);
    }

    fn set_niceness(&self, added: i32) {
        _ = getpriority_process(None)
            .and_then(|own| setpriority_pgrp(Some(self.group), own + added));
    }

    async fn send(&mut self, value: &impl Serialize) -> io::Result<()> {
        let line = serde_json::to_string(value)? + "\n";
        self.input.write_all(line.as_bytes()).await
    }
}

async fn last_words(mut errors: ChildStderr) -> String {
    let mut start = Vec::new();
    _ = (&mut errors).take(LONGEST_LAST_WORDS).read_to_end(&mut start).await;
    _ = tokio::io::copy(&mut errors, &mut tokio::io::sink()).await;
    String::from_utf8_lossy(&start).into_owned()
}
