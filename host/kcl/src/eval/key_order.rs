//! The order of an instance's keys, where a schema is declared above its parent or its mixins.
//!
//! `kcl-lib` declares the schemas of a package twice, in their order: before any statement runs, and again as
//! it reaches each. A declaration knows only those that were made before it. An instance starts with the
//! attributes that its schema's latest declaration knows, and the others follow.

use super::Evaluator;
use super::layout::Layout;
use super::package::Declared;
use super::variables::Declarations;
use crate::error::Result;
use crate::program::PackageId;
use crate::value::{Dict, SchemaId};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Pass {
    #[default]
    Ahead,
    Reached,
}

impl Evaluator<'_> {
    pub(super) fn reach_schema(&self, package: PackageId, name: &str) {
        if let Some(Declared::Schema(schema)) = self.packages[package.0].types.get(name) {
            self.schemas[schema.0].pass.set(Pass::Reached);
        }
    }

    pub(super) fn order_keys(&self, schema: SchemaId, instance: &mut Dict) -> Result<()> {
        let (layout, pass) = (self.layout(schema)?, self.schemas[schema.0].pass.get());
        let cell = &layout.first_keys[pass as usize];
        let first = match cell.get() {
            Some(first) => first,
            None => {
                let first = self.first_keys(layout, schema, pass)?;
                cell.get_or_init(|| first)
            }
        };
        if let Some(first) = first {
            instance.rearrange(|members| {
                members.sort_by_cached_key(|(key, _)| first.position(key).unwrap_or(usize::MAX));
            });
        }
        Ok(())
    }

    /// `None` if the declaration knows every body.
    fn first_keys(
        &self,
        layout: &Layout,
        schema: SchemaId,
        pass: Pass,
    ) -> Result<Option<Declarations>> {
        let mut known = Vec::new();
        self.add_known(schema, pass, &mut known)?;
        Ok((known.len() < layout.bodies.len()).then(|| {
            let mut first = Declarations::default();
            known.iter().for_each(|it| first.add(0, &self.schemas[it.0].syntax.body));
            first
        }))
    }

    fn add_known(&self, schema: SchemaId, pass: Pass, known: &mut Vec<SchemaId>) -> Result<()> {
        self.budget.descend()?;
        let package = |it: SchemaId| self.program.package_at(self.schemas[it.0].syntax.name.span);
        let add_part = |name, known: &mut Vec<_>| {
            let part = self.schema_of(name)?;
            match pass {
                _ if package(part) != package(schema) => self.add_known(part, Pass::Reached, known),
                _ if part.0 < schema.0 => self.add_known(part, pass, known),
                Pass::Reached => self.add_known(part, Pass::Ahead, known),
                Pass::Ahead => Ok(()),
            }
        };
        let syntax = &self.schemas[schema.0].syntax;
        syntax.parents.iter().try_for_each(|parent| add_part(parent, known))?;
        known.push(schema);
        syntax.mixins.iter().try_for_each(|mixin| add_part(mixin, known))
    }
}
