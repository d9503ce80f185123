//! The checks on expressions that need neither types nor providers: literal keys, and that every
//! name is declared and in scope.

use std::collections::HashSet;

use crate::body::{Body, NodeRef};
use crate::constraints::{Constraint, Rule};
use crate::diagnostic::{Diagnostic, Fix};
use crate::eval::functions;
use crate::references::{Bindings, ROOTS, Target, walk};
use crate::shape::{Reader, Seen};
use crate::source::Span;
use crate::syntax::ast::{Call, Comprehension, Expr, ExprKind, KeyForm, Pair, Path};
use crate::syntax::ast::{Step, StepKind};
use crate::syntax::is_name;
use crate::{Category, Name};

pub(crate) struct Names<'a> {
    reader: &'a mut Reader,
    body: &'a Body,
    /// What the loops around a constraint's expression bind.
    loops: HashSet<Name>,
}

/// Where an expression stands, which decides what it may read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Place {
    Body,
    /// In a node with `@for-each`, other than in that key.
    Instance,
    /// In a predicate, which reads only inputs and the names that its loops bind.
    Constraint,
    Stack,
    /// In a stack file, where not even locals are visible.
    Constant,
}

impl<'a> Names<'a> {
    pub fn new(reader: &'a mut Reader, body: &'a Body) -> Names<'a> {
        Names { reader, body, loops: HashSet::new() }
    }

    pub fn check_body(&mut self) {
        let body = self.body;
        for (expr, place) in expressions(body).filter(|(_, place)| *place != Place::Constraint) {
            self.check(expr, place);
        }
        for constraint in &body.constraints {
            self.check_constraint(constraint);
        }
        for config in &body.configs {
            self.alias(&config.alias, config.span);
        }
        for node in &body.nodes {
            self.alias(&node.alias, node.selector_span);
        }
        for NodeRef { category, name, span, .. } in
            body.nodes.iter().flat_map(|node| &node.depends_on).chain(body.receiving_nodes())
        {
            self.target(&Target::Node(*category, name.clone()), *span);
        }
    }

    pub fn check_constraint(&mut self, constraint: &Constraint) {
        match &constraint.rule {
            Rule::Fields { fields, .. } => {
                for field in fields {
                    self.target(&Target::Input(field.input.clone()), field.span);
                }
            }
            Rule::Predicate(predicate) => {
                for (name, source) in &predicate.loops {
                    self.check(source, Place::Constraint);
                    self.loops.insert(name.clone());
                }
                self.check(&predicate.when, Place::Constraint);
                self.check(&predicate.require, Place::Constraint);
                self.loops.clear();
            }
        }
    }

    pub fn check(&mut self, expr: &Expr, place: Place) {
        walk(expr, &mut |expr, bindings| match expr.kind() {
            ExprKind::Object(pairs) => self.object(pairs),
            ExprKind::Comprehension(comprehension) => self.comprehension(comprehension, bindings),
            ExprKind::Call(call) => self.call(call, place),
            ExprKind::Path(path) => self.path(path, place, bindings),
            ExprKind::Steps { steps, .. } => self.last_step(steps),
            _ => {}
        });
    }

    fn object(&mut self, pairs: &[Pair]) {
        let mut seen = Seen::default();
        for pair in pairs {
            match pair.key() {
                None => self.reader.stray_selector(pair),
                Some(key) if key.form == KeyForm::Dotted => {
                    let key_text = if self.reader.file.is_private() { "a.b" } else { &key.name };
                    let hint = format!(
                        "nest objects, or write '{key_text}' in quotes for one key with dots"
                    );
                    self.reader.error(
                        "gabion.shape.key",
                        key.span,
                        "a key cannot be a dotted path",
                        hint,
                    );
                }
                Some(key) => _ = seen.is_first(self.reader, &key.name, key.span),
            }
        }
    }

    fn comprehension(&mut self, comprehension: &Comprehension, outer: &Bindings<'_>) {
        let mut previous = None;
        for binding in comprehension.bindings() {
            if outer.contains(&binding.name) || previous == Some(&binding.name) {
                let message = format!("`{}` is already bound here", binding.name);
                self.reader.error(
                    "gabion.name.rebound",
                    binding.span,
                    message,
                    "choose another name",
                );
            }
            previous = Some(&binding.name);
        }
    }

    fn call(&mut self, call: &Call, place: Place) {
        let function = &call.function;
        match &call.qualifier {
            _ if matches!(place, Place::Stack | Place::Constant) => {
                let hint = "pass plain values as inputs, and compute in the factory's `locals`";
                self.reader.error(
                    "gabion.name.not-static",
                    function.span,
                    "a stack file cannot call functions",
                    hint,
                );
            }
            None => {
                let message =
                    format!("the call of `{}` does not say whose function it is", function.name);
                let intended = functions::intended(&function.name);
                let hint = match intended {
                    Some(intended) => format!("write `@core.{intended}(…)`"),
                    None => "write `@core.name(…)` or `alias.name(…)`".to_owned(),
                };
                self.reader.error("gabion.name.unqualified-call", function.span, message, hint);
                self.reader
                    .offer(intended.map(|it| Fix::replace(&*function.name, format!("@core.{it}"))));
            }
            Some(_) if call.is_core() => {
                match functions::find(&function.name, call.arguments.len()) {
                    Ok(found) => {
                        for fault in functions::literal_faults(&self.reader.file, found, call) {
                            self.reader.report(fault.span.unwrap_or(function.span), fault);
                        }
                    }
                    Err(diagnostic) => self.reader.report(function.span, diagnostic),
                }
            }
            Some(qualifier) => self.alias(&qualifier.name, qualifier.span),
        }
    }

    fn alias(&mut self, alias: &str, span: Span) {
        if self.body.import_index(alias).is_none() && !self.body.lost.hides(alias) {
            let pair = format!("{alias}: 'gabion:{alias}'");
            let (hint, fix) = match alias {
                "core" => {
                    ("the built-in functions are `@core.name(…)`".into(), Some(Fix::Prefix("@")))
                }
                "std" | "aws" => (
                    format!("add `imports: {{ {pair} }}`"),
                    Some(Fix::Declare { blocks: &["imports"], pair }),
                ),
                _ => ("declare it under `imports`".to_owned(), None),
            };
            let diagnostic = Diagnostic::error(
                "gabion.name.unknown-alias",
                format!("`{alias}` is not imported"),
            )
            .with_hint(hint)
            .with_fixes(fix);
            self.reader.unknown(
                span,
                diagnostic,
                alias,
                self.body.imports.iter().map(|import| &import.alias),
            );
        }
    }

    fn last_step(&mut self, steps: &[Step]) {
        if let Some(last) = steps.last().filter(|last| matches!(last.kind, StepKind::Splat)) {
            let hint = "say what to read from each element, as in `xs[*].id`, or remove it";
            self.reader.error("gabion.name.path", last.span, "a path cannot end in `[*]`", hint);
        }
    }

    fn path(&mut self, path: &Path, place: Place, bindings: &Bindings<'_>) {
        self.last_step(&path.steps);
        let root = &*path.root.name;
        // The stack checks its own links.
        if bindings.contains(root) || place == Place::Stack && root == "upstream" {
            return;
        }
        let is_item = root == "@each" || self.loops.contains(root);
        if !is_item && !ROOTS.contains(&root) {
            return self.free_name(path, place, bindings);
        }
        if place == Place::Constraint && !is_item && root != "input" {
            let message = format!("a constraint cannot read `{root}`");
            let hint = "it is checked before anything else is computed, so it reads only inputs";
            return self.reader.error("gabion.constraint.reads", path.root.span, message, hint);
        }
        if place == Place::Constant || place == Place::Stack && root != "local" {
            let hint = if place == Place::Stack {
                "it can read only its own `locals`, and `upstream`"
            } else {
                "write a number"
            };
            let message = format!("a stack file cannot read `{root}` here");
            return self.reader.error("gabion.name.not-static", path.root.span, message, hint);
        }
        let span = path.steps.first().map_or(path.root.span, |step| path.root.span.to(step.span));
        match path.steps.first().map(|step| &step.kind) {
            Some(StepKind::OptionalField(_)) => {
                self.reader.error(
                    "gabion.name.path",
                    span,
                    format!("`{root}` is never null, so it takes no `?.`"),
                    "write `.`",
                );
                self.reader.offer([Fix::replace("?.", ".")]);
            }
            _ if is_item => self.each(path, place, span),
            first => match Target::of(path)
                .filter(|_| root != "asset" || matches!(first, Some(StepKind::Field(_))))
            {
                Some(target) => self.target(&target, span),
                // Inputs are all there from the start, so choosing one late hides no dependency.
                None if root == "input" && matches!(first, Some(StepKind::Index(_))) => {}
                None => {
                    let hint = format!(
                        "write `{root}.name`; to choose at run time, put the candidates in an object in `locals`"
                    );
                    self.reader.error(
                        "gabion.name.path",
                        span,
                        format!("`{root}` must be followed by a name"),
                        hint,
                    );
                }
            },
        }
    }

    fn each(&mut self, path: &Path, place: Place, span: Span) {
        let root = &path.root.name;
        if place != Place::Instance && !self.loops.contains(root) {
            let hint = if place == Place::Constraint {
                "it is bound in `when` and `require` by a `@for-each` that is not a chain"
            } else {
                "it is bound in a node that has `@for-each`, except in that key itself"
            };
            self.reader.error("gabion.name.each", span, "`@each` is not available here", hint);
        } else if !path
            .steps
            .first()
            .and_then(|step| step.name())
            .is_some_and(|name| matches!(&**name, "key" | "value"))
        {
            self.reader.error(
                "gabion.name.each",
                span,
                format!("`{root}` has only a key and a value"),
                format!("write `{root}.key` or `{root}.value`"),
            );
        }
    }

    fn free_name(&mut self, path: &Path, place: Place, bindings: &Bindings<'_>) {
        let name = &path.root.name;
        let hint = match &**name {
            "var" => "an input is read as `input.name`".to_owned(),
            "data" => "a data source is read as `data-source.name`".to_owned(),
            "upstream" => "a stack file reads its links, and hands their outputs on in `factory.inputs`".to_owned(),
            "env" => "the variable `UB_INPUT_name` sets the input `name`; no other can be read".to_owned(),
            "yes" | "no" | "on" | "off" => format!("write `true` or `false`, or for text '{name}' in quotes"),
            "None" | "none" | "nil" => format!("write `null`, or for text '{name}' in quotes"),
            "@core" => "`@core` only qualifies a call: `@core.name(…)`".to_owned(),
            _ if place == Place::Constraint && path.root.is_meta() => {
                "a level of `@for-each` binds its name for the later levels, `when` and `require`".to_owned()
            }
            _ => match self.declared_as(name) {
                Some(target) => format!("did you mean `{target}`?"),
                None if self.reader.file.is_private() => "text needs single quotes, and a local is read as `local.name`".to_owned(),
                None if path.steps.is_empty() => format!("for text, write '{name}' in quotes"),
                None => "a reference starts with `input`, `local`, `resource`, `data-source` or `action`".to_owned(),
            },
        };
        let diagnostic = Diagnostic::error(
            "gabion.name.unknown",
            match self.reader.file.is_private() {
                true => "this name means nothing here".to_owned(),
                false => format!("the name `{name}` means nothing here"),
            },
        )
        .with_hint(hint)
        .with_fixes(self.fixes_of_free_name(path));
        let words: &[&str] = match place {
            _ if path.steps.is_empty() => &["true", "false", "null"],
            Place::Body | Place::Instance => &ROOTS,
            Place::Constraint => &["input"],
            Place::Stack => &["local", "upstream"],
            Place::Constant => &["local"],
        };
        let each = (place == Place::Instance).then_some("@each");
        self.reader.unknown(
            path.root.span,
            diagnostic,
            name,
            bindings
                .names()
                .chain(words.iter().copied())
                .chain(each)
                .chain(self.loops.iter().map(|name| &**name)),
        );
    }

    fn fixes_of_free_name(&self, path: &Path) -> impl Iterator<Item = Fix> + use<> {
        let name = &path.root.name;
        let meant = match &**name {
            "var" => Some("input".to_owned()),
            "data" => Some("data-source".to_owned()),
            "yes" | "on" => Some("true".to_owned()),
            "no" | "off" => Some("false".to_owned()),
            "None" | "none" | "nil" => Some("null".to_owned()),
            _ => self.declared_as(name).map(|target| target.to_string()),
        };
        let is_text = path.steps.is_empty() && !path.root.is_meta();
        meant.map(|it| Fix::replace(&**name, it)).into_iter().chain(is_text.then_some(Fix::Quote))
    }

    fn target(&mut self, target: &Target, span: Span) {
        let body = self.body;
        if body.declaration(target).is_some() || body.lost.hides(target.name()) {
            return;
        }
        let known = body.targets().filter(|other| other.root() == target.root());
        let other = self.declared_as(target.name());
        let hint = match &other {
            Some(other) => format!("did you mean `{other}`?"),
            None => format!("declare it under `{}s`", target.root()),
        };
        let declare =
            |blocks, value| Fix::Declare { blocks, pair: format!("{}: {value}", target.name()) };
        let fix = match (other, target) {
            (Some(other), _) => Some(Fix::replace(target.to_string(), other.to_string())),
            _ if !is_name(target.name()) => None,
            (_, Target::Input(_)) => Some(declare(&["inputs"], "{ type: string }")),
            (_, Target::Local(_)) => Some(declare(&["locals"], "''")),
            _ => None,
        };
        let diagnostic =
            Diagnostic::error("gabion.name.undeclared", format!("`{target}` is not declared"))
                .with_hint(hint)
                .with_fixes(fix);
        self.reader.unknown(span, diagnostic, target.name(), known.map(|it| it.name().clone()));
    }

    /// A declaration of this name, under any root.
    fn declared_as(&self, name: &Name) -> Option<Target> {
        let nodes = Category::ALL.map(|category| Target::Node(category, name.clone()));
        [Target::Input(name.clone()), Target::Local(name.clone())]
            .into_iter()
            .chain(nodes)
            .find(|target| self.body.declaration(target).is_some())
    }
}

/// Every expression of a body that is evaluated in the body's own scope.
pub(crate) fn expressions(body: &Body) -> impl Iterator<Item = (&Expr, Place)> {
    let once = (body.locals.iter().map(|local| &local.value))
        .chain(body.configs.iter().map(|config| &config.value))
        .chain(body.outputs.iter().map(|output| &output.value))
        .chain(body.nodes.iter().flat_map(|node| &node.for_each));
    let in_nodes = body.nodes.iter().flat_map(|node| {
        let place = if node.for_each.is_some() { Place::Instance } else { Place::Body };
        node.instance_expressions().chain(&node.when).map(move |expr| (expr, place))
    });
    let predicates = body.constraints.iter().filter_map(Constraint::predicate);
    let in_constraints =
        predicates.flat_map(|it| it.expressions()).map(|it| (it, Place::Constraint));
    once.map(|expr| (expr, Place::Body)).chain(in_nodes).chain(in_constraints)
}
