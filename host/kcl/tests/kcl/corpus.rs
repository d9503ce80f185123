//! The conformance corpus, read in place. `GABION_CASES=text` runs only the names that contain it.

use std::panic;
use std::path::PathBuf;

use gabion_kcl::{Error, ErrorKind};
use serde_json::Value;

use crate::outcome::run_case;

/// The cases that do not pass, each with the reason. No entry excuses a wrong value or a panic.
const EXCEPTIONS: &[(&str, &str)] = &[
    ("schema/optional_attr/fail_9", "Gabion names the instance, and not the schema's last line"),
    ("schema/optional_attr/fail_16", AT_THE_DICT),
    ("schema/optional_attr/fail_18", AT_THE_DICT),
    ("schema/optional_attr/fail_19", AT_THE_DICT),
    ("schema/optional_attr/fail_20", AT_THE_DICT),
    ("types/literal/lit_err_03_float_01", "Gabion names the entry, and not the declaration"),
];

const AT_THE_DICT: &str =
    "Gabion names the dict that lacks the attribute, and not a later use of it";

enum Verdict {
    Passes,
    /// It is refused where a value is due, or fails in another way than it should.
    Differs(String),
    Inexcusable(String),
}

#[test]
#[ignore = "needs the corpus"]
fn the_corpus_passes_but_for_its_exceptions() {
    let text = read();
    let wanted = std::env::var("GABION_CASES").unwrap_or_default();
    let cases: Vec<Value> = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    for (name, _) in EXCEPTIONS {
        assert!(cases.iter().any(|case| case["name"] == *name), "no case is named {name}");
    }

    let (mut passed, mut total, mut failures) = ([0; 2], [0; 2], 0);
    for case in cases.iter().filter(|case| name(case).contains(&wanted)) {
        let group = usize::from(case["error"] == true);
        let verdict = judge(case);
        total[group] += 1;
        passed[group] += usize::from(matches!(verdict, Verdict::Passes));
        let is_excepted = EXCEPTIONS.iter().any(|(excepted, _)| *excepted == name(case));
        let actual = match (verdict, is_excepted) {
            (Verdict::Passes, false) | (Verdict::Differs(_), true) => continue,
            (Verdict::Passes, true) => "it passes, so remove it from the exceptions".into(),
            (Verdict::Differs(actual), false) | (Verdict::Inexcusable(actual), _) => actual,
        };
        failures += 1;
        report(case, &actual);
    }
    println!("values: {} of {}; errors: {} of {}", passed[0], total[0], passed[1], total[1]);
    assert_ne!(total, [0, 0], "no case ran");
    assert_eq!(failures, 0, "this many cases failed");
}

fn read() -> String {
    let beside = || PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../../../shared/corpus");
    let root = std::env::var_os("GABION_CORPUS").map_or_else(beside, PathBuf::from);
    let path = root.join("kcl/grammar.jsonl");
    let text = std::fs::read_to_string(&path);
    text.unwrap_or_else(|error| panic!("{}: {error}; set GABION_CORPUS", path.display()))
}

fn name(case: &Value) -> &str {
    case["name"].as_str().unwrap()
}

fn judge(case: &Value) -> Verdict {
    let Ok(outcome) = panic::catch_unwind(|| run_case(case)) else {
        return Verdict::Inexcusable("a panic".into());
    };
    let log = case["log"].as_str().unwrap_or_default();
    match outcome.json {
        Ok(json) if case["error"] == true => Verdict::Differs(json),
        Ok(json) if case["json"] != json => Verdict::Inexcusable(json),
        Ok(_) if outcome.log != log => Verdict::Differs(format!("the log {:?}", outcome.log)),
        Ok(_) => Verdict::Passes,
        Err(error) if case["error"] == true && is_as_expected(case, &error) => Verdict::Passes,
        Err(error) => Verdict::Differs(format!("{:?}: {error}", error.problems[0].kind)),
    }
}

fn is_as_expected(case: &Value, error: &Error) -> bool {
    let first = &error.problems[0];
    let file = case.get("file").unwrap_or(&case["entry"]);
    let is_in_place = case.get("line").is_none_or(|line| {
        first.place.as_ref().is_some_and(|place| *line == place.line() && *file == place.path)
    });
    is_in_place && first.kind != ErrorKind::Unsupported
}

fn report(case: &Value, actual: &str) {
    println!("==== {}", name(case));
    for (path, text) in case["files"].as_object().unwrap() {
        println!("-- {path}");
        for (number, line) in (1..).zip(text.as_str().unwrap().lines()) {
            println!("{number:3} {line}");
        }
    }
    for field in ["options", "stage", "kind", "file", "line", "log"] {
        if let Some(value) = case.get(field) {
            println!("{field}: {value}");
        }
    }
    println!("expected: {}", case["json"].as_str().unwrap_or("an error"));
    println!("actual:   {actual}\n");
}
