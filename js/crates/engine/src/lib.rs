//! Exposes the engine to `js/src/engine.ts`. Results cross as the command line's own JSON, and a failure
//! is thrown as the text of a `command-error`.

mod backends;
mod bridge;
mod guard;
mod provider;
mod session;
mod site;
mod store;
mod task;

use gabion_contract::component;
use gabion_lang::Digest;
use gabion_lang::source::SourceFile;
use gabion_render::json;
use gabion_render::provider::Inspection;
use wasm_bindgen::prelude::{JsValue, wasm_bindgen};

use crate::bridge::Component;

#[wasm_bindgen]
pub fn format(path: &str, text: &str) -> Result<String, Error> {
    Ok(gabion_lang::format::format(&SourceFile::decode(path, text.as_bytes())?)?)
}

/// Refuses what is no component, and gives the SHA-256 of what is.
#[wasm_bindgen]
pub fn admit(bytes: &[u8]) -> Result<String, String> {
    component::check_header(bytes).map(|()| Digest::of(bytes).to_string())
}

#[wasm_bindgen]
pub fn check_interfaces(imports: Vec<String>, exports: Vec<String>) -> Result<(), String> {
    let [imports, exports] =
        [&imports, &exports].map(|it| Vec::from_iter(it.iter().map(String::as_str)));
    component::check_interfaces(&imports, &exports)
}

/// Gives JSON, and then text.
#[wasm_bindgen]
pub fn inspect(component: Component) -> Result<Vec<String>, String> {
    let (digest, library) = provider::describe(&component)?;
    let library = library.into();
    gabion_contract::schema_of(&library)?.kinds.check()?;
    let inspection = Inspection { library: &library, digest, imports: component.imports() };
    Ok(vec![json::provider::inspection(&inspection), gabion_render::provider::text(&inspection)])
}

/// What JavaScript catches.
pub struct Error(gabion_driver::Error);

impl<T: Into<gabion_driver::Error>> From<T> for Error {
    fn from(error: T) -> Self {
        Self(error.into())
    }
}

impl From<Error> for JsValue {
    fn from(error: Error) -> Self {
        json::command_error("", error.0.problems()).into()
    }
}
