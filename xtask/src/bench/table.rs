//! Prints Markdown.

use std::borrow::Borrow;

pub(super) fn title(text: &str) {
    println!("\n## {text}\n");
}

/// The columns of `numbers` follow those of `words`, and are aligned to the right.
pub(super) fn head(words: &[&str], numbers: &[&str]) {
    row(&[words, numbers].concat());
    row(&[vec!["---"; words.len()], vec!["---:"; numbers.len()]].concat());
}

pub(super) fn row(cells: &[impl Borrow<str>]) {
    println!("| {} |", cells.join(" | "));
}

/// With a comma between thousands.
pub(super) fn count(number: usize) -> String {
    match number / 1000 {
        0 => number.to_string(),
        thousands => format!("{},{:03}", count(thousands), number % 1000),
    }
}
