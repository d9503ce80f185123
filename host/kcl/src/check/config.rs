//! Dict literals and the entries of instances, against the type that is expected of them.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::Checker;
use super::scope::ScopeKind;
use super::types::{Dict, Fields, Kind, Ty};
use crate::syntax::Span;
use crate::syntax::ast::{Branches, Entry, Expression, ExpressionKind, Key, Merge, Pair};

/// The type of a dict, while its entries are read.
#[derive(Default)]
struct Shape {
    keys: Vec<Ty>,
    values: Vec<Ty>,
    fields: Fields,
}

/// What is expected of one entry's value.
#[derive(Clone, Copy)]
struct Slot {
    ty: Ty,
    declared: Option<Span>,
}

impl Slot {
    const ANY: Self = Self { ty: Ty::ANY, declared: None };
}

impl Checker<'_> {
    pub(super) fn config(&mut self, entries: &[Entry], expected: Ty) -> Ty {
        let mut shape = Shape::default();
        // An entry is merged with the others of its key, and with the default of an index signature.
        let has_rest = matches!(*self.types.kind(expected), Kind::Instance(it) if self.types.rest(it).is_some());
        let is_partial = self.is_partial;
        let mut counts = FxHashMap::<_, usize>::default();
        for name in entries.iter().filter_map(entry_name) {
            *counts.entry(name).or_default() += 1;
        }
        self.scoped(ScopeKind::Config, |checker| {
            for entry in entries {
                checker.is_partial =
                    is_partial || has_rest || entry_name(entry).is_some_and(|it| counts[it] > 1);
                checker.entry(entry, expected, &mut shape);
            }
        });
        self.is_partial = is_partial;
        let (key, value) = (self.types.join(&shape.keys), self.types.join(&shape.values));
        self.types.dict(key, value, shape.fields)
    }

    fn entry(&mut self, entry: &Entry, expected: Ty, shape: &mut Shape) {
        match entry {
            Entry::Pair(pair) => self.pair(pair, expected, shape),
            Entry::Spread(source) => {
                let ty = self.expression(source, expected);
                self.spread(ty, source.span, expected, shape);
            }
            Entry::If(it) if !self.may_descend(it.condition.span) => {}
            Entry::If(Branches { condition, then, otherwise }) => {
                self.expression(condition, expected);
                let mut branches = vec![self.config(then, expected)];
                if !otherwise.is_empty() {
                    branches.push(self.config(otherwise, expected));
                }
                let ty = self.types.join(&branches);
                self.spread(ty, condition.span, expected, shape);
            }
        }
    }

    fn pair(&mut self, pair: &Pair<Key>, expected: Ty, shape: &mut Shape) {
        let Pair { key, operator, value } = pair;
        let span = key.span();
        let key_type = match key {
            Key::Name(name) if self.is_loop_variable(&name.text) && !is_path(value) => {
                self.name(&name.text, span)
            }
            Key::Name(name) => self.types.text(&name.text),
            Key::Element(..) => Ty::STR,
            Key::Computed(key) => self.infer(key),
        };
        self.expect_key(key_type, span);
        let name = key.text();
        let slot = name.map_or(Slot::ANY, |name| self.slot(expected, name, span));
        let mut found = self.expression(value, slot.ty);
        self.expect(found, slot.ty, span, slot.declared);
        if *operator == Merge::Insert
            && !self.types.is_all(found, |it| matches!(it, Kind::Any | Kind::List(_)))
        {
            self.unfit(found, value.span, "cannot be inserted with `+=`, which takes a list");
        }
        if matches!(key, Key::Element(..)) {
            if *operator != Merge::Insert {
                found = self.types.list(found);
            }
        } else if let Some(name) = name {
            let all =
                shape.fields.get(name).map_or(found, |earlier| self.types.join(&[*earlier, found]));
            self.bind(name, if all == Ty::NONE || is_path(value) { Ty::ANY } else { all }, span);
            shape.fields.insert(name.clone(), self.types.widen(all));
        }
        shape.keys.push(key_type);
        shape.values.push(found);
    }

    pub(super) fn expect_key(&mut self, ty: Ty, span: Span) {
        if !self.types.is_key(ty) {
            self.unfit(ty, span, "cannot be a key: keys are strings");
        }
    }

    fn spread(&mut self, source: Ty, span: Span, expected: Ty, shape: &mut Shape) {
        let members = self.types.alternatives(source);
        let mut fields = Fields::default();
        for &member in members.iter() {
            let dict = match *self.types.kind(member) {
                Kind::Instance(schema) | Kind::Schema(schema) => self.as_dict(schema),
                Kind::Any | Kind::None | Kind::Dict(_) => member,
                _ => self.unfit(source, span, "cannot be spread with `**`"),
            };
            let Kind::Dict(dict) = self.types.kind(dict).clone() else {
                shape.keys.push(Ty::ANY);
                shape.values.push(dict);
                continue;
            };
            if members.len() == 1 {
                self.expect_fields(&dict, expected, span);
            }
            shape.keys.push(dict.key);
            shape.values.push(dict.value);
            for (name, ty) in dict.fields.iter() {
                let all = fields.get(name).map_or(*ty, |other| self.types.join(&[*other, *ty]));
                fields.insert(name.clone(), all);
            }
            self.types.pay(dict.fields.len());
        }
        shape.fields.extend(fields);
    }

    /// Checks the known keys of a dict that is spread, as if they were written in its place.
    fn expect_fields(&mut self, dict: &Dict, expected: Ty, span: Span) {
        if expected == Ty::ANY {
            return;
        }
        for (name, found) in dict.fields.iter() {
            if !self.may_descend(span) {
                return;
            }
            let slot = self.slot(expected, name, span);
            if let Kind::Dict(inner) = self.types.kind(*found).clone()
                && self.spreads.insert((*found, slot.ty))
            {
                self.expect_fields(&inner, slot.ty, span);
            }
            self.expect(*found, slot.ty, span, slot.declared);
        }
    }

    /// Reports a key that `expected` does not take.
    fn slot(&mut self, expected: Ty, name: &str, span: Span) -> Slot {
        match *self.types.kind(expected) {
            Kind::Any => return Slot::ANY,
            Kind::List(item) => return Slot { ty: item, declared: None },
            Kind::Instance(schema) => {
                self.expect_indexed_key(schema, name, span);
                if let Some(attribute) = self.types.attribute(schema, name) {
                    return Slot { ty: attribute.ty, declared: Some(attribute.span) };
                }
            }
            _ => {}
        }
        let (mut types, mut refusing) = (Vec::new(), Vec::new());
        for &member in self.types.alternatives(expected).iter() {
            match *self.types.kind(member) {
                Kind::Dict(ref dict) => types.push(dict.value),
                Kind::Instance(schema) => match self.types.entry_type(schema, name) {
                    Some(ty) => types.push(ty),
                    None => refusing.push(schema),
                },
                _ => {}
            }
        }
        if types.is_empty() && !refusing.is_empty() {
            self.unknown_attribute(&refusing, name, span);
        }
        Slot { ty: self.types.join(&types), declared: None }
    }
}

pub(super) fn entry_name(entry: &Entry) -> Option<&Rc<str>> {
    match entry {
        Entry::Pair(pair) => pair.key.text(),
        _ => None,
    }
}

/// Whether this dict stands for the rest of a key such as `a.b`, where `a` is no loop variable.
fn is_path(value: &Expression) -> bool {
    let ExpressionKind::Config(entries) = &value.kind else { return false };
    matches!(&entries[..], [Entry::Pair(Pair { key: Key::Name(name), .. })] if name.span.start == value.span.start)
}
