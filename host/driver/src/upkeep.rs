//! What the `state` commands need of a project.

use gabion_lang::program::Loader;
use gabion_lang::source::MAX_SOURCE_BYTES;
use gabion_lang::{LibraryPath, LibrarySource};
use gabion_state::LockRequest;

use crate::Driver;
use crate::error::{Error, Result};
use crate::loader::{Fences, Sources};
use crate::stack::Stack;

impl Driver {
    /// Gives the path that state had for the stack file, and the one that it has now.
    pub async fn follow_stack_file(
        &self,
        stack: &Stack,
        lock: LockRequest,
    ) -> Result<(String, String)> {
        let repository = self.storage(stack)?.existing().await?;
        let own = repository.stack_file().to_owned();
        let former = repository.recorded_stack_file().await?.unwrap_or_else(|| own.clone());
        if former != own {
            if self.stack_files.read(&former, MAX_SOURCE_BYTES).is_ok() {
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
    pub fn check_rebinding(&self, from: &LibraryPath, to: &LibraryPath) -> Result<()> {
        let is_directory = |library: &LibraryPath| library.as_str().ends_with('/');
        let mut loader = Sources::new(self, Fences::default())?;
        let found = match is_directory(to) {
            _ if is_directory(from) != is_directory(to) => {
                Err("one is a provider, and the other a composite library".to_owned())
            }
            true => loader.list(LibrarySource::of(to).path().unwrap_or_default()).map(drop),
            false => loader.describe(to).map(drop),
        };
        found.map_err(|reason| {
            Error::new("gabion.state.rebind", format!("cannot rebind {from} to {to}: {reason}"))
        })
    }
}
