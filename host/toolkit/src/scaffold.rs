//! The project that `gabion provider new` writes. It holds a copy of the SDK, which is in no registry.

use std::fs;
use std::path::Path;

use gabion_driver::{Error, Result};
use gabion_project::create_file;

type Embedded = &'static [(&'static str, &'static str)];

const RUST_SDK: Embedded = include!(concat!(env!("OUT_DIR"), "/rust_files.rs"));
const PYTHON: Embedded = include!(concat!(env!("OUT_DIR"), "/python_files.rs"));
const RUST: Embedded = &[
    ("Cargo.toml", include_str!("template/Cargo.toml.in")),
    // The first build drops what the provider does not use, and keeps the versions that were tested.
    ("Cargo.lock", include_str!("../embedded/workspace.lock")),
    ("src/lib.rs", include_str!("template/lib.rs")),
];
const COMMON: Embedded = &[
    ("tests/cases.ub", include_str!("../embedded/cases.ub")),
    ("factory.ub", include_str!("template/factory.ub")),
    ("dev.ub", include_str!("template/dev.ub")),
    (".gitignore", "/.gabion/\n/out/\n/provider.wasm\n/target/\n*.plan\n__pycache__/\n"),
];
const WORKSPACE: &str = include_str!("../embedded/workspace.toml");

/// What the templates call the provider.
const TEMPLATE_NAME: &str = "notes";

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Language {
    Rust,
    Python,
}

/// Writes a project into `directory`, which must be new or empty, and gives the paths in it.
pub fn write(directory: &Path, name: &str, language: Language) -> Result<Vec<String>> {
    if !gabion_lang::syntax::is_name(name) || name.contains(char::is_uppercase) {
        let message = format!("`{name}` cannot be a provider's name");
        return Err(Error::new("gabion.provider.name", message).with_hint(
            "use a lowercase letter, then letters, digits and inner hyphens; \
             `--name` gives it a name other than its directory's",
        ));
    }
    let existed = directory.symlink_metadata().is_ok();
    if existed && !fs::read_dir(directory).is_ok_and(|mut entries| entries.next().is_none()) {
        let place = directory.display();
        let message = format!("{place} is not an empty directory, so nothing was written");
        return Err(Error::new("gabion.init.exists", message).with_hint("choose another name"));
    }

    let files = files(name, language);
    let mut written = Vec::new();
    for (file, text) in &files {
        let path = directory.join(file);
        let parent = path.parent().unwrap_or(directory);
        let made = fs::create_dir_all(parent).map_err(|error| Error::io("make", parent, &error));
        if let Err(error) = made.and_then(|()| create_file(&path, text)) {
            undo(directory, &written, existed);
            return Err(error);
        }
        written.push(file.clone());
    }
    Ok(written)
}

fn undo(directory: &Path, written: &[String], keep_directory: bool) {
    for file in written {
        _ = fs::remove_file(directory.join(file));
        let parents = Path::new(file).ancestors().skip(1);
        for parent in parents.filter(|it| !(keep_directory && it.as_os_str().is_empty())) {
            _ = fs::remove_dir(directory.join(parent));
        }
    }
}

/// Whether the file is part of the copy of an SDK, and so not the author's to edit.
pub fn is_vendored(file: &str) -> bool {
    file.starts_with("gabion-sdk/") || file.starts_with("gabion_sdk/")
}

fn files(name: &str, language: Language) -> Vec<(String, String)> {
    let own = match language {
        Language::Rust => RUST,
        Language::Python => PYTHON,
    };
    let named = |&(file, text): &(&str, &str)| {
        let text = match file {
            "Cargo.toml" | "src/lib.rs" | "provider.py" => {
                text.replace(&format!("\"{TEMPLATE_NAME}"), &format!("\"{name}"))
            }
            "factory.ub" => text.replace(TEMPLATE_NAME, name),
            _ => text.to_owned(),
        };
        (file.to_owned(), text)
    };
    let mut files: Vec<_> = own.iter().chain(COMMON).map(named).collect();
    if let Language::Rust = language {
        files.push(("gabion-sdk/Cargo.toml".to_owned(), sdk_workspace()));
        let vendored = RUST_SDK.iter();
        files.extend(vendored.map(|(file, text)| (format!("gabion-sdk/{file}"), (*text).into())));
    }
    files
}

/// The part of Gabion's own workspace that the SDK's manifests inherit from.
fn sdk_workspace() -> String {
    let manifests = || RUST_SDK.iter().filter(|(file, _)| file.ends_with("Cargo.toml"));
    let is_used = |line: &str| {
        let name = line.split(' ').next();
        let mut lines = manifests().flat_map(|(_, text)| text.lines());
        !line.starts_with('#') && lines.any(|it| it.split([' ', '.']).next() == name)
    };
    let mut text =
        "[workspace]\nresolver = \"3\"\nmembers = [\"sdk\", \"sdk-derive\"]\n\n".to_owned();
    let mut section = "";
    for line in WORKSPACE.lines() {
        if line.starts_with('[') {
            section = line;
        }
        let is_other_dependency =
            section == "[workspace.dependencies]" && line != section && !is_used(line);
        if section.starts_with("[workspace.") && !is_other_dependency {
            text += &line.replace("guest-providers/", "");
            text.push('\n');
        }
    }
    text
}
