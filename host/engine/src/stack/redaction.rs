//! Keeps the values of a stack file that cannot be read out of the excerpts of its errors.

use gabion_lang::diagnostic::Diagnostic;
use gabion_lang::program::FACTORY_FILE;
use gabion_lang::source::SourceFile;

/// Nobody can tell which parts of a broken file are secrets, so if the `factory` may take any, all its
/// values are starred out.
pub fn redacted(
    factory: Option<Vec<u8>>,
    file: &SourceFile,
    mut faults: Vec<Diagnostic>,
) -> Vec<Diagnostic> {
    let factory = factory.and_then(|bytes| SourceFile::decode(FACTORY_FILE, bytes).ok());
    let marks = ["@sensitive", "library-config("];
    if factory.is_some_and(|it| !marks.iter().any(|mark| it.text().contains(mark))) {
        return faults;
    }
    let starred = SourceFile::new(file.name(), star_values(file.text()));
    for fault in &mut faults {
        fault.file = fault.file.as_ref().map(|_| starred.clone());
        fault.related.iter_mut().for_each(|related| related.file = starred.clone());
    }
    faults
}

/// Keeps punctuation, and the keys before a line's first quote: past it, a quote may be missing or extra.
/// Every offset stays where it was.
fn star_values(text: &str) -> String {
    let is_punctuation =
        |character: char| "'\"`\\{}[]:=,#".contains(character) || character.is_whitespace();
    let (mut starred, mut rest, mut is_quoted) = (String::with_capacity(text.len()), text, false);
    while let Some(first) = rest.chars().next() {
        let length = match is_punctuation(first) {
            true => first.len_utf8(),
            false => rest.find(is_punctuation).unwrap_or(rest.len()),
        };
        let piece;
        (piece, rest) = rest.split_at(length);
        is_quoted = first != '\n' && (is_quoted || matches!(first, '\'' | '"' | '`'));
        let is_key = !is_quoted && rest.trim_start_matches(' ').starts_with([':', '=', '{']);
        starred +=
            &if is_punctuation(first) || is_key { piece.to_owned() } else { "*".repeat(length) };
    }
    starred
}
