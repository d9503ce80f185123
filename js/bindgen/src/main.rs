//! Writes the JavaScript bindings of one module: `gabion-bindgen MODULE DIRECTORY [--reset | --component]`.
//!
//! `--reset` adds a function that replaces the instance with a new one. With `--component` the module is one.

use std::path::Path;
use std::{env, fs};

use anyhow::{Result, bail};
use js_component_bindgen::{InstantiationMode, TranspileOpts};
use wasm_bindgen_cli_support::Bindgen;

fn main() -> Result<()> {
    let arguments: Vec<_> = env::args_os().skip(1).collect();
    let (module, directory, can_reset) = match &arguments[..] {
        [module, directory] => (module, directory, false),
        [module, directory, flag] if flag == "--reset" => (module, directory, true),
        [module, directory, flag] if flag == "--component" => {
            return transpile(module.as_ref(), directory.as_ref());
        }
        _ => bail!("usage: gabion-bindgen MODULE DIRECTORY [--reset | --component]"),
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

/// With the options that `src/engine/compile.ts` has for all other components.
fn transpile(component: &Path, directory: &Path) -> Result<()> {
    let options = TranspileOpts {
        name: "provider".into(),
        instantiation: Some(InstantiationMode::Sync),
        no_typescript: true,
        no_nodejs_compat: true,
        ..TranspileOpts::default()
    };
    fs::create_dir_all(directory)?;
    let files = js_component_bindgen::transpile(&fs::read(component)?, options)?.files;
    Ok(files.iter().try_for_each(|(name, bytes)| fs::write(directory.join(name), bytes))?)
}
