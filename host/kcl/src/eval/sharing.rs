//! `kcl-lib` passes collections by reference, and changes them in place when something merges into one
//! or assigns to a part of it. Here a shared collection never changes. It gets a successor, which
//! every holder finds when it is next read. Where `kcl-lib` copies, so does this, to end the sharing.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::Evaluator;
use crate::error::Result;
use crate::syntax::Span;
use crate::value::Value;

/// By the address of a collection. Each entry holds that collection, so that the address stays its own.
#[derive(Default)]
pub(super) struct Successors {
    next: FxHashMap<*const (), Succession>,
    /// Those with nothing outdated inside, since the last change.
    current: FxHashMap<*const (), Value>,
}

struct Succession {
    _old: Value,
    new: Value,
    /// The merge that has changed it. An assignment is meant to, and a holder changes with its part.
    merge: Option<Span>,
}

/// `None` for what is no collection, or has no other holder.
fn shared_address(value: &Value) -> Option<*const ()> {
    match value {
        Value::List(list) if Rc::strong_count(list) > 1 => Some(Rc::as_ptr(list).cast()),
        Value::Dict(dict) if Rc::strong_count(dict) > 1 => Some(Rc::as_ptr(dict).cast()),
        _ => None,
    }
}

impl Evaluator<'_> {
    /// Changes `base` for all who hold it.
    pub(super) fn in_place(
        &self,
        base: &mut Value,
        merge: Option<Span>,
        change: impl FnOnce(&mut Value) -> Result<()>,
    ) -> Result<()> {
        self.follow(base)?;
        let old = shared_address(base).map(|address| (address, base.clone()));
        change(base)?;
        if let Some((address, old)) = old
            && matches!(base, Value::List(_) | Value::Dict(_))
            && !old.is_same(base)
        {
            let mut successors = self.successors.borrow_mut();
            successors.next.insert(address, Succession { _old: old, new: base.clone(), merge });
            successors.current = FxHashMap::default();
        }
        Ok(())
    }

    /// Goes to the latest successor, without a look inside.
    pub(super) fn follow(&self, value: &mut Value) -> Result<()> {
        let successors = self.successors.borrow();
        while let Some(next) = shared_address(value).and_then(|it| successors.next.get(&it)) {
            self.budget.descend()?;
            if let Some(span) = next.merge.filter(|_| !next.new.equals(value)) {
                let message = "this changes a collection that is used elsewhere too, as in kcl-lib";
                self.context.warn(span, message, "merge into a copy: `{**value}` or `[*value]`");
            }
            *value = next.new.clone();
        }
        Ok(())
    }

    /// The value with every change that was made to it, or within it, through another holder.
    #[inline]
    pub(super) fn current(&self, value: Value) -> Result<Value> {
        let is_collection = matches!(value, Value::List(_) | Value::Dict(_));
        if is_collection && !self.successors.borrow().next.is_empty() {
            self.renew(value)
        } else {
            Ok(value)
        }
    }

    fn renew(&self, mut value: Value) -> Result<Value> {
        self.follow(&mut value)?;
        if value.is_flat() {
            return self.budget.admit(value);
        }
        let old = value.clone();
        let Some(address) = shared_address(&old) else { return Ok(value) };
        if self.successors.borrow().current.contains_key(&address) {
            return Ok(value);
        }
        self.budget.descend()?;
        let renewed = |part: &Value| {
            let new = self.current(part.clone())?;
            Ok((matches!(new, Value::List(_) | Value::Dict(_)) && !new.is_same(part))
                .then_some(new))
        };
        self.replace_parts(&mut value, renewed)?;
        let value = self.budget.admit(value)?;
        let mut successors = self.successors.borrow_mut();
        if !value.is_same(&old) {
            successors
                .next
                .insert(address, Succession { _old: old, new: value.clone(), merge: None });
        }
        let held = value.clone();
        successors.current.extend(shared_address(&held).map(|address| (address, held)));
        Ok(value)
    }

    /// Puts what `new_part` gives in place of each item or member, and copies nothing if it gives none.
    pub(super) fn replace_parts(
        &self,
        value: &mut Value,
        new_part: impl Fn(&Value) -> Result<Option<Value>>,
    ) -> Result<()> {
        match value {
            Value::List(list) => {
                self.budget.work(list.len() / 8)?;
                for position in 0..list.len() {
                    if let Some(new) = new_part(&list[position])? {
                        self.own_list(list)?[position] = new;
                    }
                }
            }
            Value::Dict(dict) => {
                self.budget.work(dict.len() / 8)?;
                for position in 0..dict.len() {
                    if let Some(new) = new_part(&dict.slots()[position].value)? {
                        self.own_dict(dict)?.slots_mut()[position].value = new;
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// A value that shares nothing with any other.
    pub(super) fn copy(&self, value: Value) -> Result<Value> {
        let mut value = self.current(value)?;
        self.unshare(&mut value, usize::MAX).map(|()| value)
    }

    /// The same for the outer `levels` only.
    pub(super) fn unshare(&self, value: &mut Value, levels: usize) -> Result<()> {
        let Some(inner) = levels.checked_sub(1) else { return Ok(()) };
        if !matches!(value, Value::List(_) | Value::Dict(_)) {
            return Ok(());
        }
        if inner == 0 || value.is_flat() {
            return self.detach(value);
        }
        match value {
            Value::List(list) => {
                self.budget.work(1 + list.len() / 8)?;
                self.own_list(list)?.iter_mut().try_for_each(|it| self.unshare(it, inner))
            }
            Value::Dict(dict) => {
                self.budget.work(1 + dict.len() / 8)?;
                let mut slots = self.own_dict(dict)?.slots_mut().iter_mut();
                slots.try_for_each(|it| self.unshare(&mut it.value, inner))
            }
            _ => Ok(()),
        }
    }

    /// Makes a collection another one with the same parts. Whichever changes first pays for a copy of them.
    fn detach(&self, value: &mut Value) -> Result<()> {
        if shared_address(value).is_some() {
            self.pay_for_slots(0)?;
            match value {
                Value::List(list) => _ = Rc::make_mut(list),
                Value::Dict(dict) => _ = Rc::make_mut(dict),
                _ => {}
            }
        }
        self.budget.work(1)
    }
}
