//! The faults to show while a file is open.

use std::sync::Arc;

use gabion_driver::GivenInputs;
use gabion_lang::diagnostic::{Diagnostic, Severity};
use gabion_lang::program::{Detail, FACTORY_FILE, Module, SourceKind};
use gabion_lang::source::{SourceFile, Span};
use gabion_lang::syntax::parse;

use crate::sources::Editor;
use crate::tree;

const INPUT: &str = "gabion.stack.input";

/// Those of the file and of all that it imports, as `gabion check` finds them. A stack file is also
/// checked against its factory, if that is at the root.
pub fn diagnostics(editor: &Editor, path: &str) -> Vec<Diagnostic> {
    let analysis = editor.analysis(path, Detail::Faults);
    let has_factory = || editor.factory_of(path).as_deref() == Some(FACTORY_FILE);
    match analysis.kind {
        Some(SourceKind::Stack)
            if has_factory()
                && let Some(file) = editor.file(path) =>
        {
            of_stack(editor, &file)
        }
        _ => analysis.diagnostics.clone(),
    }
}

/// What the stack causes in the factory, such as a missing input, is shown in the stack: another may be fine.
fn of_stack(editor: &Editor, file: &Arc<SourceFile>) -> Vec<Diagnostic> {
    let factory = editor.analysis(FACTORY_FILE, Detail::Faults);
    let findings = editor.driver.check_stack(file.name(), &GivenInputs::default(), false);
    let (root, anchor) = (factory.factory(), anchor(file));
    let show = |mut fault: Diagnostic| {
        if fault.file.as_ref().is_some_and(|it| it.name() == file.name()) {
            return Some(fault);
        }
        if factory.diagnostics.contains(&fault)
            || root.as_ref().is_some_and(|it| is_unset_secret(it, &fault))
        {
            return None;
        }
        // A flag or a variable may give it.
        if fault.code == INPUT {
            fault.severity = Severity::Warning;
        }
        if let Some((other, span)) = fault.file.clone().zip(fault.span) {
            fault = fault.with_related(&other, span, "declared here");
        }
        Some(fault.at(file, anchor))
    };
    findings.problems.into_iter().filter_map(|it| show(it.diagnostic)).collect()
}

/// A secret is best kept out of the stack file.
fn is_unset_secret(factory: &Module, fault: &Diagnostic) -> bool {
    fault.code == INPUT
        && factory
            .body
            .inputs
            .iter()
            .any(|it| it.is_marked_sensitive() && Some(it.span) == fault.span)
}

/// The key `inputs`, or the nearest one around where it would be.
fn anchor(file: &Arc<SourceFile>) -> Span {
    let (top, keys) = (parse(file).file.pairs, ["stack", "factory", "inputs"]);
    let key = |depth: usize| tree::pair(tree::block(&top, &keys[..depth]), keys[depth]);
    (0..keys.len()).rev().find_map(key).map(tree::name_span).unwrap_or_default()
}
