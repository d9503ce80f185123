//! The bounds on the work and the memory of one evaluation.

use super::code;
use crate::diagnostic::Diagnostic;
use crate::value::{Data, MAX_DEPTH, MAX_SIZE, Value};

/// What one evaluation may spend, including the locals that it is the first to reach.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// A step is about one operator, name or element.
    pub steps: usize,
    /// Bytes allocated for values. Those of remembered locals count in every later evaluation.
    pub memory: usize,
}

impl Default for Limits {
    fn default() -> Limits {
        Limits { steps: 30_000_000, memory: 1 << 30 }
    }
}

#[derive(Default)]
pub(crate) struct Budget {
    limits: Limits,
    pub(super) steps: usize,
    pub(super) memory: usize,
}

/// Comparing or scanning this many bytes costs about as much as one step.
const BYTES_PER_STEP: usize = 64;

impl Budget {
    pub(super) fn new(limits: Limits, memory: usize) -> Budget {
        Budget { limits, steps: 0, memory }
    }

    pub(super) fn step(&mut self, count: usize) -> Result<(), Diagnostic> {
        self.steps = self.steps.saturating_add(count);
        if self.steps > self.limits.steps {
            let limit = self.limits.steps;
            return Err(exceeded(format!("evaluation passed the limit of {limit} steps")));
        }
        Ok(())
    }

    /// Pays for reading `bytes` of existing values.
    pub(super) fn scan(&mut self, bytes: usize) -> Result<(), Diagnostic> {
        self.step(bytes / BYTES_PER_STEP)
    }

    pub(crate) fn allocate(&mut self, bytes: usize) -> Result<(), Diagnostic> {
        self.memory = self.memory.saturating_add(bytes);
        if self.memory > self.limits.memory {
            let limit = self.limits.memory >> 20;
            return Err(exceeded(format!("evaluation passed the memory limit of {limit} MiB")));
        }
        Ok(())
    }

    /// Pays for a list of `length` elements before it is made.
    pub(super) fn allocate_list(&mut self, length: usize) -> Result<(), Diagnostic> {
        self.allocate(length.saturating_mul(size_of::<Value>()))
    }

    /// Pays for a copy of the top level of `value`, if it is a collection.
    pub(super) fn allocate_like(&mut self, value: &Value) -> Result<(), Diagnostic> {
        match value.data() {
            Data::List(items) => self.step(items.len()).and(self.allocate_list(items.len() + 1)),
            Data::Map(entries) => {
                self.step(entries.len()).and(self.allocate(Budget::map_bytes(entries.len())))
            }
            _ => Ok(()),
        }
    }

    /// Pays for a string of `length` bytes before it is made.
    pub(super) fn allocate_text(&mut self, length: usize) -> Result<(), Diagnostic> {
        check_size(length)?;
        self.allocate(length)
    }

    pub(super) fn string(&mut self, text: &str) -> Result<Value, Diagnostic> {
        self.allocate_text(text.len()).map(|()| text.into())
    }

    /// Makes a list of `items`, which are `length` in number, once it is paid for.
    pub(super) fn list(
        &mut self,
        length: usize,
        items: impl Iterator<Item = Value>,
    ) -> Result<Value, Diagnostic> {
        self.allocate_list(length)?;
        self.step(length)?;
        Ok(Data::List(items.collect()).into())
    }

    /// Pays for the search of [`Value::unknown_from`].
    pub(super) fn unknown_from(&mut self, operands: &[Value]) -> Result<Value, Diagnostic> {
        let searched = operands.iter().filter(|operand| operand.has_unknown());
        self.scan(searched.map(Value::size).fold(0, usize::saturating_add))?;
        Ok(Value::unknown_from(operands))
    }

    pub(super) fn steps_left(&self) -> usize {
        self.limits.steps.saturating_sub(self.steps)
    }

    pub(super) fn memory_left(&self) -> usize {
        self.limits.memory.saturating_sub(self.memory)
    }

    /// The memory of a map. Its tree allocates room for eleven entries at a time.
    pub(crate) fn map_bytes(length: usize) -> usize {
        64 + length.div_ceil(11) * 560
    }

    /// Adds to a string that is being built, unless that would pass a limit.
    pub(super) fn append(&mut self, text: &mut String, more: &str) -> Result<(), Diagnostic> {
        check_size(text.len() + more.len())?;
        self.allocate(more.len())?;
        text.push_str(more);
        Ok(())
    }
}

/// Refuses a value that is too large or too deep.
pub(super) fn within_limits(value: Value) -> Result<Value, Diagnostic> {
    check_size(value.size())?;
    if value.depth() > MAX_DEPTH {
        let message = format!("the value is nested deeper than the limit of {MAX_DEPTH} levels");
        return Err(Diagnostic::error(code::LIMIT, message));
    }
    Ok(value)
}

pub(super) fn check_size(bytes: usize) -> Result<(), Diagnostic> {
    if bytes > MAX_SIZE {
        let limit = MAX_SIZE >> 20;
        return Err(exceeded(format!("the value is larger than the limit of {limit} MiB")));
    }
    Ok(())
}

fn exceeded(message: String) -> Diagnostic {
    Diagnostic::error(code::LIMIT, message)
        .with_hint("look for a huge range, nested comprehensions or a value that keeps doubling")
}
