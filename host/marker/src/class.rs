//! Looks a character up in the frozen table.

use crate::table::RUNS;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Class {
    Invalid,
    Escaped,
    Plain,
}

const RUNS_PER_BLOCK: usize = 32;

/// The first code point of each block of runs, so that a look-up adds up only one block.
static BLOCK_STARTS: [u32; RUNS.len().div_ceil(RUNS_PER_BLOCK)] = {
    let mut starts = [0; _];
    let (mut index, mut start) = (0, 0);
    while index < RUNS.len() {
        if index % RUNS_PER_BLOCK == 0 {
            starts[index / RUNS_PER_BLOCK] = start;
        }
        start += (RUNS[index] / 4) as u32;
        index += 1;
    }
    starts
};

pub(crate) fn class(character: char) -> Class {
    let point = u32::from(character);
    let block = BLOCK_STARTS.partition_point(|&start| start <= point).saturating_sub(1);
    let mut end = BLOCK_STARTS.get(block).copied().unwrap_or(0);
    let run = RUNS.iter().skip(block * RUNS_PER_BLOCK).find(|&&run| {
        end += u32::from(run / 4);
        point < end
    });
    match run.map(|run| run % 4) {
        Some(1) => Class::Escaped,
        Some(2) => Class::Plain,
        _ => Class::Invalid,
    }
}
