//! Union, override and insertion: how one value meets another.

use std::rc::Rc;

use super::Evaluator;
use super::access::position_in;
use crate::error::{Fault, Result};
use crate::syntax::Span;
use crate::syntax::ast::Merge;
use crate::value::{Dict, Instance, List, Slot, Value};

#[derive(Clone, Copy)]
pub(super) struct Policy {
    /// Whether `:` refuses two different values, or takes the later one.
    refuses_conflicts: bool,
    /// Whether an instance that takes part is built again.
    rebuilds: bool,
}

impl Policy {
    /// For `|`.
    pub const OPERATOR: Self = Self { refuses_conflicts: true, rebuilds: true };
    /// For the entries of one dict.
    pub const ENTRY: Self = Self { refuses_conflicts: true, rebuilds: false };
    /// For configuration over a default.
    pub const DEFAULT: Self = Self { refuses_conflicts: false, rebuilds: true };
}

impl Evaluator<'_> {
    pub(super) fn merge(
        &self,
        base: &mut Value,
        addition: &Value,
        policy: Policy,
        span: Span,
    ) -> Result<()> {
        self.budget.descend()?;
        self.follow(base)?;
        if base.is_same(addition) {
            return Ok(());
        }
        let (Value::Dict(dict), Value::Dict(more)) = (&*base, addition) else {
            return self
                .in_place(base, Some(span), |base| self.merge_parts(base, addition, policy, span));
        };
        let span =
            more.instance.as_ref().filter(|_| dict.instance.is_none()).map_or(span, |it| it.span);
        let instance = merged_instance(dict, more, policy, span).map(Rc::new);
        self.in_place(base, Some(span), |base| {
            self.merge_parts(base, addition, policy, span)?;
            // For its other holders, an instance is not built again, and has not been given more.
            if let Value::Dict(dict) = base
                && !policy.rebuilds
            {
                self.own_dict(dict)?.set_instance(instance.clone());
            }
            Ok(())
        })?;
        if let Value::Dict(dict) = base
            && policy.rebuilds
            && instance.is_some()
        {
            let dict = self.own_dict(dict)?;
            dict.set_instance(instance);
            *base = self.rebuild(dict, span)?;
        }
        Ok(())
    }

    fn merge_parts(
        &self,
        base: &mut Value,
        addition: &Value,
        policy: Policy,
        span: Span,
    ) -> Result<()> {
        match (&mut *base, addition) {
            (Value::None | Value::Undefined, _) => *base = addition.clone(),
            (_, Value::None | Value::Undefined) => {}
            (Value::List(list), Value::List(more)) => {
                let items = self.own_list(list)?;
                for (item, addition) in items.iter_mut().zip(more.iter()) {
                    self.merge(item, addition, policy, span)?;
                }
                self.budget.allocate_items(more.len().saturating_sub(items.len()))?;
                items.extend(more.iter().skip(items.len()).cloned());
            }
            (Value::Dict(dict), Value::Dict(more)) => {
                self.merge_slots(self.own_dict(dict)?, more, policy, span)?;
            }
            (Value::List(_), Value::Dict(_)) | (Value::Dict(_), Value::List(_)) => {
                let (base, addition) = (base.type_name(), addition.type_name());
                return Err(
                    Fault::evaluation(format!("{base} and {addition} cannot be merged")).at(span)
                );
            }
            _ => *base = addition.clone(),
        }
        Ok(())
    }

    pub(super) fn merge_slots(
        &self,
        dict: &mut Dict,
        more: &Dict,
        policy: Policy,
        span: Span,
    ) -> Result<()> {
        self.pay_for_slots(more.len())?;
        more.members().try_for_each(|(key, slot)| self.merge_slot(dict, key, slot, policy, span))
    }

    pub(super) fn merge_slot(
        &self,
        dict: &mut Dict,
        key: &Rc<str>,
        addition: &Slot,
        policy: Policy,
        span: Span,
    ) -> Result<()> {
        if addition.index.is_none() && dict.add(key, addition) {
            return Ok(());
        }
        if dict.is_measured() {
            self.budget.work(dict.len() / 8)?;
        }
        let slot = dict.entry(key);
        self.apply(slot, key, addition, policy, span).map_err(|fault| fault.at(span))
    }

    /// The slot takes the operator of the addition, for when it is merged in its turn.
    pub(super) fn apply(
        &self,
        slot: &mut Slot,
        key: &str,
        addition: &Slot,
        policy: Policy,
        span: Span,
    ) -> Result<()> {
        slot.merge = addition.merge;
        slot.index = addition.index.or(slot.index);
        let value = &addition.value;
        match (addition.merge, addition.index, &mut slot.value) {
            (Merge::Override, None, base) | (_, None, base @ Value::Undefined) => {
                *base = value.clone()
            }
            (_, None, base) if base.is_same(value) => {}
            (Merge::Union, None, base) => self.unify(base, key, value, policy, span)?,
            (Merge::Insert, index, base) => {
                self.in_place(base, Some(span), |base| self.insert(base, key, index, value))?
            }
            (merge, Some(index), base) => self.in_place(base, Some(span), |base| {
                let Value::List(list) = base else { return Err(no_list(key, base)) };
                let position = position_in(list.len(), index.into())?;
                let items = self.own_list(list)?;
                match merge {
                    Merge::Union => self.unify(&mut items[position], key, value, policy, span)?,
                    _ if matches!(value, Value::Undefined) => _ = items.remove(position),
                    _ => items[position] = value.clone(),
                }
                Ok(())
            })?,
        }
        Ok(())
    }

    fn unify(
        &self,
        base: &mut Value,
        key: &str,
        addition: &Value,
        policy: Policy,
        span: Span,
    ) -> Result<()> {
        if policy.refuses_conflicts && !agree(base, addition) {
            let (base, addition) = (base.summary(), addition.summary());
            return Err(Fault::evaluation(format!(
                "`{key}` has conflicting values: {base} and {addition}"
            ))
            .hint(format!("`:` unifies; write `{key} = …` to override"))
            .at(span));
        }
        self.merge(base, addition, policy, span)
    }

    fn insert(
        &self,
        base: &mut Value,
        key: &str,
        index: Option<i32>,
        addition: &Value,
    ) -> Result<()> {
        if base.is_absent() {
            *base = Vec::new().into();
        }
        match (base, addition) {
            (Value::List(list), Value::List(more)) => {
                let position = match index {
                    Some(index) if usize::try_from(index) != Ok(list.len()) => {
                        position_in(list.len(), index.into())?
                    }
                    _ => list.len(),
                };
                self.budget.allocate_items(more.len())?;
                self.own_list(list)?.splice(position..position, more.iter().cloned());
                Ok(())
            }
            (Value::List(_), Value::None | Value::Undefined) => Ok(()),
            (Value::List(_), _) => Err(addition.unfit("`+=` takes a list, not")),
            (base, _) => Err(no_list(key, base)),
        }
    }

    pub(super) fn own_list<'a>(&self, list: &'a mut Rc<List>) -> Result<&'a mut Vec<Value>> {
        if list.is_shared() {
            self.budget.allocate_items(list.len())?;
        } else if list.is_measured() {
            self.budget.work(list.len() / 8)?;
        }
        Ok(Rc::make_mut(list).items_mut())
    }

    pub(super) fn own_dict<'a>(&self, dict: &'a mut Rc<Dict>) -> Result<&'a mut Dict> {
        if dict.is_shared() {
            self.pay_for_slots(dict.len())?;
        }
        Ok(dict.own())
    }

    pub(super) fn pay_for_slots(&self, count: usize) -> Result<()> {
        // Each has a key and a hash beside it.
        self.budget.allocate(size_of::<Dict>() + count * 2 * size_of::<Slot>())
    }
}

/// The schema stays that of the base, if it has one.
fn merged_instance(base: &Dict, addition: &Dict, policy: Policy, span: Span) -> Option<Instance> {
    let mut merged = Instance::clone(base.instance.as_ref().or(addition.instance.as_ref())?);
    if !policy.rebuilds && base.instance.is_some() {
        if addition.keys().iter().any(|key| merged.configured.position(key).is_none()) {
            merged.patched = Some(span);
        }
        return Some(merged);
    }
    if base.instance.is_none() {
        // Over a plain dict, even what the instance has computed counts as given.
        merged.configured.extend(base.keys());
        merged.configured.extend(addition.keys());
        return Some(Instance { patched: None, ..merged });
    }
    match &addition.instance {
        Some(later) => {
            merged.configured.extend(&later.configured);
            merged.patched = merged.patched.or(later.patched);
            merged.arguments = later.arguments.clone();
        }
        None => merged.configured.extend(addition.keys()),
    }
    Some(merged)
}

/// The members of dicts are judged when they are merged.
fn agree(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Dict(_), Value::Dict(_)) => true,
        (Value::List(a), Value::List(b)) => {
            a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| agree(a, b))
        }
        _ => a.is_absent() || b.is_absent() || a.equals(b),
    }
}

fn no_list(key: &str, value: &Value) -> Fault {
    value.unfit(&format!("`{key}` must be a list for this, but it is"))
}
