//! What the `state` commands need of a project.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::time::Duration;

use gabion_engine::state::LockRequest;
use gabion_lang::LibraryPath;
use gabion_lang::program::Loader;

use super::{Error, Project, Result, Stack};

const MAX_PULLED_BYTES: u64 = 2 << 30;

impl Project {
    /// `operation` is named to whoever finds the lock taken.
    pub(crate) fn lock_request(&self, operation: &str, timeout: Duration) -> LockRequest {
        self.surroundings.lock_request(operation, timeout)
    }

    /// Gives the path that state had for the stack file, and the one that it has now.
    pub(crate) async fn follow_stack_file(
        &self,
        stack: &Stack,
        lock: LockRequest,
    ) -> Result<(String, String)> {
        let repository = self.storage(stack)?.existing().await?;
        let own = repository.stack_file().to_owned();
        let former = repository.recorded_stack_file().await?.unwrap_or_else(|| own.clone());
        if former != own {
            if self.root.join(&former).exists() {
                let message = format!("the state belongs to {former}, which is still there");
                return Err(Error::new("gabion.state.other-stack-file", message).with_hint(
                    format!(
                        "if {own} takes its place, delete it; if these are two stacks, rename one"
                    ),
                ));
            }
            repository.adopt_stack_file(former.clone(), lock).await?;
        }
        Ok((former, own))
    }

    /// A slip in the new path would leave state pointing at nothing.
    pub(crate) fn check_rebinding(&self, from: &LibraryPath, to: &LibraryPath) -> Result<()> {
        let is_directory = |library: &LibraryPath| library.as_str().ends_with('/');
        let mut loader = self.loader()?;
        let found = match is_directory(to) {
            _ if is_directory(from) != is_directory(to) => {
                Err("one is a provider, and the other a composite library".to_owned())
            }
            true => loader.list(to.file().unwrap_or(to.as_str()).trim_end_matches('/')).map(drop),
            false => loader.describe(to).map(drop),
        };
        found.map_err(|reason| {
            Error::new("gabion.state.rebind", format!("cannot rebind {from} to {to}: {reason}"))
        })
    }
}

/// Takes a pipe too, so that a pulled state need never touch the disk.
pub(crate) fn read_pulled(working_directory: &Path, file: &Path) -> Result<String> {
    let read = || -> io::Result<String> {
        let source: Box<dyn Read> = match file == Path::new("-") {
            true => Box::new(io::stdin()),
            false => Box::new(File::open(working_directory.join(file))?),
        };
        let text = io::read_to_string(source.take(MAX_PULLED_BYTES))?;
        Ok(text.trim_start_matches('\u{feff}').to_owned())
    };
    read().map_err(|error| Error::io("read", file, &error))
}
