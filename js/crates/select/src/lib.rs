//! Exposes `gabion-select` to `js/src/select.ts`.
//!
//! A value crosses as JSON text, which keeps its order and numbers and leaves nothing to free.
//! Text crosses in the buffer, so a function takes the lengths of its arguments and gives that of its answer.

use gabion_buffer as buffer;
use gabion_select::{Error, ErrorKind, Format, Syntax};
use wasm_bindgen::prelude::{JsValue, wasm_bindgen};

#[wasm_bindgen]
pub fn formats() -> Vec<String> {
    Format::ALL.iter().map(|format| format.name().into()).collect()
}

/// The buffer holds the bytes of the text, and then each selector as a field.
#[wasm_bindgen]
pub fn select(text_length: usize, length: usize, input: Input) -> Result<usize, Thrown> {
    let syntax = match input {
        Input::Detect => Syntax::Detect,
        Input::Json => Syntax::Json,
        Input::Yaml => Syntax::Yaml,
    };
    let selected = buffer::read(length, |bytes| {
        let (text, selectors) = bytes.split_at(text_length);
        let selectors: Vec<_> = buffer::fields(selectors).collect();
        gabion_select::select(&gabion_select::decode(text)?, syntax, &selectors)
    })?;
    Ok(buffer::write(selected.render(Format::Json)?))
}

/// The buffer holds the name of the format, and then the JSON.
#[wasm_bindgen]
pub fn render(format_length: usize, length: usize) -> Result<usize, Thrown> {
    let rendered = buffer::read(length, |bytes| {
        let (format, json) = buffer::text(bytes).split_at(format_length);
        let format = format.parse()?;
        gabion_select::parse(json, Syntax::Json)?.render(format)
    })?;
    Ok(buffer::write(rendered))
}

#[wasm_bindgen]
pub enum Input {
    Detect,
    Json,
    Yaml,
}

/// Reaches JavaScript as a pair of a kind and a message.
pub struct Thrown(Error);

impl From<Error> for Thrown {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

impl From<Thrown> for JsValue {
    fn from(Thrown(error): Thrown) -> Self {
        let kind = if error.kind() == ErrorKind::NoSuchField { "no-such-field" } else { "other" };
        vec![kind.to_owned(), error.to_string()].into()
    }
}
