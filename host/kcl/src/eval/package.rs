//! Packages: their globals, their one run, and the document that the entry's give.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::Evaluator;
use super::layout::Definition;
use super::merge::Policy;
use super::scope::{Frame, FrameKind};
use super::types::Type;
use super::variables::{Declarations, Variables};
use crate::error::{Fault, Result};
use crate::program::{Imported, Package, PackageId, Program};
use crate::syntax::Span;
use crate::syntax::ast::{self, StatementKind};
use crate::value::{SchemaId, Value};

pub(super) struct PackageState<'a> {
    pub declarations: Declarations,
    pub variables: RefCell<Variables>,
    pub types: FxHashMap<Rc<str>, Declared<'a>>,
    /// The file and statement whose turn it is, once the package has started.
    turn: Cell<Option<(usize, usize)>>,
}

#[derive(Clone, Copy)]
pub(super) enum Declared<'a> {
    Schema(SchemaId),
    Alias(&'a ast::Type),
}

impl<'a> PackageState<'a> {
    pub fn declare(program: &'a Program, package: &Package, schemas: &mut Vec<Definition>) -> Self {
        let (mut declarations, mut types) = (Declarations::default(), FxHashMap::default());
        for (unit, file) in package.files.iter().enumerate() {
            let body = &program.file(*file).body;
            declarations.add(unit, body);
            for statement in body {
                match &statement.kind {
                    StatementKind::Schema(schema) => {
                        types.insert(
                            schema.name.text.clone(),
                            Declared::Schema(SchemaId(schemas.len())),
                        );
                        schemas.push(Definition::new(schema.clone()));
                    }
                    StatementKind::TypeAlias { name, ty } => {
                        types.insert(name.text.clone(), Declared::Alias(ty));
                    }
                    _ => {}
                }
            }
        }
        let variables = RefCell::new(declarations.variables(1));
        Self { declarations, variables, types, turn: Cell::new(None) }
    }
}

impl Evaluator<'_> {
    pub(super) fn run_package(&self, id: PackageId) -> Result<()> {
        let (state, files) = (&self.packages[id.0], &self.program.package(id).files);
        if state.turn.get().is_some() {
            return Ok(());
        }
        self.budget.descend()?;
        state.turn.set(Some((0, 0)));
        for (_, imported) in files.iter().flat_map(|file| &self.program.file(*file).imports) {
            if let Imported::Package(other) = imported
                && self.used[other.0]
            {
                self.run_package(*other)?;
            }
        }
        for (unit, file) in files.iter().enumerate() {
            let frame = self.frame(FrameKind::File, *file);
            for (index, statement) in self.program.file(*file).body.iter().enumerate() {
                state.turn.set(Some((unit, index)));
                self.execute(&frame, statement)?;
            }
        }
        Ok(())
    }

    pub(super) fn read_global(
        &self,
        reader: &Frame,
        id: PackageId,
        position: usize,
        name: &str,
    ) -> Result<Value> {
        let state = &self.packages[id.0];
        let setters = state.declarations.setters(position);
        let (current, ahead) = {
            let mut variables = state.variables.borrow_mut();
            let (current, progress) = (variables.current(position), variables.progress(position));
            if self.is_own_target(name, progress.ahead, setters.len()) {
                return Ok(current);
            }
            if reader.this.is_some() && !matches!(current, Value::Undefined) {
                return Ok(current);
            }
            if reader.this.is_some() && self.is_in_lambda.get() {
                if let Some(setter) =
                    setters.first().filter(|it| Some((it.unit, it.statement)) > state.turn.get())
                {
                    let message = format!(
                        "a lambda and a schema read `{name}` as Undefined before this runs, as in kcl-lib"
                    );
                    self.context.warn(setter.span, message, "move this before the first instance");
                }
                return Ok(current);
            }
            if let Some(value) = &progress.settled {
                return Ok(value.clone());
            }
            if setters.len() > 1
                && setters.last().map(|last| (last.unit, last.statement)) <= state.turn.get()
            {
                return Ok(current);
            }
            (current, progress.ahead)
        };
        let Some(setter) = setters.iter().rev().nth(ahead) else { return Ok(current) };

        let file = self.program.package(id).files[setter.unit];
        let frame = self.frame(FrameKind::File, file);
        state.variables.borrow_mut().progress(position).ahead += 1;
        let floor = std::mem::replace(&mut self.locals.borrow_mut().floor, frame.start);
        let body = &self.program.file(file).body;
        let result = self.execute_ahead(&frame, body, setter);
        self.locals.borrow_mut().floor = floor;
        let mut variables = state.variables.borrow_mut();
        variables.progress(position).ahead = ahead;
        result.map(|()| variables.settle(position))
    }

    pub(super) fn write_global(&self, id: PackageId, position: usize, value: Value, span: Span) {
        let state = &self.packages[id.0];
        let mut variables = state.variables.borrow_mut();
        let before = std::mem::replace(&mut variables.slot(position).value, value);
        if let Some(lent) = &mut *self.lent.borrow_mut() {
            lent.push((id, position, before));
        }
        let setters = state.declarations.setters(position);
        variables.note_set(position, setters, self.latest.get());
        let builds_on_it = state.declarations.is_increment(span);
        let is_last = setters.last().is_some_and(|last| Some(last.span) == self.latest.get());
        let progress = variables.progress(position);
        if builds_on_it && (is_last || progress.settled.is_none() || progress.is_provisional) {
            variables.settle(position);
            variables.progress(position).is_provisional = true;
        } else if progress.ahead == 0
            && (is_last || progress.is_provisional)
            && setters.len() > 1
            && !variables.visible(position).equals(&variables.current(position))
        {
            let message = "readers do not see this value, but an earlier one, as in kcl-lib";
            self.context.warn(span, message, "after `+=` and the like, assign to a new name");
        }
    }

    /// If the only setter of a global has run ahead of its turn, gives the global that value.
    pub(super) fn take_settled(&self, id: PackageId, name: &str) -> bool {
        let state = &self.packages[id.0];
        let position = state.declarations.position(name);
        let Some(position) = position.filter(|it| state.declarations.setters(*it).len() == 1)
        else {
            return false;
        };
        let mut variables = state.variables.borrow_mut();
        let settled = variables.progress(position).settled.clone();
        settled.map(|value| variables.slot(position).value = value).is_some()
    }

    /// A schema as a value, by its own name or by an alias.
    pub(super) fn schema_named(&self, id: PackageId, name: &str) -> Result<Option<Value>> {
        Ok(match self.packages[id.0].types.get(name) {
            Some(Declared::Schema(schema)) => Some(Value::Schema(*schema)),
            Some(Declared::Alias(ty)) => match *self.resolve_type(ty)? {
                Type::Schema(schema) => Some(Value::Schema(schema)),
                _ => None,
            },
            None => None,
        })
    }

    pub(super) fn read_imported(
        &self,
        reader: &Frame,
        imported: Imported,
        name: &str,
    ) -> Result<Value> {
        let found = match imported {
            Imported::System(module) => module.member(name),
            Imported::Package(id) => match self.packages[id.0].declarations.position(name) {
                Some(position) => Some(self.read_global(reader, id, position, name)?),
                None => self.schema_named(id, name)?,
            },
        };
        found.ok_or_else(|| Fault::evaluation(format!("the package has no value `{name}`")))
    }

    /// The entry's bare expressions and its globals, as one value.
    pub(super) fn result(&self) -> Result<Value> {
        let mut globals = self.packages[PackageId::MAIN.0].variables.borrow().values.clone();
        globals.rearrange(|members| members.retain(|(name, _)| !name.starts_with('_')));
        let mut loose = self.loose.take().into_iter();
        let Some((mut whole, mut last)) = loose.next() else {
            return self.budget.admit(globals.into());
        };
        let mut add = |part: Value, span: Span| match (&whole, &part) {
            (Value::Dict(_), Value::Dict(_)) => self.merge(&mut whole, &part, Policy::ENTRY, span),
            _ => {
                let message = "a file gives one document, and only dicts merge into one";
                Err(Fault::evaluation(message).hint("assign the value to a name").at(span))
            }
        };
        for (part, span) in loose {
            add(part, span)?;
            last = span;
        }
        if !globals.is_empty() {
            add(globals.into(), last)?;
        }
        self.budget.admit(whole)
    }
}
