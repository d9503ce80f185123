use gabion_select::{Error, ErrorKind, Syntax, Value, select};

use crate::json;

const DOCUMENT: &str = r#"{"l": ["]\\", 2], "e": {}, "n": null,
    "a": {"x.y": {"z": 3}, "0": 4, "": 5, "q'": 6, "k": {"v": 7}, "k['v']": 8}}"#;

/// Selecting from text and from a built value must agree.
fn pick(selectors: &[&str]) -> Result<Value, Error> {
    let picked = select(DOCUMENT, Syntax::Detect, selectors);
    assert_eq!(picked, json(DOCUMENT).select(selectors));
    picked
}

#[test]
fn paths_reach_values() {
    for (selector, expected) in [
        ("l.1", "2"),
        ("l.+1", "2"),
        ("l.01", "2"),
        ("l.-0", r#""]\\""#),
        ("n", "null"),
        ("a.0", "4"),
        (r#"a["x.y"].z"#, "3"),
        ("['a']['x.y']['z']", "3"),
        ("a['']", "5"),
        (r"a['q\'']", "6"),
        (r#"a.k["v"]"#, "7"),
        ("a.k['v']", "8"),
    ] {
        assert_eq!(pick(&[selector]), Ok(json(expected)), "{selector}");
    }
    assert_eq!(pick(&[]), Ok(json(DOCUMENT)));
}

#[test]
fn several_selectors_give_an_object() {
    assert_eq!(pick(&["n", "l.1"]), Ok(json(r#"{"n": null, "l.1": 2}"#)));
    assert_eq!(pick(&["n", "n"]), Ok(json(r#"{"n": null}"#)));
    assert_eq!(pick(&["n", "x", ""]), pick(&["x"]));
}

#[test]
fn malformed_selectors_are_not_absent_fields() {
    for selector in ["", ".a", "a.", "a..b", "a['x", "a['0'", "a['0']é"] {
        assert_eq!(
            pick(&[selector]).unwrap_err().kind(),
            ErrorKind::MalformedSelector,
            "{selector}"
        );
    }
}

#[test]
fn an_absent_field_says_what_is_there() {
    for (selector, expected) in [
        ("x..b", r#"the document has no field "x"; it has "a", "e", "l", "n""#),
        ("e.x", r#""e" has no field "x"; it has no fields"#),
        ("l.x", r#""l" is a list of length 2, and "x" is not an index"#),
        (
            "l.9223372036854775808",
            r#""l" is a list of length 2, and "9223372036854775808" is not an index"#,
        ),
        ("l.-1", r#""l" is a list of length 2, so it has no index -1"#),
        ("l.2", r#""l" is a list of length 2, so it has no index 2"#),
        ("n.x.y", r#""n" is null, so it has no field "x" (selecting "n.x.y")"#),
    ] {
        let error = pick(&[selector]).unwrap_err();
        assert_eq!((error.kind(), &*error.to_string()), (ErrorKind::NoSuchField, expected));
    }
    let wide: String = ('a'..='o').rev().map(|key| format!("{key}: 1\n")).collect();
    let error = select(&wide, Syntax::Yaml, &["z"]).unwrap_err();
    assert!(error.to_string().ends_with(r#""k", "l" and 3 more"#), "{error}");
}
