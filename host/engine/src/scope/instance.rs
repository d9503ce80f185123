//! One instance of a declared node, and what its body evaluates to.

use std::cell::OnceCell;
use std::rc::Rc;
use std::time::Duration;

use gabion_lang::Name;
use gabion_lang::body::Node;
use gabion_lang::constraints::blame;
use gabion_lang::diagnostic::Diagnostic;
use gabion_lang::eval::Each;
use gabion_lang::inputs::{self, summary};
use gabion_lang::program::{Implementation, Module};
use gabion_lang::schema::KindSchema;
use gabion_lang::value::{Fields, Map, Value};
use gabion_state::{Address, Binding};

use crate::markers::stamped;
use crate::problem::as_one;
use crate::scope::Scope;

#[derive(Clone)]
pub(crate) struct Instance {
    pub scope: Rc<Scope>,
    /// Of the node in its body.
    pub index: usize,
    pub address: Address,
    /// The tags as they are written, once the arguments have been evaluated for an estate.
    own_tags: OnceCell<Value>,
}

impl Instance {
    pub(crate) fn new(scope: &Rc<Scope>, index: usize, key: Option<Name>) -> Self {
        Self {
            scope: scope.clone(),
            index,
            address: scope.node_address(index, key),
            own_tags: OnceCell::new(),
        }
    }

    pub(crate) fn node(&self) -> &Node {
        &self.scope.module.body.nodes[self.index]
    }

    /// Its own, or else that of the nearest call around it.
    pub(crate) fn timeout(&self) -> Option<Duration> {
        self.outwards().find_map(|node| node.timeout)
    }

    /// Its own, or that of a call around it. A program in which they differ does not load.
    pub(crate) fn lock(&self) -> Option<&Name> {
        self.outwards().find_map(|node| node.lock.as_ref())
    }

    fn outwards(&self) -> impl Iterator<Item = &Node> {
        std::iter::successors(Some(self), |it| it.scope.caller.as_ref()).map(Self::node)
    }

    pub(crate) fn implementation(&self) -> &Implementation {
        self.scope.module.implementation(self.index)
    }

    pub(crate) fn binding(&self) -> Binding {
        binding_of(&self.scope.module, self.index)
    }

    /// A new, empty scope for the body, if this is a composite.
    pub(crate) fn inner_scope(&self) -> Option<Rc<Scope>> {
        let Implementation::Composite { module, .. } = self.implementation() else { return None };
        Some(Scope::new(module.clone(), Some(self.clone()), self.scope.libraries.clone()))
    }

    pub(crate) fn config(&self) -> Result<Value, Diagnostic> {
        self.scope.config(&self.node().alias)
    }

    /// The arguments, once they meet the constraints too. Apply gets them only here, so a rule that the
    /// plan passed over for an unknown is checked before the step does anything.
    pub(crate) fn inputs(&self) -> Result<Value, Diagnostic> {
        let inputs = self.arguments()?;
        as_one(self.violations(&inputs)).map_or(Ok(inputs), Err)
    }

    /// How `inputs` break the constraints of the kind or the composite.
    pub(crate) fn violations(&self, inputs: &Value) -> Vec<Diagnostic> {
        let found = match self.implementation() {
            Implementation::Leaf { kind, .. } => {
                self.scope.violations_of(&kind.inputs.constraints, inputs)
            }
            Implementation::Composite { module, .. } if module.body.constraints.is_empty() => {
                Vec::new()
            }
            // Its predicates call functions through its own imports.
            Implementation::Composite { .. } => {
                self.inner_scope().map(|inner| inner.violations(inputs)).unwrap_or_default()
            }
        };
        let (file, span) = (&self.scope.module.body.file, self.node().span);
        found.into_iter().map(|violation| blame(violation, file, span)).collect()
    }

    /// The arguments, with the estate's marker where the kind carries one.
    pub(crate) fn arguments(&self) -> Result<Value, Diagnostic> {
        let written = self.written_arguments()?;
        match (self.implementation(), &self.scope.libraries.estate) {
            (Implementation::Leaf { kind, .. }, Some(estate)) => {
                kind.marker_field.iter().for_each(|it| _ = self.own_tags.set(written.field(it)));
                stamped(kind, written, estate, &self.address)
            }
            _ => Ok(written),
        }
    }

    /// The arguments, checked against their declarations and with defaults filled in.
    fn written_arguments(&self) -> Result<Value, Diagnostic> {
        let (node, each) = (self.node(), self.each()?);
        let mut given = Map::new();
        for argument in &node.arguments {
            given.insert(
                argument.name.clone(),
                self.scope.evaluate(&argument.value, each.as_ref())?,
            );
        }
        let declared = match self.implementation() {
            Implementation::Leaf { kind, .. } => &kind.inputs.fields,
            Implementation::Composite { module, .. } => &module.body.inputs,
        };
        inputs::resolve(declared, &given).map(Value::from).map_err(|errors| {
            let path = errors.first().map_or("", |error| &error.path);
            let field = path.split(['.', '[']).next().unwrap_or_default();
            let argument = node.arguments.iter().find(|argument| *argument.name == *field);
            let span = argument.map_or(node.span, |argument| argument.value.span());
            let mut diagnostic =
                Diagnostic::error("gabion.plan.invalid-argument", summary(&errors));
            diagnostic.hint = errors.into_iter().find_map(|error| error.hint);
            diagnostic.at(&self.scope.module.body.file, span)
        })
    }

    /// Lets later nodes read this one: its inputs, overlaid by its outputs.
    pub(crate) fn publish(&self, inputs: &Value, outputs: &Value) {
        self.scope.libraries.shared.remember([inputs, outputs]);
        let value = match self.implementation() {
            Implementation::Leaf { kind, .. } => self.unstamped(kind, inputs).overlaid(outputs),
            Implementation::Composite { .. } => outputs.clone(),
        };
        self.scope.publish(self.index, self.address.key(), value);
    }

    /// A node that copies this one's tags must not copy its marker.
    fn unstamped(&self, kind: &KindSchema, inputs: &Value) -> Value {
        let tags = kind.marker_field.clone().zip(self.own_tags.get().cloned());
        tags.map_or_else(|| inputs.clone(), |tags| inputs.overlaid(&Map::from([tags]).into()))
    }

    /// Points a diagnostic that has no place yet at this node.
    pub(crate) fn locate(&self, diagnostic: Diagnostic) -> Diagnostic {
        match diagnostic.span {
            Some(_) => diagnostic,
            None => diagnostic.at(&self.scope.module.body.file, self.node().span),
        }
    }

    pub(crate) fn each(&self) -> Result<Option<Each>, Diagnostic> {
        let (Some(collection), Some(key)) =
            (self.scope.collection(self.index)?, self.address.key())
        else {
            return Ok(None);
        };
        let value = collection.as_map().and_then(|map| map.get(key)).ok_or_else(|| {
            Diagnostic::error("gabion.apply.premise", "@for-each no longer gives this key")
                .with_hint("plan again")
        })?;
        Ok(Some(Each { key: key.clone().into(), value: value.clone() }))
    }
}

pub(crate) fn binding_of(module: &Module, index: usize) -> Binding {
    let node = &module.body.nodes[index];
    let (library, kind) = match module.implementation(index) {
        Implementation::Leaf { library, kind } => (library.clone(), kind.name.clone()),
        Implementation::Composite { library, .. } => (library.clone(), node.kind.clone()),
    };
    Binding { alias: node.alias.clone(), library, kind }
}
