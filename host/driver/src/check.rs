//! Finding faults without planning. Nothing here opens a store or a key.

use std::collections::HashSet;

use gabion_contract::grants::Grants;
use gabion_engine::Problem;
use gabion_lang::diagnostic::Severity;
use gabion_lang::inputs::Need;
use gabion_lang::program::{Analysis, Detail, FACTORY_FILE, Module, SourceKind, analyze};
use gabion_lang::stack::Stack as Written;

use crate::Driver;
use crate::error::{Error, Result};
use crate::factory::Factory;
use crate::inputs::GivenInputs;
use crate::loader::Sources;
use crate::stack::{Stack, written_grants};
use crate::upstream::Upstream;

/// The errors and warnings of one check.
pub struct Findings {
    /// The file that was checked, from the root.
    pub path: String,
    /// `None` if the file cannot be read.
    pub kind: Option<SourceKind>,
    pub problems: Vec<Problem>,
}

impl Findings {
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
    /// What is known of the file at `path` from the root, and of all that it imports.
    pub fn analyze(&self, path: &str, detail: Detail) -> Result<Analysis> {
        Ok(analyze(&mut Sources::new(self, self.fences(""))?, path, detail))
    }

    pub fn check_file(&self, path: &str) -> Result<Findings> {
        let analysis = self.analyze(path, Detail::Faults)?;
        let problems = analysis.diagnostics.into_iter().map(Problem::from).collect();
        Ok(Findings { path: path.to_owned(), kind: analysis.kind, problems })
    }

    /// Checks the factory, and all of a stack that can be judged without its state.
    pub fn check_stack(&self, path: &str, inputs: &GivenInputs, check_pin: bool) -> Findings {
        let kind = Some(SourceKind::Stack);
        let mut findings = Findings { path: path.to_owned(), kind, problems: Vec::new() };
        let stack = self.stack(path);
        let name = stack.as_ref().map(Stack::factory_name).unwrap_or_default();
        let (mut root, (directory, _)) = (None, path.rsplit_once('/').unwrap_or_default());
        let engine =
            findings.keep(Sources::new(self, self.fences(directory)).and_then(|mut sources| {
                let analysis = analyze(&mut sources, FACTORY_FILE, Detail::Faults);
                root = analysis.factory();
                Factory { program: analysis.into_program()?, sources }
                    .into_engine(name, Grants::default())
            }));
        let stack = findings.keep(stack);
        // What can be made of a faulty stack or factory still shows the faults of the grants and the inputs.
        let partial = || Written::analyze(&self.stack_source(path).ok()?).0;
        let Some(written) = stack.as_ref().map(|it| it.written.clone()).or_else(partial) else {
            return findings;
        };
        let grants = findings.keep(match &stack {
            Some(stack) => stack.grants(),
            None => written_grants(&written).map_err(Error::from),
        });
        // What comes from a link stays unknown, and so passes.
        let resolve = |root: &Module| {
            Ok(self.gather_inputs(&root.body, inputs)?.with(&written).resolve(root, Need::All)?)
        };
        let inputs = root.and_then(|root| findings.keep(resolve(&root)));
        findings.problems.extend(Upstream::of(self, &written).warnings());
        let Some((engine, stack)) = engine.zip(stack) else { return findings };

        if let Some(values) = inputs {
            findings.problems.extend(engine.check_markers(&values, written.estate.as_deref()));
            findings.problems.extend(engine.violations(values).into_iter().map(Problem::from));
        }
        if check_pin {
            findings.keep(stack.check_pin(engine.factory()));
        }
        let imported = Vec::from_iter(engine.program().libraries());
        findings.problems.extend(grants.iter().flat_map(|it| stack.unused_grants(it, &imported)));
        findings
    }
}
