//! One run finds every fault, and none that only follows from another.

use std::sync::Arc;

use gabion_lang::inputs::{Document, Need, Sources};
use gabion_lang::program::{Analysis, Detail, analyze};
use gabion_lang::source::SourceFile;
use gabion_lang::stack::Stack;
use gabion_lang::syntax::parse;

use crate::memory::MemoryFiles;
use crate::support::render;

pub const FACTORY: &str = "factory: {
  imports: { p: './p.wasm', lib: './lib' }
  inputs: {
    zone: { type: string, description: 'Where it runs' }
    sizes: { type: map(object({ gib: integer })), default: {} }
  }
  library-configs: {
    p: { retries: 3 }
  }
  locals: {
    prefix: $'app-{{ input.zone }}'
    ports: [80, 443]
    limits: { low: 1, high: 2 }
  }
  resources: {
    web: p.server {
      name: local.prefix
      ports: [for port in local.ports : port + local.limits.low]
    }
    site: lib.site {
      @for-each: input.sizes
      @depends-on: [resource.web]
      host: resource.web.id
      gib: @each.value.gib
    }
  }
  outputs: {
    url: { value: resource.site['a'].url }
    total: { value: p.sum(1, local.limits.high) }
  }
}
";

pub const LIBRARY: &str = "site: resource {
  description: 'A site'
  imports: { p: '../p.wasm' }
  library-configs: { p: {} }
  inputs: {
    host: { type: string }
    gib: { type: integer }
    label: { type: optional(string) }
  }
  constraints: [
    { kind: predicate, when: true, require: input.gib > 0 },
  ]
  resources: {
    disk: p.server { name: input.host }
  }
  outputs: {
    url: { value: resource.disk.id, description: 'Its address' }
  }
}
";

pub fn analysis(factory: &str, library: &str, detail: Detail) -> Analysis {
    let mut files = MemoryFiles::from_iter([("factory.ub", factory), ("lib/site.ub", library)]);
    files.insert_provider("./p.wasm".parse().unwrap(), Arc::new(crate::check::provider()));
    analyze(&mut files, "factory.ub", detail)
}

/// The sample, with each text replaced in the first file that has it.
pub fn edited(edits: &[(&str, &str)]) -> [String; 2] {
    let mut texts = [FACTORY, LIBRARY].map(str::to_owned);
    for (old, new) in edits {
        let text = texts.iter_mut().find(|text| text.contains(old)).expect(old);
        *text = text.replacen(old, new, 1);
    }
    texts
}

fn codes(edits: &[(&str, &str)]) -> Vec<&'static str> {
    let [factory, library] = edited(edits);
    let found = analysis(&factory, &library, Detail::Faults).diagnostics;
    let mut codes: Vec<_> = found.iter().map(|fault| &fault.code["gabion.".len()..]).collect();
    codes.sort();
    codes
}

/// A fault of each later phase, in both files.
const OTHERS: [(&str, &str); 5] = [
    ("retries: 3", "retries: 'x'"),
    ("p.sum(1,", "p.sum(local.none,"),
    ("    total:", "    more: { value: resource.web.nope }\n    total:"),
    ("    site: lib", "    odd: p.nothing {}\n    bare: p.server {}\n    site: lib"),
    ("name: input.host", "name: 1"),
];
const OTHER_CODES: [&str; 6] = [
    "name.missing-argument",
    "name.undeclared",
    "name.unknown-kind",
    "type.mismatch",
    "type.mismatch",
    "type.unknown-field",
];

#[test]
fn a_fault_is_reported_once_and_hides_no_other() {
    assert_eq!(codes(&[]), [""; 0]);
    assert_eq!(codes(&OTHERS), OTHER_CODES);
    let mut wrong = Vec::new();
    for (old, new, code) in [
        ("[80, 443]", "[80 443]", "syntax.unexpected"),
        ("[80, 443]", "[80, 443", "syntax.unexpected"),
        ("[80, 443]", "true ? [1] : [2]", "syntax.unexpected"),
        ("[80, 443]", "8000-8080", "syntax.unspaced-arithmetic"),
        ("$'app-{{ input.zone }}'", "https://example.com", "syntax.unexpected"),
        ("$'app-{{ input.zone }}'", "\"app\"", "syntax.double-quote"),
        ("$'app-{{ input.zone }}'", "'app", "syntax.unclosed-string"),
        ("prefix:", "pre_fix:", "syntax.name"),
        ("prefix:", "prefix =", "syntax.unexpected"),
        ("prefix:", "'prefix':", "shape.key"),
        ("high: 2 }", "high: 2", "syntax.unclosed"),
        ("high: 2 }", "high: 2 } }", "syntax.unexpected"),
        ("high: 2 }\n  }", "high: 2 }", "syntax.unclosed"),
        ("high) }\n  }\n}", "high) }\n  }", "syntax.unclosed"),
        ("high) }\n  }\n}", "high) }\n  }\n}\n}", "syntax.unexpected"),
        ("  locals: {", "  // mine\n  locals: {", "syntax.comment"),
        ("  locals: {", "  local: {", "shape.unknown-key"),
        ("  locals: {", "  locals {", "shape.selector"),
        ("factory: {", "factory {", "shape.file-kind"),
        ("name: local.prefix", "name: local.", "syntax.unexpected"),
        ("name: local.prefix", "'name': local.prefix", "shape.key"),
        ("name: local.prefix", "name: 'a', @timeout: 1", "shape.literal"),
        ("'./lib'", "\"./lib\"", "syntax.double-quote"),
        ("'./lib'", "lib", "shape.literal"),
        ("type: string,", "type: strin,", "declaration.type"),
        ("@for-each", "@for-eahc", "shape.unknown-key"),
        ("@for-each", "@foreach", "shape.unknown-key"),
        ("@for-each", "for-each", "name.unknown-argument"),
        ("site: lib.site", "site: site", "shape.node"),
        ("lib.site", "lib.sight", "name.unknown-kind"),
        ("optional(string)", "optinal(string)", "declaration.type"),
        ("optional(string)", "string, defualt: ''", "declaration.shape"),
        ("gib: { type: integer }", "gib { type: integer }", "declaration.shape"),
        ("gib: { type: integer }", "gib: { type: integer ! }", "syntax.unexpected"),
        ("value: resource.disk.id", "vaule: resource.disk.id", "shape.unknown-key"),
        ("value: resource.disk.id", "value: resource.disk.id +", "syntax.unexpected"),
        ("Its address' }", "Its address'", "syntax.unclosed"),
        ("'A site'", "'A site' typo: 1", "shape.unknown-key"),
    ] {
        let (alone, together) =
            (codes(&[(old, new)]), codes(&[&OTHERS[..], &[(old, new)]].concat()));
        let mut all = [&OTHER_CODES[..], &[code]].concat();
        if old == "'./lib'" {
            // A faulty import names no library, so the mismatch in that file is not part of the program.
            all.remove(all.iter().position(|code| *code == "type.mismatch").unwrap());
        }
        all.sort();
        if alone != [code] || together != all {
            wrong.push(format!("{new}: {alone:?}, and {together:?}"));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_call_is_checked_against_a_composite_that_has_faults() {
    let call = [("gib: @each.value.gib", "gib: 'x', extra: 1"), ("['a'].url", "['a'].nope")];
    for (fault, code) in [
        (("disk: p.server", "disk: p.nothing"), "name.unknown-kind"),
        (("name: input.host", "name: input.host +"), "syntax.unexpected"),
        (("'A site'", "1"), "shape.literal"),
    ] {
        let mut expected =
            vec![code, "name.unknown-argument", "type.mismatch", "type.unknown-field"];
        expected.sort();
        assert_eq!(codes(&[call[0], call[1], fault]), expected);
    }
    let broken = ("gib: @each.value.gib", "gib: 0");
    assert_eq!(codes(&[broken, ("'A site'", "1")]), ["constraint.violated", "shape.literal"]);
    assert_eq!(
        codes(&[("gib: @each.value.gib", "gib: 1"), ("input.gib >", "input.gob >")]),
        ["name.undeclared"]
    );
}

/// A slip that changes a name also makes a true fault of names, so these leave every word whole.
#[test]
fn no_slip_of_syntax_draws_a_fault_of_another_kind() {
    let (mut slips, mut noisy) = (0, Vec::new());
    for (index, text) in [FACTORY, LIBRARY].into_iter().enumerate() {
        for (at, _) in text.match_indices(|it: char| "{}[]():,' \n".contains(it)) {
            let (before, after) = text.split_at(at);
            let added = ["{", "}", "[", "]", "(", "'", "\"", ";", " ?"]
                .map(|it| format!("{before}{it}{after}"));
            for slip in added.into_iter().chain([format!("{before}{}", &after[1..])]) {
                let syntax = parse(&SourceFile::new("slip", &*slip)).diagnostics.len();
                if syntax > 0 {
                    let texts = if index == 0 { [&*slip, LIBRARY] } else { [FACTORY, &*slip] };
                    let found = analysis(texts[0], texts[1], Detail::Faults).diagnostics;
                    let line = slip[before.rfind('\n').map_or(0, |it| it + 1)..].lines().next();
                    noisy.extend(
                        (found.len() != syntax).then(|| format!("{line:?}\n{}", render(&found))),
                    );
                    slips += 1;
                }
            }
        }
    }
    assert!(slips > 3000 && noisy.is_empty(), "{} of {slips}:\n{}", noisy.len(), noisy.concat());
}

fn input_faults(edits: &[(&str, &str)], stack: &str, assignment: &[String]) -> String {
    let [factory, library] = edited(edits);
    let root = analysis(&factory, &library, Detail::Faults).factory().unwrap();
    let (stack, mut faults) =
        Stack::analyze(&SourceFile::new("dev.ub", format!("stack: {{ {stack} }}")));
    let sources = Sources { stack: stack.as_ref(), assignments: assignment, ..Sources::default() };
    faults.extend(sources.resolve(&root, Need::All).err().unwrap_or_default());
    faults.iter().map(|fault| format!("{fault}\n")).collect()
}

#[test]
fn inputs_are_checked_whatever_else_is_wrong() {
    let stack = "factory: { inputs: { zone: 1, sizes: local.no } } typo: 1, encryption: nope {}";
    insta::assert_snapshot!(input_faults(&[("[80, 443]", "[80 443]")], stack, &[]), @"
    `local.no` is not declared
    `typo` is not a key of a stack
    there is no encrypter `nope`
    `zone` must be of type `string`, but is an integer
    ");
    let given = "factory: { inputs: { zone: 'a' } } encryption: noop {}";
    assert_eq!(input_faults(&[("  inputs: {", "  input: {")], given, &[]), "");
    assert_eq!(input_faults(&[("default: {}", "default: input.zone")], given, &[]), "");
    let misplaced = "inputs: { zone: 'a' } encryption: noop {}";
    assert_eq!(input_faults(&[], misplaced, &[]), "`inputs` is not a key of a stack\n");
}

#[test]
fn a_faulty_factory_gives_no_input_away() {
    let edit = ("type: string,", "type: string, max-length: 2, sensitive: true,");
    let said = input_faults(&[edit], "encryption: noop {}", &["zone=hunter2".into()]);
    assert!(said.contains("at most 2") && !said.contains("hunter2"), "{said}");
}

#[test]
fn misplaced_inputs_give_no_file_away() {
    let factory = "factory: {}\ninputs: { password: { type: string, @sensitive: true } }";
    let root = analysis(factory, LIBRARY, Detail::Faults).factory().unwrap();
    for (name, text) in [("in.json", r#"{"password": HUNTER}"#), ("in.yaml", "{password:HUNTER}")] {
        let documents = &[Document { name: name.into(), bytes: text.into() }];
        let faults = Sources { documents, ..Sources::default() }.resolve(&root, Need::All);
        let said = render(&faults.unwrap_err());
        assert!(!said.contains("HUNTER"), "{said}");
    }
}

#[test]
fn a_misspelt_key_of_a_stack_hides_no_other_fault() {
    let stack = "paralelism: 2, estate: 1 / 0, state: local {}, encryption: noop {} # zone path";
    let said = input_faults(&[], &format!("{stack}\n"), &[]);
    assert_eq!(said.lines().count(), 4, "{said}");
    let lost = "locls: { a: 'x' }, factory: { inputs: { zone: local.a } }, encryption: noop {}";
    assert_eq!(input_faults(&[], lost, &[]), "`locls` is not a key of a stack\n");
}
