//! Temporary files that do not outlast a kill for long.
//!
//! A writer holds the operating system's lock on its file. One that can be locked has therefore been
//! abandoned, and the next writer in its directory removes it.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;

use tempfile::NamedTempFile;

const PREFIX: &str = ".gabion-tmp-";

/// An empty file with `mode`, less the umask. It is removed again unless it is given its name.
pub fn create(directory: &Path, mode: u32) -> io::Result<NamedTempFile> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(PREFIX).permissions(Permissions::from_mode(mode));
    loop {
        let file = builder.tempfile_in(directory)?;
        // Where locks do not work, nobody can take one to remove the file either.
        _ = file.as_file().lock();
        // Until it was locked, it could be taken for abandoned.
        if file.as_file().metadata()?.nlink() > 0 {
            return Ok(file);
        }
    }
}

/// What cannot be removed costs only space, so nothing here fails.
pub fn remove_abandoned(directory: &Path) {
    for entry in fs::read_dir(directory).into_iter().flatten().flatten() {
        if entry.file_name().as_encoded_bytes().starts_with(PREFIX.as_bytes())
            && entry.file_type().is_ok_and(|it| it.is_file())
            && let Ok(file) = File::options().write(true).open(entry.path())
            && file.try_lock().is_ok()
        {
            _ = fs::remove_file(entry.path());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_file_whose_writer_is_gone_is_removed() {
        let directory = tempfile::tempdir().unwrap();
        let live = create(directory.path(), 0o600).unwrap();
        let (_, abandoned) = create(directory.path(), 0o600).unwrap().keep().unwrap();
        let foreign = directory.path().join(".gabion-notes");
        fs::write(&foreign, "").unwrap();
        remove_abandoned(directory.path());
        assert_eq!([live.path(), &abandoned, &foreign].map(Path::exists), [true, false, true]);
    }
}
