//! What a provider offers, in the terms that the checker and the engine use.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::constraints::Constraint;
use crate::types::{Declaration, Type};
use crate::{Category, Name};

/// A provider's configuration, kinds and functions.
#[derive(Clone, Debug, Default)]
pub struct LibrarySchema {
    pub name: Name,
    pub version: String,
    pub description: String,
    pub config: Option<Shape>,
    /// Configuration fields that say where objects live. A change to one replaces them.
    pub location_fields: Vec<Name>,
    /// Whether it can say where a configuration leads.
    pub locates: bool,
    pub kinds: BTreeMap<(Category, Name), Arc<KindSchema>>,
    pub functions: BTreeMap<Name, FunctionSchema>,
}

/// One kind of resource, data source or action.
#[derive(Clone, Debug)]
pub struct KindSchema {
    pub category: Category,
    pub name: Name,
    pub description: String,
    pub inputs: Shape,
    pub outputs: Vec<Declaration>,
    pub schema_version: u32,
    /// Inputs whose change replaces the object.
    pub replace_fields: Vec<Name>,
    /// Outputs that an update never changes.
    pub stable_outputs: Vec<Name>,
    /// The `map(string)` input that carries ownership markers.
    pub marker_field: Option<Name>,
    pub traits: Traits,
}

/// What a kind's annotations say. `wit/provider.wit` explains each.
#[derive(Clone, Debug, Default)]
pub struct Traits {
    pub file: Option<Name>,
    pub reads: Vec<Route>,
    pub on_delete: Vec<Name>,
    pub public: Vec<Name>,
    pub volatile: Vec<Name>,
    pub global: Vec<Name>,
    /// The inputs whose integers people do not read in decimal.
    pub notations: Arc<[(Route, Notation)]>,
}

/// The names that lead to a nested field, with [`EVERY_ITEM`] for the items of a list or a map.
pub type Route = Vec<Name>;

pub const EVERY_ITEM: &str = "*";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Notation {
    Duration,
    Octal,
}

/// The fields of a configuration or of a kind's inputs.
#[derive(Clone, Debug, Default)]
pub struct Shape {
    pub fields: Vec<Declaration>,
    pub constraints: Vec<Constraint>,
}

/// A pure function of a provider.
#[derive(Clone, Debug)]
pub struct FunctionSchema {
    pub name: Name,
    pub description: String,
    pub parameters: Vec<Declaration>,
    /// The last parameter may be repeated, or left out.
    pub variadic: bool,
    pub returns: Type,
}
