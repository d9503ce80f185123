//! The grammar: how text groups, and how a mistake is explained.

use gabion_kcl::{ErrorKind, MemoryHost, Request, parse_only};

use crate::harness::{assert_fails, json};

#[test]
fn operators_group_from_the_left_and_unary_ones_bind_tightest() {
    assert_eq!(
        json("[-2 ** 2, 2 ** 3 ** 2, 2 * 3 ** 2, not 2 in [1], 1 << 2 + 1, 1 | 1 ^ 1, 3 == 1 | 2]"),
        "[4, 64, 18, false, 8, 1, true]"
    );
    assert_eq!(
        json(r#"[True == 1 < 2, 1 < 2 == 2, 1 in [1] == [1], 2 == 2 is 2, 0 or "a" as str]"#),
        r#"[true, true, true, false, "a"]"#
    );
}

#[test]
fn numbers_have_bases_and_units() {
    assert_eq!(
        json("[0x1F, 0o17, 0b11, 017, 1_000, 1., 1e2, 0x1e+1, 2Ki, -9223372036854775808]"),
        "[31, 15, 3, 15, 1000, 1.0, 100.0, 31, 2048.0, -9223372036854775808]"
    );
}

#[test]
fn letters_after_a_float_are_dropped_unless_they_are_a_unit() {
    assert_eq!(json("[4.2e+09p, 4e9p, 1.5x, 1i]"), "[4200000000.0, 4000000000.0, 1.5, 1]");
    for number in ["1e3k", "1.5GB", "0.5ms"] {
        assert_fails(&format!("a = {number}"), ErrorKind::Syntax, 1, "only an integer");
    }
    for number in ["4p", "1e", "1.5e", "4.2e+09_"] {
        assert_fails(&format!("a = {number}"), ErrorKind::Syntax, 1, "number");
    }
}

#[test]
fn a_comma_may_stand_before_the_first_for_only() {
    assert_eq!(
        json(
            "[[k, for k in [1]], {k: 1, for k in ['a']}, {k, for k in ['a']}, {k for k in ['a']}]"
        ),
        r#"[[1], {"a": 1}, {"a": "a"}, {"a": "a"}]"#
    );
    for source in ["[k for k in [1],]", "[k for k in [1], for j in [2]]", "all k in [1] {k,}"] {
        assert_fails(source, ErrorKind::Syntax, 1, "found `,`");
    }
}

#[test]
fn an_optional_attribute_may_have_the_name_of_a_quantifier() {
    for word in ["any", "all", "map", "filter", "lambda"] {
        let schema = format!("schema S:\n    {word}?: int\n");
        assert_eq!(json(&format!("{schema}x = S {{${word} = 1}}.{word}")), r#"{"x": 1}"#);
        assert_fails(&schema.replace('?', ""), ErrorKind::Syntax, 2, "is a keyword");
    }
}

#[test]
fn strings_have_escapes_and_interpolation() {
    assert_eq!(
        json(
            r#"["\x41\101\u00e9\q", r"\n${1}", "\${a} ${1 + 1} $$", "${[1]: #json}", '${"a\tb"}']"#
        ),
        r#"["AAé\\q", "\\n${1}", "${a} 2 $$", "[1]", "a\tb"]"#
    );
}

#[test]
fn a_long_string_loses_its_margin() {
    assert_eq!(json("a = \"\"\"\n    x\n\n      ${1}\n    \"\"\""), r#"{"a": "x\n\n  1\n"}"#);
    assert_eq!(json("a = \"\"\"\n  x\n \"\"\""), r#"{"a": " x\n"}"#);
    assert_eq!(json("a = \"\"\"x\n  y\\\nz\"\"\""), r#"{"a": "x\n  yz"}"#);
    assert_eq!(json("a = \"\"\"\r\n  x\r\n  y\"\"\"\r"), r#"{"a": "x\ny"}"#);
}

#[test]
fn indentation_in_brackets_counts_only_under_an_if() {
    assert_eq!(
        json(
            "a = {\n    x = 1\n      y = 2\n    if False:\n        p = 1, q = 2\n    elif True:\n        if False: r = 3\n    else:\n        s = 4\n    z = 5\n}"
        ),
        r#"{"a": {"x": 1, "y": 2, "z": 5}}"#
    );
    assert_eq!(json("a = [if False: 1, 2\n-3]"), r#"{"a": [2, -3]}"#);
    assert_eq!(json("a = [\n  x\n  for x in [1, 2]\n  if x > 1\n]"), r#"{"a": [2]}"#);
    assert_eq!(json("f = lambda {\n  x = 1\n    x + 1\n}\na = f()"), r#"{"a": 2}"#);
}

#[test]
fn keys_may_be_dotted_indexed_or_alone() {
    assert_eq!(
        json("n = 1\na = {b.c = 1, b.if = 2, l = [1, 2], l[-1] = 3, type = 4, $map = 5, n}"),
        r#"{"n": 1, "a": {"b": {"c": 1, "if": 2}, "l": [1, 3], "type": 4, "map": 5, "n": 1}}"#
    );
}

#[test]
fn parameters_may_stand_in_braces() {
    assert_eq!(
        json(
            "f = lambda {x: int, y = 2} -> int { x + y }\ng = lambda d: {str:} = {} -> {str:} { d }\na = [f(1), g()]"
        ),
        r#"{"a": [3, {}]}"#
    );
}

#[test]
fn a_schema_has_documentation_soft_keywords_and_literal_defaults() {
    assert_eq!(
        json(
            "\"\"\"A file.\"\"\"\nschema S:\n  \"A schema.\"\n  type: \"x\"\n  rule?: 1\n  \"a.b\": int = 2\n  [...str]: int\na = S {n = 3}"
        ),
        r#"{"a": {"type": "x", "a.b": 2, "n": 3}}"#
    );
}

#[test]
fn a_mistake_is_explained_on_its_line() {
    for (source, line, part) in [
        ("a = 1\nb = !a", 2, "write `not`"),
        ("a = 1 +\n2", 1, "end this one with `\\`"),
        ("// note\na = 1", 1, "a comment starts with `#`"),
        ("a = 1\nfor x in a:\n  b = x", 2, "comprehension"),
        ("if True:\n  a = 1\nelse if False:\n  a = 2", 3, "`elif`"),
        ("if True:\n    a = 1\n  b = 2", 3, "matches no block"),
        ("schema S:\n    a: int\n\tb: int", 3, "tabs"),
        ("schema S:\n  filter: str", 2, "`$filter`"),
        ("a = 1.5Gi", 1, "only an integer"),
        ("a = 9223372036854775808", 1, "64 bits"),
        ("a = \"\"\"\n\n${1: #xml}\"\"\"", 3, "`#json`"),
        ("a = [x for x, y, z in []]", 1, "one variable or two"),
        ("a = max(\n  x = 1,\n  2)", 3, "cannot follow a named one"),
        ("# note\ra = 1\r", 1, "ends in CR alone"),
        ("a\u{a0}= 1", 1, "pasted text"),
        ("my-zone = 1", 1, "`{\"my-zone\" = 1}`"),
        ("a = )\nb = 'open", 1, "found `)`"),
    ] {
        assert_fails(source, ErrorKind::Syntax, line, part);
    }
    assert_fails("a = true", ErrorKind::Name, 1, "`True`, `False` and `None`");
    assert_fails(r"a = '\N{BULLET}'", ErrorKind::Unsupported, 1, r"\N{");
}

fn parse(bytes: impl Into<Vec<u8>>) -> Result<(), ErrorKind> {
    let mut host = MemoryHost::default();
    host.files.insert("a.k".to_owned(), bytes.into());
    parse_only(&Request::new("a.k"), &host).map_err(|error| error.problems[0].kind)
}

/// On the test's own thread, whose stack is small.
#[test]
fn nesting_is_bounded() {
    for (open, close) in [
        ("(", ")"),
        ("[", "]"),
        ("{a = ", "}"),
        ("{x = 1, a = ", "}"),
        ("S {x = 1, a = ", "}"),
        ("-f(", ")"),
        ("a[", "]"),
        ("lambda { a = ", "}"),
        ("all x in y { ", "}"),
        ("[x for x in ", "]"),
        ("1 if a else ", ""),
        ("", ".a"),
    ] {
        let nested = |depth| format!("a = {}b{}", open.repeat(depth), close.repeat(depth));
        assert_eq!(parse(nested(250)), Ok(()), "{open}");
        assert_eq!(parse(nested(5000)), Err(ErrorKind::Limit), "{open}");
    }
    let chain = ".a".repeat(200);
    for source in [
        format!("a: {}", "[".repeat(5000)),
        format!("a = [{}1]", "if a: ".repeat(5000)),
        format!("{}a = 1", "if a: ".repeat(5000)),
        format!("if a: 1\n{}", "elif a: 1\n".repeat(5000)),
        format!("a = 1{}", " as int".repeat(5000)),
        format!("a = {}b{}", "(".repeat(20), format!("{chain})").repeat(20)),
        format!("a = {}b{}", format!("{{a{chain} = ").repeat(20), "}".repeat(20)),
    ] {
        assert_eq!(parse(source), Err(ErrorKind::Limit));
    }
    assert_eq!(parse(format!("a = 1{}", " + 1".repeat(5000))), Ok(()));
}

#[test]
fn a_file_may_have_a_mark_or_be_utf_16() {
    let text = "\u{feff}\"\"\"é\"\"\"\r\na = 1 # note\r\n";
    assert_eq!(json(text), r#"{"a": 1}"#);
    assert_eq!(parse(text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()), Ok(()));
    assert_eq!(parse(*b"a = '\xff'"), Err(ErrorKind::Entry));
}
