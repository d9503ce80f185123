//! The things that are measured, and how each is written.

use super::measure::{self, Usage};

pub(super) const MEBIBYTE: f64 = 1024.0 * 1024.0;

pub(super) const WALL: Figure =
    Figure { name: "Wall time", unit: "s", of: |usage| usage.wall.as_secs_f64() };
pub(super) const CPU: Figure =
    Figure { name: "CPU", unit: "s", of: |usage| usage.cpu.as_secs_f64() };
pub(super) const MEMORY: Figure = Figure {
    name: "Peak memory",
    unit: "MiB",
    of: |usage| usage.peak_memory_bytes as f64 / MEBIBYTE,
};

#[derive(Clone, Copy)]
pub(super) struct Figure {
    pub name: &'static str,
    unit: &'static str,
    of: fn(&Usage) -> f64,
}

impl Figure {
    pub(super) fn median<'a>(self, samples: impl IntoIterator<Item = &'a Usage>) -> f64 {
        measure::median(samples.into_iter().map(self.of))
    }

    pub(super) fn show(self, value: f64) -> String {
        format!("{} {}", rounded(value), self.unit)
    }
}

/// To about three digits, and at most three decimals.
pub(super) fn rounded(value: f64) -> String {
    let decimals = [1.0, 10.0, 100.0].into_iter().filter(|bound| value < *bound).count();
    format!("{value:.decimals$}")
}
