//! The files in `cases` hold programs between lines of `----`. Each ends with `#= JSON`, which is
//! what `kcl-lib` gives, or with `#! LINE TEXT`, the line and a part of its error.

use crate::harness::{json, problem};

fn run(cases: &str) {
    for case in cases.split("----\n") {
        let (program, expected) = case.trim_end().rsplit_once('\n').unwrap();
        match expected.split_at(3) {
            ("#= ", value) => assert_eq!(json(program), value, "\n{program}"),
            ("#! ", error) => {
                let (line, part) = error.split_once(' ').unwrap();
                let text = problem(program).to_string();
                let is_expected =
                    text.starts_with(&format!("main.k:{line}:")) && text.contains(part);
                assert!(is_expected, "{text}\n\n{case}");
            }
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
