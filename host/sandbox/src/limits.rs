//! How much memory and data a guest may use.

use gabion_engine::grants::memory_text;
use wasmtime::{Config, ResourceLimiter};

/// The most that a guest hands over at once, in a reply or in a call to the host.
pub(crate) const MAX_REPLY_SIZE: usize = 64 << 20;
/// Open files, streams and timers. The guests share the host's file descriptors.
pub(crate) const MAX_HANDLES: usize = 256;
/// Memory never shrinks, so an instance that has grown beyond this is not kept for another call.
pub(crate) const MAX_IDLE_MEMORY: u64 = 64 << 20;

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
pub(crate) struct MemoryBudget {
    limit: u64,
    used: u64,
}

#[derive(Debug, thiserror::Error)]
#[error("it needed more than its {} of memory", memory_text(*.limit))]
pub(crate) struct OutOfMemory {
    pub(crate) limit: u64,
}

impl MemoryBudget {
    pub(crate) fn new(limit: u64) -> Self {
        Self { limit, used: 0 }
    }

    pub(crate) fn used(&self) -> u64 {
        self.used
    }

    /// Traps where it could refuse, because a guest's own report of a failed allocation names no cause.
    fn spend(&mut self, bytes: usize) -> wasmtime::Result<bool> {
        self.used = self.used.saturating_add(bytes as u64);
        if self.used > self.limit {
            return Err(OutOfMemory { limit: self.limit }.into());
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
