//! Runs Gabion providers as WebAssembly components, under grants.
//!
//! A [`Sandbox`] compiles bytes into a [`Component`], and a component with a grant is the engine's
//! [`Provider`](gabion_contract::Provider). This crate decides what a guest may touch and for how
//! long. It moves JSON without reading it: checking replies and masking secrets belong to the engine.
//!
//! This crate is internal to Gabion. Programs that embed Gabion use the `gabion` crate.

mod assets;
mod bindings;
mod cache;
mod call;
mod component;
mod convert;
mod instance;
mod jobs;
mod limits;
mod provider;
mod sandbox;
mod settings;
mod workers;

pub use component::Component;
pub use sandbox::Sandbox;
pub use settings::Settings;

/// The bytes of a built-in provider: `std` for `gabion:std`.
pub fn built_in(name: &str) -> Option<&'static [u8]> {
    match name {
        "std" => Some(include_bytes!("../components/std.wasm")),
        "aws" => Some(include_bytes!("../components/aws.wasm")),
        _ => None,
    }
}
