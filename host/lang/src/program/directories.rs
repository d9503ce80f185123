//! Where a relative import leads, and whether it may go there.

use std::collections::HashMap;

use super::{FileKind, Loader};
use crate::diagnostic::Diagnostic;
use crate::library::join;

const PROJECT_FILE: &str = "project.ub";

/// A loader cannot say where the top of the file system is, so the search for a project ends here.
const MAX_LEVELS_ABOVE_ROOT: usize = 32;

/// Remembers which project each directory belongs to.
#[derive(Default)]
pub(crate) struct Projects(HashMap<String, Option<String>>);

impl Projects {
    /// The directory that `text` names from `start`, if it is in the same project and behind no link.
    pub fn reach(
        &mut self,
        loader: &mut dyn Loader,
        start: &str,
        text: &str,
    ) -> Result<String, Diagnostic> {
        let shown = text.escape_debug();
        let refuse = |code, fault: &str| Diagnostic::error(code, format!("'{shown}' {fault}"));
        if text.contains(|c: char| c == '\\' || c.is_control()) {
            return Err(refuse("gabion.import.path", "is not a plain path")
                .with_hint("separate directories with `/`"));
        }
        let target = join(start, text);
        if !self.share(loader, start, &target) {
            let hint = match self.of(loader, &target) {
                Some(other) => format!("{} starts another project", join(&other, PROJECT_FILE)),
                None => format!(
                    "put a {PROJECT_FILE} with `project: {{}}` in a directory that holds both"
                ),
            };
            return Err(
                refuse("gabion.import.outside-project", "lies outside the project").with_hint(hint)
            );
        }
        let ends = target.match_indices('/').map(|(end, _)| end).chain([target.len()]);
        for step in ends.map(|end| &target[..end]) {
            let kind = loader.inspect(step).map(|info| info.map(|info| info.kind));
            return Err(match kind {
                Ok(Some(FileKind::Directory)) => continue,
                Ok(Some(FileKind::Link)) => {
                    refuse("gabion.import.link", &format!("crosses the symbolic link {step}"))
                        .with_hint("import the directory by its real path, inside the project")
                }
                Ok(Some(_)) => refuse("gabion.import.path", "is not a directory").with_hint(
                    "import the directory that holds a library's files, or a `.wasm` component",
                ),
                Ok(None) => {
                    let (parent, name) = step.rsplit_once('/').unwrap_or(("", step));
                    refuse("gabion.import.missing", "does not exist")
                        .with_hint("an import is relative to the file that declares it")
                        .suggesting(name, loader.list(parent).unwrap_or_default())
                }
                Err(reason) => {
                    refuse("gabion.source.unreadable", &format!("cannot be read: {reason}"))
                }
            });
        }
        Ok(target)
    }

    /// Whether `target` is in the project of the directory `start`.
    pub fn share(&mut self, loader: &mut dyn Loader, start: &str, target: &str) -> bool {
        let own = self.of(loader, start);
        own == self.of(loader, target) && (own.is_some() || levels_above_root(target) == 0)
    }

    /// The nearest directory, from `directory` upwards, that holds a project file.
    fn of(&mut self, loader: &mut dyn Loader, directory: &str) -> Option<String> {
        let mut visited = Vec::new();
        let mut current = directory.to_owned();
        let found = loop {
            if let Some(known) = self.0.get(&current) {
                break known.clone();
            }
            if levels_above_root(&current) > MAX_LEVELS_ABOVE_ROOT {
                break None;
            }
            visited.push(current.clone());
            if matches!(loader.inspect(&join(&current, PROJECT_FILE)), Ok(Some(_))) {
                break Some(current);
            }
            current = join(&current, "..");
        };
        self.0.extend(visited.into_iter().map(|directory| (directory, found.clone())));
        found
    }
}

fn levels_above_root(path: &str) -> usize {
    path.split('/').take_while(|&component| component == "..").count()
}
