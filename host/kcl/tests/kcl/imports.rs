//! Which files an import names.

use gabion_kcl::{ErrorKind, MemoryHost, Request, evaluate};
use gabion_select::Format;

use crate::harness::{json_of, problem_of};

#[test]
fn a_directory_runs_in_order_without_tests_and_private_files() {
    let files = [
        ("main.k", "import p\na = p.order"),
        ("sibling.k", "not parsed ("),
        ("p.k", "order = 'the file'"),
        ("p/b.k", "order = _order + ['b']"),
        ("p/Z.k", "_order = ['Z']"),
        ("p/_a.k", "not parsed ("),
        ("p/a_test.k", "not parsed ("),
    ];
    assert_eq!(json_of(&files), r#"{"a": ["Z", "b"]}"#);
}

#[test]
fn imports_start_at_the_nearest_manifest_or_at_the_file() {
    let files = [
        (
            "m/dev/main.k",
            "import lib\nimport .lib as near\nimport ..lib as up\na = [lib.x, near.x, up.x]",
        ),
        ("m/kcl.mod", ""),
        ("kcl.mod", ""),
        ("m/lib.k", "x = 1"),
        ("m/dev/lib.k", "x = 2"),
    ];
    assert_eq!(json_of(&files), r#"{"a": [1, 2, 1]}"#);
    let problem = problem_of(&[("dev/main.k", "import ..lib"), ("lib.k", "")]);
    assert!(problem.message.contains("leads out of its module"), "{problem}");
}

#[test]
fn a_file_alone_in_its_directory_is_that_package() {
    let main = ("main.k", "import q.p\nimport q\n_a: q.S = p.S {}\nt = typeof(_a, True)");
    assert_eq!(json_of(&[main, ("q/p.k", "schema S:\n  a = 1")]), r#"{"t": "q.S"}"#);
}

#[test]
fn path_dependencies_are_followed_and_others_are_not_fetched() {
    let mut files = [
        ("app/main.k", "import my_lib\na = my_lib.x"),
        ("app/kcl.mod", "[dependencies]\nmy-lib = { path = '../lib' }"),
        ("lib/kcl.mod", "[package]\nname = 'my-lib'\n[dependencies]\nbase = { path = '../base' }"),
        ("lib/a.k", "import base\nimport my_lib.part\nx = base.x + part.x"),
        ("lib/part/a.k", "x = 1"),
        ("base/a.k", "x = 2"),
    ];
    assert_eq!(json_of(&files), r#"{"a": 3}"#);
    files[1].1 = "[dependencies]\nmy-lib = '1.0'";
    assert!(problem_of(&files).to_string().contains("`-E my_lib=DIR`"));
    files[1].1 = "\n[dependencies";
    assert!(problem_of(&files).message.contains("`app/kcl.mod`: line 2"));
}

#[test]
fn an_external_package_imports_from_its_own_root() {
    let mut host = MemoryHost::default();
    for (path, text) in [
        ("app/main.k", "import cloud.api.v1\na = typeof(v1.Pod {}.metadata, True)"),
        ("app/kcl.mod", "[dependencies]\ncloud = '1.0'"),
        ("vendor/api/v1/pod.k", "import meta.v1\nschema Pod:\n  metadata: v1.Meta = v1.Meta {}"),
        ("vendor/meta/v1/meta.k", "schema Meta:\n  name?: str"),
    ] {
        host.files.insert(path.into(), text.into());
    }
    let mut request = Request::new("app/main.k");
    request.packages.push(("cloud".into(), "vendor".into()));
    let document = evaluate(&request, &host).unwrap();
    assert_eq!(document.render(&["a"], Format::Raw).unwrap(), "cloud.meta.v1.Meta");

    host.files.insert("app/cloud/api/v1/a.k".into(), Vec::new());
    assert!(evaluate(&request, &host).unwrap_err().to_string().contains("names both"));
}

#[test]
fn cycles_plugins_and_absent_packages_are_refused() {
    let cycle = problem_of(&[("main.k", "import p"), ("p.k", "import q"), ("q.k", "\nimport p")]);
    assert!(cycle.to_string().starts_with("q.k:2:1: these packages import each other: p → q → p"));
    assert_eq!(problem_of(&[("main.k", "import kcl_plugin.hello")]).kind, ErrorKind::Unsupported);
    assert_eq!(problem_of(&[("main.k", "import absent")]).kind, ErrorKind::Import);
}
