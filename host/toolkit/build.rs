//! Lists the files that `gabion provider new` copies into a project.
//!
//! `embedded` holds links to the SDKs, which packaging follows. It would drop a directory that holds
//! a `Cargo.toml`, so those links are called `Cargo.toml.in`.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=embedded");
    let output = env::var_os("OUT_DIR").map(PathBuf::from).ok_or(io::ErrorKind::NotFound)?;
    for language in ["rust", "python"] {
        let top = Path::new("embedded").join(language);
        let mut table = String::from("&[\n");
        for path in files(&top)? {
            let name = path.strip_prefix(&top).map_err(io::Error::other)?.to_string_lossy();
            let name = name.trim_end_matches(".in");
            let source = format!("concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/\", {path:?})");
            table += &format!("({name:?}, include_str!({source})),\n");
        }
        fs::write(output.join(format!("{language}_files.rs")), table + "]")?;
    }
    Ok(())
}

fn files(directory: &Path) -> io::Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for entry in fs::read_dir(directory)? {
        let entry = entry?;
        let name = entry.file_name();
        if name == "__pycache__" || name.as_encoded_bytes().starts_with(b".") {
            continue;
        }
        let path = entry.path();
        if path.is_dir() { found.extend(files(&path)?) } else { found.push(path) }
    }
    found.sort();
    Ok(found)
}
