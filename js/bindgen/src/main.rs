//! Writes the JavaScript bindings of one module: `gabion-bindgen MODULE DIRECTORY`.

use std::env;

use anyhow::{Result, bail};
use wasm_bindgen_cli_support::Bindgen;

fn main() -> Result<()> {
    let arguments: Vec<_> = env::args_os().skip(1).collect();
    let [module, directory] = &arguments[..] else {
        bail!("usage: gabion-bindgen MODULE DIRECTORY");
    };
    Bindgen::new()
        .input_path(module)
        .out_name("bindings")
        .web(true)?
        .typescript(true)
        .omit_default_module_path(true)
        .remove_name_section(true)
        .remove_producers_section(true)
        .generate(directory)
}
