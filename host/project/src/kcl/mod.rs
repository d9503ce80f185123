//! Evaluates a KCL file on disk. Nothing is written, and the working directory stays as it is.

mod disk;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::{io, panic, thread};

use gabion_driver::{Error, Result};
use gabion_kcl::{Document, ErrorKind, Place, Problem, Request};
use gabion_lang::diagnostic::Diagnostic;
use gabion_lang::program::FACTORY_FILE;
use gabion_lang::source::{SourceFile, Span};

use self::disk::Disk;
use crate::paths;

/// Address space, of which only what a recursion touches becomes memory.
const STACK_BYTES: usize = 256 << 20;
/// For the code that walks a value or a tree, which is bounded but does not watch the stack.
const STACK_MARGIN: usize = 32 << 20;

pub struct Evaluation<'a> {
    /// Canonical.
    pub root: &'a Path,
    /// From the root, or absolute.
    pub entry: &'a Path,
    pub options: Vec<(String, String)>,
    /// Names, and canonical directories.
    pub packages: Vec<(String, PathBuf)>,
    /// Keeps the program's text and values out of errors.
    pub has_secrets: bool,
    /// Makes an error of each warning that the program's result is hardly what it means.
    pub refuses_surprises: bool,
}

pub struct Evaluated {
    pub document: Document,
    /// The files and directories that the document depends on.
    pub sources: Vec<PathBuf>,
}

/// The root of an evaluation that is asked for in `directory`, which is canonical.
pub fn root(directory: &Path) -> &Path {
    let has = |directory: &Path, name: &str| directory.join(name).symlink_metadata().is_ok();
    let is_project =
        |it: &&Path| [FACTORY_FILE, "project.ub", ".git"].iter().any(|name| has(it, name));
    let outermost_module = || directory.ancestors().filter(|it| has(it, "kcl.mod")).last();
    directory.ancestors().find(is_project).or_else(outermost_module).unwrap_or(directory)
}

/// The entry that `name` means, from the root or absolute. It may start at `directory` or at the root.
pub fn entry(directory: &Path, name: &Path) -> Result<PathBuf> {
    let root = root(directory);
    let [near, far] = [directory, root].map(|start| start.join(name));
    // What cannot be an entry is left to the evaluator's own words.
    let is_there = |path: &Path| path.symlink_metadata().is_ok() && !path.is_dir();
    if !is_there(&near) {
        return Ok(name.to_owned());
    }
    // `..` from the root leads out of the project, where no entry is.
    let is_other = is_there(&far)
        && paths::from_root(root, &far).is_ok_and(|it| !it.starts_with("../"))
        && near.canonicalize().ok() != far.canonicalize().ok();
    if is_other {
        let message = format!(
            "`{}` names two files: {} and {}",
            name.display(),
            near.display(),
            far.display()
        );
        return Err(
            Error::new(ErrorKind::Entry.code(), message).with_hint("name one by its full path")
        );
    }
    Ok(directory.strip_prefix(root).unwrap_or(directory).join(name))
}

impl Evaluation<'_> {
    /// `print` is called on this thread, with what the program prints.
    pub fn run(self, mut print: impl FnMut(&str)) -> Result<Evaluated> {
        let root = text(self.root)?;
        let mut request = Request::new(text(self.entry)?);
        request.options = self.options;
        request.stack_bytes = STACK_BYTES - STACK_MARGIN;
        for (name, directory) in &self.packages {
            request.packages.push((name.clone(), text(directory)?.to_owned()));
        }
        let packages: Vec<_> = self.packages.into_iter().map(|(_, directory)| directory).collect();
        let (printer, printed) = mpsc::sync_channel(64);
        let evaluate = || {
            let mut disk = Disk::new(root, &packages, printer);
            disk.surprises = self.refuses_surprises.then(RefCell::default);
            let document = gabion_kcl::evaluate(&request, &disk)?;
            let problems = disk.surprises.take().unwrap_or_default().into_inner();
            if !problems.is_empty() {
                return Err(gabion_kcl::Error { problems });
            }
            Ok(Evaluated { document, sources: disk.into_sources() })
        };
        let outcome: io::Result<Result<_, gabion_kcl::Error>> = thread::scope(|scope| {
            let worker =
                thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, evaluate)?;
            printed.iter().for_each(|text| print(&text));
            Ok(worker.join().unwrap_or_else(|payload| panic::resume_unwind(payload)))
        });
        outcome.map_err(|error| Error::io("evaluate", self.entry, &error))?.map_err(|error| {
            let problems = error.problems;
            match self.has_secrets {
                true => problems.iter().map(discreet).collect::<Vec<_>>().into(),
                false => diagnostics(problems).into(),
            }
        })
    }
}

fn text(path: &Path) -> Result<&str> {
    let error = || Error::io("read", path, &io::Error::other("its path is not UTF-8"));
    path.to_str().ok_or_else(error)
}

fn diagnostics(problems: Vec<Problem>) -> Vec<Diagnostic> {
    let mut files = BTreeMap::new();
    let mut locate = |place: Place| {
        let file =
            files.entry(place.path).or_insert_with_key(|path| SourceFile::new(path, &*place.text));
        (file.clone(), Span::from(place.range))
    };
    let convert = |problem: Problem| {
        let mut diagnostic = Diagnostic::error(problem.kind.code(), problem.message);
        diagnostic.hint = problem.hint;
        (diagnostic.file, diagnostic.span) = problem.place.map(&mut locate).unzip();
        problem.related.into_iter().fold(diagnostic, |diagnostic, (place, label)| {
            let (file, span) = locate(place);
            diagnostic.with_related(&file, span, label)
        })
    };
    problems.into_iter().map(convert).collect()
}

/// Most messages can quote a value, so only the kind of problem and its place are given.
fn discreet(problem: &Problem) -> Diagnostic {
    let code = problem.kind.code();
    let place = problem.place.as_ref().map(|place| format!(" at {place}")).unwrap_or_default();
    if problem.kind == ErrorKind::Entry {
        return Diagnostic::error(code, &problem.message);
    }
    Diagnostic::error(code, format!("cannot take inputs from KCL: it fails with `{code}`{place}"))
        .with_hint(
            "nothing is quoted here, because some inputs are sensitive; `gabion eval` says more",
        )
}
