//! The ZIP of a directory.
//!
//! Its digest is recorded in state and decides whether things are deployed again, so the library's
//! version is pinned, and a test pins the bytes.

use std::io::{Cursor, Write};

use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, DateTime, System, ZipWriter};

use super::Entry;
use crate::value::MAX_SIZE;

/// Gives nothing if the archive would be larger than a value may be.
pub(super) fn zip<'a>(entries: impl Iterator<Item = (&'a str, &'a Entry)>) -> Option<Vec<u8>> {
    let options = SimpleFileOptions::default()
        .system(System::Unix)
        .compression_method(CompressionMethod::Stored)
        .last_modified_time(DateTime::DEFAULT);
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (path, entry) in entries {
        let options = options.unix_permissions(entry.mode);
        match entry.bytes() {
            Some(bytes) => {
                archive.start_file(path, options).ok()?;
                archive.write_all(bytes).ok()?;
            }
            None => archive.add_directory(path, options).ok()?,
        }
    }
    Some(archive.finish().ok()?.into_inner()).filter(|bytes| bytes.len() <= MAX_SIZE)
}
