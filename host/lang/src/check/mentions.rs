//! The type and the definition of what is written at each place, for editors.

use std::sync::Arc;

use super::Checker;
use super::table::Ty;
use crate::body::{Node, NodeRef};
use crate::constraints::Constraint;
use crate::module::Implementation;
use crate::references::Target;
use crate::source::{SourceFile, Span};
use crate::syntax::ast::Path;
use crate::types::{Declaration, Type};

/// A name, a step of a path or an expression.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Mention {
    pub place: Place,
    /// [`Type::Unknown`] if it has none, or a fault hides it.
    pub ty: Type,
    /// The name that declares it. What a provider declares has no place.
    pub definition: Option<Place>,
    /// Empty when there is none.
    pub description: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    pub span: Span,
    pub file: Arc<SourceFile>,
}

pub(super) type Definition<'a> = Option<(&'a Arc<SourceFile>, Span)>;

impl Checker<'_> {
    pub(super) fn note(
        &mut self,
        span: Span,
        ty: &Type,
        definition: Definition<'_>,
        description: &str,
    ) {
        let Some(mentions) = &mut self.mentions else { return };
        let place = |(file, span): (&Arc<_>, _)| Place { file: Arc::clone(file), span };
        mentions.push(Mention {
            place: place((&self.body.file, span)),
            ty: ty.clone(),
            definition: definition.map(place),
            description: description.to_owned(),
        });
    }

    /// `definition` is in this file.
    pub(super) fn note_type(&mut self, span: Span, ty: Ty, definition: Option<Span>) {
        if self.mentions.is_some() {
            let (ty, file) = (self.export(ty), &self.body.file);
            self.note(span, &ty, definition.map(|span| (file, span)), "");
        }
    }

    /// `file` is the one that declares the field, unless a provider does.
    pub(super) fn note_field(
        &mut self,
        span: Span,
        field: Option<&Declaration>,
        file: Option<&Arc<SourceFile>>,
    ) {
        if let Some(field) = field {
            self.note(span, &field.ty, file.map(|file| (file, field.span)), &field.description);
        }
    }

    pub(super) fn note_alias(&mut self, alias: &str, span: Span) {
        let import = self.body.import_index(alias).map(|index| self.body.imports[index].span);
        self.note_type(span, Ty::UNKNOWN, import);
    }

    fn note_target(&mut self, span: Span, target: &Target) {
        let body = self.body;
        if let Target::Input(name) = target {
            let input = body.input_index(name).map(|index| &body.inputs[index]);
            self.note_field(span, input, Some(&body.file));
        } else if let Some(ty) = self.declared(target) {
            self.note_type(span, ty, body.declaration(target));
        }
    }

    /// The declaration that a path starts with and, for a node, the attribute that it reads.
    pub(super) fn note_path(&mut self, path: &Path) {
        if self.mentions.is_none() {
            return;
        }
        if let Some((name, ty)) = self.binding(&path.root.name).map(|at| self.bindings[at]) {
            return self.note_type(path.root.span, ty, Some(name.span));
        }
        let Some(target) = Target::of(path) else { return };
        self.note_target(path.steps[0].name_span(), &target);
        if let Target::Node(category, name) = &target
            && let Some(index) = self.body.node_index(*category, name)
            && let Some(implementation) = &self.module.implementations[index]
            && let Some(step) =
                path.steps.get(1 + usize::from(self.body.nodes[index].for_each.is_some()))
        {
            let field =
                implementation.attributes().filter(|it| Some(&it.name) == step.name()).last();
            self.note_field(
                step.name_span(),
                field,
                implementation.module().map(|it| &it.body.file),
            );
        }
    }

    /// The names that stand outside expressions.
    pub(super) fn note_declarations(&mut self, outputs: &[Declaration]) {
        if self.mentions.is_none() {
            return;
        }
        let body = self.body;
        let description = body.description.as_deref().unwrap_or_default();
        self.note(body.span, &Type::Unknown, Some((&body.file, body.span)), description);
        for target in body.targets() {
            self.note_target(body.declaration(&target).unwrap_or_default(), &target);
        }
        outputs.iter().for_each(|it| self.note_field(it.span, Some(it), Some(&body.file)));
        body.imports.iter().for_each(|import| self.note_alias(&import.alias, import.span));
        body.configs.iter().for_each(|config| self.note_alias(&config.alias, config.span));
        for (node, implementation) in body.nodes.iter().zip(&self.module.implementations) {
            self.note_selector(node, implementation.as_ref());
        }
        for field in body.constraints.iter().flat_map(Constraint::fields) {
            self.note_target(
                field.span.last(field.input.len()),
                &Target::Input(field.input.clone()),
            );
        }
        let named = body.nodes.iter().flat_map(|node| &node.depends_on);
        for NodeRef { category, name, span, .. } in named.chain(body.receiving_nodes()) {
            let start = span.range().start + category.as_str().len() + 1;
            self.note_target(
                Span::from(start..start + name.len()),
                &Target::Node(*category, name.clone()),
            );
        }
    }

    fn note_selector(&mut self, node: &Node, implementation: Option<&Implementation>) {
        let start = node.selector_span.range().start;
        self.note_alias(&node.alias, Span::from(start..start + node.alias.len()));
        let (definition, description) = match implementation {
            Some(Implementation::Leaf { kind, .. }) => (None, &*kind.description),
            Some(Implementation::Composite { module, .. }) => {
                let body = &module.body;
                (Some((&body.file, body.span)), body.description.as_deref().unwrap_or_default())
            }
            None => return,
        };
        self.note(
            node.selector_span.last(node.kind.len()),
            &Type::Unknown,
            definition,
            description,
        );
    }
}
