//! Keeps on this machine what an apply could not record in a remote store.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use gabion_engine::apply::{ApplyError, Report};

use super::{random_bytes, write_atomically};

/// Writes the report's rescue file, if it has one, and has its error say what to do with it.
pub(super) fn keep(report: &mut Report, root: &Path, stack_file: &str) {
    let Some(sealed) = report.rescue.take() else { return };
    let Err(ApplyError::Finalize(diagnostics, _)) = &mut report.outcome else { return };
    let Some(diagnostic) = diagnostics.first_mut() else { return };
    let written =
        write(&root.join(".gabion"), &sealed).or_else(|_| write(&std::env::temp_dir(), &sealed));
    let hint = match written {
        Ok(path) => {
            let path = path.display();
            diagnostic.message += &format!("; the results that it lacks are in {path}");
            format!(
                "once the store is back, and before any other run: gabion state push -c {stack_file} {path}"
            )
        }
        Err(error) => format!(
            "the last results could not be kept here either ({error}); the next plan looks for their objects"
        ),
    };
    diagnostic.hint = Some(hint);
}

fn write(directory: &Path, sealed: &[u8]) -> io::Result<PathBuf> {
    std::fs::create_dir_all(directory)?;
    let path = directory.join(format!("rescue-{}.state", hex::encode(random_bytes::<6>())));
    write_atomically(&path, 0o600, |file| file.write_all(sealed))?;
    _ = std::fs::File::open(directory).and_then(|directory| directory.sync_all());
    Ok(path)
}
