//! What all instances of one schema have in common, worked out once.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use super::Evaluator;
use super::key_order::Pass;
use super::types::Type;
use super::variables::Declarations;
use crate::error::{ErrorKind, Fault, Result};
use crate::program::PackageId;
use crate::syntax::ast::{self, IndexSignature, QualifiedName, StatementKind};
use crate::value::{Dict, SchemaId, Value};

#[derive(Default)]
pub(super) struct Definition {
    pub syntax: Rc<ast::Schema>,
    layout: OnceCell<Rc<Layout>>,
    pub pass: Cell<Pass>,
    /// Those of derived schemas too, each with the package that made it.
    pub instances: RefCell<Vec<(PackageId, Value)>>,
}

pub(super) struct Layout {
    pub name: Rc<str>,
    /// In the order in which they run: the parent's, the schema's own, and then its mixins'.
    pub bodies: Vec<Body>,
    pub declarations: Declarations,
    /// The positions of the attributes that must have a value, each with the body that says so.
    pub required: Vec<(usize, usize)>,
    /// One is not inherited.
    pub index_signature: Option<IndexSignature>,
    /// By [`Pass`], the attributes that an instance starts with, if those are not all.
    pub first_keys: [OnceCell<Option<Declarations>>; 2],
}

pub(super) struct Body {
    pub schema: SchemaId,
    pub syntax: Rc<ast::Schema>,
    /// For a mixin, the body that names it.
    pub host: Option<usize>,
}

impl Definition {
    pub fn new(syntax: Rc<ast::Schema>) -> Self {
        Self { syntax, ..Self::default() }
    }
}

impl Layout {
    pub fn own_body(&self) -> usize {
        self.bodies.iter().rposition(|body| body.host.is_none()).unwrap_or(0)
    }

    /// A key that keeps a dict from becoming an instance. For this, an attribute of a mixin does not
    /// count, nor does a public one without a type.
    pub fn misfit<'a>(&self, dict: &'a Dict) -> Option<&'a str> {
        let is_own = |key: &str| {
            let setters = self.declarations.position(key).map(|it| self.declarations.setters(it));
            setters.into_iter().flatten().any(|setter| {
                let body = &self.bodies[setter.unit];
                let kind = &body.syntax.body[setter.statement].kind;
                body.host.is_none()
                    && (key.starts_with('_') || matches!(kind, StatementKind::Attribute(_)))
            })
        };
        let takes_any = self.bodies.iter().any(|it| it.syntax.index_signature.is_some());
        dict.iter().map(|(key, _)| &**key).find(|key| !takes_any && !is_own(key))
    }

    /// A key that is no attribute, unless the schema takes any.
    pub fn stranger<'a>(&self, config: &'a Dict) -> Option<&'a str> {
        let mut keys = config.iter().map(|(key, _)| &**key);
        keys.find(|key| self.index_signature.is_none() && self.declarations.position(key).is_none())
    }

    pub fn no_such_attribute(&self, key: &str) -> Fault {
        if self.declarations.position(key).is_some() {
            return Fault::new(
                ErrorKind::Type,
                format!("a dict cannot set `{key}`, which comes from a mixin or has no type"),
            )
            .hint(format!("write `{} {{…}}`", self.name));
        }
        Fault::new(ErrorKind::Name, format!("the schema `{}` has no attribute `{key}`", self.name))
            .suggest(key, self.declarations.names())
    }
}

impl Evaluator<'_> {
    pub(super) fn layout(&self, schema: SchemaId) -> Result<&Rc<Layout>> {
        let definition = &self.schemas[schema.0];
        if let Some(layout) = definition.layout.get() {
            return Ok(layout);
        }
        let mut bodies = Vec::new();
        self.add_bodies(schema, None, &mut bodies)?;
        let mut declarations = Declarations::default();
        let mut is_required = indexmap::IndexMap::new();
        for (unit, body) in bodies.iter().enumerate() {
            self.pay_for_slots(body.syntax.body.len())?;
            declarations.add(unit, &body.syntax.body);
            for statement in &body.syntax.body {
                if let StatementKind::Attribute(attribute) = &statement.kind {
                    is_required
                        .insert(&attribute.name.text, (!attribute.is_optional).then_some(unit));
                }
            }
        }
        let required = is_required.into_iter();
        let layout = Layout {
            name: definition.syntax.name.text.clone(),
            required: required
                .filter_map(|(name, unit)| declarations.position(name).zip(unit))
                .collect(),
            index_signature: definition.syntax.index_signature.clone(),
            first_keys: Default::default(),
            declarations,
            bodies,
        };
        Ok(definition.layout.get_or_init(|| Rc::new(layout)))
    }

    fn add_bodies(
        &self,
        schema: SchemaId,
        host: Option<usize>,
        bodies: &mut Vec<Body>,
    ) -> Result<()> {
        self.budget.descend()?;
        self.pay_for_slots(1)?;
        let syntax = &self.schemas[schema.0].syntax;
        for parent in &syntax.parents {
            self.add_bodies(self.schema_of(parent)?, host, bodies)?;
        }
        let own = bodies.len();
        bodies.push(Body { schema, syntax: syntax.clone(), host });
        syntax
            .mixins
            .iter()
            .try_for_each(|mixin| self.add_bodies(self.schema_of(mixin)?, Some(own), bodies))
    }

    pub(super) fn schema_of(&self, name: &QualifiedName) -> Result<SchemaId> {
        match *self.resolve_name(name)? {
            Type::Schema(schema) => Ok(schema),
            _ => Err(Fault::new(ErrorKind::Type, "this is not a schema").at(name.span)),
        }
    }
}
