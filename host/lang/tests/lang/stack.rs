use gabion_lang::diagnostic::Diagnostic;
use gabion_lang::source::SourceFile;
use gabion_lang::stack::Stack;
use gabion_lang::value::Value;

use crate::support::{corpus, lines, render};

fn read(body: &str) -> Result<Stack, Vec<Diagnostic>> {
    Stack::read(&SourceFile::new("dev.ub", format!("stack: {{{body}}}")))
}

#[test]
fn a_stack_is_evaluated_with_its_locals() {
    let stack = read(
        "locals: { dir: $'out/{{ local.stage }}', stage: 'dev', unused: 1 / 0 }
        factory: { name: 'web', inputs: { sizes: [for n in [1, 2] : n * 2] } }
        state: local { path: local.dir }
        encryption: key-file { path: null }
        parallelism: 2 + 2
        estate: $'web-{{ local.stage }}'
        grants: { 'gabion:std': { write: [local.dir] } }",
    )
    .unwrap();
    assert_eq!(
        (stack.factory_name.as_deref(), stack.estate.as_deref()),
        (Some("web"), Some("web-dev"))
    );
    assert_eq!(stack.file.slice(stack.input_spans["sizes"]), "sizes");
    assert_eq!(Value::from(stack.inputs).to_string(), "{ sizes: [2, 4] }");
    assert_eq!(stack.state.unwrap().fields["path"].as_str(), Some("out/dev"));
    assert_eq!((&*stack.encryption.name, stack.encryption.fields.len()), ("key-file", 0));
    assert_eq!(stack.parallelism.unwrap().get(), 4);
    assert_eq!(stack.grants.unwrap().0.to_string(), "{ 'gabion:std': { write: ['out/dev'] } }");
}

#[test]
fn the_factory_name_is_one_path_segment() {
    let name = |factory: &str| {
        read(&format!("encryption: noop {{}} factory: {{ {factory} }}"))
            .map(|stack| stack.factory_name)
            .ok()
    };
    assert_eq!(name(""), Some(None));
    assert_eq!(
        name("pin: { library-path: 'example.com/infra//web' }"),
        Some(Some("web".to_owned()))
    );
    assert_eq!(
        name("name: 'own', pin: { library-path: 'example.com/web' }"),
        Some(Some("own".to_owned()))
    );
    for bad in [
        "name: '..'",
        "name: 'a/b'",
        r"name: 'a\\b'",
        "name: ''",
        "name: 1",
        "pin: { library-path: 'a/..' }",
    ] {
        assert_eq!(name(bad), None, "{bad}");
    }
}

#[test]
fn static_faults() {
    let errors = read(
        "
inputs: { a: 1 }
locals: { a: local.a }
factory: { inputs: { a: input.x, b: @core.range(1), c: word }, pin: { library-path: local.a } }
state: { path: 'state' }
parallelism: local.a",
    );
    insta::assert_snapshot!(render(&errors.unwrap_err()));
}

#[test]
fn faults_of_values() {
    let bodies = [
        "state: gcs { bucket: 'b' }, encryption: keyfile {}",
        "state: s3 { use-path-style: true }, encryption: env-key { env: 'KEY' }",
        "state: local { path: 1 }, encryption: noop {}, parallelism: 0, estate: 'Web', grants: []",
        "encryption: noop {}, locals: { a: 1 / 0 }, factory: { inputs: { a: local.a, b: local.a } }",
    ];
    insta::assert_snapshot!(bodies.map(|body| render(&read(body).unwrap_err())).join("\n"));
}

#[test]
fn a_stack_cannot_take_a_reserved_name() {
    let errors =
        Stack::read(&SourceFile::new("stacks/project.ub", "stack: { encryption: noop {} }"))
            .unwrap_err();
    assert_eq!(errors[0].code, "gabion.shape.file-kind");
}

#[test]
#[ignore = "needs the corpus"]
fn invalid_stacks_of_the_corpus_are_refused_on_the_right_line() {
    for case in corpus("check.jsonl") {
        let name = case["file"].as_str().unwrap();
        if case["valid"] == false && name.starts_with("stack") {
            let errors = Stack::check(&SourceFile::new(name, case["source"].as_str().unwrap()))
                .err()
                .unwrap_or_default();
            let on_line =
                case["line"].as_u64().is_none_or(|line| lines(&errors).contains(&(line as usize)));
            assert!(!errors.is_empty() && on_line, "{}\n{}", case["name"], render(&errors));
        }
    }
}
