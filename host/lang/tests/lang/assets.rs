use std::sync::Arc;

use gabion_lang::Category;
use gabion_lang::assets::Asset;
use gabion_lang::eval::{Environment, Evaluator};
use gabion_lang::program::{FileInfo, FileKind, Program, load};
use gabion_lang::source::SourceFile;
use gabion_lang::syntax::ast::Expr;
use gabion_lang::value::{Data, Value};

use crate::memory::MemoryFiles;
use crate::world::expression;

fn project(body: &str) -> MemoryFiles {
    let mut files =
        MemoryFiles::from_iter([("tree/.a", "abc"), ("tree/sub/b", ""), ("tree/sub-c", "c")]);
    files.insert_with("tree/run", FileInfo { kind: FileKind::File, mode: 0o610 }, "#!");
    files.insert("factory.ub", format!("factory: {{ {body} }}"));
    files
}

struct Loaded(Program);

impl Loaded {
    fn new(mut files: MemoryFiles) -> Loaded {
        Loaded(load(&mut files).unwrap())
    }

    fn value(&self, text: &str) -> Value {
        Evaluator::new().evaluate(self, &expression(text), None).unwrap()
    }
}

impl Environment for Loaded {
    fn file(&self) -> &Arc<SourceFile> {
        &self.0.root.body.file
    }

    fn local(&self, _: &str) -> Option<Expr> {
        None
    }

    fn input(&self, _: &str) -> Option<Value> {
        None
    }

    fn asset(&self, name: &str) -> Option<&Asset> {
        self.0.root.assets.get(name).map(|asset| &**asset)
    }

    fn node(&self, _: Category, _: &str) -> Option<Value> {
        None
    }

    fn instance(&self, _: Category, _: &str, _: &str) -> Option<Value> {
        None
    }

    fn call(&self, alias: &str, _: &str, _: &[Value]) -> Result<Value, String> {
        Err(format!("`{alias}` is not imported"))
    }
}

const TREE: &str = "assets: { tree: './tree', file: 'tree/sub/../.a' }";

fn faults(mut files: MemoryFiles) -> Vec<String> {
    load(&mut files).unwrap_err().into_iter().map(|fault| fault.message.clone()).collect()
}

#[test]
fn attributes_describe_what_was_captured() {
    let loaded = Loaded::new(project(TREE));
    let abc = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
    assert_eq!(loaded.value("asset.file.content-sha256"), abc.into());
    assert_eq!(loaded.value("asset.tree['.a'].content"), Value::bytes(*b"abc"));
    let modes = loaded.value("[asset.tree.mode, asset.tree['run'].mode, asset.file.mode]");
    assert_eq!(modes.to_string(), "['0755', '0755', '0644']");
    let path = format!("/.gabion/assets/{}/tree/sub/b", loaded.0.root.assets["tree"].digest());
    assert_eq!(loaded.value("asset.tree['sub/b'].path"), Value::asset_path(path.as_str()));
    assert!(loaded.value("asset.tree['sub/b'].path").same(&path.into()));
    let whole = loaded.value("asset.file");
    assert_eq!(whole.as_map().unwrap().get("content-sha256"), Some(&abc.into()));
}

#[test]
fn the_zip_of_a_directory_is_pinned() {
    let loaded = Loaded::new(project(TREE));
    let Data::Bytes(zip) = loaded.value("asset.tree.content").data().clone() else { panic!() };
    assert!(zip.starts_with(b"PK\x03\x04"));
    assert_eq!(
        loaded.value("asset.tree.content-sha256").as_str(),
        Some("592978110cfa6ec49bba7e2563d7c0c1a5f281bfc0306816a1b81ab26aa86df7")
    );

    let mut alone = MemoryFiles::from_iter([("other/b", "")]);
    alone.insert("factory.ub", "factory: { assets: { a: './other' } }");
    let alone = Loaded::new(alone).value("asset.a.content");
    assert_eq!(loaded.value("asset.tree['sub'].content"), alone);
}

#[test]
fn a_zip_counts_more_entries_than_sixteen_bits_hold() {
    let mut files: MemoryFiles = (0..66_000).map(|n| (format!("many/{n}"), "")).collect();
    files.insert("factory.ub", "factory: { assets: { a: './many' } }");
    let Data::Bytes(zip) = Loaded::new(files).value("asset.a.content").data().clone() else {
        panic!()
    };
    let ending = &zip[zip.len() - 98..];
    assert!(ending.starts_with(b"PK\x06\x06"));
    assert_eq!(ending[32..40], 66_000u64.to_le_bytes());
}

#[test]
fn only_content_names_and_the_execute_bit_change_the_revision() {
    let with = |path: &str, mode, content: &str| {
        let mut files = project(TREE);
        files.insert_with(path, FileInfo { kind: FileKind::File, mode }, content);
        let loaded = Loaded::new(files);
        (loaded.0.source_digest(), loaded.value("asset.tree.path"))
    };
    let original = with("tree/sub-c", 0o644, "c");
    assert_eq!(with("tree/sub-c", 0o600, "c"), original);
    assert_eq!(with("unrelated", 0o644, "c"), original);
    for changed in
        [with("tree/sub-c", 0o744, "c"), with("tree/sub-c", 0o644, "d"), with("tree/d", 0o644, "")]
    {
        assert!(changed.0 != original.0 && changed.1 != original.1);
    }
}

#[test]
fn every_entry_that_cannot_be_captured_is_named() {
    let mut files = project("assets: { tree: './tree', through: './tree/link/../.a' }");
    files.insert_with("tree/link", FileInfo { kind: FileKind::Link, mode: 0o777 }, "");
    files.insert_with("tree/pipe", FileInfo { kind: FileKind::Special, mode: 0o644 }, "");
    files.insert_with("tree/sub/b", FileInfo { kind: FileKind::File, mode: 0o4755 }, "");
    assert_eq!(
        faults(files),
        [
            "'./tree/link' is a symbolic link",
            "'./tree/pipe' is neither a file nor a directory",
            "'./tree/sub/b' has a setuid, setgid or sticky bit",
            "'./tree/link' is a link or a file",
        ]
    );
}

#[test]
fn a_bad_path_is_one_fault_however_often_it_is_read() {
    let deep = format!("deep/{}x", "d/".repeat(300));
    for (path, expected) in [
        ("", "needs a path"),
        ("/tree", "cannot be absolute"),
        ("tree\\\\run", "cannot hold `\\`"),
        ("../tree", "outside the project"),
        ("./tre", "does not exist"),
        ("./deep", "limit of 256 levels"),
    ] {
        let mut files =
            project(&format!("assets: {{ a: '{path}' }} locals: {{ x: asset.a['q'].path }}"));
        files.insert(deep.as_str(), "");
        let faults = faults(files);
        assert!(matches!(&*faults, [only] if only.contains(expected)), "{path}: {faults:?}");
    }
}

#[test]
fn a_bad_reference_is_one_fault() {
    for (reference, expected) in [
        ("asset.tree.sub", "no attribute `sub`"),
        ("asset.tree?.path", "takes no `?.`"),
        ("asset.tree[*].path", "not a list"),
        ("asset.tree[*]", "cannot end in"),
        ("asset.tree[0]", "string literal"),
        ("asset.tree['sub/']", "no empty"),
        ("asset.tree['../tree']", "no empty"),
        ("asset.tree['sub']['b']", "only one entry"),
        ("asset.tree.path.mode", "nothing can follow"),
        ("asset.tree['sub/c'].path", "no entry 'sub/c'"),
        ("asset.file['a'].path", "no entry 'a'"),
    ] {
        let faults = faults(project(&format!("{TREE} locals: {{ x: {reference} }}")));
        assert!(matches!(&*faults, [only] if only.contains(expected)), "{reference}: {faults:?}");
    }
}

#[test]
fn a_composite_captures_from_its_own_directory_anywhere_in_the_project() {
    let mut files = project("imports: { lib: './lib' } data-sources: { a: lib.page {} }");
    let library = "page: data-source { assets: { a: './a', b: '../../b' } outputs: { x: { value: asset.a.mode } } }";
    for (path, text) in [("lib/lib.ub", library), ("lib/a", ""), ("../b", "")] {
        files.insert(path, text);
    }
    assert_eq!(faults(files.clone()), ["this asset lies outside the project"]);
    files.insert("../project.ub", "project: {}");
    let program = load(&mut files).unwrap();
    let sources: Vec<_> = program.assets().iter().map(|asset| asset.source()).collect();
    assert_eq!(sources, ["../b", "lib/a"]);
}
