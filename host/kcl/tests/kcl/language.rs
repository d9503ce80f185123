//! The files in `cases` hold programs between lines of `----`. Each ends with `#= JSON`, which is
//! what `kcl-lib` gives, or with `#! LINE TEXT`, the line and a part of its error. Before that,
//! `#~ LINE TEXT` expects a warning.

use crate::harness::{self, json, problem};

fn assert_matches(text: &str, expected: &str, case: &str) {
    let (line, part) = expected.split_once(' ').unwrap();
    assert!(
        text.starts_with(&format!("main.k:{line}:")) && text.contains(part),
        "{text}\n\n{case}"
    );
}

fn run(cases: &str) {
    for case in cases.split("----\n") {
        let (program, expected) = case.trim_end().rsplit_once('\n').unwrap();
        if let Some((_, warning)) = program.split_once("#~ ") {
            let warnings = harness::run(&[("main.k", program)], "main.k", &[]).warnings;
            assert_eq!(warnings.len(), 1, "{warnings:?}\n\n{case}");
            assert_matches(&warnings[0].to_string(), warning, case);
        }
        match expected.split_at(3) {
            ("#= ", value) => assert_eq!(json(program), value, "\n{program}"),
            ("#! ", error) => assert_matches(&problem(program).to_string(), error, case),
            _ => panic!("this case expects nothing:\n{case}"),
        }
    }
}

#[test]
fn schemas() {
    run(include_str!("cases/schemas.txt"));
}

#[test]
fn merging() {
    run(include_str!("cases/merging.txt"));
}

#[test]
fn scopes() {
    run(include_str!("cases/scopes.txt"));
}

#[test]
fn limits() {
    run(include_str!("cases/limits.txt"));
}

#[test]
fn copies() {
    run(include_str!("cases/copies.txt"));
}

/// Each of these would reach a limit if its work grew with the square of its size.
#[test]
fn growth() {
    run(include_str!("cases/growth.txt"));
    let sum = |term: fn(usize) -> String| (0..20_000).map(term).collect::<Vec<_>>().join(" + ");
    assert_eq!(json(&format!("n = len({})", sum(|it| format!("[{it}]")))), r#"{"n": 20000}"#);
    assert_eq!(json(&format!("n = len({})", sum(|it| format!("'{it:20}'")))), r#"{"n": 400000}"#);
}

#[test]
fn order() {
    run(include_str!("cases/order.txt"));
}

#[test]
fn merges_into_what_nothing_else_holds_draw_no_warning() {
    let program = "
schema Pod:
    labels: {str:str} = {app = 'web'}
    ports: [int] = [80]
pod = Pod {labels.a = 'b', labels.c = 'd', ports += [443]} | {labels.e = 'f'}
plain = {a.b = 1, a.c = 2, if True: a.d = 3}
odd = str(float('nan'))
_nan = float('nan')
";
    assert!(harness::run(&[("main.k", program)], "main.k", &[]).warnings.is_empty());
}
