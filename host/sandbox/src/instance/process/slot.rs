//! The program that a call is waiting for, shared with whoever can end the call.

use std::io;
use std::sync::Arc;

use parking_lot::Mutex;
use rustix::process::{Pid, Signal, kill_process_group};
use tokio::process::{Child, Command};

use super::watcher::Watcher;

#[derive(Clone, Default)]
pub(crate) struct ChildSlot(Arc<Mutex<Slot>>);

#[derive(Default)]
struct Slot {
    group: Option<Pid>,
    watcher: Option<Watcher>,
    is_closed: bool,
}

/// Kills the program when its call is given up, unless the slot was released.
pub(super) struct KillOnDrop<'a>(pub &'a ChildSlot);

impl Drop for KillOnDrop<'_> {
    fn drop(&mut self) {
        self.0.kill();
    }
}

impl ChildSlot {
    /// Kills the program, and lets no other start.
    pub(crate) fn close(&self) {
        self.0.lock().is_closed = true;
        self.kill();
    }

    pub(super) fn spawn(&self, command: std::process::Command) -> io::Result<Child> {
        let mut slot = self.0.lock();
        if slot.is_closed {
            return Err(io::Error::other("the call has ended"));
        }
        let mut command = Command::from(command);
        let watcher = Watcher::start(&mut command)?;
        let child = command.spawn();
        match &child {
            Ok(child) => {
                slot.group = child.id().and_then(|id| Pid::from_raw(id.cast_signed()));
                slot.watcher = watcher;
            }
            Err(_) => watcher.into_iter().for_each(Watcher::dismiss),
        }
        child
    }

    /// Kills the program, with all that it has started.
    pub(super) fn kill(&self) {
        let mut slot = self.0.lock();
        // The watcher goes first, since it traces children by their living parents.
        if let Some(watcher) = slot.watcher.take() {
            watcher.strike();
        }
        if let Some(group) = slot.group.take() {
            let _ = kill_process_group(group, Signal::KILL);
        }
    }

    /// What a program leaves running when it ends by itself is its own affair.
    pub(super) fn release(&self) {
        let mut slot = self.0.lock();
        slot.group = None;
        if let Some(watcher) = slot.watcher.take() {
            watcher.dismiss();
        }
    }
}
