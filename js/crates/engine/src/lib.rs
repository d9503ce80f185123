//! Exposes the engine to `js/src/engine.ts`. Results cross as the command line's own JSON, and a failure
//! is thrown as the text of a `command-error`.

mod bridge;
mod files;
mod guard;
mod project;
mod provider;
mod session;
mod store;
mod task;

use gabion_engine::provider::component;
use gabion_engine::state::StateError;
use gabion_engine::{Digest, Problem};
use gabion_lang::diagnostic::Diagnostic;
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
    gabion_engine::provider::schema_of(&library)?;
    let inspection = Inspection { library: &library, digest, imports: component.imports() };
    Ok(vec![json::provider::inspection(&inspection), gabion_render::provider::text(&inspection)])
}

/// Every problem that stopped an operation.
pub struct Error(Vec<Problem>);

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Self {
        vec![diagnostic].into()
    }
}

impl From<StateError> for Error {
    fn from(error: StateError) -> Self {
        Diagnostic::from(error).into()
    }
}

impl From<Vec<Diagnostic>> for Error {
    fn from(diagnostics: Vec<Diagnostic>) -> Self {
        Self(diagnostics.into_iter().map(Problem::from).collect())
    }
}

impl From<Error> for JsValue {
    fn from(error: Error) -> Self {
        json::command_error("", &error.0).into()
    }
}
