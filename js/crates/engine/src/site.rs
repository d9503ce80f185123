//! The caller's map of files, as the place where a factory lies and its providers run.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use gabion_contract::grants::{Grants, Hidden};
use gabion_driver::Result;
use gabion_driver::host::{self, Files, Policy, Site};
use gabion_lang::assets::Asset;
use gabion_lang::diagnostic::Diagnostic;
use gabion_lang::program::{FileInfo, FileKind};
use gabion_lang::stack::Stack;
use gabion_lang::{LibraryPath, LibrarySource};
use gabion_state::Platform;

use crate::bridge::Bridge;
use crate::guard::{ROOT, absolute};
use crate::provider::Loaded;

const ABSENT: &str = "there is no such file";

impl Files for Bridge {
    fn read(&self, path: &str, limit: usize) -> Result<Vec<u8>, String> {
        host::within_limit(self.read(path).ok_or(ABSENT)?, limit)
    }

    fn inspect(&self, path: &str) -> Result<Option<FileInfo>, String> {
        let kind = |is_directory| if is_directory { FileKind::Directory } else { FileKind::File };
        Ok(self.is_directory(path).map(|it| FileInfo { kind: kind(it), mode: self.mode(path) }))
    }

    fn list(&self, directory: &str) -> Result<Vec<OsString>, String> {
        Ok(self.list(directory).into_iter().map(OsString::from).collect())
    }
}

impl Site for Bridge {
    fn platform(&self) -> Rc<dyn Platform> {
        Rc::new(self.clone())
    }

    fn files(&self) -> Rc<dyn Files> {
        Rc::new(self.clone())
    }

    fn real_path(&self, path: &Path) -> PathBuf {
        absolute(path)
    }

    fn sandbox(&self, hidden: &Hidden) -> Result<Box<dyn host::Sandbox>> {
        Ok(Box::new(Sandbox { bridge: self.clone(), hidden: hidden.paths.clone() }))
    }
}

struct Sandbox {
    bridge: Bridge,
    hidden: Vec<PathBuf>,
}

impl host::Sandbox for Sandbox {
    fn load(
        &self,
        library: &LibraryPath,
        source: LibrarySource<'_>,
        _: &dyn Files,
    ) -> Result<Rc<dyn host::Component>, String> {
        let (LibrarySource::Path(name) | LibrarySource::BuiltIn(name)) = source;
        if source.path().is_some() && self.bridge.is_directory(name) != Some(false) {
            return Err(ABSENT.into());
        }
        let component = self.bridge.component(name, source.path().is_none());
        let loaded = (component.map_err(|thrown| thrown.as_string().unwrap_or_default()))
            .and_then(|component| Loaded::new(library, component, &self.hidden));
        Ok(Rc::new(
            loaded.map_err(|reason| format!("cannot load the provider '{library}': {reason}"))?,
        ))
    }

    fn lend(&self, assets: &[Arc<Asset>]) {
        for asset in assets {
            for (path, entry) in asset.entries() {
                self.bridge.lend(
                    &asset.lent_path(path),
                    entry.bytes().map(Vec::from),
                    entry.mode(),
                );
            }
        }
    }
}

impl Policy for Bridge {
    /// Refuses the grants that nothing here could enforce.
    fn admit(&self, grants: Grants, stack: &Stack) -> Result<Grants> {
        let is_outside =
            |path: &String| path.starts_with('/') || !absolute(path.as_ref()).starts_with(ROOT);
        let mut refusals = Vec::new();
        for library in grants.libraries() {
            let mut rest = grants.for_library(library);
            rest.read.retain(is_outside);
            rest.write.retain(is_outside);
            refusals.extend(rest.lines().iter().map(|line| {
                let message = format!("JavaScript cannot enforce this grant of '{library}': {line}");
                let refusal = Diagnostic::error("gabion.stack.unenforceable-grant", message)
                    .with_hint("only `read` and `write` within the project work here; the command line has the others");
                match stack.grants {
                    Some((_, span)) => refusal.at(&stack.file, span),
                    None => refusal,
                }
            }));
        }
        if refusals.is_empty() { Ok(grants) } else { Err(refusals.into()) }
    }
}
