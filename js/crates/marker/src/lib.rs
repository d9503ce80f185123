//! Exposes `gabion-marker` to `js/src/marker.ts`.
//!
//! Text crosses in the buffer, so a function takes the length of its argument. Nothing else crosses but
//! numbers, which keeps wasm-bindgen's tables and their code out of this smallest entry.

use std::borrow::Cow;

use gabion_buffer as buffer;
use gabion_marker as marker;
use wasm_bindgen::prelude::wasm_bindgen;

/// The length of a text in the buffer, [`NO_TEXT`], or `!length` for the message of an error.
type Answer = isize;

/// The answer is the argument itself, or there is none.
const NO_TEXT: Answer = -1;

/// Exports functions of one string, each under the name that it has in `gabion-marker`.
macro_rules! export {
    (ask: $($question:ident -> $output:ty),*; respell: $($spelling:ident),*) => {
        $(#[wasm_bindgen]
        pub fn $question(length: usize) -> $output {
            ask(length, marker::$question)
        })*
        $(#[wasm_bindgen]
        pub fn $spelling(length: usize) -> Answer {
            respell(length, marker::$spelling)
        })*
    };
}

export! {
    ask:
        is_valid -> bool,
        invalid_char -> Option<char>,
        needs_encode -> bool,
        first_encode_char -> Option<char>,
        is_well_formed -> bool,
        is_valid_estate -> bool,
        parse_slot -> Option<u32>;
    respell: encode, decode, escape_key, unescape_key, escape_address
}

fn ask<R>(length: usize, work: impl FnOnce(&str) -> R) -> R {
    buffer::read(length, |bytes| work(buffer::text(bytes)))
}

fn respell(length: usize, spell: fn(&str) -> Cow<'_, str>) -> Answer {
    answer(ask(length, |text| match spell(text) {
        Cow::Borrowed(_) => None,
        Cow::Owned(changed) => Some(changed),
    }))
}

fn answer(text: Option<String>) -> Answer {
    text.map_or(NO_TEXT, |text| buffer::write(text).cast_signed())
}

fn answer_or_error(result: Result<Option<String>, marker::Error>) -> Answer {
    result.map_or_else(|error| !answer(Some(error.to_string())), answer)
}

/// `EXCLUDED`, `EXTRAS`, `INTRODUCER`, and then each of the `ADDRESS_TAGS`.
#[wasm_bindgen]
pub fn constant(index: usize) -> Answer {
    answer(match index {
        0 => Some(marker::EXCLUDED.into()),
        1 => Some(marker::EXTRAS.into()),
        2 => Some(marker::INTRODUCER.into()),
        _ => marker::ADDRESS_TAGS.get(index - 3).map(|&name| name.into()),
    })
}

#[wasm_bindgen]
pub fn unescape_address(length: usize) -> Answer {
    answer(ask(length, marker::unescape_address))
}

#[wasm_bindgen]
pub fn check_key(length: usize) -> Answer {
    answer_or_error(ask(length, marker::check_key).map(|()| None))
}

#[wasm_bindgen]
pub fn check_estate(length: usize) -> Answer {
    let is_valid = ask(length, marker::is_valid_estate);
    answer_or_error(if is_valid { Ok(None) } else { Err(marker::Error::InvalidEstate) })
}

#[wasm_bindgen]
pub fn tofu_address(length: usize) -> Answer {
    answer_or_error(ask(length, |text| Ok(Some(marker::tofu_address(text)?.into_owned()))))
}

#[wasm_bindgen]
pub fn describe_char(character: char) -> usize {
    buffer::write(marker::describe_char(character))
}

#[wasm_bindgen]
pub fn marker_for(length: usize) -> Answer {
    answer_or_error(ask(length, marker::marker_for).map(Some))
}

/// The declared address follows the observed marker in the buffer.
#[wasm_bindgen]
pub fn matches(observed_length: usize, length: usize) -> bool {
    ask(length, |both| {
        let both = both.split_at_checked(observed_length);
        both.is_some_and(|(observed, declared)| marker::matches(observed, declared))
    })
}

/// The value of one of the `ADDRESS_TAGS`, if the marker needs it.
#[wasm_bindgen]
pub fn marker_chunk(length: usize, index: usize) -> Answer {
    answer_or_error(ask(length, |text| {
        Ok(marker::split_marker(text)?.get(index).map(|&(_, chunk)| chunk.into()))
    }))
}

/// The fields of the buffer are the name and the value of each tag in turn.
#[wasm_bindgen]
pub fn join_marker(length: usize) -> Answer {
    answer_or_error(buffer::read(length, |bytes| {
        marker::join_marker(|wanted| {
            let mut fields = buffer::fields(bytes);
            loop {
                let (name, value) = (fields.next()?, fields.next()?);
                if name == wanted {
                    return Some(value);
                }
            }
        })
    }))
}
