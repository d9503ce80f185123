//! Finding `.ub` files, and rewriting them in the canonical format.

use std::fs;
use std::io::Write;
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::{Path, PathBuf};

use gabion_driver::{Error, Result};
use gabion_lang::format::format;
use gabion_lang::source::{MAX_SOURCE_BYTES, SourceFile};

use crate::disk::{read_file, write_atomically};

/// `path` itself or, if it is a directory, the sources under it in order. All start at `base`.
pub fn find(base: &Path, path: &Path) -> Vec<Result<PathBuf>> {
    if !base.join(path).is_dir() {
        return vec![Ok(path.to_owned())];
    }
    let (mut files, mut faults, mut directories) = (Vec::new(), Vec::new(), vec![path.to_owned()]);
    while let Some(directory) = directories.pop() {
        let listed = fs::read_dir(base.join(&directory)).and_then(|entries| {
            for entry in entries {
                let entry = entry?;
                if entry.file_name().as_encoded_bytes().starts_with(b".") {
                    continue;
                }
                let (path, kind) = (directory.join(entry.file_name()), entry.file_type()?);
                if kind.is_dir() {
                    directories.push(path);
                } else if kind.is_file() && path.extension().is_some_and(|it| it == "ub") {
                    files.push(path);
                }
            }
            Ok(())
        });
        faults.extend(listed.err().map(|error| Err(Error::io("list", &directory, &error))));
    }
    files.sort();
    files.into_iter().map(Ok).chain(faults).collect()
}

pub fn canonical(name: &Path, bytes: &[u8]) -> Result<String> {
    Ok(format(&SourceFile::decode(name.display().to_string(), bytes)?)?)
}

/// The canonical text of the file at `path`, unless the file holds it already.
pub fn correction(base: &Path, path: &Path) -> Result<Option<String>> {
    let bytes = read_file(&base.join(path), MAX_SOURCE_BYTES)
        .map_err(|error| Error::io("read", path, &error))?;
    Ok(Some(canonical(path, &bytes)?).filter(|text| text.as_bytes() != bytes))
}

pub fn rewrite(base: &Path, path: &Path, text: &str) -> Result<()> {
    // Renaming over a link would replace the link.
    let replaced = base.join(path).canonicalize().and_then(|real| {
        let old = real.metadata()?;
        write_atomically(&real, 0o600, |file| {
            file.write_all(text.as_bytes())?;
            // Only root may give a file away. Others keep its group where they can, as editors do.
            _ = fchown(&*file, Some(old.uid()), Some(old.gid()))
                .or_else(|_| fchown(&*file, None, Some(old.gid())));
            file.set_permissions(old.permissions())
        })
    });
    replaced.map_err(|error| Error::io("write", path, &error))
}
