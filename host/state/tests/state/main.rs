//! State on a store in memory. What must hold on every store is tested in `gabion-store`.

mod formats;
mod journal;
#[allow(dead_code, reason = "other tests use the rest")]
mod memory;
mod patches;
mod support;
mod upkeep;
