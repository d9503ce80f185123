//! How a program reaches its files and providers.

use std::sync::Arc;

use crate::LibraryPath;
use crate::diagnostic::Diagnostic;
use crate::schema::LibrarySchema;
use crate::source::SourceFile;

/// The program's access to the world. Errors are sentences for the user.
///
/// Paths are `/`-separated and start at the root, which is itself the empty path. They begin
/// with `..` where a project reaches above the root.
pub trait Loader {
    fn read(&mut self, path: &str) -> Result<Vec<u8>, String>;

    /// What is at `path`, if anything. A link is not followed.
    fn inspect(&mut self, path: &str) -> Result<Option<FileInfo>, String>;

    /// The names directly in a directory, in any order.
    fn list(&mut self, directory: &str) -> Result<Vec<String>, String>;

    /// Called before the file or directory at `path` is captured as an asset, and may refuse it.
    fn admit_asset(&mut self, _path: &str) -> Result<(), String> {
        Ok(())
    }

    /// Reads a file of an asset, which may be as large as a value.
    fn read_asset(&mut self, path: &str) -> Result<Vec<u8>, String> {
        self.read(path)
    }

    /// Called at most once for each provider.
    fn describe(&mut self, library: &LibraryPath) -> Result<Arc<LibrarySchema>, String>;
}

pub(super) fn read_source(
    loader: &mut dyn Loader,
    path: &str,
) -> Result<Arc<SourceFile>, Diagnostic> {
    let bytes = loader.read(path).map_err(|reason| {
        Diagnostic::error("gabion.source.unreadable", format!("cannot read {path}: {reason}"))
    })?;
    SourceFile::decode(path, bytes)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct FileInfo {
    pub kind: FileKind,
    /// The Unix permission bits, with setuid, setgid and sticky.
    pub mode: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum FileKind {
    File,
    Directory,
    Link,
    Special,
}
