//! The forms of rule that AWS's services set for their inputs. No message repeats a value.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::ops::RangeInclusive;

use gabion_sdk::fs::{self, FileType};
use gabion_sdk::{Error, Result};

pub(crate) fn require(holds: bool, field: impl Display, rule: impl Display) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::invalid(field, rule)) }
}

/// In characters.
pub(crate) fn length(field: impl Display, text: &str, range: RangeInclusive<usize>) -> Result<()> {
    let rule = format_args!("must have {} to {} characters", range.start(), range.end());
    require(range.contains(&text.chars().count()), field, rule)
}

/// ASCII letters, digits and the characters of `punctuation`.
pub(crate) fn word(
    field: impl Display,
    text: &str,
    range: RangeInclusive<usize>,
    punctuation: &str,
) -> Result<()> {
    length(&field, text, range)?;
    let allowed = |it: char| it.is_ascii_alphanumeric() || punctuation.contains(it);
    let rule = format_args!("may have only ASCII letters, digits and any of '{punctuation}'");
    require(text.chars().all(allowed), field, rule)
}

pub(crate) fn one_of(field: impl Display, text: &str, choices: &[&str]) -> Result<()> {
    require(choices.contains(&text), field, format_args!("must be one of {}", choices.join(", ")))
}

/// Gives the size of the file.
pub(crate) fn file(field: impl Display, path: &str) -> Result<u64> {
    let found = fs::metadata(path)?.filter(|it| it.file_type != FileType::Directory);
    found.map(|it| it.size).ok_or_else(|| Error::invalid(field, "there is no file at this path"))
}

/// `what` completes "has two".
pub(crate) fn distinct<T: Ord>(
    field: impl Display,
    items: impl IntoIterator<Item = T>,
    what: &str,
) -> Result<()> {
    let mut seen = BTreeSet::new();
    require(items.into_iter().all(|it| seen.insert(it)), field, format_args!("has two {what}"))
}
