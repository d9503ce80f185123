//! The types. Each is stored once, so one that is huge written out stays small and compares at once.

use std::rc::Rc;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::members::SchemaType;
use crate::budget::Budget;
use crate::program::PackageId;

/// A deeper type is taken for `any`, so that code which walks a type may recurse.
const MAX_DEPTH: u8 = 48;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Ty(u32);

impl Ty {
    pub const ANY: Self = Self(0);
    pub const NONE: Self = Self(1);
    pub const BOOL: Self = Self(2);
    pub const INT: Self = Self(3);
    pub const FLOAT: Self = Self(4);
    pub const STR: Self = Self(5);
    pub const UNIT: Self = Self(6);
}

/// The place of a schema in [`Types::schemas`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct SchemaId(pub usize);

/// A scalar that holds a value is the type of that literal alone.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Any,
    /// `Undefined` has this type too.
    None,
    Bool(Option<bool>),
    Int(Option<i64>),
    /// The literal is in bits.
    Float(Option<u64>),
    Str(Option<Rc<str>>),
    Unit(Option<(i64, &'static str)>),
    List(Ty),
    Dict(Dict),
    /// No member is a union.
    Union(Rc<[Ty]>),
    Instance(SchemaId),
    /// The schema itself, as a value.
    Schema(SchemaId),
    Function(Rc<Function>),
    Package(PackageId),
    /// A system module.
    Module(&'static str),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Dict {
    pub key: Ty,
    pub value: Ty,
    /// The keys that are known, sorted, each with the type of its own value.
    pub fields: Rc<[(Rc<str>, Ty)]>,
}

pub(super) type Fields = FxHashMap<Rc<str>, Ty>;

impl Dict {
    pub fn field(&self, name: &str) -> Ty {
        let place = self.fields.binary_search_by(|(key, _)| (**key).cmp(name));
        place.map_or(self.value, |place| self.fields[place].1)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Function {
    pub parameters: Vec<Parameter>,
    pub is_variadic: bool,
    pub returns: Ty,
}

impl Function {
    pub fn new(parameters: Vec<Parameter>, returns: Ty) -> Self {
        Self { parameters, is_variadic: false, returns }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Parameter {
    /// Empty in a type such as `(int) -> int`.
    pub name: Rc<str>,
    pub ty: Ty,
    pub is_required: bool,
}

pub(super) struct Types<'a> {
    pub budget: &'a Budget,
    pub schemas: Vec<SchemaType>,
    pub widened: FxHashMap<Ty, Ty>,
    pub related: FxHashMap<(Ty, Ty, super::relation::Rule), bool>,
    kinds: IndexSet<Kind, FxBuildHasher>,
    depths: Vec<u8>,
}

impl<'a> Types<'a> {
    pub fn new(budget: &'a Budget) -> Self {
        use Kind::{Any, Bool, Float, Int, Str, Unit};
        // In the order of the constants of `Ty`.
        let kinds = [Any, Kind::None, Bool(None), Int(None), Float(None), Str(None), Unit(None)];
        let kinds = IndexSet::from_iter(kinds);
        let (schemas, widened, related) = Default::default();
        Self { budget, schemas, widened, related, depths: vec![0; kinds.len()], kinds }
    }

    pub fn kind(&self, ty: Ty) -> &Kind {
        &self.kinds[ty.0 as usize]
    }

    /// Once the budget is spent every new type is `any`, and the checker's next step reports it.
    pub fn intern(&mut self, kind: Kind) -> Ty {
        let (mut depth, mut parts) = (0, 0_usize);
        let mut visit = |part: Ty| {
            depth = depth.max(self.depths[part.0 as usize] + 1);
            parts += 1;
        };
        match &kind {
            Kind::List(item) => visit(*item),
            Kind::Dict(dict) => {
                dict.fields.iter().map(|it| it.1).chain([dict.key, dict.value]).for_each(visit)
            }
            Kind::Union(members) => members.iter().copied().for_each(visit),
            Kind::Function(it) => {
                it.parameters.iter().map(|it| it.ty).chain([it.returns]).for_each(visit)
            }
            _ => {}
        }
        // A part costs about as many steps as it keeps bytes, which bounds the memory too.
        if depth > MAX_DEPTH || !self.pay(parts.saturating_mul(16)) {
            return Ty::ANY;
        }
        let (place, is_new) = self.kinds.insert_full(kind);
        if is_new {
            self.depths.push(depth);
        }
        Ty(place as u32)
    }

    pub fn pay(&self, steps: usize) -> bool {
        self.budget.work(steps).is_ok()
    }

    pub fn text(&mut self, text: &Rc<str>) -> Ty {
        self.intern(Kind::Str(Some(text.clone())))
    }

    pub fn list(&mut self, item: Ty) -> Ty {
        self.intern(Kind::List(item))
    }

    pub fn dict(&mut self, key: Ty, value: Ty, fields: Fields) -> Ty {
        let mut fields: Vec<_> = fields.into_iter().collect();
        fields.sort_unstable_by(|left, right| left.0.cmp(&right.0));
        self.intern(Kind::Dict(Dict { key, value, fields: fields.into() }))
    }

    pub fn function(&mut self, function: Function) -> Ty {
        self.intern(Kind::Function(Rc::new(function)))
    }

    /// The members of a union, or else the type alone.
    pub fn alternatives(&self, ty: Ty) -> Rc<[Ty]> {
        match self.kind(ty) {
            Kind::Union(members) if self.pay(members.len()) => members.clone(),
            _ => Rc::new([ty]),
        }
    }

    /// Whether a type passes the test, or each of its members if it is a union.
    pub fn is_all(&self, ty: Ty, test: impl Fn(&Kind) -> bool) -> bool {
        match self.kind(ty) {
            Kind::Union(members) => {
                !self.pay(members.len()) || members.iter().all(|it| test(self.kind(*it)))
            }
            kind => test(kind),
        }
    }

    pub fn is_key(&self, ty: Ty) -> bool {
        self.is_all(ty, |kind| matches!(kind, Kind::Any | Kind::Str(_)))
    }
}
