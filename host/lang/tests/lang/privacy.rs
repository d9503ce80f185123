//! No diagnostic quotes a value of a stack file, however the file is broken.

use gabion_lang::diagnostic::Diagnostic;
use gabion_lang::format::format;
use gabion_lang::program::check_file;
use gabion_lang::source::SourceFile;
use gabion_lang::stack::Stack;

use crate::memory::MemoryFiles;

/// Every value has `Zq` or `7531` in it, and no key has.
const STACK: &str = "stack: {
  locals: { pw: 'Zq9-top_Zq', pin: 7531 } # was Zq8
  factory: {
    inputs: {
      url:  $'https://Zq1:{{ local.pw }}@Zq2.Zq3/?Zq4=Zq5'
      list: [{ a: 'Zq6 Zq7' }, 7531.7531]
      key:  '''|
        Zq1: Zq2
        Zq3==
        '''
    }
  }
  encryption: noop {}
}";

/// What reading, checking and formatting say of a text.
fn faults(text: &str) -> Vec<Diagnostic> {
    let file = SourceFile::decode("dev.ub", text).unwrap();
    let checked = check_file(&mut MemoryFiles::from_iter([("dev.ub", text)]), "dev.ub");
    [Stack::read(&file).err(), checked.err(), format(&file).err()]
        .into_iter()
        .flatten()
        .flatten()
        .collect()
}

#[track_caller]
fn assert_discreet(text: &str) -> usize {
    let faults = faults(text);
    for fault in &faults {
        let said = format!("{fault:?}");
        assert!(!said.contains("Zq") && !said.contains("7531"), "{said}\n\n{text}");
        assert!(
            fault.span.is_some() && fault.file.as_ref().is_some_and(|it| it.is_private()),
            "{said}"
        );
    }
    faults.len()
}

#[test]
fn no_slip_of_one_character_gives_a_value_away() {
    assert_eq!(assert_discreet(STACK), 0);
    let mut faults = 0;
    for at in 0..STACK.len() {
        let (before, after) = STACK.split_at(at);
        faults += assert_discreet(before) + assert_discreet(&format!("{before}{}", &after[1..]));
        for slip in ["'", "\"", "\n", "{", "}", ":", "0", "\\"] {
            faults += assert_discreet(&format!("{before}{slip}{after}"));
        }
    }
    assert!(faults > STACK.len());
}

#[test]
fn nor_does_a_value_of_the_wrong_form() {
    for value in [
        "Zq9",
        "Zq_9",
        "\"Zq9\"",
        "07531",
        "7531s",
        "0x7531",
        "7531-1",
        "a@Zq9: 1",
        "a Zq9 {}",
        "{ Zq9.a: 1 }",
        "{ 'Zq9': 1, 'Zq9': 2 }",
        "{ for x in ['Zq9', 'Zq9'] : x => 1 }",
        "local.m['Zq9']",
        "local.m.a['Zq9']",
        "local.l[7531]",
        "$'{{ 75310000:%c }}'",
    ] {
        let locals = "locals: { m: { a: 1, 'Zq8': 2 }, l: [] }";
        let text = format!(
            "stack: {{ {locals} factory: {{ inputs: {{ pw: {value} }} }} encryption: noop {{}} }}"
        );
        assert_ne!(assert_discreet(&text), 0, "{value}");
    }
}

#[test]
fn a_file_is_quoted_only_if_it_is_plainly_of_another_kind() {
    for (name, text, is_private) in [
        ("factory.ub", "factory: {", false),
        ("standard input", "# Mine.\nfactory: {", false),
        ("lib/page.ub", "page: resource {", false),
        ("factory.ub", "stack: {", true),
        ("dev.ub", "factory: { inputs: {", true),
        ("dev.ub", "stak: {", true),
        ("dev.ub", "stack: {\n  kind: action {", true),
    ] {
        assert_eq!(
            SourceFile::decode(name, text).unwrap().is_private(),
            is_private,
            "{name}: {text}"
        );
    }
    let fault = SourceFile::decode("dev.ub", b"stack: { pw: 'Zq9\xff").unwrap_err();
    assert!(fault.file.as_ref().unwrap().is_private());
}
