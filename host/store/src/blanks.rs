//! Empty files that are made ahead for journal batches. Filling one takes one sync, where a new file takes two.
//!
//! A blank stands for no object. Whoever finds it empty under its lock may fill it.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use crate::files::{self, unless_absent};
use crate::lock::Locked;

/// All are in one directory. If this fails, none is left whose name may not be durable.
pub(crate) fn make(paths: &[PathBuf]) -> io::Result<()> {
    let mut options = File::options();
    options.write(true).create(true).truncate(false).mode(0o600);
    let made = paths.iter().try_for_each(|path| options.open(path).map(drop));
    made.and(paths.first().map_or(Ok(()), |it| files::sync_directory(files::parent(it))))
        .inspect_err(|_| remove(paths))
}

/// Tells whether there was a blank to fill, or gives `None` if there is no file.
pub(crate) fn fill(path: &Path, bytes: &[u8]) -> io::Result<Option<bool>> {
    let Some(locked) = unless_absent(Locked::wait_for(path))? else { return Ok(None) };
    let mut file = locked.file().try_clone()?;
    if file.metadata()?.len() > 0 {
        return Ok(Some(false));
    }
    file.write_all(bytes)?;
    // A run that is suspended must not keep its successor waiting.
    drop(locked);
    file.sync_data().map(|()| Some(true))
}

/// One that cannot be removed is filled by a later run.
pub(crate) fn remove(paths: &[PathBuf]) {
    for path in paths.iter().rev().filter(|it| is_blank(it)) {
        if Locked::wait_for(path)
            .is_ok_and(|_locked| is_blank(path) && fs::remove_file(path).is_err())
        {
            return;
        }
    }
}

/// Sorts `names`, which are of files in `directory`, and leaves out the blanks after the last batch.
pub(crate) fn leave_out(directory: &Path, names: &mut Vec<String>) {
    names.retain(|name| name.bytes().all(|it| it.is_ascii_digit()));
    names.sort_unstable();
    while names.pop_if(|name| is_blank(&directory.join(name))).is_some() {}
}

fn is_blank(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|it| it.len() == 0)
}
