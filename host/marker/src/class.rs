//! Looks a character up in the frozen table, and spells it.

use crate::table::RUNS;

/// The printable characters that a key cannot hold, because address syntax gives them a meaning.
pub const EXCLUDED: &str = "\"\\$%[]";

pub(crate) const LOWER_HEX: &[u8; 16] = b"0123456789abcdef";
pub(crate) const UPPER_HEX: &[u8; 16] = b"0123456789ABCDEF";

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

/// The start of the table, spread out, since most keys are ASCII.
static ASCII: [Class; 128] = {
    let mut classes = [Class::Invalid; _];
    let (mut point, mut index, mut end) = (0, 0, RUNS[0] as usize / 4);
    while point < classes.len() {
        while point >= end {
            index += 1;
            end += RUNS[index] as usize / 4;
        }
        classes[point] = class_of_run(RUNS[index]);
        point += 1;
    }
    classes
};

const fn class_of_run(run: u16) -> Class {
    match run % 4 {
        1 => Class::Escaped,
        2 => Class::Plain,
        _ => Class::Invalid,
    }
}

/// How many bytes at the start of `text` are ASCII that is written as it is.
pub(crate) fn plain_ascii(text: &str) -> usize {
    let mut length = 0;
    while let Some(&byte @ ..128) = text.as_bytes().get(length)
        && matches!(ASCII[usize::from(byte)], Class::Plain)
    {
        length += 1;
    }
    length
}

pub(crate) fn class(character: char) -> Class {
    if let Some(class) = ASCII.get(character as usize) {
        return *class;
    }
    let point = u32::from(character);
    let block = BLOCK_STARTS.partition_point(|&start| start <= point).saturating_sub(1);
    let mut end = BLOCK_STARTS.get(block).copied().unwrap_or(0);
    let run = RUNS.iter().skip(block * RUNS_PER_BLOCK).find(|&&run| {
        end += u32::from(run / 4);
        point < end
    });
    run.map_or(Class::Invalid, |&run| class_of_run(run))
}

/// Names a character for a message: its code point, after the character itself if that is visible.
///
/// ```
/// assert_eq!(gabion_marker::describe_char('('), r#""(" (U+0028)"#);
/// assert_eq!(gabion_marker::describe_char('\u{a0}'), "U+00A0");
/// ```
pub fn describe_char(character: char) -> String {
    let visible = character != ' ' && is_printable(character);
    let mut text = String::new();
    if visible {
        text.push_str(if matches!(character, '"' | '\\') { "\"\\" } else { "\"" });
        text.push(character);
        text.push_str("\" (");
    }
    text.push_str("U+");
    push_hex(&mut text, character, 4, UPPER_HEX);
    if visible {
        text.push(')');
    }
    text
}

pub(crate) fn is_printable(character: char) -> bool {
    class(character) != Class::Invalid || EXCLUDED.chars().any(|excluded| excluded == character)
}

/// Appends the code point in at least `width` digits, without the weight of `format!`.
pub(crate) fn push_hex(text: &mut String, character: char, width: u32, digits: &[u8; 16]) {
    for place in (0..8).rev() {
        let upper = u32::from(character) >> (place * 4);
        if upper != 0 || place < width {
            text.push(char::from(digits[upper as usize % 16]));
        }
    }
}
