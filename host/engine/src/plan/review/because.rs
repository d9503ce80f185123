//! Traces each replacement back, through the values that carry it, to the change that started it.

use std::collections::{HashMap, HashSet};

use gabion_lang::Name;
use gabion_lang::program::Module;
use gabion_lang::references::{Reference, Target, references};
use gabion_lang::syntax::ast::Expr;
use gabion_lang::value::{Data, Fields, Value};
use gabion_state::{Address, Segment};

use crate::plan::addressing::node_at;
use crate::plan::{Chain, Decision, Link, ReplaceCause, Step};

/// A longer chain loses links from its middle, so that a plan stays linear in its steps.
const MOST_LINKS: usize = 6;

/// `steps` must be in dependency order.
pub(super) fn explain(root: &Module, steps: &mut [Step]) {
    if !steps.iter().any(|step| step.decision == Decision::Replace) {
        return;
    }
    let mut tracer = Tracer {
        root,
        steps: steps.iter().map(|step| (step.address.to_string(), step)).collect(),
        chains: HashMap::new(),
    };
    for step in steps.iter() {
        for field in moving_inputs(step) {
            let chain = tracer.trace(step, &field);
            tracer.chains.extend(chain.map(|chain| ((step.address.clone(), field), chain)));
        }
    }
    let mut chains = tracer.chains;
    for step in steps {
        let because = forcing_inputs(step)
            .find_map(|field| chains.remove(&(step.address.clone(), field.clone())));
        step.change_mut().zip(because).into_iter().for_each(|(it, because)| it.because = because);
    }
}

fn forcing_inputs(step: &Step) -> impl Iterator<Item = &Name> {
    step.replace_causes().iter().filter_map(|cause| match cause {
        ReplaceCause::Input(field) => Some(field),
        _ => None,
    })
}

/// The inputs through which a change can reach the step.
fn moving_inputs(step: &Step) -> Vec<Name> {
    match step.decision {
        Decision::Update | Decision::Replace => {
            step.changed_inputs().iter().filter(|it| step.is_edited(it)).cloned().collect()
        }
        Decision::Rerun | Decision::Read => {
            let unknown = step.inputs.fields().filter(|(_, value)| value.has_unknown());
            unknown.map(|(name, _)| name.clone()).collect()
        }
        _ => Vec::new(),
    }
}

struct Tracer<'a> {
    root: &'a Module,
    /// By the text of their address, which is how an unknown names what it waits for.
    steps: HashMap<String, &'a Step>,
    chains: HashMap<(Address, Name), Chain>,
}

impl<'a> Tracer<'a> {
    fn trace(&self, step: &Step, field: &Name) -> Option<Chain> {
        let link = match awaited(&step.inputs.field(field)) {
            Some(reference) => self.producer(&reference)?,
            None => self.source_of_argument(&step.address, field)?,
        };
        let further =
            link.field.clone().and_then(|it| self.chains.get(&(link.address.clone(), it)));
        let mut chain = further.cloned().unwrap_or_default();
        chain.links.insert(0, link);
        if chain.links.len() > MOST_LINKS {
            chain.links.remove(MOST_LINKS - 1);
            chain.omitted += 1;
        }
        Some(chain)
    }

    /// The step whose output `reference` is, such as `resource.a['k'].id`.
    fn producer(&self, reference: &str) -> Option<Link> {
        let step =
            reference.rmatch_indices('.').find_map(|(end, _)| self.steps.get(&reference[..end]))?;
        let field = match step.decision {
            Decision::Replace => forcing_inputs(step).next().cloned(),
            _ => moving_inputs(step).into_iter().next(),
        };
        Some(Link { address: step.address.clone(), field })
    }

    /// A known value changed: finds a changed input of another node that the argument reads.
    fn source_of_argument(&self, address: &Address, field: &str) -> Option<Link> {
        let mut pending = vec![self.argument(address, field)?];
        let mut seen = HashSet::new();
        while let Some(Site { module, call, key, expr }) = pending.pop() {
            for reference in references(expr) {
                if !seen.insert((call.clone(), reference.span.start)) {
                    continue;
                }
                match &reference.target {
                    Target::Local(name) => {
                        pending.extend(module.body.local_index(name).map(|index| Site {
                            module,
                            call: call.clone(),
                            key: None,
                            expr: &module.body.locals[index].value,
                        }))
                    }
                    Target::Input(name) => {
                        pending.extend(call.as_ref().and_then(|call| self.argument(call, name)));
                    }
                    Target::Node(..) => {
                        let Some((step, read)) =
                            self.read(module, call.as_ref(), key.as_ref(), &reference)
                        else {
                            continue;
                        };
                        if step.is_edited(&read) {
                            return Some(Link { address: step.address.clone(), field: Some(read) });
                        }
                        pending.extend(self.output(&step.address, &read));
                    }
                    Target::Asset(_) => {}
                }
            }
        }
        None
    }

    /// The step and the field that a reference to a node reads, if its path says so.
    fn read(
        &self,
        module: &Module,
        call: Option<&Address>,
        own_key: Option<&Name>,
        reference: &Reference,
    ) -> Option<(&'a Step, Name)> {
        let Target::Node(category, name) = reference.target.clone() else { return None };
        let node = &module.body.nodes[module.body.node_index(category, &name)?];
        let [first, second] = reference.then.clone();
        let (key, field) = match node.for_each {
            None => (None, first),
            Some(_) if reference.same_key => (own_key.cloned(), second),
            Some(_) => (first, second),
        };
        let address = Address::new(call, Segment { category, name, key });
        Some((self.steps.get(&address.to_string())?, field?))
    }

    fn argument(&self, address: &Address, field: &str) -> Option<Site<'a>> {
        let (module, index) = node_at(self.root, address)?;
        let argument = module.body.nodes[index].arguments.iter().find(|it| *it.name == *field)?;
        let (call, key) = (address.parent(), address.key().cloned());
        Some(Site { module, call, key, expr: &argument.value })
    }

    fn output(&self, call: &Address, name: &str) -> Option<Site<'a>> {
        let (outer, index) = node_at(self.root, call)?;
        let module = outer.inner(index)?;
        let output = module.body.outputs.iter().find(|output| *output.name == *name)?;
        Some(Site { module, call: Some(call.clone()), key: None, expr: &output.value })
    }
}

/// An expression, and the instance in which it is evaluated.
struct Site<'a> {
    module: &'a Module,
    call: Option<Address>,
    key: Option<Name>,
    expr: &'a Expr,
}

/// The first reference that `value` waits for.
fn awaited(value: &Value) -> Option<Name> {
    match Value::unknown_from([value]).data() {
        Data::Unknown(unknown) => unknown.waits_for().first().cloned(),
        _ => None,
    }
}
