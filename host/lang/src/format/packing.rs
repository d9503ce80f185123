//! Spreads words evenly over the fewest lines.

use std::borrow::Borrow;

/// Joins words by blanks, filling to the smallest width that needs no more lines than `room` does.
pub(super) fn pack<W: Borrow<str>>(words: &[W], room: usize) -> Vec<String> {
    let fewest = fill(words, room).count();
    let widths: Vec<usize> = (0..room).collect();
    let width = widths.partition_point(|&width| fill(words, width).count() > fewest);
    fill(words, width).map(|line| line.join(" ")).collect()
}

/// A word longer than `width` gets a line to itself.
fn fill<W: Borrow<str>>(mut words: &[W], width: usize) -> impl Iterator<Item = &[W]> {
    std::iter::from_fn(move || {
        let mut used = 0;
        let fitting = words.iter().take_while(|&word| {
            used += word.borrow().len() + 1;
            used <= width + 1
        });
        let count = fitting.count().max(1);
        words.split_off(..count)
    })
}
