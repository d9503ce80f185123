use gabion_lang::constraints::violations;
use gabion_lang::inputs::{Need, Sources};
use gabion_lang::program::load;
use gabion_lang::source::SourceFile;
use gabion_lang::stack::Stack;
use gabion_lang::syntax::ast::Pair;
use gabion_lang::syntax::parse;
use gabion_lang::types::read_declarations;
use gabion_lang::value::{Value, json};

use crate::memory::MemoryFiles;
use crate::support::corpus;
use crate::world::World;

fn block<'a>(pairs: &'a [Pair], name: &str) -> &'a [Pair] {
    let pair = pairs.iter().find(|pair| pair.key().is_some_and(|key| &*key.name == name));
    pair.and_then(|pair| pair.value.as_object()).unwrap_or_default()
}

/// The output of a case, or the stage at which it fails.
fn outcome(case: &serde_json::Value) -> Result<Value, &'static str> {
    let source = case["source"].as_str().unwrap();
    let file = SourceFile::new("factory.ub", source);
    let tree = parse(&file).into_result().map_err(|_| "syntax")?;
    let program = load(&mut MemoryFiles::from_iter([("factory.ub", source)]));
    let root = &program.as_ref().map_err(|_| "static")?.root;
    let body = &root.body;

    let texts = |key: &str| {
        let entries = case[key].as_object().into_iter().flatten();
        entries.map(|(name, text)| (name.clone(), text.as_str().unwrap().to_owned()))
    };
    let given: Vec<_> = texts("inputs").map(|(name, text)| format!("{name}: {text}")).collect();
    let stack = format!(
        "stack: {{ factory: {{ inputs: {{ {} }} }}, encryption: noop {{}} }}",
        given.join("\n")
    );
    let stack = Stack::read(&SourceFile::new("dev.ub", stack)).map_err(|_| "input")?;
    let variables: Vec<_> = texts("env").collect();
    let sources = Sources { stack: Some(&stack), variables: &variables, ..Sources::default() };
    let inputs = sources.resolve(root, Need::All).map_err(|_| "input")?;
    let no_providers = |_: &str, _: &str, _: &[Value]| Err("there are no providers".to_owned());
    if !violations(&body.constraints, &inputs.clone().into(), &no_providers).is_empty() {
        return Err("input");
    }

    let mut world = World::of(file, block(block(&tree.pairs, "factory"), "locals"));
    world.inputs = inputs;
    world.evaluator.evaluate(&world, &body.outputs[0].value, None).map_err(|_| "run")
}

#[test]
#[ignore = "needs the corpus"]
fn every_case_gives_its_value_or_fails_at_its_stage() {
    let mut wrong = Vec::new();
    for case in corpus("eval.jsonl") {
        let expected = json::parse(&case["value"].to_string()).unwrap();
        match outcome(&case) {
            Ok(found) if case.get("error").is_none() && found.same(&expected) => {}
            Err(stage) if case["stage"] == stage => {}
            found => wrong.push(format!("{}: {} gave {found:?}", case["name"], case["expr"])),
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
#[ignore = "needs the corpus"]
fn the_declarations_of_valid_files_are_accepted() {
    for case in corpus("check.jsonl") {
        let source = if case["valid"] == true { &case["source"] } else { &case["twin"] };
        let file = SourceFile::new("factory.ub", source.as_str().unwrap_or_default());
        let mut faults = Vec::new();
        for pair in parse(&file).file.pairs {
            let body = pair.value.as_object().unwrap_or_default();
            read_declarations(&file, block(body, "inputs"), &mut faults);
        }
        assert_eq!(faults, [], "{}", case["name"]);
    }
}
