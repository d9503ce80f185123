//! A factory's files and components, from the disk or from the executable that carries them.

use std::collections::BTreeMap;
use std::fs::{self, Metadata};
use std::io::ErrorKind;
use std::path::PathBuf;
use std::sync::Arc;

use gabion_engine::provider;
use gabion_lang::LibraryPath;
use gabion_lang::program::{FileInfo, FileKind, Loader};
use gabion_lang::schema::LibrarySchema;
use gabion_lang::source::MAX_SOURCE_BYTES;
use gabion_lang::value::MAX_SIZE;
use gabion_sandbox::{Component, MAX_COMPONENT_SIZE, Sandbox, Settings};
use gabion_store::Hidden;

use super::{Bundle, Project, Result, paths, read_file, sandbox};

pub(super) struct Files {
    pub project: Project,
    pub sandbox: Sandbox,
    components: BTreeMap<LibraryPath, Component>,
    /// The stack files and all that was read, none of which a provider may change.
    pub protected: Vec<PathBuf>,
    /// The keys and stores, which no asset may hold.
    hidden: Vec<PathBuf>,
    /// Takes a copy of whatever is read, while a factory is being compiled.
    pub recording: Option<Bundle>,
}

impl Files {
    pub(super) fn new(project: &Project, hidden: Hidden, protected: Vec<PathBuf>) -> Result<Self> {
        let sandbox = sandbox::start(Settings {
            asset_directory: project.surroundings.asset_directory.clone(),
            hidden: hidden.paths.clone(),
            hidden_variables: hidden.variables,
            own_state: hidden.in_s3,
            ..sandbox::settings(&project.surroundings, &project.root)
        })?;
        Ok(Self {
            project: project.clone(),
            sandbox,
            components: BTreeMap::new(),
            protected,
            hidden: hidden.paths,
            recording: None,
        })
    }

    fn read_and_protect(&mut self, path: &str, limit: usize) -> Result<Vec<u8>, String> {
        let bytes = self.read_bytes(path, limit)?;
        self.protected.push(self.project.root.join(path));
        Ok(bytes)
    }

    /// A compiled factory reads from disk only a component that nothing but state still names.
    fn read_bytes(&mut self, path: &str, limit: usize) -> Result<Vec<u8>, String> {
        let bytes = match self.project.bundle.as_ref().and_then(|bundle| bundle.file(path)) {
            Some(bytes) => bytes.to_vec(),
            None if self.project.hosting.is_some() => return Err("it is not in the bundle".into()),
            None => read_file(&self.project.root.join(path), limit).map_err(|it| it.to_string())?,
        };
        self.recording.iter_mut().for_each(|bundle| bundle.add_file(path, &bytes));
        Ok(bytes)
    }

    pub(super) fn component(&mut self, library: &LibraryPath) -> Result<Component, String> {
        if let Some(component) = self.components.get(library) {
            return Ok(component.clone());
        }
        let bytes = match library.file() {
            Some(path) => &self.read_and_protect(path, MAX_COMPONENT_SIZE)?,
            None => (library.built_in().and_then(gabion_sandbox::built_in))
                .ok_or("this version of Gabion does not have it")?,
        };
        let component = self.sandbox.compile(library, bytes).map_err(|error| error.to_string())?;
        self.components.insert(library.clone(), component.clone());
        Ok(component)
    }
}

impl Loader for Files {
    fn read(&mut self, path: &str) -> Result<Vec<u8>, String> {
        self.read_and_protect(path, MAX_SOURCE_BYTES)
    }

    fn inspect(&mut self, path: &str) -> Result<Option<FileInfo>, String> {
        if let Some(bundle) = &self.project.bundle {
            return Ok(bundle.info(path));
        }
        // The root itself may be reached through a link.
        match self.project.root.join(if path.is_empty() { "." } else { path }).symlink_metadata() {
            Ok(metadata) => {
                let info = file_info(&metadata);
                self.recording.iter_mut().for_each(|bundle| bundle.add_info(path, info));
                Ok(Some(info))
            }
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                Ok(None)
            }
            Err(error) => Err(error.to_string()),
        }
    }

    fn list(&mut self, directory: &str) -> Result<Vec<String>, String> {
        if let Some(bundle) = &self.project.bundle {
            return Ok(bundle.listing(directory).ok_or("it is no part of this factory")?.to_vec());
        }
        let path = self.project.root.join(directory);
        let entries = fs::read_dir(&path).map_err(|error| error.to_string())?;
        // A file that is added to a library or an asset would become part of the program.
        if !directory.is_empty() {
            self.protected.push(path);
        }
        let names: Vec<String> = entries
            .map(|entry| {
                let name = entry.map_err(|error| error.to_string())?.file_name();
                name.into_string()
                    .map_err(|name| format!("the name {} is not UTF-8", name.display()))
            })
            .collect::<Result<_, _>>()?;
        self.recording.iter_mut().for_each(|bundle| bundle.add_listing(directory, &names));
        Ok(names)
    }

    fn admit_asset(&mut self, path: &str) -> Result<(), String> {
        if self.project.is_compiled() {
            return Ok(());
        }
        let asset = self.project.root.join(path);
        if self.hidden.iter().any(|it| paths::overlap(&asset, &self.project.root.join(it))) {
            return Err("it would hand the state or its key to providers".to_owned());
        }
        self.protected.push(asset);
        Ok(())
    }

    fn read_asset(&mut self, path: &str) -> Result<Vec<u8>, String> {
        self.read_bytes(path, MAX_SIZE)
    }

    fn describe(&mut self, library: &LibraryPath) -> Result<Arc<LibrarySchema>, String> {
        provider::schema_of(self.component(library)?.description()).map(Arc::new)
    }
}

fn file_info(metadata: &Metadata) -> FileInfo {
    let kind = match metadata.file_type() {
        kind if kind.is_file() => FileKind::File,
        kind if kind.is_dir() => FileKind::Directory,
        kind if kind.is_symlink() => FileKind::Link,
        _ => FileKind::Special,
    };
    #[cfg(unix)]
    let mode = std::os::unix::fs::MetadataExt::mode(metadata) & 0o7777;
    #[cfg(not(unix))]
    let mode = if metadata.is_dir() { 0o755 } else { 0o644 };
    FileInfo { kind, mode }
}
