//! Exposes `gabion-marker` to `js/src/marker.ts`. An error crosses as its message.

use gabion_marker as marker;
use wasm_bindgen::prelude::wasm_bindgen;

/// Exports functions of one string, each under the name that it has in `gabion-marker`.
macro_rules! export {
    ($($name:ident -> $output:ty),* $(,)?) => {$(
        #[wasm_bindgen]
        pub fn $name(text: &str) -> $output {
            marker::$name(text).into()
        }
    )*};
}

export! {
    is_valid -> bool,
    invalid_char -> Option<char>,
    needs_encode -> bool,
    first_encode_char -> Option<char>,
    encode -> String,
    decode -> String,
    escape_key -> String,
    unescape_key -> String,
    escape_address -> String,
    unescape_address -> Option<String>,
    is_well_formed -> bool,
    is_valid_estate -> bool,
    parse_slot -> Option<u32>,
}

#[wasm_bindgen]
pub fn constants() -> Vec<String> {
    vec![marker::EXCLUDED.into(), marker::EXTRAS.into(), marker::INTRODUCER.into()]
}

#[wasm_bindgen]
pub fn address_tags() -> Vec<String> {
    marker::ADDRESS_TAGS.map(String::from).into()
}

#[wasm_bindgen]
pub fn check_key(key: &str) -> Result<(), String> {
    marker::check_key(key).map_err(message)
}

#[wasm_bindgen]
pub fn describe_char(character: char) -> String {
    marker::describe_char(character)
}

#[wasm_bindgen]
pub fn marker_for(address: &str) -> Result<String, String> {
    marker::marker_for(address).map_err(message)
}

#[wasm_bindgen]
pub fn matches(observed: &str, declared: &str) -> bool {
    marker::matches(observed, declared)
}

/// The values of the first so many of [`address_tags`].
#[wasm_bindgen]
pub fn split_marker(text: &str) -> Result<Vec<String>, String> {
    let tags = marker::split_marker(text).map_err(message)?;
    Ok(tags.into_iter().map(|(_, chunk)| chunk.into()).collect())
}

#[wasm_bindgen]
pub fn join_marker(names: Vec<String>, values: Vec<String>) -> Result<Option<String>, String> {
    let tag = |wanted: &str| values.get(names.iter().position(|name| name == wanted)?);
    marker::join_marker(|name| tag(name).map(String::as_str)).map_err(message)
}

fn message(error: marker::Error) -> String {
    error.to_string()
}
