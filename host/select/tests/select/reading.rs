use gabion_select::{ErrorKind, Syntax, decode, parse, select};

use crate::json;

#[test]
fn yaml_and_streams_read_as_json_would() {
    for (text, expected) in [
        ("- 0x1F\n- 0o17\n- -.5\n- +1\n- 1.\n- 1e+20", "[31, 15, -0.5, 1, 1.0, 1e+20]"),
        (
            "- .inf\n- 0755\n- 1_000\n- no\n- .\n- +-1",
            r#"[".inf", "0755", "1_000", "no", ".", "+-1"]"#,
        ),
        (
            "1: !!str 2\ntrue: !!int '3'\n~: ! 4\ne:",
            r#"{"1": "2", "true": 3, "~": "4", "e": null}"#,
        ),
        (
            "- &a {x: 1, y: 1}\n- {<<: [*a, {x: 3, z: 3}], y: 2}",
            r#"[{"x":1,"y":1}, {"x":1,"z":3,"y":2}]"#,
        ),
        ("---\na: 1\n---\n---\nb: 2\n---\n", r#"[{"a": 1}, {"b": 2}]"#),
        ("{}\n---\n1\n\n\"x\"\n", r#"[{}, 1, "x"]"#),
        ("{a: b}", r#"{"a": "b"}"#),
        ("\"a\": 2024-01-02", r#"{"a": "2024-01-02"}"#),
    ] {
        assert_eq!(parse(text, Syntax::Detect), Ok(json(expected)), "{text}");
    }
    assert_eq!(select("[1]\n[2]\n", Syntax::Detect, &["1.0"]), Ok(json("2")));
}

#[test]
fn flow_style_is_told_from_broken_json() {
    for (text, expected) in [
        ("[a, b]", r#"["a", "b"]"#),
        ("[\r\n  eu-west-1,\r\n  2,\r\n]", r#"["eu-west-1", 2]"#),
        ("[[é], [b]]", r#"[["é"], ["b"]]"#),
        ("[{name: web}]", r#"[{"name": "web"}]"#),
        ("[a: 1]", r#"[{"a": 1}]"#),
        ("{app.io/tier:\n  front}", r#"{"app.io/tier": "front"}"#),
    ] {
        assert_eq!(parse(text, Syntax::Detect), Ok(json(expected)), "{text}");
    }
    for text in ["[None]", "[NaN, 1]", "[true, 1 2]", "[1, a]", "[a b]", "[{\"a\": }]", "{a, b}"] {
        let error = parse(text, Syntax::Detect).unwrap_err().to_string();
        assert!(error.contains("invalid JSON"), "{text}: {error}");
    }
}

#[test]
fn json_in_a_yaml_file_may_escape_surrogate_pairs() {
    assert_eq!(select(r#"{"a": "\ud83d\ude00"}"#, Syntax::Yaml, &["a"]), Ok(json("\"😀\"")));
    let error = parse(r#"{"a": "\ud83d"}"#, Syntax::Yaml).unwrap_err();
    assert!(error.to_string().contains("invalid YAML"), "{error}");
}

#[test]
fn faults_are_named_even_outside_the_selection() {
    for (text, expected) in [
        (
            "{\"a\": 1,\r\n\"é\": {\"b\": 1, \"\\u0062\": 2}}",
            "line 2, column 15: duplicate key \"b\"",
        ),
        ("a: 1\nb: 2\nb: 3", "line 3, column 1: duplicate key \"b\""),
        ("[1 2]", "line 1, column 4: invalid JSON: expected `,` or `]`"),
        ("{\"a\": }", "expected a value"),
        ("{a:1}", "double quotes"),
        ("```json\n{}\n```", "line 1, column 1: invalid YAML"),
        ("a:\u{a0}1\nb: 2", "line 2, column 2: invalid YAML"),
        ("[1,]", "trailing comma"),
        ("// c\n{}", "a comment"),
        ("[01]", "found \"01\""),
        ("[\"\\ud800\"]", "lone surrogate"),
        ("1\n{\"a\"", "line 2"),
        ("[\"a", "never closed"),
        ("a: !Ref b", "\"!Ref\""),
        ("a: {{ b }}", "cannot be a key"),
        ("a: &x [*x]", "its own parent"),
        ("<<: 1", "merge key"),
        ("a: 1\0", "U+0000"),
        ("\n", "empty"),
        ("a: !!int 1.5", "!!int"),
    ] {
        let error = select(text, Syntax::Detect, &["a"]).unwrap_err().to_string();
        assert!(error.contains(expected), "{text}: {error}");
    }
    let keys: String = (0..60).map(|key| format!("\"{key}\": 0,")).collect();
    for key in 0..60 {
        let error = parse(&format!("{{{keys}\"{key}\": 0}}"), Syntax::Json).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::DuplicateKey);
    }
}

#[test]
fn a_refusal_says_what_to_write() {
    for (text, remedy) in [
        ("{\"a\": 1 // c\n}", "remove it, or write YAML"),
        ("{\"a\": 1,}", "remove it"),
        ("{'a': 1}", "plain double quotes"),
        ("{“a”: 1}", "plain double quotes"),
        ("{\"a\":\u{a0}1}", "type the space again"),
        ("{\"a\" = 1}", "\"key\": value"),
        ("{\"a\": True}", "true, false and null"),
    ] {
        let error = parse(text, Syntax::Detect).unwrap_err().to_string();
        assert!(error.contains(remedy), "{text}: {error}");
    }
}

#[test]
fn broken_yaml_is_refused_with_its_place() {
    for (text, line) in [
        ("a:\n\tb: 1", 2),
        ("a: b: c", 1),
        ("a:\n  b: 1\n c: 2", 3),
        ("a:\n  b: 1\n \u{a0}c: 2", 3),
        ("a: @b", 1),
        ("a: *.example.com", 1),
        ("a: \"b\",\nc: 1", 1),
        ("a: \"C:\\Users\"", 1),
        ("a: \"C:\\data\"", 1),
    ] {
        let error = parse(text, Syntax::Detect).unwrap_err();
        assert_eq!(
            (error.kind(), error.position().unwrap().line),
            (ErrorKind::Syntax, line),
            "{text}"
        );
    }
}

#[test]
fn limits_hold() {
    let brackets = |depth: usize| "[".repeat(depth) + &"]".repeat(depth);
    let dashes = |depth: usize| "- ".repeat(depth) + "1";
    for text in [brackets(256), dashes(256)] {
        parse(&text, Syntax::Detect).unwrap();
    }
    let level = |n: usize| format!("- &a{} [{}]\n", n + 1, format!("*a{n},").repeat(9));
    let bomb = format!("- &a0 {}\n{}", "x".repeat(999), (0..30).map(level).collect::<String>());
    let stacked = format!("- &a {}\n- {}*a", brackets(200), "- ".repeat(200));
    for text in [brackets(257), dashes(257), format!("a: {}", brackets(9999)), bomb, stacked] {
        assert_eq!(parse(&text, Syntax::Detect).unwrap_err().kind(), ErrorKind::Limit);
    }
}

#[test]
fn encodings_and_line_ends_do_not_matter() {
    for clean in ["{\n\"é\": \"a\\n😀\\n\"\n}\n", "\né: |\n  a\n  😀\n\n"] {
        for (mark, end) in [("", "\n"), ("\u{feff}", "\r\n"), ("", "\r")] {
            let text = mark.to_owned() + &clean.replace('\n', end);
            let wide = |unit: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(unit).collect();
            for bytes in [text.as_bytes().to_vec(), wide(u16::to_le_bytes), wide(u16::to_be_bytes)]
            {
                let read = decode(&bytes).and_then(|text| parse(&text, Syntax::Detect));
                let is_readable = !mark.is_empty() || bytes == text.as_bytes();
                assert_eq!(read.ok(), is_readable.then(|| json(r#"{"é": "a\n😀\n"}"#)), "{text:?}");
            }
        }
    }
    for unmarked in [b"4\x002\0", b"\x004\x002"] {
        assert!(
            parse(&decode(unmarked).unwrap(), Syntax::Detect)
                .unwrap_err()
                .to_string()
                .contains("U+0000")
        );
    }
    assert!(decode(b"\na\xe9").unwrap_err().to_string().starts_with("line 2, column 2: byte 0xE9"));
    assert!(decode(b"\xff\xfe\0\0").unwrap_err().to_string().contains("UTF-32"));
}
