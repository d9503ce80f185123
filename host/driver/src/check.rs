//! Finding faults without planning. Nothing here opens a store or a key.

use std::collections::HashSet;

use gabion_engine::Problem;
use gabion_lang::diagnostic::Severity;
use gabion_lang::inputs::Need;
use gabion_lang::program::{self, FACTORY_FILE, SourceKind};

use crate::Driver;
use crate::error::{Error, Result};
use crate::inputs::GivenInputs;
use crate::loader::Sources;
use crate::stack::Stack;

/// The errors and warnings of one check.
pub struct Findings {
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

    pub fn is_ok(&self) -> bool {
        self.problems.iter().all(|problem| problem.diagnostic.severity != Severity::Error)
    }

    /// Adds the problems of another check that this one did not find too.
    pub fn include(&mut self, other: Self) {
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

impl Driver {
    /// Checks the file at `path` from the root, with all that it imports.
    pub fn check_file(&self, path: &str) -> Result<Findings> {
        let mut findings = Findings::new(path.to_owned(), None);
        if path == FACTORY_FILE {
            findings.kind = Some(SourceKind::Factory);
            findings.keep(self.program());
            return Ok(findings);
        }
        let mut loader = Sources::new(self, self.fences(""))?;
        findings.kind = findings.keep(program::check_file(&mut loader, path).map_err(Error::from));
        Ok(findings)
    }

    /// Checks the factory, and all of a stack that can be judged without its state.
    pub fn check_stack(&self, path: &str, inputs: &GivenInputs, check_pin: bool) -> Findings {
        let mut findings = Findings::new(path.to_owned(), Some(SourceKind::Stack));
        let stack = self.stack(path);
        let name = stack.as_ref().map(Stack::factory_name).unwrap_or_default();
        let engine = findings.keep(self.engine_alone(name));
        let Some(stack) = findings.keep(stack) else { return findings };
        let grants = findings.keep(self.grants_of(&stack));
        let Some(engine) = engine else { return findings };

        let program = engine.program();
        if let Some(inputs) = findings.keep(self.inputs(&program.root, &stack, inputs, Need::All)) {
            findings.problems.extend(inputs.warnings);
            findings
                .problems
                .extend(engine.check_markers(&inputs.values, stack.written.estate.as_deref()));
            findings
                .problems
                .extend(engine.violations(inputs.values).into_iter().map(Problem::from));
        }
        if check_pin {
            findings.keep(stack.check_pin(engine.factory()));
        }
        let unused = grants.iter().flat_map(|it| stack.unused_grants(it, program));
        findings.problems.extend(unused.map(Problem::from));
        findings
    }
}
