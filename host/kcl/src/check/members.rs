//! What is known of a schema, and the search through its parents and mixins.

use std::rc::Rc;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::types::{Parameter, SchemaId, Ty, Types};
use crate::syntax::Span;
use crate::syntax::ast::{Schema, SchemaKind};

#[derive(Default)]
pub(super) struct SchemaType {
    pub tree: Rc<Schema>,
    /// A name that ends in `Mixin` or `Protocol` makes one, whatever the keyword.
    pub kind: SchemaKind,
    pub parameters: Vec<Parameter>,
    pub parents: Vec<SchemaId>,
    pub mixins: Vec<SchemaId>,
    pub protocol: Option<SchemaId>,
    /// Those that it declares itself, with a type. A plain assignment makes no attribute.
    pub attributes: IndexMap<Rc<str>, Attribute, FxBuildHasher>,
    /// The value type of its index signature, which is not inherited.
    pub rest: Option<Ty>,
    /// The key type of its index signature, unless that has `...`, which takes any key.
    pub key: Option<Ty>,
    /// The attributes that only a configuration can give a value.
    pub required: Vec<Rc<str>>,
}

#[derive(Clone, Copy)]
pub(super) struct Attribute {
    pub ty: Ty,
    pub is_optional: bool,
    pub has_default: bool,
    pub span: Span,
}

impl SchemaType {
    pub fn new(tree: Rc<Schema>) -> Self {
        let kind = match tree.kind {
            SchemaKind::Schema if tree.name.text.ends_with("Mixin") => SchemaKind::Mixin,
            SchemaKind::Schema if tree.name.text.ends_with("Protocol") => SchemaKind::Protocol,
            kind => kind,
        };
        Self { tree, kind, ..Self::default() }
    }
}

impl Types<'_> {
    pub fn schema(&self, id: SchemaId) -> &SchemaType {
        &self.schemas[id.0]
    }

    pub fn attribute(&self, schema: SchemaId, name: &str) -> Option<Attribute> {
        self.search(schema, |it| it.attributes.get(name).copied())
    }

    /// The type that a configuration's entry must have, if the schema takes that key.
    pub fn entry_type(&self, schema: SchemaId, name: &str) -> Option<Ty> {
        let takes_all = (self.schema(schema).kind == SchemaKind::Mixin).then_some(Ty::ANY);
        self.attribute(schema, name).map(|it| it.ty).or(self.rest(schema)).or(takes_all)
    }

    /// The type of the values that a schema takes beyond its attributes.
    pub fn rest(&self, schema: SchemaId) -> Option<Ty> {
        let schema = self.schema(schema);
        schema.rest.or_else(|| self.schema(schema.protocol?).rest)
    }

    pub fn attribute_names(&self, schema: SchemaId) -> Vec<&str> {
        let mut names = Vec::new();
        self.search(schema, |it| {
            names.extend(it.attributes.keys().map(|name| &**name));
            None::<()>
        });
        names
    }

    pub fn descends_from(&self, schema: SchemaId, ancestor: SchemaId) -> bool {
        let line =
            std::iter::successors(Some(schema), |it| self.schema(*it).parents.first().copied());
        line.into_iter().any(|it| it == ancestor || !self.pay(1))
    }

    /// Asks a schema, then its mixins, its protocol and its parents, each once.
    fn search<'s, T>(
        &'s self,
        start: SchemaId,
        mut ask: impl FnMut(&'s SchemaType) -> Option<T>,
    ) -> Option<T> {
        let (mut pending, mut seen) = (Vec::new(), FxHashSet::default());
        let mut next = Some(start);
        while let Some(id) = next.filter(|_| self.pay(1)) {
            let schema = self.schema(id);
            if let Some(found) = ask(schema) {
                return Some(found);
            }
            let sources = schema.parents.iter().chain(&schema.protocol).chain(&schema.mixins);
            pending.extend(sources.filter(|it| self.pay(4) && seen.insert(**it)));
            next = pending.pop();
        }
        None
    }
}
