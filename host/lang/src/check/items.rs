//! What each sort of declaration demands of its expressions.

use std::collections::HashMap;
use std::fmt::Display;
use std::rc::Rc;
use std::sync::Arc;

use super::Checker;
use super::convert::Role;
use super::expect::Demand;
use super::report::code;
use super::table::{Kind, Ty};
use crate::body::{LibraryConfig, Node, Output};
use crate::constraints::Predicate;
use crate::diagnostic::Diagnostic;
use crate::files::SourceKind;
use crate::module::Implementation;
use crate::references::{Target, references};
use crate::source::SourceFile;
use crate::syntax::ast::{Expr, ExprKind};
use crate::types::{Declaration, DefaultValue};

/// What a kind of node takes and gives.
pub(super) struct Signature<'a> {
    inputs: HashMap<&'a str, &'a Declaration>,
    /// The file that declares the inputs, for a composite.
    file: Option<&'a Arc<SourceFile>>,
    attributes: Ty,
}

impl<'a> Checker<'a> {
    /// Gives each node its type, and returns their signatures, each made once.
    pub(super) fn type_nodes(&mut self) -> Vec<Option<Rc<Signature<'a>>>> {
        let mut known = HashMap::new();
        let mut signatures = Vec::new();
        for (node, implementation) in self.body.nodes.iter().zip(&self.module.implementations) {
            let signature = implementation.as_ref().map(|implementation| {
                let key = (node.category, &node.alias, &node.kind);
                known.entry(key).or_insert_with(|| Rc::new(self.signature(implementation))).clone()
            });
            let instance = signature.as_ref().map_or(Ty::FAULTY, |signature| signature.attributes);
            let ty = match node.for_each.as_ref().map(Expr::kind) {
                Some(ExprKind::Error) => Ty::FAULTY,
                Some(_) => self.table.map(instance),
                None => instance,
            };
            let ty = if node.is_optional() { self.table.optional(ty) } else { ty };
            self.nodes.push(ty);
            self.report_limit(node.span);
            signatures.push(signature);
        }
        signatures
    }

    fn signature(&mut self, implementation: &'a Implementation) -> Signature<'a> {
        let body = implementation.module().map(|module| &module.body);
        let role = if body.is_some() { Role::CompositeOutput } else { Role::Value };
        let attributes = match body {
            // Every output has this key, so one may be missing.
            Some(body) if body.lost.hides("value") => Ty::FAULTY,
            _ => self.import_object(implementation.attributes(), false, role),
        };
        let inputs = implementation.inputs().iter().map(|input| (&*input.name, input)).collect();
        Signature { inputs, file: body.map(|body| &body.file), attributes }
    }

    /// The type of a whole value, of which an error of syntax may have left only a part.
    pub(super) fn infer_whole(&mut self, value: &'a Expr) -> Ty {
        let ty = self.infer(value);
        if self.reader.doubts(value.span()) { Ty::FAULTY } else { ty }
    }

    pub(super) fn local(&mut self, index: usize) {
        let local = &self.body.locals[index];
        self.locals[index] = self.infer_whole(&local.value);
        self.report_limit(local.span);
    }

    /// Checks the insides of computed defaults. A value meets its declared type when it is used.
    pub(super) fn defaults(&mut self, declarations: &'a [Declaration]) {
        let mut waiting: Vec<_> = declarations.iter().collect();
        while let Some(declaration) = waiting.pop() {
            if let Some(DefaultValue::Computed { file, expr }) = &declaration.default
                && Arc::ptr_eq(file, &self.body.file)
            {
                self.infer(expr);
                self.report_limit(expr.span());
            }
            waiting.extend(declaration.ty.outer_fields());
        }
    }

    pub(super) fn config(&mut self, config: &'a LibraryConfig) {
        let shape = self.module.provider(&config.alias).and_then(|it| it.schema.config.as_ref());
        match (shape, config.value.as_object()) {
            (None, _) => _ = self.infer(&config.value),
            // Linking has checked the keys of a literal.
            (Some(shape), Some(pairs)) => {
                let owner = format!("the configuration of `{}`", config.alias);
                for pair in pairs {
                    let name = pair.key().map(|key| &key.name);
                    let declared = shape.fields.iter().find(|field| Some(&field.name) == name);
                    self.note_field(pair.head.span(), declared, None);
                    self.argument(&pair.value, declared, &owner, None);
                }
            }
            (Some(shape), None) => {
                let ty = self.import_object(shape.fields.iter(), false, Role::Target);
                let mut demand = Demand::new(&config.alias, &"`library-configs`", None);
                self.expect(&config.value, ty, &mut demand);
            }
        }
        self.report_limit(config.span);
    }

    pub(super) fn node(&mut self, node: &'a Node, signature: Option<&Signature<'a>>) {
        let mark = self.facts.assume(&[]);
        if node.is_optional() {
            self.assume_existence(node);
        }
        self.each = node.for_each.as_ref().map(|source| (Ty::STRING, self.instances(source)));
        if node.filters_instances {
            self.assume_existence(node);
        }
        let owner = format!("`{}.{}`", node.alias, node.kind);
        for argument in &node.arguments {
            let declared = signature.and_then(|it| it.inputs.get(&*argument.name).copied());
            let file = signature.and_then(|it| it.file);
            self.note_field(argument.span, declared, file);
            self.argument(&argument.value, declared, &owner, file);
        }
        if let Some(trigger) = &node.trigger {
            self.infer(trigger);
        }
        let switches =
            [("@protect", &node.protect), ("@retain", &node.retain), ("@adopt", &node.adopt)];
        for (key, expr) in switches {
            expr.iter().for_each(|expr| _ = self.condition(expr, &format!("`{key}`")));
        }
        if let Some(id) = &node.import {
            let (found, wanted) = (self.infer(id), self.table.optional(Ty::STRING));
            self.require(code::OPERAND, id.span(), "`@import`", found, wanted);
        }
        self.facts.forget(mark);
        (self.each, self.is_guarded) = (None, false);
        self.report_limit(node.span);
    }

    /// Checks a node's `@when`. What that shows holds in the rest of the node, and so the nodes with the
    /// very same condition exist.
    fn assume_existence(&mut self, node: &'a Node) {
        let (body, Some(when)) = (self.body, &node.when) else { return };
        let mut facts = self.condition(when, "`@when`").when_true;
        let text = |node: &Node| node.when.as_ref().map(|it| body.file.slice(it.span()));
        for reference in node.instance_expressions().chain(&node.for_each).flat_map(references) {
            if let Target::Node(category, name) = &reference.target
                && let Some(other) = body.node_index(*category, name)
                && text(&body.nodes[other]) == text(node)
            {
                facts.push((reference.target.to_string(), self.table.required(self.nodes[other])));
            }
        }
        self.facts.assume(&facts);
        self.is_guarded = true;
    }

    fn argument(
        &mut self,
        value: &'a Expr,
        declared: Option<&'a Declaration>,
        owner: &dyn Display,
        file: Option<&Arc<SourceFile>>,
    ) {
        let Some(declared) = declared else {
            self.infer(value);
            return;
        };
        let target = self.import_field(declared, Role::Target);
        let place = file.map(|file| (file, declared.span));
        self.expect(value, target, &mut Demand::new(&declared.name, owner, place));
    }

    /// Checks a node's `@for-each`, and gives the type of `@each.value`.
    fn instances(&mut self, source: &'a Expr) -> Ty {
        let ty = self.infer_whole(source);
        match self.table.kind(ty) {
            _ if ty.is_unknown() => ty,
            Kind::Map(element) => element,
            Kind::Object { .. } => Ty::UNKNOWN,
            _ => {
                let names = self.table.list(Ty::STRING);
                if self.table.is_assignable(ty, names) {
                    return Ty::STRING;
                }
                let (types, wanted) =
                    ((ty, self.table.map(Ty::OPAQUE)), "a map, an object or a list of strings");
                let mut diagnostic = self.wrong_type(code::FOR_EACH, "`@for-each`", wanted, types);
                if let Kind::List(_) | Kind::Tuple(_) = self.table.kind(ty) {
                    let hint = "each instance needs a key that stays when the list changes: `{ for x in xs : x.name => x }`";
                    diagnostic.hint = Some(hint.to_owned());
                }
                self.fail(source.span(), diagnostic)
            }
        }
    }

    pub(super) fn predicate(&mut self, predicate: &'a Predicate) {
        self.lenient = true;
        for (name, source) in &predicate.loops {
            let ty = self.infer(source);
            // The names of a chain are left unbound, so that they pass every check.
            if &**name == "@each" {
                self.each = Some(self.iterate(code::FOR_EACH, source.span(), "`@for-each`", ty));
            }
        }
        let outcomes = self.condition(&predicate.when, "`when`");
        let mark = self.facts.assume(&outcomes.when_true);
        self.condition(&predicate.require, "`require`");
        self.facts.forget(mark);
        (self.each, self.lenient) = (None, false);
        self.report_limit(predicate.require.span());
    }

    pub(super) fn output(&mut self, output: &'a Output) -> Declaration {
        let ty = self.infer_whole(&output.value);
        if SourceKind::is_factory(&self.body.file) && self.table.holds_content(ty) {
            let diagnostic = Diagnostic::error(code::ASSET, "a factory's output cannot hold bytes")
                .with_label(format!("this is {}", self.table.show(ty)))
                .with_hint("`@core.b64-encode(…)` turns bytes into text");
            self.fail(output.value.span(), diagnostic);
        }
        self.report_limit(output.span);
        let mut declaration = Declaration::new(output.name.clone(), self.export(ty));
        declaration.span = output.span;
        declaration.sensitive = output.sensitive;
        declaration.description = output.description.as_deref().unwrap_or_default().to_owned();
        declaration
    }
}
