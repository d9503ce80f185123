//! Building an instance: its bodies run, its other keys are taken in, and its checks must hold.

mod attribute;
mod verify;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::layout::Layout;
use super::locals::LocalKind;
use super::merge::Policy;
use super::scope::{Frame, FrameKind};
use super::types::Type;
use super::variables::Variables;
use super::{Evaluator, with};
use crate::error::Result;
use crate::program::PackageId;
use crate::syntax::Span;
use crate::syntax::ast::{BinaryOperator, Construct, IndexSignature, Merge, SchemaKind};
use crate::value::{Arguments, Dict, Instance, SchemaId, Slot, Value};

pub(super) struct Building {
    pub layout: Rc<Layout>,
    pub variables: RefCell<Variables>,
    config: Rc<Dict>,
    /// The values of each body's parameters. It is empty if no body has any.
    parameters: Vec<Vec<Value>>,
    span: Span,
    /// By position, the type in the latest declaration to have run.
    types: RefCell<Vec<Option<Rc<Type>>>>,
    /// The body that is running, until all have run.
    turn: Cell<Option<usize>>,
    /// The attributes as the bodies left them, if a check has had a setter run again since.
    finished: RefCell<Option<Dict>>,
    /// Whether a setter is running ahead of its turn.
    is_ahead: Cell<bool>,
    /// The mixins of which their host has run a setter, with that setter.
    interrupted: RefCell<Vec<(usize, Span)>>,
}

impl Building {
    /// What a rule, or a schema with an index signature, was given under a name it does not declare.
    pub fn undeclared(&self, name: &str) -> Option<Value> {
        let given = self.config.get(name)?;
        Some(self.variables.borrow().values.get(name).unwrap_or(given).clone())
    }
}

impl Evaluator<'_> {
    pub(super) fn construct(&self, frame: &Frame, construct: &Construct) -> Result<Value> {
        let Construct { base, arguments, entries, span } = construct;
        let base = self.evaluate(frame, base)?;
        let inner = Frame { entries: LocalKind::Configuration, ..*frame };
        let config = self.within_instance(|| self.config(&inner, entries))?;
        match (base, config) {
            (Value::Schema(schema), Value::Dict(config)) => {
                self.instantiate(schema, config, self.arguments(frame, arguments)?, *span)
            }
            (base, config) => self.binary(base, BinaryOperator::BitOr, config, *span),
        }
    }

    fn within_instance<R>(&self, work: impl FnOnce() -> R) -> R {
        with(&self.unfinished, self.unfinished.get() + 1, work)
    }

    pub(super) fn instantiate(
        &self,
        schema: SchemaId,
        config: Rc<Dict>,
        arguments: Arguments,
        span: Span,
    ) -> Result<Value> {
        let value = self.nested(|| {
            let bodies = &self.layout(schema)?.bodies;
            let has_parameters = bodies.iter().any(|body| !body.syntax.parameters.is_empty());
            let parameters = bodies.iter().filter(|_| has_parameters).map(|body| {
                let frame = self.frame(FrameKind::Schema, body.syntax.name.span.file);
                self.parameters(&frame, &body.syntax.parameters, &arguments, span)
            });
            let parameters = parameters.collect::<Result<_>>()?;
            self.within_instance(|| self.build(schema, config, (arguments, parameters), span))
        })?;
        if self.unfinished.get() == 0 {
            self.require_attributes(&value)?;
        }
        Ok(value)
    }

    /// Builds an instance again from what it was given, so that the rest is computed anew.
    pub(super) fn rebuild(&self, dict: &Dict, span: Span) -> Result<Value> {
        let Some(instance) = &dict.instance else { return Ok(dict.clone().into()) };
        self.pay_for_slots(instance.configured.len())?;
        if let Some(patch) = instance.patched {
            let message =
                "what this adds to an instance is lost when that is merged again, as in kcl-lib";
            self.context.warn(patch, message, "write `instance | {…}` instead");
        }
        let mut config = Dict::expecting(&instance.configured, instance.configured.len());
        for key in instance.configured.iter() {
            let Some(value) = dict.get(key).cloned() else { continue };
            *config.entry(key) = Slot { value, merge: Merge::Override, index: None };
        }
        self.instantiate(instance.schema, Rc::new(config), instance.arguments.clone(), span)
    }

    fn build(
        &self,
        schema: SchemaId,
        config: Rc<Dict>,
        (arguments, parameters): (Arguments, Vec<Vec<Value>>),
        span: Span,
    ) -> Result<Value> {
        let layout = self.layout(schema)?;
        let count = layout.declarations.names().len();
        self.pay_for_slots((2 + layout.bodies.len()) * count)?;
        let variables = layout.declarations.variables(layout.bodies.len());
        let types = RefCell::new(vec![None; count]);
        let variables = RefCell::new(variables);
        let this = Rc::new(Building {
            layout: layout.clone(),
            variables,
            config,
            parameters,
            span,
            types,
            turn: Cell::default(),
            finished: RefCell::default(),
            is_ahead: Cell::default(),
            interrupted: RefCell::default(),
        });
        if self.schemas[schema.0].syntax.kind == SchemaKind::Rule {
            self.run_checks(&this)?;
            return Ok(Value::Dict(this.config.clone()));
        }

        let maker = self.program.package_at(span);
        // An instance counts for a base as soon as the base's body has run.
        let (mut places, mut skipped) = (Vec::new(), Vec::new());
        for (unit, body) in layout.bodies.iter().enumerate() {
            if self.skips(&this, unit) {
                skipped.push(unit);
                continue;
            }
            this.turn.set(Some(unit));
            this.variables.borrow_mut().begin_reader(unit, body.host);
            self.in_body(&this, unit, |frame| {
                self.execute_all(frame, &body.syntax.body)?;
                self.refuse_deprecated(frame, &body.syntax.decorators, &body.syntax.name, span)
            })?;
            if body.schema != schema && self.program.may_list_instances {
                let mut instances = self.schemas[body.schema.0].instances.borrow_mut();
                places.push((body.schema, instances.len()));
                instances.push((maker, Value::Undefined));
            }
        }
        this.turn.set(None);
        this.variables.borrow_mut().reader = layout.own_body();
        let config = this.config.clone();
        match (&layout.index_signature, layout.stranger(&config)) {
            (_, Some(key)) => return Err(layout.no_such_attribute(key).at(span)),
            (Some(signature), _) => self.take_other_keys(&this, signature)?,
            (None, _) => self.run_checks(&this)?,
        }

        let configured = config.keys().clone();
        let finished = this.finished.take();
        let checked = match Rc::try_unwrap(this) {
            Ok(this) => this.variables.into_inner().values,
            Err(held) => held.variables.borrow().values.clone(),
        };
        let name = layout.name.clone();
        let instance =
            Rc::new(Instance { schema, name, configured, patched: None, skipped, arguments, span });
        let seal = |mut dict: Dict| {
            self.order_keys(schema, &mut dict)?;
            dict.set_instance(Some(instance.clone()));
            self.budget.admit(dict.into())
        };
        if !self.program.may_list_instances {
            return seal(finished.unwrap_or(checked));
        }
        // `instances()` has a copy of its own, which alone shows what the checks have run again.
        let finished = finished.unwrap_or_else(|| checked.clone());
        let listed = seal(checked)?;
        for (base, place) in places {
            self.schemas[base.0].instances.borrow_mut()[place].1 = listed.clone();
        }
        self.schemas[schema.0].instances.borrow_mut().push((maker, listed));
        seal(finished)
    }

    /// `kcl-lib` does not run a mixin once its host has run a part of it.
    fn skips(&self, this: &Building, unit: usize) -> bool {
        let interrupted = this.interrupted.borrow();
        let Some((_, setter)) = interrupted.iter().find(|(it, _)| *it == unit) else {
            return false;
        };
        let mixin = &this.layout.bodies[unit].syntax;
        if mixin.body.len() > 1 {
            let name = &mixin.name.text;
            let message = format!(
                "the host reads what this sets, so the rest of `{name}` does not run, as in kcl-lib"
            );
            self.context.warn(*setter, message, "give this statement a mixin of its own");
        }
        true
    }

    /// Runs `work` as a statement of one of an instance's bodies.
    fn in_frame<R>(&self, this: &Rc<Building>, unit: usize, work: impl FnOnce(&Frame) -> R) -> R {
        let file = this.layout.bodies[unit].syntax.name.span.file;
        let frame = Frame { this: Some(this), ..self.frame(FrameKind::Schema, file) };
        self.scoped(|| work(&frame))
    }

    /// The same, with the parameters of that body and of its host.
    fn in_body<R>(&self, this: &Rc<Building>, unit: usize, work: impl FnOnce(&Frame) -> R) -> R {
        let bodies = &this.layout.bodies;
        self.in_frame(this, unit, |frame| {
            let units = bodies[unit].host.into_iter().chain([unit]);
            for unit in units.filter(|_| !this.parameters.is_empty()) {
                let syntax = &bodies[unit].syntax;
                let package = self.program.package_at(syntax.name.span);
                for (parameter, value) in syntax.parameters.iter().zip(&this.parameters[unit]) {
                    self.declare(package, &parameter.name, LocalKind::Parameter, value.clone());
                }
            }
            work(frame)
        })
    }

    /// With a name for the key, the checks run once for each such key.
    fn take_other_keys(&self, this: &Rc<Building>, signature: &IndexSignature) -> Result<()> {
        let layout = &this.layout;
        let unit = layout.own_body();
        let package = self.program.package_at(signature.span);
        let config = this.config.clone();
        let others =
            || config.members().filter(|(key, _)| layout.declarations.position(key).is_none());
        let with_alias = |key: &Rc<str>, work: &dyn Fn() -> Result<()>| {
            self.scoped(|| {
                if let Some(alias) = &signature.alias {
                    self.declare(package, alias, LocalKind::Variable, Value::Str(key.clone()));
                }
                work()
            })
        };
        let (ty, declared) =
            (self.resolve_type(&signature.value)?, this.variables.borrow().values.len());
        self.pay_for_slots(config.len())?;
        for (key, given) in others() {
            with_alias(key, &|| {
                let mut slot = Slot::default();
                if let Some(default) = signature.default.as_ref().filter(|_| !given.overrides()) {
                    slot.value = self.in_body(this, unit, |frame| self.evaluate(frame, default))?;
                }
                self.apply(&mut slot, key, given, Policy::DEFAULT, signature.span)?;
                slot.value = self.coerce(slot.value, &ty, signature.span)?;
                *this.variables.borrow_mut().values.entry(key) = slot;
                Ok(())
            })
            .map_err(|fault| fault.at(this.span))?;
        }
        this.finished.take();
        if signature.alias.is_none() {
            return self.run_checks(this);
        }
        others().try_for_each(|(key, _)| with_alias(key, &|| self.run_checks(this)))?;
        this.finished.take();
        // `kcl-lib` writes the last of these keys first.
        let mut variables = this.variables.borrow_mut();
        if variables.values.len() > declared {
            variables.values.rearrange(|members| members[declared..].rotate_right(1));
        }
        Ok(())
    }

    /// `Schema.instances()`, package by package.
    #[inline(never)]
    pub(super) fn instances(&self, schema: SchemaId, of_all_packages: bool) -> Result<Value> {
        let all = self.schemas[schema.0].instances.borrow();
        self.budget.allocate_items(all.len())?;
        let mut by_package = indexmap::IndexMap::<_, Vec<_>>::new();
        for (package, value) in all
            .iter()
            .filter(|(it, value)| (of_all_packages || *it == PackageId::MAIN) && !value.is_absent())
        {
            by_package.entry(*package).or_default().push(value.clone());
        }
        self.current(
            self.budget.admit(by_package.into_values().flatten().collect::<Vec<_>>().into())?,
        )
    }
}
