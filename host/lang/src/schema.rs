//! What a provider offers, in the terms that the checker and the engine use.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use serde::{Deserialize, Serialize};

use crate::body::Body;
use crate::constraints::{Constraint, constraint};
use crate::diagnostic::Diagnostic;
use crate::names::Names;
use crate::shape::Reader;
use crate::source::SourceFile;
use crate::syntax::parse_expression;
use crate::types::{Declaration, Type};
use crate::{Category, Name};

/// A provider's configuration, kinds and functions.
#[derive(Debug, Default)]
pub struct LibrarySchema {
    pub name: Name,
    pub version: String,
    pub description: String,
    pub config: Option<Shape>,
    /// Configuration fields that say where objects live. A change to one replaces them.
    pub location_fields: Vec<Name>,
    /// Whether it can say where a configuration leads.
    pub locates: bool,
    pub kinds: Kinds,
    pub functions: BTreeMap<Name, FunctionSchema>,
}

/// A provider may have thousands, so each is parsed when it is first asked for.
#[derive(Debug, Default)]
pub struct Kinds(BTreeMap<(Category, Name), LazyLock<ParsedKind, Parse>>);

/// A kind, or what is wrong with its description.
type ParsedKind = Result<Arc<KindSchema>, String>;
type Parse = Box<dyn FnOnce() -> ParsedKind + Send>;

impl Kinds {
    pub fn add(
        &mut self,
        category: Category,
        name: &str,
        parse: impl FnOnce() -> Result<KindSchema, String> + Send + 'static,
    ) -> Result<(), String> {
        let kind = LazyLock::new(Box::new(|| parse().map(Arc::new)) as Parse);
        match self.0.insert((category, name.into()), kind) {
            Some(_) => Err(format!("{category} `{name}` is described twice")),
            None => Ok(()),
        }
    }

    /// Sorted.
    pub fn names(&self) -> impl Iterator<Item = (Category, &Name)> {
        self.0.keys().map(|(category, name)| (*category, name))
    }

    pub fn get(&self, category: Category, name: &str) -> Result<Option<&Arc<KindSchema>>, String> {
        let kind = self.0.get(&(category, name.into()));
        kind.map(|kind| kind.as_ref().map_err(String::clone)).transpose()
    }

    /// Parses every kind.
    pub fn check(&self) -> Result<(), String> {
        self.names().try_for_each(|(category, name)| self.get(category, name).map(drop))
    }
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
    pub filters: Vec<Name>,
    pub on_delete: Vec<Name>,
    pub public: Vec<Name>,
    pub volatile: Vec<Name>,
    pub global: Vec<Name>,
    pub coexists: Option<Coexistence>,
    /// Its calls are safe to repeat, and a read that has a create's token finds only what that create has made.
    pub repeatable: bool,
    /// Once a read has given these inputs, it has no advice about an object in which nothing differs.
    pub settled_by: Option<Vec<Name>>,
    /// The inputs that are not shown as they are recorded.
    pub notations: Arc<[(Route, Notation)]>,
}

/// When a new object of a kind can be made while the one that it replaces still exists.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Coexistence {
    Always,
    /// When their identities differ, and what they occupy does not overlap.
    Apart,
}

/// The names that lead to a nested field, with [`EVERY_ITEM`] for the items of a list or a map.
pub type Route = Vec<Name>;

pub const EVERY_ITEM: &str = "*";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Notation {
    Duration,
    Octal,
    /// Its default has no effect when the input `by` is set.
    Superseded {
        default: i64,
        by: Name,
    },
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

/// Reads a provider's constraint, which calls `fields` its inputs and may call only `@core`.
pub fn parse_constraint(text: &str, fields: &[Declaration]) -> Result<Constraint, Vec<Diagnostic>> {
    let file = SourceFile::new("the provider's constraint", text);
    let expr = parse_expression(&file)?;
    let mut reader = Reader::new(&file);
    let body = Body::of_inputs(fields);
    let constraint = constraint(&mut reader, &expr);
    if let Some(constraint) = &constraint {
        Names::new(&mut reader, &body).check_constraint(constraint);
    }
    let faults = reader.take();
    constraint.filter(|_| faults.is_empty()).ok_or(faults)
}
