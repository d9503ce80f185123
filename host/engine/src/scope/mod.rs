//! The values of one body: the root's, or those of one instance of a composite.

mod call;
mod instance;
mod presence;
mod trigger;

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use gabion_lang::assets::Asset;
use gabion_lang::constraints::{self, Constraint};
use gabion_lang::diagnostic::Diagnostic;
use gabion_lang::eval::{Each, Environment, Evaluator};
use gabion_lang::inputs::{self, summary};
use gabion_lang::program::Module;
use gabion_lang::source::SourceFile;
use gabion_lang::syntax::ast::Expr;
use gabion_lang::value::{Entries, Fields, Map, Value};
use gabion_lang::{Category, Name};
use gabion_state::{Address, Segment};
use itertools::Itertools;

use crate::libraries::Libraries;
use crate::problem::as_one;

pub(crate) use self::instance::{Guards, Instance, binding_of};
pub(crate) use self::presence::Presence;
pub(crate) use self::trigger::Trigger;

/// Whoever evaluates something here has first published the nodes that it depends on. That is what makes
/// it safe to keep locals, configurations and `@for-each` maps once they are computed.
pub(crate) struct Scope {
    pub module: Arc<Module>,
    /// The composite instance, or `None` for the root.
    pub address: Option<Address>,
    pub caller: Option<Instance>,
    pub libraries: Rc<Libraries>,
    inputs: RefCell<Map>,
    nodes: RefCell<Vec<Published>>,
    evaluator: RefCell<Evaluator>,
    configs: Vec<Computed<Value>>,
    presences: Vec<Computed<Presence>>,
}

type Computed<T> = OnceCell<Result<T, Diagnostic>>;

#[derive(Default)]
struct Published {
    instances: Map,
    /// For a `@for-each` node, `instances` as one value, made when someone first reads it whole.
    whole: Option<Value>,
    /// The outputs of a call that have come since it was last read, by its key.
    arrivals: BTreeMap<Option<Name>, Map>,
    /// Likewise the key, inputs and outputs of each instance of a provider's node. Most are never read.
    unread: Vec<(Option<Name>, Value, Value)>,
}

impl Published {
    fn set(&mut self, key: Option<&Name>, value: Value) {
        self.whole = match key {
            Some(key) => {
                self.instances.insert(key.clone(), value);
                None
            }
            None => Some(value),
        };
    }

    fn add_unread(&mut self, instance: (Option<Name>, Value, Value)) {
        self.unread.reserve_exact(usize::from(self.unread.capacity() == 0));
        self.unread.push(instance);
    }

    fn take_in_arrivals(&mut self) {
        for (key, inputs, outputs) in std::mem::take(&mut self.unread) {
            self.set(key.as_ref(), inputs.overlaid(&outputs));
        }
        for (key, outputs) in std::mem::take(&mut self.arrivals) {
            let earlier = key.as_ref().map_or(self.whole.as_ref(), |key| self.instances.get(key));
            self.set(key.as_ref(), earlier.unwrap_or(&Value::NULL).overlaid(&outputs.into()));
        }
    }
}

impl Scope {
    pub(crate) fn new(
        module: Arc<Module>,
        caller: Option<Instance>,
        libraries: Rc<Libraries>,
    ) -> Rc<Self> {
        let body = &module.body;
        Rc::new(Self {
            evaluator: RefCell::new(Evaluator::sharing(&libraries.invariants, caller.is_some())),
            address: caller.as_ref().map(|caller| caller.address.clone()),
            caller,
            libraries,
            inputs: RefCell::default(),
            nodes: RefCell::new(body.nodes.iter().map(|_| Published::default()).collect()),
            configs: vec![OnceCell::new(); body.configs.len()],
            presences: vec![OnceCell::new(); body.nodes.len()],
            module,
        })
    }

    /// Binds these of `input.*`.
    pub(crate) fn enter(&self, inputs: &Value) {
        self.inputs
            .borrow_mut()
            .extend(inputs.fields().map(|(name, it)| (name.clone(), it.clone())));
    }

    /// Those that are bound so far.
    pub(crate) fn inputs(&self) -> Value {
        self.inputs.borrow().clone().into()
    }

    pub(crate) fn node_address(&self, index: usize, key: Option<Name>) -> Address {
        let node = &self.module.body.nodes[index];
        Address::new(
            self.address.as_ref(),
            Segment { category: node.category, name: node.name.clone(), key },
        )
    }

    pub(crate) fn publish(&self, index: usize, key: Option<&Name>, value: Value) {
        let published = &mut self.nodes.borrow_mut()[index];
        published.unread.clear();
        published.set(key, value);
    }

    /// For a node whose `@when` is false.
    pub(crate) fn publish_absence(&self, index: usize) {
        self.publish(index, None, Value::NULL);
    }

    /// For a node that waits for a later round.
    pub(crate) fn publish_deferral(&self, index: usize) {
        let whole = Some(Value::unknown(self.node_address(index, None).to_string()));
        self.nodes.borrow_mut()[index] = Published { whole, ..Published::default() };
    }

    /// Lets locals see nodes that were published a second time.
    pub(crate) fn forget_locals(&self) {
        self.evaluator.replace(Evaluator::sharing(&self.libraries.invariants, false));
    }

    pub(crate) fn evaluate(&self, expr: &Expr, each: Option<&Each>) -> Result<Value, Diagnostic> {
        self.evaluator.borrow().evaluate(self, expr, each)
    }

    /// How `inputs` break this body's own constraints.
    pub(crate) fn violations(&self, inputs: &Value) -> Vec<Diagnostic> {
        self.violations_of(&self.module.body.constraints, inputs)
    }

    pub(crate) fn violations_of(&self, rules: &[Constraint], inputs: &Value) -> Vec<Diagnostic> {
        constraints::violations(rules, inputs, &|alias, name, arguments| {
            self.call(alias, name, arguments)
        })
    }

    /// The name of an alias's configuration in plans.
    pub(crate) fn config_name(&self, alias: &str) -> String {
        match &self.address {
            Some(address) => format!("{address}/library-config.{alias}"),
            None => format!("library-config.{alias}"),
        }
    }

    /// The configuration of an imported provider, or null if it takes none.
    pub(crate) fn config(&self, alias: &str) -> Result<Value, Diagnostic> {
        let body = &self.module.body;
        let Some(shape) =
            self.module.provider(alias).and_then(|import| import.schema.config.as_ref())
        else {
            return Ok(Value::NULL);
        };
        let resolve = |given: &Map| {
            inputs::resolve(&shape.fields, given).map(Value::from).map_err(|errors| {
                let message =
                    format!("the configuration of `{alias}` is invalid: {}", summary(&errors));
                Diagnostic::error("gabion.plan.invalid-config", message)
            })
        };
        let Some(index) = body.config_index(alias) else { return resolve(&Map::new()) };
        let compute = || {
            let expr = &body.configs[index].value;
            let value = self.evaluate(expr, None)?;
            if value.is_unknown() {
                return Ok(value);
            }
            let resolved = match value.members() {
                Some(given) => resolve(&given),
                None => Err(Diagnostic::error(
                    "gabion.plan.invalid-config",
                    format!(
                        "the configuration of `{alias}` must be an object, not {}",
                        value.kind_phrase()
                    ),
                )),
            };
            let config = resolved.map_err(|diagnostic| diagnostic.at(&body.file, expr.span()))?;
            let Some(mut violation) = as_one(self.violations_of(&shape.constraints, &config))
            else {
                return Ok(config);
            };
            violation
                .message
                .insert_str(0, &format!("the configuration of `{alias}` is invalid: "));
            Err(constraints::blame(violation, &body.file, body.configs[index].span))
        };
        self.configs[index].get_or_init(compute).clone()
    }

    pub(crate) fn output(&self, index: usize) -> Result<Value, Diagnostic> {
        let output = &self.module.body.outputs[index];
        Ok(self.evaluate(&output.value, None)?.sensitive_if(output.sensitive))
    }

    /// The outputs whose position in the body `wanted` accepts.
    pub(crate) fn outputs(&self, wanted: impl Fn(usize) -> bool) -> Result<Map, Vec<Diagnostic>> {
        let all = self.module.body.outputs.iter().enumerate().filter(|it| wanted(it.0));
        let evaluated = all.map(|(index, it)| Ok((it.name.clone(), self.output(index)?)));
        let (outputs, errors): (Map, Vec<_>) = evaluated.partition_result();
        if errors.is_empty() { Ok(outputs) } else { Err(errors) }
    }
}

impl Environment for Scope {
    fn file(&self) -> &Arc<SourceFile> {
        &self.module.body.file
    }

    fn local(&self, name: &str) -> Option<Expr> {
        let body = &self.module.body;
        Some(body.locals[body.local_index(name)?].value.clone())
    }

    fn input(&self, name: &str) -> Option<Value> {
        self.inputs.borrow().get(name).cloned()
    }

    fn asset(&self, name: &str) -> Option<&Asset> {
        self.module.assets.get(name).map(|asset| &**asset)
    }

    fn node(&self, category: Category, name: &str) -> Option<Value> {
        let index = self.module.body.node_index(category, name)?;
        let published = &mut self.nodes.borrow_mut()[index];
        published.take_in_arrivals();
        if published.whole.is_none() && self.module.body.nodes[index].for_each.is_some() {
            published.whole = Some(
                published
                    .instances
                    .iter()
                    .map(|(key, it)| (key.clone(), it.clone()))
                    .collect::<Entries>()
                    .into(),
            );
        }
        published.whole.clone()
    }

    fn instance(&self, category: Category, name: &str, key: &str) -> Option<Value> {
        let index = self.module.body.node_index(category, name)?;
        let published = &mut self.nodes.borrow_mut()[index];
        published.take_in_arrivals();
        published.instances.get(key).cloned()
    }

    fn call(&self, alias: &str, function: &str, arguments: &[Value]) -> Result<Value, String> {
        let import = self
            .module
            .provider(alias)
            .ok_or_else(|| format!("`{alias}` is not an imported provider"))?;
        let client = self.libraries.client(&import.path).map_err(|error| error.to_string())?;
        client.call_function(function, arguments)
    }

    fn note_result(&self, result: &Value) {
        self.libraries.shared.remember([result]);
    }
}
