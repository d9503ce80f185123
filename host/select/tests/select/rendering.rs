use gabion_select::{ErrorKind, Format, Value};

use crate::json;

#[test]
fn formats_have_names() {
    assert_eq!(
        ["", "json", "yaml", "raw"].map(|name| name.parse().ok()),
        [Format::Json, Format::Json, Format::Yaml, Format::Raw].map(Some)
    );
    assert!("xml".parse::<Format>().unwrap_err().to_string().contains("json, yaml or raw"));
}

#[test]
fn raw_is_a_scalars_own_text() {
    for (text, expected) in
        [(r#""a'\n""#, "a'\n"), ("1e+20", "1e+20"), ("true", "true"), ("null", "")]
    {
        assert_eq!(json(text).render(Format::Raw).unwrap(), expected);
    }
    for text in ["[]", "{}"] {
        assert_eq!(json(text).render(Format::Raw).unwrap_err().kind(), ErrorKind::NotScalar);
    }
}

#[test]
fn layout() {
    let value = json(r#"{"z": [[3], {"k": 1.0, "e": []}], "no": {"a": {}}}"#);
    assert_eq!(
        value.render(Format::Yaml).unwrap(),
        "z:\n- - 3\n- k: 1.0\n  e: []\n'no':\n  a: {}\n"
    );
    let value = json(r#"{"z": [{}, "\"\\\n\r\t\b\f\u001F\/<\u007f\u2028\ud83d\ude00"]}"#);
    assert_eq!(
        value.render(Format::Json).unwrap(),
        "{\n    \"z\": [\n        {},\n        \"\\\"\\\\\\n\\r\\t\\b\\f\\u001f/<\x7f\u{2028}😀\"\n    ]\n}\n"
    );
}

#[test]
fn yaml_strings_take_the_plainest_safe_style() {
    let check = |text: &str, expected: &str| {
        let list = Value::List(vec![Value::String(text.into())]);
        assert_eq!(list.render(Format::Yaml).unwrap(), format!("- {expected}\n"));
    };
    for text in
        ["y", "No", "OFF", " a", "a ", "a: b", "a #b", "a:", "-", "- a", "? a", "---", "=", "<<"]
    {
        check(text, &format!("'{text}'"));
    }
    "#,[]{}&*!|>\"%@`"
        .chars()
        .for_each(|start| check(&format!("{start}a"), &format!("'{start}a'")));
    for text in " ~ null True 0755 089 0x1F 1_000 1e3 .5 .inf 2024-01-02 1:30".split(' ') {
        check(text, &format!("\"{text}\""));
    }
    for text in ["1.2.3", "a:b", "it's", "-a", "é"] {
        check(text, text);
    }
    for (text, expected) in [
        ("'a", "'''a'"),
        ("a\nb", "|-\n  a\n  b"),
        ("a\n", "|\n  a"),
        ("a\n\n", "|+\n  a\n"),
        (" a\n", "|2\n   a"),
        ("\na", "|2-\n\n  a"),
        ("a \nb", r#""a \nb""#),
        ("\t\r\x01😀", r#""\t\r\x01\U0001F600""#),
    ] {
        check(text, expected);
    }
}
