//! A body for expressions to be evaluated in.

use std::cell::Cell;
use std::collections::HashMap;
use std::sync::Arc;

use gabion_lang::diagnostic::Diagnostic;
use gabion_lang::eval::{self, Environment, Evaluator};
use gabion_lang::source::SourceFile;
use gabion_lang::syntax::ast::{Expr, Pair};
use gabion_lang::syntax::{parse, parse_expression};
use gabion_lang::value::{Map, Value};
use gabion_lang::{Category, Name};

/// Locals from source, and inputs and resources from values. A resource's instance is under the
/// name `node/key`. Its one provider function, `p.echo`, gives back its argument.
pub struct World {
    pub file: Arc<SourceFile>,
    pub locals: HashMap<Name, Expr>,
    pub inputs: Map,
    pub resources: Map,
    pub calls: Cell<usize>,
    pub evaluator: Evaluator,
}

impl World {
    pub fn new(locals: &str) -> World {
        let file = SourceFile::new("locals.ub", locals);
        let parsed = parse(&file);
        assert_eq!(parsed.diagnostics, []);
        World::of(file, &parsed.file.pairs)
    }

    pub fn of(file: Arc<SourceFile>, locals: &[Pair]) -> World {
        let locals =
            locals.iter().map(|pair| (pair.key().unwrap().name.clone(), pair.value.clone()));
        World {
            file,
            locals: locals.collect(),
            inputs: Map::new(),
            resources: Map::new(),
            calls: Cell::new(0),
            evaluator: Evaluator::new(),
        }
    }

    pub fn evaluate(&self, text: &str) -> Result<Value, Diagnostic> {
        self.evaluator.evaluate(self, &expression(text), None)
    }

    /// Each case is an expression and either its value as displayed, or `! ` and part of its error.
    #[track_caller]
    pub fn check(&self, cases: &[(&str, &str)]) {
        let mut wrong = Vec::new();
        for (text, expected) in cases {
            match (self.evaluate(text), expected.strip_prefix("! ")) {
                (Ok(value), None) if value.to_string() == *expected => {}
                (Err(error), Some(part)) if error.message.contains(part) => {}
                (Ok(value), _) => wrong.push(format!("{text} gave {value}, not {expected}")),
                (Err(error), _) => wrong.push(format!("{text} failed: {error}, not {expected}")),
            }
        }
        assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    }
}

impl Environment for World {
    fn file(&self) -> &Arc<SourceFile> {
        &self.file
    }

    fn local(&self, name: &str) -> Option<Expr> {
        self.locals.get(name).cloned()
    }

    fn input(&self, name: &str) -> Option<Value> {
        self.inputs.get(name).cloned()
    }

    fn node(&self, category: Category, name: &str) -> Option<Value> {
        self.resources.get(name).filter(|_| category == Category::Resource).cloned()
    }

    fn instance(&self, category: Category, name: &str, key: &str) -> Option<Value> {
        self.node(category, &format!("{name}/{key}"))
    }

    fn call(&self, alias: &str, function: &str, arguments: &[Value]) -> Result<Value, String> {
        assert!(!arguments.iter().any(Value::has_unknown));
        self.calls.update(|calls| calls + 1);
        match (alias, function, arguments) {
            ("p", "echo", [argument]) => Ok(argument.revealed()),
            _ => Err(format!("refused {}", Value::from(arguments.to_vec()).revealed())),
        }
    }
}

pub fn expression(text: &str) -> Expr {
    parse_expression(&SourceFile::new("expression", text))
        .unwrap_or_else(|e| panic!("{text}: {e:?}"))
}

pub fn value(text: &str) -> Value {
    eval::constant(&SourceFile::new("value", text), &expression(text)).unwrap()
}
