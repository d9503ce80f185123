//! Reading the files that a body declares as assets.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::directories::Projects;
use super::{FileInfo, FileKind, Loader};
use crate::assets::{Asset, Assets, Entry, Selection};
use crate::body::Body;
use crate::diagnostic::Diagnostic;
use crate::library::{directory_of, join};
use crate::names::expressions;
use crate::references::walk;
use crate::shape::Reader;
use crate::syntax::ast::{ExprKind, Step, StepKind};
use crate::value::{MAX_DEPTH, MAX_SIZE};

const MAX_ENTRIES: usize = 1_000_000;
const SPECIAL_BITS: u32 = 0o7000;

/// The assets of a whole program. A path is read once, however many bodies declare it.
#[derive(Default)]
pub(crate) struct Captures {
    projects: Projects,
    read: BTreeMap<String, Result<Arc<Asset>, Vec<Diagnostic>>>,
}

impl Captures {
    /// An asset that is missing from the result has been reported.
    pub fn capture(&mut self, loader: &mut dyn Loader, reader: &mut Reader, body: &Body) -> Assets {
        let mut assets = Assets::new();
        for declared in &body.assets {
            let source = locate(loader, &mut self.projects, body.file.name(), &declared.path);
            let captured = source.map_err(|fault| vec![fault]).and_then(|source| {
                let slot = self.read.entry(source);
                slot.or_insert_with_key(|source| read(loader, source).map(Arc::new)).clone()
            });
            match captured {
                Ok(asset) => _ = assets.insert(declared.name.clone(), asset),
                Err(faults) => faults.into_iter().for_each(|it| reader.report(declared.span, it)),
            }
        }
        check_references(reader, body, &assets);
        assets
    }

    /// Sorted by source.
    pub fn all(&self) -> Vec<Arc<Asset>> {
        self.read.values().flatten().cloned().collect()
    }
}

/// Checks what follows the name in each reference. The names are checked with all the others.
fn check_references(reader: &mut Reader, body: &Body, assets: &Assets) {
    for (expr, _) in expressions(body) {
        walk(expr, &mut |expr, bindings| {
            if let ExprKind::Path(path) = expr.kind()
                && &*path.root.name == "asset"
                && !bindings.contains("asset")
                && let [Step { kind: StepKind::Field(name), .. }, steps @ ..] = &*path.steps
                // No path may end in `[*]`, and that has been said.
                && !matches!(steps.last(), Some(Step { kind: StepKind::Splat, .. }))
            {
                match (Selection::read(steps), assets.get(name)) {
                    (Err((span, fault)), _) => reader.report(span, fault),
                    (Ok(selection), Some(asset)) => selection.check_entry(reader, asset),
                    (Ok(_), None) => {}
                }
            }
        });
    }
}

/// Gives the path from the root of `written`, which starts at the directory of `file`.
fn locate(
    loader: &mut dyn Loader,
    projects: &mut Projects,
    file: &str,
    written: &str,
) -> Result<String, Diagnostic> {
    let refuse = |message: &str, hint: &str| {
        Err(Diagnostic::error("gabion.asset.path", message).with_hint(hint))
    };
    if written.is_empty() || written.contains('\0') {
        return refuse("an asset needs a path", "name a file or directory, such as './files'");
    }
    if written.starts_with('/') || written.as_bytes().get(1..3) == Some(b":/") {
        return refuse("an asset's path cannot be absolute", "start it at this file's directory");
    }
    if written.contains('\\') {
        return refuse("an asset's path cannot hold `\\`", "separate its parts with `/`");
    }
    let mut reached = directory_of(file).to_owned();
    if !projects.share(loader, &reached, &join(&reached, written)) {
        let hint = "move it inside, or put the nearest project.ub in a directory that holds both";
        return refuse("this asset lies outside the project", hint);
    }
    for part in written.split('/') {
        // The system would follow a link here even if a later `..` took it out of the path.
        if inspect(loader, &reached)?.kind != FileKind::Directory {
            return Err(fault("gabion.asset.kind", &reached, "is a link or a file")
                .with_hint("an asset's path can lead only through real directories"));
        }
        reached = join(&reached, part);
    }
    Ok(reached)
}

fn read(loader: &mut dyn Loader, source: &str) -> Result<Asset, Vec<Diagnostic>> {
    const MAX_FAULTS: usize = 20;
    loader.admit_asset(source).map_err(|reason| vec![unreadable(source, &reason)])?;
    let (mut entries, mut faults) = (BTreeMap::new(), Vec::new());
    let mut pending = vec![(String::new(), 0)];
    let mut size = 0;
    while let Some((path, depth)) = pending.pop().filter(|_| faults.len() < MAX_FAULTS) {
        match read_entry(loader, &join(source, &path)) {
            Ok((entry, names)) => {
                size += entry.bytes().map_or(0, <[u8]>::len);
                pending.extend(names.iter().rev().map(|name| (join(&path, name), depth + 1)));
                entries.insert(path, entry);
            }
            Err(fault) => faults.push(fault),
        }
        let excess = if size > MAX_SIZE {
            format!("is over the limit of {} MiB", MAX_SIZE >> 20)
        } else if entries.len() + pending.len() > MAX_ENTRIES {
            format!("is over the limit of {MAX_ENTRIES} entries")
        } else if depth > MAX_DEPTH {
            format!("is nested deeper than the limit of {MAX_DEPTH} levels")
        } else {
            continue;
        };
        faults.push(fault("gabion.asset.limit", source, &excess));
        break;
    }
    if faults.is_empty() { Ok(Asset::new(source.to_owned(), entries)) } else { Err(faults) }
}

/// Gives the entry and, for a directory, the sorted names in it.
fn read_entry(loader: &mut dyn Loader, path: &str) -> Result<(Entry, Vec<String>), Diagnostic> {
    let refuse = |what, hint: &str| Err(fault("gabion.asset.kind", path, what).with_hint(hint));
    let FileInfo { kind, mode } = inspect(loader, path)?;
    match kind {
        FileKind::Link => refuse("is a symbolic link", "put a copy of its target in its place"),
        FileKind::Special => {
            refuse("is neither a file nor a directory", "move it out of the asset")
        }
        _ if mode & SPECIAL_BITS != 0 => {
            refuse("has a setuid, setgid or sticky bit", "clear it with `chmod a-st`")
        }
        FileKind::File => {
            let bytes = loader.read_asset(path).map_err(|reason| unreadable(path, &reason))?;
            Ok((Entry::new(Some(bytes.into()), mode), Vec::new()))
        }
        FileKind::Directory => {
            let mut names = loader.list(path).map_err(|reason| unreadable(path, &reason))?;
            names.sort();
            // Whoever unpacks the ZIP may take it for a separator, and no reference can spell it.
            if let Some(name) = names.iter().find(|name| name.contains('\\')) {
                return Err(fault("gabion.asset.path", &join(path, name), "has `\\` in its name")
                    .with_hint("rename it"));
            }
            Ok((Entry::new(None, mode), names))
        }
    }
}

fn inspect(loader: &mut dyn Loader, path: &str) -> Result<FileInfo, Diagnostic> {
    loader.inspect(path).map_err(|reason| unreadable(path, &reason))?.ok_or_else(|| {
        let (directory, name) = path.rsplit_once('/').unwrap_or(("", path));
        fault("gabion.asset.missing", path, "does not exist")
            .with_hint("an asset's path starts at the directory of the file that declares it")
            .suggesting(name, loader.list(directory).unwrap_or_default())
    })
}

fn unreadable(path: &str, reason: &str) -> Diagnostic {
    fault("gabion.asset.unreadable", path, &format!("cannot be captured: {reason}"))
}

fn fault(code: &'static str, path: &str, what: &str) -> Diagnostic {
    Diagnostic::error(code, format!("'./{}' {what}", path.escape_debug()))
}
