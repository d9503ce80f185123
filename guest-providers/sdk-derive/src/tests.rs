//! What the macros say about misuse. What they generate is tested in `gabion-sdk`.

use super::*;

#[test]
fn a_misused_derive_says_what_to_do() {
    for (source, expected) in [
        ("struct A<T> { a: T }", "cannot be generic"),
        ("struct A(String);", "need names"),
        (
            "struct A { #[gabion(replaces)] a: String }",
            "no `replaces`; it takes sensitive, replace",
        ),
        ("#[gabion(replace)] struct A { a: String }", "a struct has no `replace`"),
        ("#[gabion(exactly_one_of(a, c))] struct A { a: u32, b: u32 }", "there is no field `c`"),
        ("#[gabion(required_with(a))] struct A { a: u32 }", "two fields or more"),
        (r#"#[gabion(require("true"))] struct A { a: u32 }"#, "MESSAGE"),
        (r#"struct A { a: u32, #[gabion(rename = "a")] b: u32 }"#, "two fields are called `a`"),
        ("struct A { #[gabion(marker)] a: M, #[gabion(marker)] b: M }", "only one field"),
        ("struct A { #[gabion(identity, sensitive)] a: String }", "shown in plans"),
        (r#"struct A { #[gabion(default = "3 days")] a: Duration }"#, "numbers with units"),
        ("enum A { B(String) }", "holds no data"),
        (r#"enum A { B, #[gabion(rename = "b")] C }"#, "two variants are called `b`"),
    ] {
        let message = derive(syn::parse_str(source).unwrap()).unwrap_err().to_string();
        assert!(message.contains(expected), "{source}: {message}");
    }
}

#[test]
fn a_misused_function_says_what_to_do() {
    for (options, source, expected) in [
        ("", "fn a(b: u32) {}", "must return a value"),
        ("", "async fn a() -> u32 { 1 }", "generic or async"),
        ("", "fn a((b, c): (u32, u32)) -> u32 { 1 }", "plain name"),
        ("variadic", "fn a() -> u32 { 1 }", "ends with a `Vec`"),
        (r#"rename = "a b""#, "fn a() -> u32 { 1 }", "cannot write `a b`"),
        ("pure", "fn a() -> u32 { 1 }", "only `rename` and `variadic`"),
    ] {
        let expanded = function::expand(options.parse().unwrap(), syn::parse_str(source).unwrap());
        let message = expanded.unwrap_err().to_string();
        assert!(message.contains(expected), "{source}: {message}");
    }
}

#[test]
fn durations_read_as_in_a_factory() {
    assert_eq!(duration::nanoseconds("0"), Some(0));
    assert_eq!(duration::nanoseconds("1h0.5ms"), Some(3_600_000_500_000));
    for text in ["", "5", "s", "-1s", "1d", "1..2s", "9999999h"] {
        assert_eq!(duration::nanoseconds(text), None, "{text}");
    }
}
