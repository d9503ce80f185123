//! What is refused before a program runs, and what only looks as if it should be.

use gabion_kcl::ErrorKind::{Immutable, Name, Type};

use crate::harness::{assert_fails, json, json_of, problem_of, run};

const PORT: &str = "schema Port:\n    number: int\n    label?: str\n";

fn with_port(rest: &str) -> String {
    format!("{PORT}{rest}\n")
}

#[test]
fn an_undefined_name_is_refused_where_it_never_runs() {
    assert_fails("count = 1\nf = lambda { cuont }\n", Name, 2, "did you mean `count`?");
    assert_fails("a = json.encode(1)\n", Name, 1, "add `import json`");
}

#[test]
fn a_mixin_may_use_what_it_does_not_declare() {
    let source = "mixin TwiceMixin:\n    twice: int = n * 2\nschema S:\n    mixin [TwiceMixin]\n    n: int = 2\ns = S {}\n";
    assert_eq!(json(source), r#"{"s": {"n": 2, "twice": 4}}"#);
}

#[test]
fn an_entry_sees_the_entries_above_it_only() {
    assert_eq!(json("d = {a = 1, b = a + 1}\n"), r#"{"d": {"a": 1, "b": 2}}"#);
    assert_fails("d = {b = a + 1, a = 1}\n", Name, 1, "`a` is not defined");
}

#[test]
fn a_public_name_is_set_once() {
    assert_fails("a = 1\nif False:\n    a = 2\n", Immutable, 3, "main.k:1:1");
    assert_fails("a = 1\na += 1\n", Immutable, 2, "`_a`");
}

#[test]
fn a_variable_keeps_its_first_type() {
    assert_fails("_a = 1\n_a = \"one\"\n", Type, 2, "expected `int`, found `\"one\"`");
    assert_eq!(json("_a = None\n_a = 1\nb = _a\n"), r#"{"b": 1}"#);
}

#[test]
fn operators_take_some_types() {
    assert_fails("a = 1 + \"s\"\n", Type, 1, "`+` does not work on `int` and `str`");
    assert_fails("a = [1] == {}\n", Type, 1, "`==`");
    assert_fails("a = -True\n", Type, 1, "sign");
}

#[test]
fn entries_are_checked_through_lists_paths_and_spreads() {
    assert_fails(
        &with_port("a: [Port] = [{\n    numbr = 1\n}]"),
        Name,
        5,
        "did you mean `number`?",
    );
    assert_fails(&with_port("a: {str:Port} = {web.number = \"80\"}"), Type, 4, "expected `int`");
    assert_fails(&with_port("_d = {label = 1}\na = Port {**_d}"), Type, 5, "expected `str`");
}

#[test]
fn a_required_attribute_may_come_from_another_entry() {
    assert_fails(&with_port("a = Port {}"), Type, 4, "`Port` requires a value for `number`");
    let source = with_port("f = lambda { {p.number = 1, p: Port {label = \"a\"}} }");
    assert_eq!(json(&source), "{}");
}

#[test]
fn a_loop_variable_is_a_key_unless_it_starts_a_path() {
    assert_fails("a = [{n = 1} for n in [1]]\n", Type, 1, "keys are strings");
    assert_eq!(json("f = lambda { [{n.spec = n} for n in [1]] }\n"), "{}");
}

#[test]
fn calls_are_checked_above_the_lambda_too() {
    let add = "add = lambda a: int, b: int = 1 { a + b }\n";
    assert_fails(&format!("x = add()\n{add}"), Type, 1, "parameter `a`");
    assert_fails(&format!("{add}x = add(1, 2, 3)\n"), Type, 2, "takes 2 arguments, not 3");
    assert_fails(&format!("{add}x = add(1, c = 2)\n"), Name, 2, "no parameter `c`");
    assert_fails("f = lambda -> int { \"s\" }\n", Type, 1, "expected `int`");
}

#[test]
fn a_child_may_only_narrow_an_attribute() {
    assert_fails(
        &with_port("schema Named(Port):\n    number: str"),
        Type,
        5,
        "from `int` to `str`",
    );
    assert_fails(
        &with_port("schema Loose(Port):\n    number?: int"),
        Type,
        5,
        "cannot become optional",
    );
    assert_eq!(json(&with_port("schema Web(Port):\n    number: 80 | 443\n    label: str")), "{}");
}

#[test]
fn declarations_are_checked() {
    assert_fails(
        "schema A(B):\n    a: int\nschema B(A):\n    b: int\n",
        Type,
        1,
        "inherits from itself",
    );
    assert_fails(&with_port("schema S:\n    mixin [Port]"), Name, 5, "must end in `Mixin`");
    assert_fails("schema S:\n    [str]: int\n    a: str\n", Type, 3, "[...str]");
    assert_fails(&with_port(PORT), Name, 4, "declared twice");
}

#[test]
fn types_cross_packages_and_private_names_do_not() {
    let package = with_port("_secret = 1");
    let fails = |main| problem_of(&[("main.k", main), ("net2/port.k", &package)]).to_string();
    assert!(fails("import net2\na = net2.Port {number = \"80\"}\n").contains("net2/port.k:2:5"));
    assert!(fails("import net2\na = net2._secret\n").contains("private"));
}

#[test]
fn every_fault_is_reported_up_to_a_limit() {
    let count = |lines: usize| {
        let source: String = (0..lines).map(|line| format!("a{line} = missing\n")).collect();
        run(&[("main.k", &source)], "main.k", &[]).json.unwrap_err().problems.len()
    };
    assert_eq!((count(3), count(500)), (3, 20));
}

#[test]
fn types_that_double_at_each_step_stay_small() {
    let mut source = String::from("f = lambda {\n    a0 = 1\n    b0 = \"s\"\n");
    for (last, next) in (0..500).zip(1..) {
        source += &format!(
            "    a{next} = {{x = a{last}, y = [b{last}]}}\n    b{next} = {{x = [a{last}], y = b{last}}}\n"
        );
    }
    assert_fails(&format!("{source}    [a500, b9, missing]\n}}\n"), Name, 1004, "`missing`");
}

#[test]
fn a_package_is_checked_only_if_it_is_used() {
    let broken = ("broken.k", "a = 1\nf = lambda { missing }\n");
    assert_eq!(json_of(&[("main.k", "import broken\nb = 1\n"), broken]), r#"{"b": 1}"#);
    assert_eq!(problem_of(&[("main.k", "import broken\nb = broken.a\n"), broken]).kind, Name);
}
