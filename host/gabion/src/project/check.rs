//! Finding faults without planning. Nothing here opens a store or a key.

use std::collections::HashSet;
use std::path::Path;
use std::rc::Rc;

use gabion_engine::{Problem, stack as rules};
use gabion_lang::diagnostic::Severity;
use gabion_lang::inputs::Need;
use gabion_lang::program::{self, SourceKind};

use super::{Error, FACTORY_FILE, GivenInputs, Project, Result, Stack, Surroundings, paths};

/// The errors and warnings of one check.
pub(crate) struct Findings {
    /// The file that was checked, from the root.
    pub path: String,
    /// `None` when a fault keeps the file's kind from being known.
    pub kind: Option<SourceKind>,
    pub problems: Vec<Problem>,
}

impl Findings {
    fn new(path: String, kind: Option<SourceKind>) -> Self {
        Self { path, kind, problems: Vec::new() }
    }

    pub(crate) fn is_ok(&self) -> bool {
        self.problems.iter().all(|problem| problem.diagnostic.severity != Severity::Error)
    }

    /// Adds the problems of another check that this one did not find too.
    pub(crate) fn include(&mut self, other: Self) {
        let place = |Problem { diagnostic, .. }: &Problem| {
            let file = diagnostic.file.as_ref().map(|file| file.name().to_owned());
            (diagnostic.code, file, diagnostic.span)
        };
        let known: HashSet<_> = self.problems.iter().map(place).collect();
        self.problems.extend(other.problems.into_iter().filter(|it| !known.contains(&place(it))));
    }

    fn keep<T>(&mut self, outcome: Result<T>) -> Option<T> {
        outcome.map_err(|error| self.problems.extend_from_slice(error.problems())).ok()
    }
}

impl Project {
    /// The project that `file` is in, and its path from the root. Where no factory is above the file,
    /// the root is the working directory if that holds it, and else its own directory.
    pub(crate) fn around(
        working_directory: &Path,
        file: &Path,
        surroundings: Surroundings,
    ) -> Result<(Self, String)> {
        let unreadable = |error| Error::io("read", file, &error);
        let mut path = working_directory.join(file);
        if path.metadata().map_err(unreadable)?.is_dir() {
            path.push(FACTORY_FILE);
        }
        let directory = path.parent().unwrap_or(&path).canonicalize().map_err(unreadable)?;
        let has_factory = |it: &&Path| it.join(FACTORY_FILE).symlink_metadata().is_ok();
        let root = (directory.ancestors().find(has_factory))
            .or(Some(working_directory).filter(|it| directory.starts_with(it)))
            .unwrap_or(&directory);
        let path = paths::from_root(root, &path).map_err(unreadable)?;
        let (root, working_directory) = (root.to_owned(), working_directory.to_owned());
        Ok((
            Self {
                root,
                working_directory,
                surroundings: Rc::new(surroundings),
                bundle: None,
                hosting: None,
            },
            path,
        ))
    }

    /// Checks the file at `path` from the root, with all that it imports.
    pub(crate) fn check_file(&self, path: &str) -> Result<Findings> {
        let mut findings = Findings::new(path.to_owned(), None);
        if path == FACTORY_FILE {
            findings.kind = Some(SourceKind::Factory);
            findings.keep(self.program());
            return Ok(findings);
        }
        let mut loader = self.loader()?;
        findings.kind = findings.keep(program::check_file(&mut loader, path).map_err(Error::from));
        Ok(findings)
    }

    /// Checks the factory, and all of a stack that can be judged without its state.
    pub(crate) fn check_stack(
        &self,
        named: Option<&Path>,
        inputs: &GivenInputs,
        check_pin: bool,
    ) -> Result<Findings> {
        let file = self.find_stack(named)?;
        let path =
            paths::from_root(&self.root, &file).map_err(|it| Error::io("read", &file, &it))?;
        let mut findings = Findings::new(path, Some(SourceKind::Stack));
        let stack = self.read_stack(&file);
        let name = stack.as_ref().map(Stack::factory_name).unwrap_or_default();
        let engine = findings.keep(self.engine_alone(name));
        let Some(stack) = findings.keep(stack) else { return Ok(findings) };
        let grants = findings.keep(stack.grants());
        let Some(engine) = engine else { return Ok(findings) };

        let program = engine.program();
        if let Some(inputs) = findings.keep(self.inputs(&program.root, &stack, inputs, Need::All)) {
            findings.problems.extend(inputs.warnings);
            findings
                .problems
                .extend(engine.check_markers(&inputs.values, stack.estate().as_deref()));
            findings
                .problems
                .extend(engine.violations(inputs.values).into_iter().map(Problem::from));
        }
        if check_pin {
            findings.keep(stack.check_pin(engine.factory()));
        }
        let unused = grants.iter().flat_map(|it| rules::unused_grants(it, program, &stack.written));
        findings.problems.extend(unused.map(Problem::from));
        Ok(findings)
    }
}
