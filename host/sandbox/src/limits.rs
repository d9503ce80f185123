//! How much memory and data a guest may use.

use wasmtime::{Config, ResourceLimiter};

/// The most that a guest hands over at once, in a reply or in a call to the host.
pub(crate) const MAX_REPLY_SIZE: usize = 64 << 20;
/// Open files, streams and timers. The guests share the host's file descriptors.
pub(crate) const MAX_HANDLES: usize = 256;
/// Memory never shrinks, so an instance that has grown beyond this is not kept for another call.
pub(crate) const MAX_IDLE_MEMORY: u64 = 64 << 20;

/// How many bytes a guest may need for each one that it is sent: the text, its tree, the typed form, and
/// the copies by which it compares them.
const ROOM_PER_BYTE: u64 = 8;
/// The same for each item of a list or a map, which costs a node in each of those trees.
const ROOM_PER_ITEM: u64 = 1024;
/// Room is at most this many times the grant, since a provider's own outputs are part of what it is sent.
const MOST_ROOM: u64 = 7;
/// A guest may write with an escape what it was sent as UTF-8.
const REPLY_PER_BYTE: usize = 3;

/// The size of the objects in a call that carries what was accepted earlier, up to three times over.
///
/// The limits grow with it, or an object that one call could make would be too large to read, plan or
/// delete. Calls that accept new inputs carry nothing in this sense, and so the grant bounds those.
#[derive(Clone, Copy)]
pub(crate) struct Cargo {
    bytes: usize,
    items: usize,
}

/// Of a call that carries nothing which was accepted earlier.
pub(crate) const LIGHT: Cargo = Cargo { bytes: 0, items: 0 };

impl Cargo {
    pub(crate) fn of<'a>(documents: impl IntoIterator<Item = &'a String>) -> Self {
        documents.into_iter().fold(LIGHT, |sum, json| Self {
            bytes: sum.bytes + json.len(),
            // Those inside strings count too, which only errs on the generous side.
            items: sum.items + json.bytes().filter(|it| matches!(it, b',' | b'[' | b'{')).count(),
        })
    }

    pub(crate) fn memory_limit(self, granted: u64) -> u64 {
        let room = self.bytes as u64 * ROOM_PER_BYTE + self.items as u64 * ROOM_PER_ITEM;
        granted.saturating_add(room.min(granted.saturating_mul(MOST_ROOM)))
    }

    pub(crate) fn reply_limit(self) -> usize {
        MAX_REPLY_SIZE + self.bytes * REPLY_PER_BYTE
    }
}

pub(crate) fn configure(config: &mut Config) {
    config.epoch_interruption(true);
    // Providers are shipped without symbols, so their frames would only bury the cause of a trap.
    config.wasm_backtrace_max_frames(None);
    config.generate_address_map(false);
    config.native_unwind_info(false);
    // The defaults reserve 4 GiB of address space for each memory, which `ulimit -v` counts.
    config.memory_reservation(16 << 20);
    config.memory_reservation_for_growth(16 << 20);
    config.memory_guard_size(64 << 10);
}

/// One budget for all the memories and tables of an instance.
#[derive(Default)]
pub(crate) struct MemoryBudget {
    /// That of the call in progress.
    pub(crate) limit: u64,
    pub(crate) used: u64,
}

#[derive(Debug, thiserror::Error)]
#[error("out of memory")]
pub(crate) struct OutOfMemory;

impl MemoryBudget {
    /// Traps where it could refuse, because a guest's own report of a failed allocation names no cause.
    fn spend(&mut self, bytes: usize) -> wasmtime::Result<bool> {
        self.used = self.used.saturating_add(bytes as u64);
        if self.used > self.limit {
            return Err(OutOfMemory.into());
        }
        Ok(true)
    }
}

impl ResourceLimiter for MemoryBudget {
    fn memory_growing(
        &mut self,
        from: usize,
        to: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        self.spend(to.saturating_sub(from))
    }

    fn table_growing(
        &mut self,
        from: usize,
        to: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        self.spend(to.saturating_sub(from).saturating_mul(size_of::<usize>()))
    }

    /// Even an empty memory reserves address space.
    fn memories(&self) -> usize {
        16
    }
}
