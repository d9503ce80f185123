use gabion_lang::value::json;

use super::*;

fn read(block: &str) -> Result<Grants, Vec<GrantError>> {
    Grants::from_value(&json::parse(block).unwrap())
}

fn std_library() -> LibraryPath {
    "gabion:std".parse().unwrap()
}

fn grant(fields: &str) -> Grant {
    read(&format!(r#"{{"gabion:std": {fields}}}"#)).unwrap().for_library(&std_library())
}

#[test]
fn spellings_of_one_library_and_flags_are_merged() {
    let mut grants = read(
        r#"{"gabion:std": {"write": ["out"], "exec": ["cat", ["git", "describe"]]},
            "github.com/cloudboss/unobin-library-std": {"write": ["out", "logs"], "memory": "1GiB"},
            "./a/../dns.wasm": {"net": ["https://DNS.example.com/"]}}"#,
    )
    .unwrap();
    grants.allow_everyone(Grant { read: vec!["docs".into()], ..Grant::default() });

    assert_eq!(
        grants.for_library(&std_library()).to_string(),
        "read: ['docs']\nwrite: ['out', 'logs']\nexec: ['cat', ['git', 'describe']]\nmemory: '1GiB'"
    );
    assert_eq!(
        grants.for_library(&"./dns.wasm".parse().unwrap()).lines(),
        ["read: ['docs']", "net: ['https://dns.example.com']"]
    );
    let recorded = serde_json::to_string(&grants).unwrap();
    assert_eq!(serde_json::from_str::<Grants>(&recorded).unwrap(), grants);
}

#[test]
fn every_mistake_is_reported_with_its_place() {
    let errors = read(
        r#"{"std": {}, "gabion:std": {"wirte": [], "read": "out", "write": ["out/*", ""],
            "exec": [[]], "env": ["A=b"], "net": ["https://example.com/v1"], "memory": "lots"}}"#,
    )
    .unwrap_err();
    let places: Vec<_> =
        errors.iter().map(|error| error.path.trim_start_matches("grants['gabion:std']")).collect();
    let expected = [".env[0]", ".exec[0]", ".memory", ".net[0]", ".read", "", ".write[0]"];
    assert_eq!(places, [&expected[..], &[".write[1]", "grants['std']"]].concat());
    assert_eq!(errors[5].hint.as_deref(), Some("did you mean `write`?"));
}

#[test]
fn directories_are_covered_by_whole_components() {
    for (needed, held, covered) in [
        ("out/a", "./out/", true),
        ("out", ".", true),
        ("../x", "/", true),
        ("../x/y", "../x", true),
        ("out-2", "out", false),
        ("out", "out/a", false),
        ("../x", ".", false),
        ("out/../x", "out", false),
        ("/out", "out", false),
    ] {
        let writing = |path: &str| Grant { write: vec![path.into()], ..Grant::default() };
        let missing = writing(needed).missing_from(&writing(held));
        assert_eq!(missing.is_empty(), covered, "{needed} under {held}");
    }
}

#[test]
fn only_what_is_not_covered_is_missing() {
    let planned = grant(
        r#"{"read": ["a"], "write": ["b"], "exec": [["git", "log"], "cat"], "memory": "512MiB"}"#,
    );
    let held = grant(r#"{"write": ["a"], "read": ["b"], "exec": ["git", ["cat", "x"]]}"#);
    let all = Grant { all: true, ..Grant::default() };

    assert_eq!(planned.missing_from(&held), ["write: ['b']", "exec: ['cat']", "memory: '512MiB'"]);
    assert_eq!(planned.missing_from(&all), ["memory: '512MiB'"]);
    assert_eq!(all.missing_from(&planned), ["--allow-all"]);
    assert!(planned.missing_from(&planned).is_empty());
}

#[test]
fn the_text_for_a_stack_file_is_quoted() {
    assert_eq!(
        grant(r#"{"write": ["it's\n"], "exec-env": ["A"]}"#).stack_file_text(&std_library()),
        r"grants: { 'gabion:std': { write: ['it\'s\n'], exec-env: ['A'] } }"
    );
}
