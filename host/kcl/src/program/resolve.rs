//! From the path of an import to the files that it names.

use std::io;
use std::io::ErrorKind::{NotADirectory, NotFound};
use std::rc::Rc;

use itertools::{Itertools, chain};

use super::manifest::{Manifest, import_name};
use super::paths;
use crate::error::{ErrorKind, Fault, Result};
use crate::library::{self, Module};
use crate::syntax::ast::Import;
use crate::{FileKind, Host, Request};

/// A tree of packages, from whose root their imports start. KCL calls it a module.
pub(super) struct Tree {
    root: String,
    /// What other trees import it as. The entry's own has none.
    name: Option<String>,
    /// A broken one matters only to an import that is not found without it.
    manifest: Result<Manifest>,
}

pub(super) enum Found {
    System(&'static Module),
    Package(Location),
}

#[derive(Clone)]
pub(super) struct Location {
    pub tree: Rc<Tree>,
    pub path: String,
    pub kind: FileKind,
    /// The dotted path, after the name of the tree.
    pub name: String,
}

impl Location {
    /// The paths of the package's files. A directory leaves out its tests and what begins with `_`.
    pub fn members(&self, host: &dyn Host) -> io::Result<impl Iterator<Item = String>> {
        let mut paths = vec![self.path.clone()];
        if self.kind == FileKind::Directory {
            let mut names = host.list(&self.path)?;
            names.retain(|name| {
                name.ends_with(".k") && !name.ends_with("_test.k") && !name.starts_with('_')
            });
            names.sort();
            paths = names.iter().map(|name| paths::join(&self.path, name)).collect();
        }
        Ok(paths
            .into_iter()
            .filter(|path| !matches!(host.resolve(path), Ok((_, FileKind::Directory)))))
    }
}

pub(super) struct Resolver<'a> {
    request: &'a Request,
    host: &'a dyn Host,
    /// The entry's own is the first.
    trees: Vec<Rc<Tree>>,
}

impl<'a> Resolver<'a> {
    pub fn new(request: &'a Request, host: &'a dyn Host) -> Self {
        Self { request, host, trees: Vec::new() }
    }

    pub fn tree(&mut self, root: &str, name: Option<&str>) -> Rc<Tree> {
        if let Some(known) = self.trees.iter().find(|tree| tree.root == root) {
            return known.clone();
        }
        let manifest = Manifest::read(root, self.host);
        let tree = Rc::new(Tree { root: root.to_owned(), name: name.map(str::to_owned), manifest });
        self.trees.push(tree.clone());
        tree
    }

    /// Resolves an import in the file at `importer`, which belongs to `tree`.
    pub fn resolve(&mut self, import: &Import, importer: &str, tree: &Rc<Tree>) -> Result<Found> {
        let parts: Vec<&str> = import.path.iter().map(|part| &*part.text).collect();
        let written = import.written();
        let parts =
            if import.dots == 0 { parts } else { absolute(import.dots, parts, importer, tree)? };
        if let Some(module) = library::MODULES.iter().find(|module| [module.name] == *parts)
            && (import.dots == 0 || tree.name.is_none())
        {
            return Ok(Found::System(module));
        }
        if parts[0] == "kcl_plugin" {
            let fault = Fault::new(
                ErrorKind::Unsupported,
                format!("plugins, such as `{written}`, are not supported"),
            );
            return Err(fault.hint("pass the value in as an option, with `-D name=value`"));
        }
        let own = self.find(tree, &parts)?.map(|own| self.widen(own, &parts));
        let found = if import.dots == 0 { self.prefer(own, tree, &parts)? } else { own };
        found.map(Found::Package).ok_or_else(|| {
            let path = paths::join(&tree.root, &parts.join("/"));
            let hint = format!("there is no directory `{path}` and no file `{path}.k`");
            let hint = match import.dots {
                0 => format!("{hint}; name a package from elsewhere with `-E {}=DIR`", parts[0]),
                _ => hint,
            };
            let modules = library::MODULES.iter().map(|module| module.name);
            fault(format!("cannot find the package `{written}`"))
                .hint(hint)
                .suggest(&written, modules)
        })
    }

    /// A file that is alone in its directory is that directory's package, so that the two imports
    /// give the same schemas.
    fn widen(&self, location: Location, parts: &[&str]) -> Location {
        if location.kind == FileKind::File
            && let [above @ .., _] = parts
            && !above.is_empty()
            && let Ok(Some(directory)) = self.find(&location.tree, above)
            && directory
                .members(self.host)
                .is_ok_and(|members| members.eq([location.path.as_str()]))
        {
            return directory;
        }
        location
    }

    /// Chooses between the tree's `own` package and one of that path in another tree.
    fn prefer(
        &mut self,
        own: Option<Location>,
        tree: &Rc<Tree>,
        parts: &[&str],
    ) -> Result<Option<Location>> {
        let other = self.other_tree(parts[0], tree).and_then(|other| match other {
            Some(other) => self.find(&other, &parts[1..]),
            None => Ok(None),
        });
        match (own, other) {
            (Some(own), Ok(Some(other))) if own.path == other.path => Ok(Some(other)),
            (Some(own), Ok(Some(other))) if !Rc::ptr_eq(&other.tree, tree) => {
                let message =
                    format!("`{}` names both `{}` and `{}`", parts.join("."), own.path, other.path);
                Err(fault(message).hint("rename one of the two"))
            }
            (Some(own), _) => Ok(Some(own)),
            (None, other) => other,
        }
    }

    /// The tree that `name` stands for in the imports of `tree`.
    fn other_tree(&mut self, name: &str, tree: &Rc<Tree>) -> Result<Option<Rc<Tree>>> {
        let given =
            self.request.packages.iter().rev().find(|(given, _)| import_name(given) == name);
        let directory = match given {
            Some((_, directory)) => directory.clone(),
            None => {
                let manifest = tree.manifest.as_ref().map_err(Fault::clone)?;
                // What the entry's module depends on is at hand for its dependencies too, and theirs for it.
                let manifests = self.trees.iter().filter_map(|tree| tree.manifest.as_ref().ok());
                let mut sources =
                    chain([manifest], manifests).filter_map(|it| it.dependencies.get(name));
                match sources.clone().flatten().next() {
                    _ if manifest.name.as_deref() == Some(name) => return Ok(Some(tree.clone())),
                    Some(directory) => directory.clone(),
                    None if sources.next().is_none() => return Ok(None),
                    None => {
                        return Err(fault(format!(
                            "`{name}` is in a registry or a repository, and nothing is fetched"
                        ))
                        .hint(format!(
                            "download it, and name its directory with `-E {name}=DIR`"
                        )));
                    }
                }
            }
        };
        match self.host.resolve(&directory) {
            Ok((root, FileKind::Directory)) => Ok(Some(self.tree(&root, Some(name)))),
            Ok(_) => Err(fault(format!(
                "the package `{name}` is at `{directory}`, which is not a directory"
            ))),
            Err(error) => {
                Err(fault(format!("cannot read the package `{name}` at `{directory}`: {error}"))
                    .hint(format!("name its directory with `-E {name}=DIR`")))
            }
        }
    }

    /// A directory comes before a file of the same name.
    fn find(&self, tree: &Rc<Tree>, parts: &[&str]) -> Result<Option<Location>> {
        let path = parts.iter().fold(tree.root.clone(), |path, part| paths::join(&path, part));
        let file = (!parts.is_empty()).then(|| (format!("{path}.k"), FileKind::File));
        for (candidate, wanted) in chain([(path, FileKind::Directory)], file) {
            match self.host.resolve(&candidate) {
                Ok((path, kind)) if kind == wanted => {
                    let name = chain(tree.name.as_deref(), parts.iter().copied()).join(".");
                    return Ok(Some(Location { tree: tree.clone(), path, kind, name }));
                }
                Err(error) if !matches!(error.kind(), NotFound | NotADirectory) => {
                    return Err(fault(format!("cannot read `{candidate}`: {error}")));
                }
                _ => {}
            }
        }
        Ok(None)
    }
}

impl Import {
    pub(super) fn written(&self) -> String {
        ".".repeat(self.dots) + &self.path.iter().map(|part| &part.text).join(".")
    }
}

/// The path of a relative import, from the root of its tree.
fn absolute<'a>(
    dots: usize,
    parts: Vec<&'a str>,
    importer: &'a str,
    tree: &Tree,
) -> Result<Vec<&'a str>> {
    let mut path = paths::below(&tree.root, importer).unwrap_or_default();
    let Some(kept) = path.len().checked_sub(dots) else {
        return Err(fault("this import leads out of its module".to_owned())
            .hint("a module starts at the nearest `kcl.mod`, or else at the entry's directory"));
    };
    path.truncate(kept);
    path.extend(parts);
    Ok(path)
}

fn fault(message: String) -> Fault {
    Fault::new(ErrorKind::Import, message)
}
