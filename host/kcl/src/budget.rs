//! Bounds on work, memory and stack, so that any program ends in a result or an error.

use std::cell::Cell;

use crate::error::{Fault, Result};

pub(crate) const MAX_NESTING: usize = 256;
const MAX_VALUE_BYTES: usize = 256 << 20;
const MAX_STEPS: u64 = 200_000_000;
/// Counts what was freed again too, which is cheaper than tracking it.
const MAX_ALLOCATED_BYTES: u64 = 2 << 30;

pub(crate) struct Budget {
    steps: Cell<u64>,
    allocated: Cell<u64>,
    stack_start: usize,
    stack_bytes: usize,
}

impl Budget {
    pub fn new(stack_bytes: usize) -> Self {
        let (steps, allocated) = Default::default();
        Self { steps, allocated, stack_start: stack_position(), stack_bytes }
    }

    /// Pays for work that is about as dear as `count` small expressions.
    #[inline]
    pub fn work(&self, count: usize) -> Result<()> {
        self.steps.set(self.steps.get().saturating_add(count as u64));
        if self.steps.get() > MAX_STEPS { Err(too_many_steps()) } else { Ok(()) }
    }

    /// Pays for one step of a recursion.
    #[inline]
    pub fn descend(&self) -> Result<()> {
        if stack_position().abs_diff(self.stack_start) > self.stack_bytes {
            return Err(too_deep());
        }
        self.work(1)
    }

    /// Pays for one string or collection, before it is made.
    #[inline]
    pub fn allocate(&self, bytes: usize) -> Result<()> {
        Self::fits(bytes)?;
        self.allocated.set(self.allocated.get() + bytes as u64);
        if self.allocated.get() > MAX_ALLOCATED_BYTES { Err(too_many_values()) } else { Ok(()) }
    }

    /// Refuses a value of this size.
    #[inline]
    pub fn fits(bytes: usize) -> Result<()> {
        if bytes > MAX_VALUE_BYTES { Err(too_large()) } else { Ok(()) }
    }
}

#[cold]
fn too_many_steps() -> Fault {
    Fault::limit(format!("evaluation reaches the limit of {MAX_STEPS} steps"))
}

#[cold]
fn too_many_values() -> Fault {
    let gibibytes = MAX_ALLOCATED_BYTES >> 30;
    Fault::limit(format!("evaluation reaches the limit of {gibibytes} GiB of values"))
}

#[cold]
fn too_large() -> Fault {
    let mebibytes = MAX_VALUE_BYTES >> 20;
    Fault::limit(format!("a value is larger than the limit of {mebibytes} MiB"))
}

#[cold]
pub(crate) fn too_deep() -> Fault {
    Fault::limit("the recursion is too deep").hint("check that it has a case in which it ends")
}

#[inline(always)]
fn stack_position() -> usize {
    let marker = 0_u8;
    (&raw const marker).addr()
}
