//! The declarations of schemas, mixins, protocols and rules.

use std::ops::Range;

use super::members::Attribute;
use super::types::{Kind, SchemaId};
use super::{Checker, misnamed, mistyped};
use crate::syntax::ast::{Name, QualifiedName, Schema, SchemaKind, Statement, StatementKind};

impl Checker<'_> {
    /// Takes the places in `Types::schemas` of one package's schemas.
    pub(super) fn resolve_schemas(&mut self, places: Range<usize>) {
        self.for_each_schema(places.clone(), |checker, id, tree| {
            checker.resolve_heading(id, tree);
            checker.resolve_attributes(id, tree);
        });
        self.cut_cycles(places.clone());
        self.for_each_schema(places, Self::compare_with_parent);
    }

    fn for_each_schema(
        &mut self,
        places: Range<usize>,
        step: impl Fn(&mut Self, SchemaId, &Schema),
    ) {
        for id in places.map(SchemaId) {
            let tree = self.types.schema(id).tree.clone();
            self.file = tree.name.span.file;
            if self.may_descend(tree.name.span) {
                step(self, id, &tree);
            }
        }
    }

    fn resolve_heading(&mut self, id: SchemaId, tree: &Schema) {
        let (kind, name) = (self.types.schema(id).kind, &tree.name);
        if tree.kind == SchemaKind::Protocol {
            if !name.text.ends_with("Protocol") {
                self.report(misnamed(name.span, "the name of a protocol must end in `Protocol`"));
            }
            if !tree.checks.is_empty() || !tree.body.iter().all(is_declaration) {
                self.refuse(name.span, "a protocol can only declare attributes");
            }
        }
        let parent_kinds: &[_] = if kind == SchemaKind::Rule {
            &[SchemaKind::Rule]
        } else {
            &[SchemaKind::Schema, SchemaKind::Rule]
        };
        let parents =
            tree.parents.iter().filter_map(|it| self.schema_named(it, parent_kinds)).collect();
        let protocol = tree.protocol.as_ref().and_then(|protocol| {
            if !matches!(kind, SchemaKind::Mixin | SchemaKind::Rule) {
                self.refuse(protocol.span, "only a mixin or a rule can be `for` a protocol");
            }
            self.schema_named(protocol, &[SchemaKind::Protocol])
        });
        let mixin = |mixin: &QualifiedName| {
            if mixin.parts.last().is_some_and(|it| !it.text.ends_with("Mixin")) {
                self.report(misnamed(mixin.span, "the name of a mixin must end in `Mixin`"));
            }
            self.schema_named(mixin, &[SchemaKind::Mixin])
        };
        let mixins = tree.mixins.iter().filter_map(mixin).collect();
        let parameters = self.parameters(&tree.parameters);
        let schema = &mut self.types.schemas[id.0];
        (schema.parents, schema.protocol, schema.mixins, schema.parameters) =
            (parents, protocol, mixins, parameters);
    }

    fn schema_named(&mut self, name: &QualifiedName, kinds: &[SchemaKind]) -> Option<SchemaId> {
        let ty = self.named_type(name);
        let found = match *self.types.kind(ty) {
            Kind::Instance(id) if kinds.contains(&self.types.schema(id).kind) => return Some(id),
            Kind::Instance(id) => format!("the {} ", self.types.schema(id).kind),
            _ => String::new(),
        };
        let (expected, ty) = (kinds.first()?, self.types.describe(ty));
        self.refuse(name.span, format!("expected a {expected} here, found {found}`{ty}`"));
        None
    }

    fn resolve_attributes(&mut self, id: SchemaId, tree: &Schema) {
        let mut bound = None;
        if let Some(signature) = &tree.index_signature {
            let (key, value) = (self.annotation(&signature.key), self.annotation(&signature.value));
            if !self.types.is_all(key, |kind| matches!(kind, Kind::Str(_))) {
                self.refuse(signature.span, "the key of an index signature must be `str`");
            }
            let schema = &mut self.types.schemas[id.0];
            (schema.rest, schema.key) = (Some(value), (!signature.is_rest).then_some(key));
            bound = (!signature.is_rest).then_some((value, signature.span));
        }
        for statement in &tree.body {
            let (name, ty, is_optional, has_default) = match &statement.kind {
                StatementKind::Attribute(it) => {
                    (&it.name, self.annotation(&it.ty), it.is_optional, it.default.is_some())
                }
                StatementKind::Unify { name, schema, .. } => {
                    (name, self.named_type(schema), false, true)
                }
                _ => continue,
            };
            let attribute = Attribute { ty, is_optional, has_default, span: name.span };
            let first =
                *self.types.schemas[id.0].attributes.entry(name.text.clone()).or_insert(attribute);
            self.compare_attributes(&name.text, attribute, first);
            if let Some((bound, span)) =
                bound.filter(|(bound, _)| !self.types.is_subtype(ty, *bound))
            {
                let (ty, bound) = (self.types.describe(ty), self.types.describe(bound));
                let message = format!(
                    "`{}` has the type `{ty}`, but every value must be `{bound}`",
                    name.text
                );
                let fault = mistyped(name.span, message).related(span, "this asks for it");
                self.report(fault.hint("write `[...str]` to exempt the declared attributes"));
            }
        }
        let schema = &mut self.types.schemas[id.0];
        // In any other schema, something besides the configuration might set an attribute.
        let stands_alone =
            tree.parents.is_empty() && tree.mixins.is_empty() && tree.index_signature.is_none();
        if stands_alone && schema.kind != SchemaKind::Mixin && tree.body.iter().all(is_declaration)
        {
            let required =
                schema.attributes.iter().filter(|(_, it)| !it.is_optional && !it.has_default);
            schema.required = required.map(|(name, _)| name.clone()).collect();
        }
    }

    fn compare_attributes(&mut self, name: &str, later: Attribute, earlier: Attribute) {
        let message = if !self.types.is_subtype(later.ty, earlier.ty) {
            let (from, to) = (self.types.describe(earlier.ty), self.types.describe(later.ty));
            format!("the type of `{name}` cannot change from `{from}` to `{to}`")
        } else if later.is_optional && !earlier.is_optional {
            format!("`{name}` is required, and cannot become optional")
        } else {
            return;
        };
        self.report(mistyped(later.span, message).related(earlier.span, "it is declared here"));
    }

    fn compare_with_parent(&mut self, id: SchemaId, _: &Schema) {
        let Some(&parent) = self.types.schema(id).parents.first() else { return };
        for (name, attribute) in self.types.schema(id).attributes.clone() {
            if let Some(inherited) = self.types.attribute(parent, &name) {
                self.compare_attributes(&name, attribute, inherited);
            }
        }
    }

    /// Reports each cycle of parents and opens it, so that a walk up the parents ends.
    fn cut_cycles(&mut self, places: Range<usize>) {
        #[derive(Clone, Copy)]
        enum State {
            New,
            Open,
            Done,
        }
        let mut states = vec![State::New; places.len()];
        let mut pending: Vec<_> = places.clone().rev().map(|place| (place, false)).collect();
        while let Some((place, is_leaving)) = pending.pop() {
            // A parent from another package is in no cycle, since imports form none.
            let Some(state) = place.checked_sub(places.start).and_then(|it| states.get_mut(it))
            else {
                continue;
            };
            match *state {
                _ if is_leaving => *state = State::Done,
                State::Done => {}
                State::New => {
                    *state = State::Open;
                    pending.push((place, true));
                    pending.extend(
                        self.types.schemas[place].parents.iter().map(|parent| (parent.0, false)),
                    );
                }
                State::Open => {
                    self.types.schemas[place].parents.clear();
                    let Name { text, span } = self.types.schemas[place].tree.name.clone();
                    self.refuse(
                        span,
                        format!("`{text}` inherits from itself, in a circle of parents"),
                    );
                }
            }
        }
    }
}

fn is_declaration(statement: &Statement) -> bool {
    matches!(statement.kind, StatementKind::Attribute(_) | StatementKind::Unify { .. })
}
