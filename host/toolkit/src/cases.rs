//! Reads the file of cases that `gabion provider test` runs.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use gabion_contract::grants::Grants;
use gabion_lang::diagnostic::Diagnostic;
use gabion_lang::eval::{Environment, Evaluator};
use gabion_lang::source::{SourceFile, Span};
use gabion_lang::syntax::ast::{Expr, ExprKind, Pair};
use gabion_lang::value::{Entries, Map, Value};
use gabion_lang::{Category, LibraryPath, Name, duration, syntax};
use strum::VariantArray;

use crate::conformance::Rule;

type Result<T> = std::result::Result<T, Diagnostic>;

pub struct Cases {
    pub provider: LibraryPath,
    pub grants: Grants,
    pub cases: Vec<Case>,
    pub(super) scope: Scope,
}

/// Inputs stay expressions, because they may read the case's prerequisites.
pub struct Case {
    pub name: Name,
    pub kind: Name,
    pub(super) span: Span,
    pub(super) config: Map,
    pub(super) timeout: Option<Duration>,
    pub(super) waived: Vec<Rule>,
    pub(super) needs: Vec<Need>,
    pub(super) create: Expr,
    pub(super) update: Option<Expr>,
    pub(super) replace: Option<Expr>,
    pub(super) beside: Option<Expr>,
}

pub(super) struct Need {
    pub name: Name,
    pub kind: Name,
    pub create: Expr,
}

/// What the file's expressions can read.
#[derive(Clone)]
pub(super) struct Scope {
    pub file: Arc<SourceFile>,
    inputs: Map,
    locals: BTreeMap<Name, Expr>,
    pub resources: Map,
}

struct Entry<'a> {
    name: &'a Name,
    span: Span,
    value: &'a Expr,
}

/// An object with a fixed set of keys.
struct Block<'a> {
    span: Span,
    entries: Vec<Entry<'a>>,
}

impl Cases {
    pub fn read(file: &Arc<SourceFile>, inputs: Map) -> gabion_driver::Result<Self> {
        let tree = syntax::parse(file).into_result()?;
        let scope =
            Scope { file: file.clone(), inputs, locals: BTreeMap::new(), resources: Map::new() };
        Ok(scope.cases(&tree.pairs)?)
    }
}

impl Block<'_> {
    fn get(&self, key: &str) -> Option<&Expr> {
        self.entries.iter().find(|entry| **entry.name == *key).map(|entry| entry.value)
    }
}

impl Scope {
    fn cases(mut self, pairs: &[Pair]) -> Result<Cases> {
        let top = self.fixed(self.entries(pairs)?, Span::default(), &["test"])?;
        let keys = ["provider", "grants", "config", "locals", "cases"];
        let test = self.block(self.required(&top, "test")?, &keys)?;
        let locals = test.get("locals").map(|it| self.object(it)).transpose()?.unwrap_or_default();
        self.locals = locals.iter().map(|it| (it.name.clone(), it.value.clone())).collect();

        let written = self.required(&test, "provider")?;
        let provider = (self.text(written)?.parse::<LibraryPath>())
            .map_err(|error| self.fault(written.span(), error.to_string()))?;
        let grants = test.get("grants").map(|it| self.grants(it)).transpose()?.unwrap_or_default();
        let config = test.get("config").map(|it| self.map(it)).transpose()?.unwrap_or_default();
        let written = self.required(&test, "cases")?;
        let cases: Vec<_> = (self.object(written)?.iter())
            .map(|entry| self.case(entry, config.clone()))
            .collect::<Result<_>>()?;
        if cases.is_empty() {
            return Err(self.fault(written.span(), "there are no cases"));
        }
        Ok(Cases { provider, grants, cases, scope: self })
    }

    fn case(&self, entry: &Entry<'_>, mut config: Map) -> Result<Case> {
        let keys = [
            "kind", "config", "timeout", "waive", "needs", "create", "update", "replace", "beside",
        ];
        let block = self.block(entry.value, &keys)?;
        config.extend(block.get("config").map(|it| self.map(it)).transpose()?.unwrap_or_default());
        let timeout = block.get("timeout").map(|it| {
            duration::parse(&self.text(it)?).map_err(|why| self.fault(it.span(), why.to_string()))
        });
        let needs = block.get("needs").map(|it| self.object(it)).transpose()?.unwrap_or_default();
        let needs = needs.iter().map(|need| {
            let block = self.block(need.value, &["kind", "create"])?;
            let kind = self.text(self.required(&block, "kind")?)?;
            let create = self.required(&block, "create")?.clone();
            Ok(Need { name: need.name.clone(), kind, create })
        });
        Ok(Case {
            name: entry.name.clone(),
            kind: self.text(self.required(&block, "kind")?)?,
            span: entry.span,
            config,
            timeout: timeout.transpose()?,
            waived: block.get("waive").map(|it| self.rules(it)).transpose()?.unwrap_or_default(),
            needs: needs.collect::<Result<_>>()?,
            create: self.required(&block, "create")?.clone(),
            update: block.get("update").cloned(),
            replace: block.get("replace").cloned(),
            beside: block.get("beside").cloned(),
        })
    }

    fn grants(&self, expr: &Expr) -> Result<Grants> {
        Grants::from_value(&self.value(expr)?).map_err(|errors| {
            let messages: Vec<_> = errors.iter().map(ToString::to_string).collect();
            let mut fault = self.fault(expr.span(), messages.join("\n"));
            fault.hint = errors.into_iter().find_map(|error| error.hint);
            fault
        })
    }

    /// A rule whose breach ends a case cannot be waived, or the case would pass without being run.
    fn rules(&self, expr: &Expr) -> Result<Vec<Rule>> {
        let fatal = [Rule::Example, Rule::Call, Rule::Absent, Rule::Coexists, Rule::CleanUp];
        let rules = || Rule::VARIANTS.iter().copied().filter(|rule| !fatal.contains(rule));
        let fault = || {
            let names: Vec<_> = rules().map(|rule| rule.to_string()).collect();
            self.fault(expr.span(), format!("`waive` is a list of some of: {}", names.join(", ")))
        };
        let rule = |name: &Value| rules().find(|it| Some(it.as_ref()) == name.as_str());
        let names = self.value(expr)?;
        names.as_list().and_then(|names| names.iter().map(rule).collect()).ok_or_else(fault)
    }

    fn block<'a>(&self, expr: &'a Expr, keys: &[&str]) -> Result<Block<'a>> {
        self.fixed(self.object(expr)?, expr.span(), keys)
    }

    fn fixed<'a>(&self, entries: Vec<Entry<'a>>, span: Span, keys: &[&str]) -> Result<Block<'a>> {
        match entries.iter().find(|entry| !keys.contains(&&**entry.name)) {
            None => Ok(Block { span, entries }),
            Some(stray) => Err(self
                .fault(stray.span, format!("`{}` is not a key here", stray.name))
                .with_hint(format!("the keys are: {}", keys.join(", ")))
                .suggesting(stray.name, keys)),
        }
    }

    fn required<'a>(&self, block: &'a Block<'_>, key: &str) -> Result<&'a Expr> {
        block.get(key).ok_or_else(|| self.fault(block.span, format!("`{key}` is missing")))
    }

    fn object<'a>(&self, expr: &'a Expr) -> Result<Vec<Entry<'a>>> {
        match expr.kind() {
            ExprKind::Object(pairs) => self.entries(pairs),
            _ => Err(self.fault(expr.span(), "expected an object, written out")),
        }
    }

    fn entries<'a>(&self, pairs: &'a [Pair]) -> Result<Vec<Entry<'a>>> {
        let mut entries: Vec<Entry<'a>> = Vec::new();
        for pair in pairs {
            let key = pair.key().ok_or_else(|| self.fault(pair.span, "expected `name: value`"))?;
            if entries.iter().any(|entry| *entry.name == key.name) {
                return Err(self.fault(key.span, format!("`{}` is written twice", key.name)));
            }
            entries.push(Entry { name: &key.name, span: key.span, value: &pair.value });
        }
        Ok(entries)
    }

    fn value(&self, expr: &Expr) -> Result<Value> {
        Evaluator::new().evaluate(self, expr, None)
    }

    fn text(&self, expr: &Expr) -> Result<Name> {
        let text = self.value(expr)?.as_name().cloned();
        text.ok_or_else(|| self.fault(expr.span(), "expected a string"))
    }

    pub(super) fn map(&self, expr: &Expr) -> Result<Map> {
        let map = self.value(expr)?.as_map().map(Entries::to_map);
        map.ok_or_else(|| self.fault(expr.span(), "expected an object"))
    }

    pub(super) fn fault(&self, span: Span, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error("gabion.test.cases", message).at(&self.file, span)
    }
}

impl Environment for Scope {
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

    fn instance(&self, _: Category, _: &str, _: &str) -> Option<Value> {
        None
    }

    fn call(&self, _: &str, _: &str, _: &[Value]) -> std::result::Result<Value, String> {
        Err("a case can call only `@core` functions".to_owned())
    }
}
