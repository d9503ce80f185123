//! Exposes `gabion-select` to `js/src/select.ts`.
//!
//! A value crosses as JSON text, which keeps its order and numbers and leaves nothing to free.

use gabion_select::{Error, ErrorKind, Format, Syntax};
use wasm_bindgen::prelude::{JsValue, wasm_bindgen};

#[wasm_bindgen]
pub fn formats() -> Vec<String> {
    Format::ALL.iter().map(|format| format.name().into()).collect()
}

#[wasm_bindgen]
pub fn select_text(text: &str, selectors: Vec<String>, input: Input) -> Result<String, Thrown> {
    let syntax = match input {
        Input::Detect => Syntax::Detect,
        Input::Json => Syntax::Json,
        Input::Yaml => Syntax::Yaml,
    };
    Ok(gabion_select::select(text, syntax, &selectors)?.render(Format::Json)?)
}

#[wasm_bindgen]
pub fn select_bytes(bytes: &[u8], selectors: Vec<String>, input: Input) -> Result<String, Thrown> {
    select_text(&gabion_select::decode(bytes)?, selectors, input)
}

#[wasm_bindgen]
pub fn render(json: &str, format: &str) -> Result<String, Thrown> {
    let format = format.parse()?;
    Ok(gabion_select::select::<String>(json, Syntax::Json, &[])?.render(format)?)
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
