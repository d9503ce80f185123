//! The table of what a cycle costs each program.

use super::figure::{CPU, MEMORY, WALL};
use super::measure::Usage;
use super::project::{Cycle, STEPS};
use super::table;

pub(super) fn head() {
    let numbers = [&["Runs"][..], &STEPS, &["All three", CPU.name, MEMORY.name]].concat();
    table::head(&["Program"], &numbers);
}

/// Prints the medians, and gives the total of each cycle.
pub(super) fn row(program: &str, cycles: &[Cycle]) -> Vec<Usage> {
    let totals: Vec<_> = cycles.iter().map(|cycle| Usage::total(cycle)).collect();
    let step = |number: usize| WALL.show(WALL.median(cycles.iter().map(|cycle| &cycle[number])));
    let mut cells = vec![program.to_owned(), cycles.len().to_string()];
    cells.extend((0..STEPS.len()).map(step));
    cells.extend([WALL, CPU, MEMORY].map(|figure| figure.show(figure.median(&totals))));
    table::row(&cells);
    totals
}
