//! What makes a name a program's entry.

use std::io;

use super::paths;
use crate::error::{ErrorKind, Fault, Result};
use crate::{FileKind, Host};

/// The host's own path of the entry.
pub(super) fn resolve(name: &str, host: &dyn Host) -> Result<String> {
    let fault = |message: String| Fault::new(ErrorKind::Entry, message);
    if name.is_empty() {
        return Err(fault("no file to evaluate is named".to_owned()).hint("name a `.k` file"));
    }
    match host.resolve(name) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            Err(fault(format!("`{name}` does not exist"))
                .hint("a relative name starts at the project's root, or for `gabion eval` at the working directory too"))
        }
        Err(error) => Err(fault(format!("cannot read `{name}`: {error}"))),
        Ok((_, FileKind::Directory)) => {
            Err(fault(format!("`{name}` is a directory")).hint("name one `.k` file in it"))
        }
        Ok(_) if !name.ends_with(".k") => Err(fault(format!("`{name}` is not a KCL file"))
            .hint("the name of a KCL file ends in `.k`")),
        Ok((path, FileKind::File)) => Ok(path),
    }
}

/// The nearest directory above `entry` that has a `kcl.mod`, or else the entry's own.
pub(super) fn module_root<'a>(entry: &'a str, host: &dyn Host) -> &'a str {
    let directory = paths::parent(entry).unwrap_or_default();
    std::iter::successors(Some(directory), |directory| paths::parent(directory))
        .find(|directory| {
            matches!(host.resolve(&paths::join(directory, "kcl.mod")), Ok((_, FileKind::File)))
        })
        .unwrap_or(directory)
}
