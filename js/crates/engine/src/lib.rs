//! Exposes the engine to `js/src/engine.ts`. Results cross as the command line's own JSON, and a failure
//! is thrown as the text of a `command-error`.

mod backends;
mod bridge;
mod clock;
mod editing;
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
use wasmparser::{Parser, Payload};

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
pub fn check_interfaces(bytes: &[u8]) -> Result<(), String> {
    let [imports, exports] = interfaces(bytes)?;
    component::check_interfaces(&imports, &exports)
}

/// The names that a component imports, and those that it exports. The transpiler's own lists lack versions.
fn interfaces(bytes: &[u8]) -> Result<[Vec<&str>; 2], String> {
    let (mut imports, mut exports, mut depth) = (Vec::new(), Vec::new(), 0);
    let invalid = |error| format!("it is not a valid component: {error}");
    for payload in Parser::new(0).parse_all(bytes) {
        match payload.map_err(invalid)? {
            Payload::Version { .. } => depth += 1,
            Payload::End(_) => depth -= 1,
            Payload::ComponentImportSection(section) if depth == 1 => {
                imports.extend(section.into_iter().flatten().map(|it| it.name.name));
            }
            Payload::ComponentExportSection(section) if depth == 1 => {
                exports.extend(section.into_iter().flatten().map(|it| it.name.name));
            }
            _ => {}
        }
    }
    Ok([imports, exports])
}

/// Gives JSON, and then text.
#[wasm_bindgen]
pub fn inspect(component: Component, bytes: &[u8]) -> Result<Vec<String>, String> {
    let (digest, library) = provider::describe(&component)?;
    let library = library.into();
    gabion_contract::schema_of(&library)?.kinds.check()?;
    let imports = interfaces(bytes)?[0].iter().map(ToString::to_string).collect();
    let inspection = Inspection { library: &library, digest, imports };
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
