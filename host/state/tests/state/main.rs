//! State on a store in memory. What must hold on every store is tested in `gabion-store`.

mod formats;
mod journal;
mod support;
mod upkeep;
