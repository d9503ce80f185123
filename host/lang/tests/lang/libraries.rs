//! Composite libraries, where imports may lead, and the five kinds of file.

use std::sync::Arc;

use gabion_lang::diagnostic::Diagnostic;
use gabion_lang::program::{FileInfo, FileKind, SourceKind, check_file, load};
use gabion_lang::{LibraryPath, LibrarySource};

use crate::memory::MemoryFiles;
use crate::support::on_small_stack;

const ECHO: &str = "echo: data-source { outputs: { v: { value: 1 } } }";
const STACK: &str = "stack: { encryption: noop {} }";

fn factory(import: &str) -> String {
    format!("factory: {{ imports: {{ lib: '{import}' }} }}")
}

fn importing(import: &str) -> String {
    ECHO.replace("outputs", &format!("imports: {{ next: '{import}' }} outputs"))
}

/// Each fault as its file and code.
fn places<T>(result: Result<T, Vec<Diagnostic>>) -> Vec<String> {
    let place = |fault: &Diagnostic| {
        format!("{} {}", fault.file.as_ref().map_or("-", |file| file.name()), fault.code)
    };
    result.err().iter().flatten().map(place).collect()
}

fn faults(import: &str, others: &[(&str, &str)]) -> Vec<String> {
    let mut files: MemoryFiles = others.iter().copied().collect();
    files.insert("factory.ub", factory(import));
    places(load(&mut files))
}

#[test]
fn every_fault_of_every_file_is_reported_and_nothing_that_follows_from_one() {
    let mut files = MemoryFiles::from_iter([
        (
            "factory.ub",
            "factory: { imports: { lib: './lib' } locals: { a: input.no }
            data-sources: { a: lib.lost {}, b: lib.echo { extra: 1 } } }",
        ),
        ("lib/a.ub", "lost: data-source {"),
        ("lib/b.ub", ECHO),
        ("lib/c.ub", ECHO),
        (
            "lib/d.ub",
            "x: action { wrong: 1 } y: data-source { outputs: { v: { value: local.no } } }",
        ),
        ("lib/e.ub", "x: resource {} y: module {}"),
    ]);
    let found = places(load(&mut files));
    assert!(found[2].starts_with("lib/a.ub gabion.syntax."), "{found:?}");
    assert_eq!(
        [&found[..2], &found[3..]].concat(),
        [
            "factory.ub gabion.name.undeclared",
            "factory.ub gabion.name.unknown-argument",
            "lib/c.ub gabion.library.repeated-export",
            "lib/d.ub gabion.shape.unknown-key",
            "lib/d.ub gabion.name.undeclared",
            "lib/e.ub gabion.library.contents",
            "lib/e.ub gabion.library.export",
        ]
    );
}

#[test]
fn an_import_stays_in_its_project() {
    const OUTSIDE: [&str; 1] = ["factory.ub gabion.import.outside-project"];
    let project = "project: {}";
    assert_eq!(faults("../lib", &[("../lib/a.ub", ECHO)]), OUTSIDE);
    assert_eq!(faults("../lib", &[("../lib/a.ub", ECHO), ("../project.ub", project)]), [""; 0]);
    assert_eq!(faults("../lib", &[("project.ub", project), ("../project.ub", project)]), OUTSIDE);
    assert_eq!(faults("./a/lib", &[("a/lib/a.ub", ECHO), ("a/project.ub", project)]), OUTSIDE);
    assert_eq!(faults("/lib", &[("lib/a.ub", ECHO)]), ["factory.ub gabion.import.path"]);
}

#[test]
fn a_library_above_the_root_keeps_its_name_in_state() {
    let path = LibraryPath::directory("../../lib");
    assert_eq!(path.as_str(), "../../lib/");
    assert_eq!(serde_json::from_str::<LibraryPath>("\"../../lib/\"").unwrap(), path);
}

#[test]
fn an_import_needs_a_directory_of_library_files() {
    assert_eq!(faults("./lob", &[("lib/a.ub", ECHO)]), ["factory.ub gabion.import.missing"]);
    assert_eq!(faults("./lib/a.ub", &[("lib/a.ub", ECHO)]), ["factory.ub gabion.import.path"]);
    assert_eq!(faults("./lib", &[("lib/dev.ub", STACK)]), ["factory.ub gabion.import.empty"]);
    for link in ["lib", "lib/inner", "lib/inner/a.ub"] {
        let mut files = MemoryFiles::from_iter([("lib/inner/a.ub", ECHO)]);
        files.insert("factory.ub", factory("./lib/inner"));
        files.insert_with(link, FileInfo { kind: FileKind::Link, mode: 0o777 }, "");
        assert!(places(load(&mut files))[0].ends_with("gabion.import.link"), "{link}");
    }
}

#[test]
fn only_a_factory_imports_its_own_directory() {
    assert_eq!(faults(".", &[("a.ub", ECHO), ("dev.ub", STACK)]), [""; 0]);
    let found = faults("./lib", &[("a.ub", ECHO), ("lib/a.ub", &importing(".."))]);
    assert_eq!(found, ["lib/a.ub gabion.import.factory"]);
}

#[test]
fn a_cycle_is_reported_where_it_closes() {
    let found = faults("./a", &[("a/x.ub", &importing("../b")), ("b/x.ub", &importing("../a/"))]);
    assert_eq!(found, ["b/x.ub gabion.import.cycle"]);
}

#[test]
fn libraries_nest_256_deep_in_whatever_order_they_are_read() {
    on_small_stack(|| {
        let mut files = MemoryFiles::from_iter([("l1/x.ub", ECHO)]);
        for level in 2..=257 {
            files.insert(format!("l{level}/x.ub"), importing(&format!("../l{}", level - 1)));
        }
        let mut count = |imports: &str| {
            files.insert("factory.ub", format!("factory: {{ imports: {{ {imports} }} }}"));
            places(load(&mut files)).iter().filter(|place| place.ends_with("nesting")).count()
        };
        assert_eq!(count("a: './l256'"), 0);
        assert_eq!(count("a: './l257'"), 1);
        assert_eq!(count("a: './l100', b: './l257'"), 1);
    });
}

#[test]
fn sources_and_components_are_named_from_the_root() {
    let mut files = MemoryFiles::from_iter([("a/lib/dev.ub", STACK), ("a/lib/.#x.ub", "(")]);
    files.insert("factory.ub", factory("./a/lib"));
    files.insert("a/lib/x.ub", importing("../dns.wasm"));
    files.insert_provider("./a/dns.wasm".parse().unwrap(), Arc::default());
    let program = load(&mut files).unwrap();
    assert_eq!(program.libraries().map(LibraryPath::as_str).collect::<Vec<_>>(), ["./a/dns.wasm"]);
    let component = program.libraries().map(LibrarySource::of).next();
    assert_eq!(component, Some(LibrarySource::Path("a/dns.wasm")));
    let sources: Vec<_> = program.sources().iter().map(|file| file.name()).collect();
    assert_eq!(sources, ["a/lib/x.ub", "factory.ub"]);
}

#[test]
fn a_value_that_would_be_misread_is_refused_in_every_source() {
    let doubtful = ECHO.replace("value: 1", "value: 0644");
    let factory = factory("./z").replace("imports", "locals: { day: 2024-12-25 } imports");
    let mut files = MemoryFiles::from_iter([("factory.ub", factory), ("z/x.ub", doubtful)]);
    assert_eq!(
        places(load(&mut files)),
        ["factory.ub gabion.syntax.unspaced-arithmetic", "z/x.ub gabion.syntax.leading-zero"]
    );
}

#[test]
fn a_call_cannot_add_a_second_lock() {
    let library = "outer: data-source {
        imports: { z: '../z' }
        data-sources: { it: z.echo { @lock: 'db' } }
        outputs: { n: { value: 1 } }
    }";
    let check = |lock: &str| {
        let node = format!("data-sources: {{ it: y.outer {{ @lock: '{lock}' }} }}");
        let factory = format!("factory: {{ imports: {{ y: './y' }} {node} }}");
        let files = [("factory.ub", &*factory), ("y/y.ub", library), ("z/z.ub", ECHO)];
        load(&mut MemoryFiles::from_iter(files))
    };
    check("db").unwrap();
    assert_eq!(places(check("other")), ["factory.ub gabion.library.lock"]);
}

#[test]
fn a_file_is_known_by_its_name_and_declaration() {
    let check =
        |name, text: &str| check_file(&mut MemoryFiles::from_iter([(name, text)]), name).ok();
    let project = "project: { requires: { 'example.com/a//b': { version: 'v1.0.0' } } }";
    let lock = "project-lock: { version: 1, toolchain: { unobin-version: 'v1' }
        deps: { 'example.com/a': { kind: ub, version: 'v1', commit: 'c', hash: 'sha256:0' } } }";
    let files = [
        ("factory.ub", "factory: {}", SourceKind::Factory),
        ("project.ub", project, SourceKind::Project),
        ("project-lock.ub", lock, SourceKind::Lock),
        ("any.ub", STACK, SourceKind::Stack),
        ("any.ub", ECHO, SourceKind::Library),
    ];
    for (name, ..) in files {
        assert_eq!(check(name, ""), None);
        for (own_name, text, kind) in files {
            assert_eq!(check(name, text), (name == own_name).then_some(kind), "{name}: {text}");
        }
    }
    assert_eq!(check("project.ub", &project.replace("version", "indirect")), None);
    for (old, new) in
        [("version: 1", "version: 2"), ("ub,", "go,"), ("ub,", "'ub',"), ("sha256:", "")]
    {
        assert_eq!(check("project-lock.ub", &lock.replace(old, new)), None, "{new}");
    }
}
