//! What a provider offers, in the terms that the checker and the engine use.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::constraints::Constraint;
use crate::types::{Declaration, Type};
use crate::value::Value;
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
    pub annotations: Vec<(String, Value)>,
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
