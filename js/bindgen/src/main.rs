//! Writes the JavaScript bindings of one module: `gabion-bindgen MODULE DIRECTORY [--reset]`.
//!
//! `--reset` adds a function that replaces the instance with a new one.

use std::env;

use anyhow::{Result, bail};
use wasm_bindgen_cli_support::Bindgen;

fn main() -> Result<()> {
    let arguments: Vec<_> = env::args_os().skip(1).collect();
    let (module, directory, can_reset) = match &arguments[..] {
        [module, directory] => (module, directory, false),
        [module, directory, flag] if flag == "--reset" => (module, directory, true),
        _ => bail!("usage: gabion-bindgen MODULE DIRECTORY [--reset]"),
    };
    Bindgen::new()
        .input_path(module)
        .out_name("bindings")
        .web(true)?
        .typescript(true)
        .omit_default_module_path(true)
        .remove_name_section(true)
        .remove_producers_section(true)
        .reset_state_function(can_reset)
        .generate(directory)
}
