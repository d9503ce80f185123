//! For these tests, for those of `gabion-engine` and `gabion-sandbox`, and for the fuzzer.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use gabion_lang::LibraryPath;
use gabion_lang::program::{FileInfo, FileKind, Loader};
use gabion_lang::schema::LibrarySchema;

/// A project that is held in memory. A directory exists where a path leads through it.
#[derive(Clone, Debug, Default)]
pub struct MemoryFiles {
    entries: BTreeMap<String, (FileInfo, Vec<u8>)>,
    providers: BTreeMap<LibraryPath, Arc<LibrarySchema>>,
}

impl MemoryFiles {
    /// Adds or replaces a plain file.
    pub fn insert(&mut self, path: impl Into<String>, content: impl Into<Vec<u8>>) {
        self.insert_with(path, FileInfo { kind: FileKind::File, mode: 0o644 }, content);
    }

    pub fn insert_with(
        &mut self,
        path: impl Into<String>,
        info: FileInfo,
        content: impl Into<Vec<u8>>,
    ) {
        self.entries.insert(path.into(), (info, content.into()));
    }

    pub fn insert_provider(&mut self, library: LibraryPath, schema: Arc<LibrarySchema>) {
        self.providers.insert(library, schema);
    }

    /// Everything under `directory`, named from there.
    fn under(&self, directory: &str) -> impl Iterator<Item = &str> {
        let prefix = if directory.is_empty() { String::new() } else { format!("{directory}/") };
        self.entries.range(prefix.clone()..).map_while(move |(path, _)| path.strip_prefix(&prefix))
    }
}

impl<P: Into<String>, C: Into<Vec<u8>>> FromIterator<(P, C)> for MemoryFiles {
    fn from_iter<I: IntoIterator<Item = (P, C)>>(files: I) -> MemoryFiles {
        let mut all = MemoryFiles::default();
        files.into_iter().for_each(|(path, content)| all.insert(path, content));
        all
    }
}

impl Loader for MemoryFiles {
    fn read(&mut self, path: &str) -> Result<Vec<u8>, String> {
        match self.entries.get(path) {
            Some((FileInfo { kind: FileKind::File, .. }, content)) => Ok(content.clone()),
            Some(_) => Err("it is not a regular file".to_owned()),
            None => Err("there is no such file".to_owned()),
        }
    }

    fn inspect(&mut self, path: &str) -> Result<Option<FileInfo>, String> {
        let implied = (path.is_empty() || self.under(path).next().is_some())
            .then_some(FileInfo { kind: FileKind::Directory, mode: 0o755 });
        Ok(self.entries.get(path).map(|(info, _)| *info).or(implied))
    }

    fn list(&mut self, directory: &str) -> Result<Vec<String>, String> {
        let names: BTreeSet<_> =
            self.under(directory).filter_map(|path| path.split('/').next()).collect();
        Ok(names.into_iter().map(str::to_owned).collect())
    }

    fn describe(&mut self, library: &LibraryPath) -> Result<Arc<LibrarySchema>, String> {
        self.providers.get(library).cloned().ok_or_else(|| "there is no such provider".to_owned())
    }
}
