//! No input makes the parser, the checker or the evaluator panic, hang or overflow the stack.

use gabion_lang::eval::constant;
use gabion_lang::program::check_file;
use gabion_lang::source::SourceFile;
use gabion_lang::syntax::{MAX_NESTING, parse_expression};
use gabion_lang::value::Value;

use crate::format::NESTINGS;
use crate::generate;
use crate::memory::MemoryFiles;
use crate::support::{corpus, on_small_stack};
use crate::world::{World, value};

fn factory(value: &str) -> String {
    format!(
        "factory: {{
  inputs: {{ a: {{ type: optional(list(object({{ b: integer }}))), default: [{{ b: 1 }}] }} }}
  locals: {{ a: [1, 2.5], b: {{ for i, x in local.a : $'{{{{ i }}}}' => x }} }}
  outputs: {{ v: {{ value: {value} }} }}
}}"
    )
}

fn loads(factory: &str) -> bool {
    is_accepted(MemoryFiles::default(), "factory.ub", factory)
}

/// A refusal must come with errors, and they must point into their files.
fn is_accepted(mut files: MemoryFiles, path: &str, source: &str) -> bool {
    files.insert(path, source);
    let Err(faults) = check_file(&mut files, path) else {
        return true;
    };
    assert!(!faults.is_empty(), "{source}");
    for (file, span) in faults.iter().filter_map(|fault| fault.file.as_ref().zip(fault.span)) {
        assert!(file.text().get(span.range()).is_some(), "{span:?} is outside\n{source}");
    }
    false
}

/// The evaluator gets values that the checker would refuse, too.
fn evaluate(text: &str) -> Option<Value> {
    let expr = parse_expression(&SourceFile::new("value", text)).ok()?;
    let mut world = World::new("a: [1, 2.5]");
    world.inputs.insert("a".into(), value("[{ b: 1 }]"));
    world.evaluator.evaluate(&world, &expr, None).ok()
}

#[test]
fn generated_and_mutated_values_give_a_result_or_an_error() {
    on_small_stack(|| {
        let (mut accepted, mut evaluated) = (0, 0);
        for seed in 0..1000 {
            let text = generate::value(seed);
            let mutant = generate::mutated(&text, seed);
            accepted += usize::from(loads(&factory(&text)));
            loads(&generate::mutated(&factory(&text), seed));
            evaluated += [text, mutant].iter().filter_map(|text| evaluate(text)).count();
        }
        assert!((100..900).contains(&accepted), "{accepted} were accepted");
        assert!((100..1800).contains(&evaluated), "{evaluated} had a value");
    });
}

#[test]
#[ignore = "needs the corpus"]
fn mutated_files_of_the_corpus_are_accepted_or_given_errors() {
    on_small_stack(|| {
        for (seed, case) in (0..).zip([corpus("check.jsonl"), corpus("eval.jsonl")].concat()) {
            let others = case["files"].as_object().into_iter().flatten();
            let files = others.map(|(path, text)| (path, text.as_str().unwrap())).collect();
            let mutant = generate::mutated(case["source"].as_str().unwrap(), seed);
            is_accepted(files, case["file"].as_str().unwrap_or("factory.ub"), &mutant);
        }
    });
}

#[test]
fn every_form_nests_up_to_the_limit_and_is_refused_far_beyond() {
    on_small_stack(|| {
        for (open, close) in NESTINGS {
            let nested = |depth| format!("{}true{}", open.repeat(depth), close.repeat(depth));
            // The factory itself takes three levels.
            let deepest = nested(MAX_NESTING - 3);
            loads(&factory(&deepest));
            let file = SourceFile::new("value", deepest);
            _ = constant(&file, &parse_expression(&file).unwrap());
            assert!(!loads(&factory(&nested(20_000))), "{open}");
        }
    });
}
