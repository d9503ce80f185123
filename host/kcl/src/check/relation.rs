//! How types relate: which fits in which, and what covers several.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::types::{Dict, Kind, Ty, Types};

/// Comparing each member of a union with each other is quadratic, so larger ones are not reduced.
const MAX_REDUCED_MEMBERS: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Rule {
    /// `any` fits in nothing but `any`.
    Subtype,
    /// `any` fits everywhere, a dict may become an instance, and `True` and `False` a `float`.
    Assignment,
}

impl Types<'_> {
    pub fn is_subtype(&mut self, narrow: Ty, wide: Ty) -> bool {
        self.fits(narrow, wide, Rule::Subtype)
    }

    pub fn is_assignable(&mut self, found: Ty, expected: Ty) -> bool {
        self.fits(found, expected, Rule::Assignment)
    }

    fn fits(&mut self, found: Ty, expected: Ty, rule: Rule) -> bool {
        if found == expected || expected == Ty::ANY || found == Ty::NONE || !self.pay(1) {
            return true;
        }
        match (self.kind(found), self.kind(expected)) {
            (Kind::Any, _) | (Kind::Bool(Some(_)), Kind::Float(None))
                if rule == Rule::Assignment =>
            {
                true
            }
            (Kind::Union(_) | Kind::List(_) | Kind::Dict(_) | Kind::Function(_), _) => {
                if let Some(known) = self.related.get(&(found, expected, rule)) {
                    return *known;
                }
                let fits = !self.pay(16) || self.parts_fit(found, expected, rule);
                self.related.insert((found, expected, rule), fits);
                fits
            }
            (_, Kind::Union(members)) => {
                members.clone().iter().any(|it| self.fits(found, *it, rule))
            }
            (Kind::Bool(_), Kind::Bool(None))
            | (Kind::Int(_), Kind::Int(None) | Kind::Float(_))
            | (Kind::Float(_), Kind::Float(None))
            | (Kind::Str(_), Kind::Str(None))
            | (Kind::Str(None), Kind::Str(_))
            | (Kind::Unit(_), Kind::Unit(None)) => true,
            (
                Kind::Instance(found) | Kind::Schema(found),
                Kind::Instance(expected) | Kind::Schema(expected),
            ) => self.descends_from(*found, *expected),
            _ => false,
        }
    }

    fn parts_fit(&mut self, found: Ty, expected: Ty, rule: Rule) -> bool {
        match (self.kind(found).clone(), self.kind(expected).clone()) {
            (Kind::Union(members), _) => members.iter().all(|it| self.fits(*it, expected, rule)),
            (_, Kind::Union(members)) => {
                for &member in members.iter() {
                    if self.fits(found, member, rule) {
                        return true;
                    }
                    // The first schema of a union decides about a dict, unless a dict type takes it.
                    let meets_schema = matches!(
                        (self.kind(found), self.kind(member)),
                        (Kind::Dict(_), Kind::Instance(_))
                    );
                    if meets_schema && rule == Rule::Assignment {
                        return members.iter().any(|it| {
                            matches!(self.kind(*it), Kind::Dict(_) | Kind::Any)
                                && self.fits(found, *it, rule)
                        });
                    }
                }
                false
            }
            (Kind::List(found), Kind::List(expected)) => self.fits(found, expected, rule),
            (Kind::Dict(found), Kind::Dict(expected)) => {
                self.fits(found.key, expected.key, rule)
                    && self.fits(found.value, expected.value, rule)
            }
            // Only a dict of one known key is compared with the schema here. `config` checks the others.
            (Kind::Dict(dict), Kind::Instance(schema)) if rule == Rule::Assignment => {
                let Kind::Str(Some(key)) = self.kind(dict.key).clone() else { return true };
                let expected = self.entry_type(schema, &key);
                expected.is_none_or(|expected| self.fits(dict.field(&key), expected, rule))
            }
            (Kind::Function(found), Kind::Function(expected)) => {
                let mut pairs = found.parameters.iter().zip(&expected.parameters);
                found.parameters.len() == expected.parameters.len()
                    && pairs.all(|(found, expected)| self.fits(expected.ty, found.ty, rule))
                    && self.fits(found.returns, expected.returns, rule)
            }
            _ => false,
        }
    }

    /// The union of these types, as they are written.
    pub fn union(&mut self, types: &[Ty]) -> Ty {
        let members = self.flatten(types);
        self.union_of(members)
    }

    /// The least type that covers all of these. Of none, that is `any`.
    pub fn join(&mut self, types: &[Ty]) -> Ty {
        if let [only] = types {
            return *only;
        }
        let mut members = self.flatten(types);
        if members.contains(&Ty::ANY) {
            return Ty::ANY;
        }
        if members.len() > MAX_REDUCED_MEMBERS {
            let is_nested = |it: &Ty| {
                matches!(self.kind(*it), Kind::List(_) | Kind::Dict(_) | Kind::Function(_))
            };
            if members.iter().any(is_nested) {
                return Ty::ANY;
            }
            // `str` fits wherever its literals do, and keeps a long sum of lists linear.
            members.retain(|it| *it != Ty::NONE);
            let is_text = |it: &&mut Ty| matches!(self.kind(**it), Kind::Str(_));
            members.iter_mut().filter(is_text).for_each(|it| *it = Ty::STR);
            return self.union(&members);
        }
        let mut place = 0;
        while let Some(&member) = members.get(place) {
            if members.iter().any(|other| *other != member && self.is_subtype(member, *other)) {
                members.remove(place);
            } else {
                place += 1;
            }
        }
        self.union_of(members)
    }

    fn flatten(&self, types: &[Ty]) -> Vec<Ty> {
        let mut members = IndexSet::<Ty, FxBuildHasher>::default();
        for &ty in types {
            match self.kind(ty) {
                Kind::Union(inner) if self.pay(inner.len()) => members.extend(inner.iter()),
                Kind::Union(_) => return Vec::new(),
                _ => members.extend([ty]),
            }
        }
        members.into_iter().collect()
    }

    fn union_of(&mut self, members: Vec<Ty>) -> Ty {
        match members[..] {
            [] => Ty::ANY,
            [only] => only,
            _ => self.intern(Kind::Union(members.into())),
        }
    }

    /// The type that a variable gets from a value: literals lose their values, and `None` says nothing.
    pub fn widen(&mut self, ty: Ty) -> Ty {
        match self.kind(ty) {
            Kind::None => return Ty::ANY,
            Kind::Bool(_) => return Ty::BOOL,
            Kind::Int(_) => return Ty::INT,
            Kind::Float(_) => return Ty::FLOAT,
            Kind::Str(_) => return Ty::STR,
            Kind::List(_) | Kind::Dict(_) | Kind::Union(_) => {}
            _ => return ty,
        }
        if let Some(known) = self.widened.get(&ty) {
            return *known;
        }
        let wide = match self.kind(ty).clone() {
            Kind::List(item) => {
                let item = self.widen(item);
                self.list(item)
            }
            Kind::Dict(Dict { key, value, fields }) => {
                let dict = Dict { key: self.widen(key), value: self.widen(value), fields };
                self.intern(Kind::Dict(dict))
            }
            _ => {
                let members: Vec<_> =
                    self.alternatives(ty).iter().map(|it| self.widen(*it)).collect();
                self.join(&members)
            }
        };
        self.widened.insert(ty, wide);
        wide
    }

    /// An operator sees a union of literals as their type, and any other type as it is.
    pub fn operand(&mut self, ty: Ty) -> Ty {
        if matches!(self.kind(ty), Kind::Union(_)) { self.widen(ty) } else { ty }
    }
}
