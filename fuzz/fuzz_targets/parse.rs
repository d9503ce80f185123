//! Any bytes decode and parse, or are refused with diagnostics that point into the text.

#![no_main]

use gabion_lang::source::SourceFile;
use gabion_lang::syntax::parse;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(source) = SourceFile::decode("factory.ub", bytes) else { return };
    let parsed = parse(&source);
    let spans = parsed.diagnostics.iter().filter_map(|diagnostic| diagnostic.span);
    for span in spans.chain(parsed.file.comments) {
        assert!(source.text().get(span.range()).is_some(), "{span:?} is not a range of the text");
    }
});
