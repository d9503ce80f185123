//! The canonical format. It needs syntax only, and never reorders.

mod block;
mod expression;
mod inline;
mod members;
mod packing;
mod printer;
mod trivia;

use std::sync::Arc;

use crate::diagnostic::Diagnostic;
use crate::source::SourceFile;
use crate::syntax::ast::File;
use crate::syntax::parse;
use printer::Printer;

/// The width that lines aim at, in bytes.
const WIDTH: usize = 100;
const INDENT: usize = 2;
const MOST_PASSES: usize = 16;

/// Gives the canonical text of a file, or its syntax errors. The result always parses.
pub fn format(source: &Arc<SourceFile>) -> Result<String, Vec<Diagnostic>> {
    let mut file = parse(source).into_result()?;
    let mut source = source.clone();
    // A list that had to be broken stays broken, which can free its neighbours from alignment.
    // So the layout is final only once printing changes nothing.
    for _ in 0..MOST_PASSES {
        let text = print(&source, &file);
        if text == source.text() {
            return Ok(text);
        }
        source = SourceFile::new(source.name(), text);
        file = parse(&source).into_result().map_err(|faults| {
            let reason = faults.first().map(ToString::to_string).unwrap_or_default();
            refusal(&source, &format!("its canonical form would not parse: {reason}"))
        })?;
    }
    Err(refusal(&source, "its layout does not settle"))
}

fn print(source: &SourceFile, file: &File) -> String {
    let mut printer = Printer::new(source.text(), &file.comments);
    printer.pairs(&file.pairs, 0, u32::MAX);
    printer.finish()
}

fn refusal(source: &SourceFile, reason: &str) -> Vec<Diagnostic> {
    let message = format!("cannot format {}, because {reason}", source.name());
    let hint = "split a very large file, move deeply nested parts into locals, and use no keyword as a name";
    vec![Diagnostic::error("gabion.format.refused", message).with_hint(hint)]
}
