use std::fmt::Write;
use std::path::PathBuf;

use gabion_lang::diagnostic::Diagnostic;

/// The cases in one file of the conformance corpus. A test that calls this is marked `#[ignore]`.
pub fn corpus(file: &str) -> Vec<serde_json::Value> {
    let beside_workspace =
        || PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../../../shared/corpus");
    let path = std::env::var_os("GABION_CORPUS")
        .map_or_else(beside_workspace, PathBuf::from)
        .join("ub")
        .join(file);
    let text = std::fs::read_to_string(&path)
        .unwrap_or_else(|error| panic!("{}: {error}; set GABION_CORPUS", path.display()));
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Each diagnostic as `line:column message`, with its hint below.
pub fn render(diagnostics: &[Diagnostic]) -> String {
    let mut text = String::new();
    for diagnostic in diagnostics {
        if let Some((line, column)) = diagnostic.line_column() {
            write!(text, "{line}:{column} ").unwrap();
        }
        writeln!(text, "{diagnostic}").unwrap();
        if let Some(hint) = &diagnostic.hint {
            writeln!(text, "  hint: {hint}").unwrap();
        }
    }
    text
}

pub fn lines(diagnostics: &[Diagnostic]) -> Vec<usize> {
    diagnostics.iter().filter_map(|diagnostic| Some(diagnostic.line_column()?.0)).collect()
}

/// Runs `work` on the 2 MiB stack that spawned threads get by default.
pub fn on_small_stack(work: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(2 << 20).spawn(work).unwrap().join().unwrap();
}
