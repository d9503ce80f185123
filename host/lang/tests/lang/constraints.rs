//! What each kind of constraint accepts, and what it says.

use gabion_lang::constraints::violations;
use gabion_lang::schema::parse_constraint as parse;
use gabion_lang::types::{Declaration, Type};
use gabion_lang::value::{Map, Value};

use crate::world::value;

fn failures(rule: &str, inputs: &Value) -> Vec<String> {
    let fields = ["a", "b", "c"].map(|name| Declaration::new(name, Type::Opaque));
    let rule = parse(&format!("{{ {rule} }}"), &fields).unwrap();
    let found = violations(&[rule], inputs, &|_, _, _| Err("no functions".into()));
    found.iter().map(ToString::to_string).collect()
}

fn with_a(a: Value) -> Value {
    Map::from([("a".into(), a)]).into()
}

#[test]
fn the_field_kinds_count_what_is_set() {
    let inputs =
        ["{ a: null }", "{ a: '' }", "{ b: 0 }", "{ a: false, b: [] }", "{ a: 1, b: 1, c: 1 }"];
    for (kind, expected) in [
        ("exactly-one-of", [false, true, true, false, false]),
        ("at-least-one-of", [false, true, true, true, true]),
        ("at-most-one-of", [true, true, true, false, false]),
        ("required-together", [true, false, false, false, true]),
        ("required-with", [true, false, true, false, true]),
        ("forbidden-with", [true, true, true, false, false]),
    ] {
        let rule = format!("kind: {kind}, fields: [input.a, input.b, input.c]");
        assert_eq!(inputs.map(|it| failures(&rule, &value(it)).is_empty()), expected, "{kind}");
    }
}

#[test]
fn a_splat_runs_once_for_each_element() {
    let rule = "kind: required-with, fields: [input.a[*].cert, input.a[*].key, input.b[0]]";
    assert_eq!(
        failures(rule, &value("{ a: [{ cert: 1 }, null, { cert: 1, key: 1 }], b: [] }")),
        [
            "`a[0].cert` is set, so `a[0].key`, `b[0]` must be set too",
            "`a[2].cert` is set, so `b[0]` must be set too",
        ]
    );
    assert_eq!(failures(rule, &value("{ a: null }")), [""; 0]);
}

#[test]
fn paths_in_a_predicate_are_lenient() {
    for path in ["input.a.x.y", "input.b[3].x", "input.b[-1]", "input.c[*].x", "input.c[0]"] {
        let rule =
            format!("kind: predicate, when: {path} == null, require: false, message: 'null'");
        assert_eq!(failures(&rule, &value("{ a: {}, b: [1], c: null }")), ["null"], "{path}");
    }
}

#[test]
fn a_chain_visits_every_combination_and_hides_secret_keys() {
    let rule = "kind: predicate, @for-each: [{ @net: input.a }, { @sub: @net.value.subs }]
        when: true, require: @sub.value > 0, message: 'bad'";
    let nets = value("{ w: { subs: [] }, x: { subs: [1, 0] }, y: {}, z: { subs: [0] } }");
    assert_eq!(
        failures(rule, &with_a(nets.clone())),
        [
            "bad (where @net.key is 'x' and @sub.key is 1)",
            "bad (where @net.key is 'z' and @sub.key is 0)",
        ]
    );
    let hidden = "bad (where @net.key is <sensitive> and @sub.key is <sensitive>)";
    assert_eq!(failures(rule, &with_a(nets.into_sensitive())), [hidden; 2]);
}

#[test]
fn only_the_tests_that_read_an_unknown_are_passed_over() {
    let inputs = with_a(vec![Value::unknown("resource.x.id"), Value::NULL].into());
    let each = "kind: predicate, @for-each: input.a, when: true, require: @each.value != null";
    assert_eq!(failures(each, &inputs), ["`@each.value != null` must hold (where @each.key is 1)"]);
    assert_eq!(failures("kind: at-least-one-of, fields: [input.a[0].x]", &inputs), [""; 0]);
}

#[test]
fn a_chain_cannot_run_without_end() {
    let rule =
        "kind: predicate, @for-each: [{ @x: @core.range(1000001) }], when: true, require: true";
    assert!(failures(rule, &value("{}"))[0].contains("limit"));
}
