//! Short ways to test a program. Values are in `kcl-lib`'s one-line JSON, so the two compare as text.

use gabion_kcl::{ErrorKind, Problem};

pub use crate::outcome::run;

/// The value of a program of one file.
#[track_caller]
pub fn json(source: &str) -> String {
    json_of(&[("main.k", source)])
}

/// The value of a program whose entry is the first of `files`.
#[track_caller]
pub fn json_of(files: &[(&str, &str)]) -> String {
    match run(files, files[0].0, &[]).json {
        Ok(json) => json,
        Err(error) => panic!("{error}\n\n{}", files[0].1),
    }
}

/// The first problem of a program of one file.
#[track_caller]
pub fn problem(source: &str) -> Problem {
    problem_of(&[("main.k", source)])
}

/// The first problem of a program whose entry is the first of `files`.
#[track_caller]
pub fn problem_of(files: &[(&str, &str)]) -> Problem {
    match run(files, files[0].0, &[]).json {
        Ok(json) => panic!("expected an error, and got {json}\n\n{}", files[0].1),
        Err(mut error) => error.problems.remove(0),
    }
}

/// Asserts the kind and the line of a program's first problem, and a part of its text.
#[track_caller]
pub fn assert_fails(source: &str, kind: ErrorKind, line: usize, part: &str) {
    let problem = problem(source);
    let found = (problem.kind, problem.place.as_ref().map(|place| place.line()));
    assert_eq!(found, (kind, Some(line)), "{problem}\n\n{source}");
    assert!(problem.to_string().contains(part), "`{part}` is not in: {problem}\n\n{source}");
}
