//! Whatever parses can be checked and formatted, keeps its comments, and stays acceptable.

#![no_main]

#[path = "../../host/lang/tests/lang/memory.rs"]
#[allow(dead_code, reason = "the tests use the rest")]
mod memory;

use gabion_lang::format::format;
use gabion_lang::program::load;
use gabion_lang::source::SourceFile;
use gabion_lang::syntax::parse;

use crate::memory::MemoryFiles;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Some(before) = comments(text) else { return };
    let accepted = loads(text);
    let formatted = match format(&SourceFile::new("factory.ub", text)) {
        Ok(formatted) => formatted,
        // Added parentheses can take a file over the nesting limit.
        Err(faults) if faults[0].message.contains("nesting limit") => return,
        Err(faults) => panic!("{faults:?}"),
    };
    assert_eq!(comments(&formatted), Some(before));
    // A key that loses needless quotes can make a refused file acceptable, but never the reverse.
    assert!(loads(&formatted) || !accepted);
});

fn comments(text: &str) -> Option<Vec<&str>> {
    let file = parse(&SourceFile::new("factory.ub", text)).into_result().ok()?;
    Some(file.comments.iter().map(|span| &text[span.range()]).collect())
}

fn loads(text: &str) -> bool {
    load(&mut MemoryFiles::from_iter([("factory.ub", text)])).is_ok()
}
