//! Inputs as people type them in flags and variables, and save them in files.

use gabion_lang::inputs::{Document, Need, Sources};
use gabion_lang::program::load;

use crate::memory::MemoryFiles;
use crate::support::render;

/// The value of the one input `x`, or `refused` and the errors.
fn outcome(declaration: &str, sources: Sources<'_>) -> String {
    let factory = format!("factory: {{ inputs: {{ x: {{ type: {declaration} }} }} }}");
    let program = load(&mut MemoryFiles::from_iter([("factory.ub", factory)])).unwrap();
    match sources.resolve(&program.root, Need::All) {
        Ok(values) => format!("{}\n", values["x"]),
        Err(faults) => format!("refused\n{}", render(&faults)),
    }
}

fn flag(declaration: &str, text: &str) -> String {
    outcome(declaration, Sources { assignments: &[format!("x={text}")], ..Sources::default() })
}

fn variable(declaration: &str, text: &str) -> String {
    let variables = &[("UB_INPUT_x".to_owned(), text.to_owned())];
    outcome(declaration, Sources { variables, ..Sources::default() })
}

fn file(declaration: &str, name: &str, text: &str) -> String {
    let documents = &[Document { name: name.to_owned(), bytes: text.into() }];
    outcome(declaration, Sources { documents, ..Sources::default() })
}

#[track_caller]
fn assert_gives(outcome: &str, first_line: &str, part: &str) {
    assert!(outcome.lines().next() == Some(first_line) && outcome.contains(part), "{outcome}");
}

#[test]
fn ambiguous_text_is_refused_in_a_flag_and_in_a_variable() {
    for (ty, text, part) in [
        ("integer", "0644", "write `420` for the octal number"),
        ("opaque", "2024-01-02", "a date or a range needs quotes"),
        ("list(integer)", "[80,8000-8080]", "subtracts"),
        ("number", "1/2", "drops the remainder"),
        ("opaque", "a#b", "starts a comment"),
        ("list(string)", "[a+b]", "is an operator"),
        ("map(integer)", r#"{"a": 1, "a": 2}"#, "the same key twice"),
        ("string", "eu\r", "carriage return"),
    ] {
        assert_gives(&flag(ty, text), "refused", part);
        assert_gives(&variable(ty, text), "refused", part);
    }
}

#[test]
fn no_source_rounds_a_number() {
    for long in [
        "9223372036854775808",
        "-89014103211118510720",
        "0.12345678901234567890123",
        "9007199254740993.0",
        "1e-400",
    ] {
        for said in [
            flag("number", long),
            flag("opaque", long),
            variable("opaque", &format!("[{long}]")),
            file("opaque", "in.json", &format!(r#"{{"x": {{"id": {long}}}}}"#)),
            file("list(number)", "in.yaml", &format!("x:\n- {long}")),
        ] {
            assert_gives(&said, "refused", "in `x`, a number has more digits than 64 bits hold");
            assert_eq!(said.lines().count(), 3, "{said}");
        }
    }
    for exact in ["9223372036854775807", "123456789012345680000", "1e30", "0.1", "1.10"] {
        for said in [flag("number", exact), file("number", "in.yaml", &format!("x: {exact}"))] {
            assert_eq!(said.lines().count(), 1, "{said}");
        }
    }
}

#[test]
fn unquoted_text_that_yaml_reads_as_null_is_refused() {
    for text in [
        "x: #ff0000",
        "x: \t#ff0000",
        "é: 1\r\r\nx: #ff0000\r\r\n",
        "x: {\"é\": &a\n }",
        "x: &abc123\n",
        "x:\r\n  - \"color\":  #fff\r\n",
    ] {
        assert_gives(&file("opaque", "in.yaml", text), "refused", "is read as null");
    }
    for text in [
        "x:",
        "x: # none yet",
        "x: # see issue: #12",
        "x: null #none",
        "x: #list\n- 1",
        "x: &a\n  b: ~",
        "x:\n  a:\n  b: |\n    a: #fff\n",
    ] {
        assert_eq!(file("opaque", "in.yaml", text).lines().count(), 1, "{text}");
    }
}

#[test]
fn the_first_broken_rule_comes_with_the_description() {
    let said = flag("string, min-length: 2, pattern: '^a', description: 'A zone'", "b");
    assert_eq!(said.matches("must ").count(), 2, "{said}");
    assert_eq!(said.matches("its description says: A zone").count(), 1, "{said}");
    assert!(!flag("string, min-length: 2, description: ' '", "b").contains("hint"));
}

#[test]
fn plain_text_is_taken() {
    for (ty, text, value) in [
        ("string", "0644", "'0644'"),
        ("string", "“a” or b", "'“a” or b'"),
        ("integer", "60*60 # an hour", "3600"),
        ("integer", "5\r", "5"),
        (
            "list(string)",
            "[eu-west-1, '2024-01-02', '${input.x}']",
            "['eu-west-1', '2024-01-02', '${input.x}']",
        ),
        ("map(integer)", r#"{"a": 1}"#, "{ a: 1 }"),
    ] {
        assert_eq!(flag(ty, text), format!("{value}\n"));
    }
    assert_eq!(file("string", "in.json", r#"{"x": "“a”"}"#), "'“a”'\n");
}

#[test]
fn only_the_source_that_wins_is_questioned() {
    let assignments = &["x=0644".to_owned(), "x=420".to_owned()];
    assert_eq!(outcome("integer", Sources { assignments, ..Sources::default() }), "420\n");
}

#[test]
fn pasted_text_is_kept_as_it_is() {
    assert_eq!(flag("string", "“eu”"), "'“eu”'\n");
    assert_eq!(flag("string", "\u{feff}eu"), "'\u{feff}eu'\n");
    assert_eq!(file("list(string)", "in.yaml", "x:\n- ‘eu’"), "['‘eu’']\n");
    assert_eq!(file("string", "in.yaml", "x: eu\u{a0}\n"), "'eu\u{a0}'\n");
}

#[test]
fn advice_gives_no_secret_away() {
    let secret = "integer, @sensitive: true";
    for said in [flag(secret, "0644"), variable(secret, "0644"), file(secret, "in.yaml", "x: 0644")]
    {
        assert!(
            said.contains("decimal") && !said.contains("644") && !said.contains("420"),
            "{said}"
        );
    }
}

#[test]
fn a_secret_that_is_read_as_a_name_is_not_quoted() {
    let secret = "optional(string), @sensitive: true";
    for (said, place) in [
        (file(secret, "in.yaml", "{x:hunter2}"), "key number 1"),
        (file(secret, "in.yaml", "{x: a,hunter2}"), "key number 2"),
        (
            outcome(secret, Sources { assignments: &["hunter2==".into()], ..Sources::default() }),
            "number 1",
        ),
    ] {
        assert_gives(&said, "refused", place);
        assert!(!said.contains("hunter2"), "{said}");
    }
}

#[test]
fn a_value_of_the_wrong_form_is_told_the_right_one() {
    for (ty, written, hint) in [
        ("string", "1.10", "put it in quotes"),
        ("string", "true", "put it in quotes"),
        ("integer", "'5'", "without quotes"),
        ("integer", "0644", "`420` for the octal number, or `644`"),
        ("integer", "1,000", "no separator"),
        ("integer", "5.0", "no point or exponent"),
        ("boolean", "yes", "`true` or `false`"),
        ("list(string)", "a, b", "in brackets"),
        ("map(string)", "a=b", "in braces"),
        ("integer, default: 1", "", "leave the key out"),
    ] {
        assert_gives(&file(ty, "in.yaml", &format!("x: {written}")), "refused", hint);
    }
}

#[test]
fn a_file_of_comments_gives_no_inputs_but_an_empty_one_is_refused() {
    let ty = "integer, default: 1";
    assert_eq!(file(ty, "in.YML", "\u{feff}---\r\n# x: 2\r\n\r\n"), "1\n");
    assert_eq!(file(ty, "in.yaml", "# x: 2\rx: 3\r"), "3\n");
    for (name, text) in [("in.yaml", ""), ("/dev/fd/63", "\n"), ("in.json", "")] {
        assert_gives(&file(ty, name, text), "refused", "to give no inputs, write `{}`");
    }
}

#[test]
fn a_file_of_another_form_is_told_the_right_one() {
    for (name, text, hint) in [
        ("prod.tfvars", "# prod\nx = \"a: b\"\n", "write `name: value`"),
        (".env", "export x=a\n", "write `name: value`"),
        ("in.kcl", "x = 'a'", "ends in `.k`"),
        ("in.yaml", "x:a", "a plain space after the `:`"),
        ("in.yaml", "x:\u{a0}a", "a plain space after the `:`"),
        ("in.yaml", "x: a\n\u{a0}\u{a0}y: b", "no-break space"),
        ("in.yaml", "x: a\n---\nx: b", "several documents"),
    ] {
        assert_gives(&file("string", name, text), "refused", hint);
    }
    assert_eq!(file("string", "in.yaml", "x: a=b"), "'a=b'\n");
}
