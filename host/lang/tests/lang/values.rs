use gabion_lang::Name;
use gabion_lang::value::{Map, Step, Stored, Value, json};
use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use crate::world::{World, value};

#[test]
fn the_stored_form_is_plain_json_beside_paths() {
    let entries = [
        ("file", Value::asset_path("a/b")),
        ("id", Value::unknown("resource.a.id")),
        ("keys", vec![Value::bytes([1, 2]).into_sensitive(), value("2.0")].into()),
    ];
    let stored = Stored(entries.into_iter().map(|(k, v)| (k.into(), v)).collect::<Map>().into());
    let text = concat!(
        r#"{"value":{"file":"a/b","id":null,"keys":["AQI=",2.0]},"sensitive":[["keys",0]],"#,
        r#""unknown":[{"path":["id"],"waits-for":["resource.a.id"]}],"#,
        r#""bytes":[["keys",0]],"asset-paths":[["file"]]}"#
    );
    assert_eq!(serde_json::to_string(&stored).unwrap(), text);
    assert_eq!(serde_json::from_str::<Stored>(text).unwrap(), stored);
    assert_eq!(serde_json::to_string(&Stored(1.into())).unwrap(), r#"{"value":1}"#);
    assert!(json::to_string(&stored.0).is_err());
}

#[test]
fn damaged_documents_are_refused() {
    for text in [
        r#"{"value":[1],"sensitive":[[1]]}"#,
        r#"{"value":"!","bytes":[[]]}"#,
        r#"{"value":1,"unknown":[{"path":[],"waits-for":[]}]}"#,
        r#"{"value":1,"newer":[]}"#,
        r#"{"sensitive":[[]]}"#,
    ] {
        assert!(serde_json::from_str::<Stored>(text).is_err(), "{text}");
    }
    assert!(json::parse(&"[".repeat(100_000)).unwrap_err().to_string().contains("256 levels"));
    assert!(json::parse("1 2").is_err() && json::parse("1e999").is_err());
}

#[test]
fn a_mark_that_meets_another_shape_covers_all_of_it() {
    let path = |first: &str| vec![Step::Key(first.into()), Step::Key("k".into())];
    let marked = value("{ a: { k: 1, j: 2 }, b: [1], c: {}, d: null }")
        .with_sensitive_paths(&["d", "c", "b", "a"].map(path));
    assert_eq!(
        marked.to_string(),
        "{ a: { j: 2, k: <sensitive> }, b: <sensitive>, c: {}, d: null }"
    );
}

#[test]
fn display_and_masking_keep_text_safe() {
    assert_eq!(Value::from("a'\n\x1b[0m\u{202e}").to_string(), r"'a\'\n\u{1b}[0m\u{202e}'");
    let secrets = value(r#"['abc', 'bcd', 'x"\n', '']"#).into_sensitive();
    assert_eq!(secrets.mask_in(r#"é abcd "x\"\n""#), r#"é <sensitive> "<sensitive>""#);
}

fn plain_scalar() -> impl Strategy<Value = Value> {
    prop_oneof![
        Just(Value::NULL),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        any::<f64>().prop_filter_map("not finite", Value::float),
        any::<i32>().prop_filter_map("not finite", |whole| Value::float(whole.into())),
        ".{0,6}".prop_map(Value::from),
    ]
}

fn tree(leaf: impl Strategy<Value = Value> + 'static, marks: bool) -> impl Strategy<Value = Value> {
    let mark = move |(value, marked): (Value, bool)| value.sensitive_if(marks && marked);
    leaf.prop_recursive(4, 32, 4, move |inner| {
        let inner = (inner, any::<bool>()).prop_map(mark);
        prop_oneof![
            vec(inner.clone(), 0..4).prop_map(Value::from),
            btree_map("[a0.é]{0,2}".prop_map(Name::from), inner, 0..4).prop_map(Value::from),
        ]
    })
}

fn any_value() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        plain_scalar(),
        vec(any::<u8>(), 0..4).prop_map(Value::bytes),
        "[a-z/]{1,4}".prop_map(Value::asset_path),
        "resource\\.[a-z]".prop_map(Value::unknown),
    ];
    tree(leaf, true)
}

/// Well-formed source with no regard for types, in which `#` is replaced by smaller expressions.
fn any_expression() -> impl Strategy<Value = String> {
    const LEAVES: &[&str] = &[
        "input.a",
        "input.b",
        "input.a[*].a",
        "input.b?.a",
        "0",
        "-1",
        "2.5",
        "'a'",
        "true",
        "[]",
    ];
    const FORMS: &[&str] = &[
        "(# + #)",
        "(# / #)",
        "(# < #)",
        "(# == #)",
        "(# && #)",
        "(# ?? #)",
        "-(#)",
        "[#, #]",
        "{ a: # }",
        "input.a[#]",
        "(if # then # else #)",
        "[for x in # : x when #]",
        "{ for k, v in # : k => # }",
        "$'{{ # }}'",
        "$'{{ #:%+08.3v }}'",
        "$'{{ #:%q }}'",
        "@core.join(#, #)",
        "@core.merge(#, #)",
        "@core.to-json(#)",
        "@core.to-integer(#)",
        "@core.b64-encode(#)",
        "@core.length(#)",
        "p.echo(#)",
    ];
    select(LEAVES).prop_map(String::from).prop_recursive(3, 16, 3, |inner| {
        (select(FORMS), vec(inner, 3)).prop_map(|(form, parts)| {
            parts.iter().fold(form.to_owned(), |text, part| text.replacen('#', part, 1))
        })
    })
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_stored_value_comes_back_exactly(value in any_value()) {
        let text = serde_json::to_string_pretty(&Stored(value.clone())).unwrap();
        prop_assert_eq!(serde_json::from_str::<Stored>(&text).unwrap().0, value);
    }

    #[test]
    fn json_keeps_the_kind_of_a_number(value in tree(plain_scalar(), false)) {
        prop_assert_eq!(json::parse(&json::to_string(&value).unwrap()).unwrap(), value);
    }

    #[test]
    fn marks_can_be_taken_off_and_put_back(value in any_value()) {
        prop_assert!(!value.revealed().has_sensitive());
        prop_assert_eq!(value.revealed().with_sensitive_paths(&value.sensitive_paths()), value);
    }

    #[test]
    fn marks_never_change_a_result(text in any_expression(), a in any_value(), b in any_value()) {
        let outcome = |a: Value, b: Value| {
            let mut world = World::new("");
            world.inputs = Map::from([("a".into(), a), ("b".into(), b)]);
            let known = |value: Value| (!value.has_unknown()).then(|| value.revealed());
            world.evaluate(&text).map(known).map_err(|error| error.code)
        };
        prop_assert_eq!(outcome(a.revealed(), b.revealed()), outcome(a, b));
    }

    #[test]
    fn a_float_in_a_slot_reads_back_exactly(number in any::<f64>().prop_filter_map("not finite", Value::float)) {
        let mut world = World::new("");
        world.inputs.insert("n".into(), number.clone());
        prop_assert_eq!(world.evaluate("@core.to-number($'{{ input.n }}')"), Ok(number));
    }

    #[test]
    fn any_format_fills_its_width_or_is_refused(
        value in plain_scalar(),
        flags in "[-+# 0]{0,3}",
        width in 1..40usize,
        rest in "(\\.[0-9]{0,2})?[vdboxXcfeEgGsqt]",
    ) {
        let mut world = World::new("");
        world.inputs.insert("v".into(), value);
        match world.evaluate(&format!("$'{{{{ input.v:%{flags}{width}{rest} }}}}'")) {
            Ok(text) => prop_assert!(text.as_str().unwrap().chars().count() >= width),
            Err(error) => prop_assert!(["gabion.eval.format", "gabion.eval.type"].contains(&error.code)),
        }
    }
}

#[test]
fn bytes_print_with_a_digest_unless_they_are_sensitive() {
    assert_eq!(Value::bytes(*b"one").to_string(), "<3 bytes 7692c3ad3540>");
    assert_eq!(Value::bytes(*b"two").to_string(), "<3 bytes 3fc4ccfe7458>");
    assert_eq!(Value::bytes(*b"one").into_sensitive().to_string(), "<sensitive>");
}

#[test]
fn values_that_an_expression_could_tell_apart_are_not_surely_the_same() {
    let in_list = |it: &Value| Value::from(vec![it.clone()]);
    let unknown = Value::unknown("resource.a.id");
    let pairs = [
        (value("0.0"), Value::float(-0.0).unwrap()),
        (value("'a'"), value("'a'").into_sensitive()),
        (unknown.clone(), Value::unknown_from([&unknown])),
    ];
    for (a, b) in &pairs {
        assert!(in_list(a).is_surely(&in_list(a)));
        assert!(!a.is_surely(b) && !in_list(a).is_surely(&in_list(b)));
    }
}
