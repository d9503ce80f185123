//! One instance of a declared node, and what its body evaluates to.

use std::cell::OnceCell;
use std::rc::Rc;
use std::time::Duration;

use gabion_lang::Name;
use gabion_lang::body::{Assignment, Node, ReplaceOrder};
use gabion_lang::constraints::blame;
use gabion_lang::diagnostic::Diagnostic;
use gabion_lang::eval::Each;
use gabion_lang::inputs::{self, summary};
use gabion_lang::program::{Implementation, Module};
use gabion_lang::schema::KindSchema;
use gabion_lang::syntax::ast::Expr;
use gabion_lang::types::Declaration;
use gabion_lang::value::{Entries, Fields, Map, Value};
use gabion_state::{Address, Binding};

use crate::ignored::keeping;
use crate::markers::stamped;
use crate::problem::as_one;
use crate::scope::{Presence, Scope};

#[derive(Clone)]
pub(crate) struct Instance {
    pub scope: Rc<Scope>,
    /// Of the node in its body.
    pub index: usize,
    pub address: Address,
    /// The tags as they are written, once the arguments have been evaluated for an estate.
    own_tags: OnceCell<Value>,
}

/// What stands between an object and its deletion.
#[derive(Clone, Copy, Default)]
pub(crate) struct Guards {
    pub protected: bool,
    pub retained: bool,
}

impl Guards {
    pub(crate) fn and(self, other: Self) -> Self {
        Self {
            protected: self.protected || other.protected,
            retained: self.retained || other.retained,
        }
    }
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

    /// Its own, or else that of the nearest call around it.
    pub(crate) fn replace_order(&self) -> Option<ReplaceOrder> {
        self.outwards().find_map(|node| node.replace_order)
    }

    /// Its own `@protect` and `@retain`.
    pub(crate) fn guards(&self) -> Result<Guards, Diagnostic> {
        let node = self.node();
        Ok(Guards {
            protected: self.is_set("@protect", &node.protect)?,
            retained: self.is_set("@retain", &node.retain)?,
        })
    }

    /// Those that can be evaluated without a plan.
    pub(crate) fn evaluable_guards(&self) -> Guards {
        let holds = |expr| self.is_set("", expr).unwrap_or_default();
        Guards { protected: holds(&self.node().protect), retained: holds(&self.node().retain) }
    }

    /// Whether the meta `key`, which `expr` is the value of, is true.
    pub(crate) fn is_set(&self, key: &str, expr: &Option<Expr>) -> Result<bool, Diagnostic> {
        let Some(expr) = expr else { return Ok(false) };
        let each = self.each().unwrap_or_else(|_| self.former_each());
        let value = self.scope.switch(key, expr, each.as_ref())?;
        value.as_bool().ok_or_else(|| {
            let message = format!("{key} is not known until apply: it waits for {value}");
            Diagnostic::error("gabion.plan.meta-unknown", message)
                .at(&self.scope.module.body.file, expr.span())
                .with_hint("compute it from inputs, or from what exists already")
        })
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

    /// How `inputs` break the constraints of the kind.
    pub(crate) fn violations(&self, inputs: &Value) -> Vec<Diagnostic> {
        let Implementation::Leaf { kind, .. } = self.implementation() else { return Vec::new() };
        let (file, span) = (&self.scope.module.body.file, self.node().span);
        let found = self.scope.violations_of(&kind.inputs.constraints, inputs);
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

    fn written_arguments(&self) -> Result<Value, Diagnostic> {
        let given = self.evaluate_all(self.node().arguments.iter())?;
        self.resolve(self.implementation().inputs(), &given)
    }

    pub(super) fn evaluate_all<'a>(
        &self,
        arguments: impl Iterator<Item = &'a Assignment>,
    ) -> Result<Entries, Diagnostic> {
        let each = self.each()?;
        arguments
            .map(|it| Ok((it.name.clone(), self.scope.evaluate(&it.value, each.as_ref())?)))
            .collect()
    }

    /// Checks arguments against their declarations, and fills in defaults.
    pub(super) fn resolve(
        &self,
        declared: &[Declaration],
        given: &Entries,
    ) -> Result<Value, Diagnostic> {
        let node = self.node();
        inputs::fit(declared, given, Some(&self.scope.libraries.fittings)).map(Value::from).map_err(
            |errors| {
                let path = errors.first().map_or("", |error| &error.path);
                let field = path.split(['.', '[']).next().unwrap_or_default();
                let argument = node.arguments.iter().find(|argument| *argument.name == *field);
                let span = argument.map_or(node.span, |argument| argument.value.span());
                let mut diagnostic =
                    Diagnostic::error("gabion.plan.invalid-argument", summary(&errors));
                diagnostic.hint = errors.into_iter().find_map(|error| error.hint);
                diagnostic.at(&self.scope.module.body.file, span)
            },
        )
    }

    /// Lets later nodes read this one: its inputs, overlaid by its outputs.
    pub(crate) fn publish(&self, inputs: &Value, outputs: &Value) {
        self.scope.libraries.shared.remember([inputs, outputs]);
        let key = self.address.key();
        match self.implementation() {
            Implementation::Leaf { kind, .. } => {
                let fresh = (key.cloned(), self.unstamped(kind, inputs), outputs.clone());
                self.scope.nodes.borrow_mut()[self.index].add_unread(fresh);
            }
            Implementation::Composite { .. } => {
                self.scope.publish(self.index, key, outputs.clone())
            }
        }
    }

    /// A node that copies this one's tags must not copy its marker.
    fn unstamped(&self, kind: &KindSchema, inputs: &Value) -> Value {
        let tags = kind.marker_field.clone().zip(self.own_tags.get().cloned());
        let Some(tags) = tags else { return inputs.clone() };
        keeping(kind, &self.node().ignored, &inputs.overlaid(&Map::from([tags]).into()), inputs)
    }

    /// Points a diagnostic that has no place yet at this node.
    pub(crate) fn locate(&self, diagnostic: Diagnostic) -> Diagnostic {
        match diagnostic.span {
            Some(_) => diagnostic,
            None => diagnostic.at(&self.scope.module.body.file, self.node().span),
        }
    }

    pub(crate) fn each(&self) -> Result<Option<Each>, Diagnostic> {
        let Some(key) = self.address.key() else { return Ok(None) };
        let all = match self.scope.presence(self.index)? {
            Presence::Each { all, .. } => all,
            _ => Value::NULL,
        };
        let value = all.as_map().and_then(|map| map.get(key)).ok_or_else(|| {
            Diagnostic::error("gabion.apply.premise", "@for-each no longer gives this key")
                .with_hint("plan again")
        })?;
        Ok(Some(Each { key: key.clone().into(), value: value.clone() }))
    }

    /// What is still known of it once `@for-each` no longer gives the key.
    fn former_each(&self) -> Option<Each> {
        let key = Value::from(self.address.key()?.clone());
        let value = match self.scope.presence(self.index) {
            Ok(Presence::Each { is_of_list: true, .. }) => key.clone(),
            _ => Value::unknown("@each.value"),
        };
        Some(Each { key, value })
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
