//! The project that `gabion init` writes.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use gabion_driver::{Error, Result};
use gabion_lang::program::FACTORY_FILE;

const SOURCES: [(&str, &str); 2] = [
    (FACTORY_FILE, include_str!("template/factory.ub")),
    ("dev.ub", include_str!("template/dev.ub")),
];
const IGNORE_FILE: (&str, &str) = (".gitignore", "/.gabion/\n/out/\n*.plan\n");

pub struct Created {
    pub files: Vec<&'static str>,
    /// What is left for the user to do.
    pub advice: Option<&'static str>,
}

/// Writes a project into `directory`. It overwrites nothing, and on failure leaves no file behind.
pub fn init(directory: &Path) -> Result<Created> {
    let exists = |name: &str| directory.join(name).symlink_metadata().is_ok();
    if let Some((name, _)) = SOURCES.iter().find(|(name, _)| exists(name)) {
        let message = format!("{} exists, so nothing was written", directory.join(name).display());
        return Err(Error::new("gabion.init.exists", message)
            .with_hint("start the project in another directory: `gabion init DIR`"));
    }
    fs::create_dir_all(directory).map_err(|error| Error::io("make", directory, &error))?;

    let keeps_own = exists(IGNORE_FILE.0);
    let mut files = Vec::new();
    for (name, text) in SOURCES.into_iter().chain((!keeps_own).then_some(IGNORE_FILE)) {
        if let Err(error) = create_file(&directory.join(name), text) {
            files.iter().for_each(|name| _ = fs::remove_file(directory.join(name)));
            return Err(error);
        }
        files.push(name);
    }
    let advice = "The .gitignore was left as it is. Add .gabion/, out/ and *.plan to it.";
    Ok(Created { files, advice: keeps_own.then_some(advice) })
}

/// Writes a file that does not exist yet, and leaves none behind on failure.
pub fn create_file(path: &Path, text: &str) -> Result<()> {
    let mut file = File::create_new(path).map_err(|error| match error.kind() {
        io::ErrorKind::AlreadyExists => {
            let message = format!("{} exists, so nothing was written", path.display());
            Error::new("gabion.init.exists", message).with_hint("choose another name, or remove it")
        }
        _ => Error::io("write", path, &error),
    })?;
    file.write_all(text.as_bytes()).map_err(|error| {
        _ = fs::remove_file(path);
        Error::io("write", path, &error)
    })
}
