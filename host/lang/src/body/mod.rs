//! The declarations of a factory, in typed form. Imports are not resolved here.

mod moves;
mod node;
mod read;

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;

use crate::constraints::Constraint;
use crate::references::Target;
use crate::shape::Lost;
use crate::source::{SourceFile, Span};
use crate::syntax::ast::{Expr, ExprKind};
use crate::types::Declaration;
use crate::value::Quoted;
use crate::{Category, Name};
pub(crate) use moves::is_address;
pub use node::meta_keys;

/// Each list is in source order. The lookups are made once, so the lists must not be changed.
#[derive(Debug, Default)]
pub struct Body {
    pub file: Arc<SourceFile>,
    /// Of `factory`, or of the export's name.
    pub span: Span,
    /// From there to its end.
    pub extent: Span,
    /// Its declarations may be incomplete.
    pub(crate) is_faulty: bool,
    pub description: Option<Name>,
    pub inputs: Vec<Declaration>,
    pub locals: Vec<Assignment>,
    pub imports: Vec<Import>,
    pub configs: Vec<LibraryConfig>,
    pub nodes: Vec<Node>,
    pub outputs: Vec<Output>,
    pub moves: Vec<StateMove>,
    pub constraints: Vec<Constraint>,
    pub assets: Vec<Asset>,
    pub(crate) lost: Lost,
    indexes: Indexes,
}

#[derive(Debug, Default)]
struct Indexes {
    inputs: HashMap<Name, usize>,
    locals: HashMap<Name, usize>,
    imports: HashMap<Name, usize>,
    configs: HashMap<Name, usize>,
    assets: HashMap<Name, usize>,
    outputs: HashMap<Name, usize>,
    nodes: [HashMap<Name, usize>; Category::ALL.len()],
}

impl Body {
    pub fn input_index(&self, name: &str) -> Option<usize> {
        self.indexes.inputs.get(name).copied()
    }

    pub fn local_index(&self, name: &str) -> Option<usize> {
        self.indexes.locals.get(name).copied()
    }

    pub fn import_index(&self, alias: &str) -> Option<usize> {
        self.indexes.imports.get(alias).copied()
    }

    pub fn config_index(&self, alias: &str) -> Option<usize> {
        self.indexes.configs.get(alias).copied()
    }

    pub fn asset_index(&self, name: &str) -> Option<usize> {
        self.indexes.assets.get(name).copied()
    }

    pub fn output_index(&self, name: &str) -> Option<usize> {
        self.indexes.outputs.get(name).copied()
    }

    pub fn node_index(&self, category: Category, name: &str) -> Option<usize> {
        self.indexes.nodes[category as usize].get(name).copied()
    }

    /// The span of the name that `target` is declared by.
    pub fn declaration(&self, target: &Target) -> Option<Span> {
        Some(match target {
            Target::Input(name) => self.inputs[self.input_index(name)?].span,
            Target::Local(name) => self.locals[self.local_index(name)?].span,
            Target::Asset(name) => self.assets[self.asset_index(name)?].span,
            Target::Node(category, name) => self.nodes[self.node_index(*category, name)?].span,
        })
    }

    /// Everything that a path can start with.
    pub fn targets(&self) -> impl Iterator<Item = Target> {
        (self.inputs.iter().map(|input| Target::Input(input.name.clone())))
            .chain(self.locals.iter().map(|local| Target::Local(local.name.clone())))
            .chain(self.assets.iter().map(|asset| Target::Asset(asset.name.clone())))
            .chain(self.nodes.iter().map(|node| Target::Node(node.category, node.name.clone())))
    }

    fn index(&mut self) {
        fn positions<T>(items: &[T], name: fn(&T) -> &Name) -> HashMap<Name, usize> {
            items.iter().map(name).cloned().zip(0..).collect()
        }
        self.indexes = Indexes {
            inputs: positions(&self.inputs, |input| &input.name),
            locals: positions(&self.locals, |local| &local.name),
            imports: positions(&self.imports, |import| &import.alias),
            configs: positions(&self.configs, |config| &config.alias),
            assets: positions(&self.assets, |asset| &asset.name),
            outputs: positions(&self.outputs, |output| &output.name),
            nodes: Default::default(),
        };
        for (index, node) in self.nodes.iter().enumerate() {
            self.indexes.nodes[node.category as usize].insert(node.name.clone(), index);
        }
    }
}

/// A local, or an argument of a node. Here and in the other declarations, `span` is that of the name.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Assignment {
    pub name: Name,
    pub span: Span,
    pub value: Expr,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Import {
    pub alias: Name,
    pub span: Span,
    /// As written.
    pub path: Name,
    pub path_span: Span,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Asset {
    pub name: Name,
    pub span: Span,
    /// As written.
    pub path: Name,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LibraryConfig {
    pub alias: Name,
    pub span: Span,
    pub value: Expr,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Output {
    pub name: Name,
    pub span: Span,
    pub value: Expr,
    pub description: Option<Name>,
    pub sensitive: bool,
}

/// A resource, a data source or an action.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Node {
    pub category: Category,
    pub name: Name,
    pub span: Span,
    /// From its name to its end.
    pub extent: Span,
    pub alias: Name,
    /// As written. The canonical name is in the node's implementation.
    pub kind: Name,
    pub selector_span: Span,
    pub arguments: Vec<Assignment>,
    pub for_each: Option<Expr>,
    pub when: Option<Expr>,
    /// Its `@when` reads `@each`, and so picks among the instances.
    pub filters_instances: bool,
    pub depends_on: Vec<NodeRef>,
    pub lock: Option<Name>,
    /// Zero means no limit.
    pub timeout: Option<Duration>,
    pub trigger: Option<Expr>,
    pub protect: Option<Expr>,
    pub retain: Option<Expr>,
    pub import: Option<Expr>,
    pub adopt: Option<Expr>,
    pub replace_order: Option<ReplaceOrder>,
    pub ignored: Vec<Ignored>,
    pub(crate) lost: Lost,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantNames,
)]
#[strum(serialize_all = "kebab-case")]
pub enum ReplaceOrder {
    CreateFirst,
    DeleteFirst,
}

/// One item of `@ignore-changes`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Ignored {
    /// As written, such as `tags.Owner`.
    pub text: Name,
    pub span: Span,
    /// Empty until the node's kind is known, whose types tell a field from a key.
    pub parts: Vec<IgnoredPart>,
}

#[derive(Clone, Debug)]
pub struct IgnoredPart {
    pub name: Name,
    pub is_key: bool,
}

impl Node {
    /// After a fault that may have been meant for `@for-each`: the node then passes with or without one.
    pub(crate) fn doubt_iteration(&mut self) {
        self.for_each.get_or_insert_with(|| Expr::new(ExprKind::Error, self.span));
    }

    /// The expressions that are evaluated once for each instance, and so may read `@each`.
    pub fn instance_expressions(&self) -> impl Iterator<Item = &Expr> {
        self.arguments.iter().map(|argument| &argument.value).chain(self.instance_terms())
    }

    /// The meta keys among them.
    pub(crate) fn instance_terms(&self) -> impl Iterator<Item = &Expr> {
        [&self.trigger, &self.protect, &self.retain, &self.import, &self.adopt]
            .into_iter()
            .flatten()
    }

    /// Whether it reads as null when its `@when` is false.
    pub fn is_optional(&self) -> bool {
        self.when.is_some() && !self.filters_instances
    }
}

/// `resource.name` or `resource.name['key']`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct NodeRef {
    pub category: Category,
    pub name: Name,
    pub key: Option<Name>,
    pub span: Span,
}

impl fmt::Display for NodeRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.category, self.name)?;
        self.key.as_ref().map_or(Ok(()), |key| write!(f, "[{}]", Quoted(key)))
    }
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct StateMove {
    pub from: NodePath,
    pub to: NodePath,
    /// Written `{ from: resource.a[*], to: resource.b[*] }`: each instance moves, and keeps its key.
    pub keeps_keys: bool,
    pub span: Span,
}

/// `resource.net/resource.vpc`: a node of this body, and then one inside each composite. Never empty.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct NodePath {
    pub nodes: Vec<NodeRef>,
    pub span: Span,
}

impl fmt::Display for NodePath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.nodes.iter().format("/").fmt(f)
    }
}
