//! Walks a body's graph, planning independent nodes at the same time.

mod dependencies;
mod leaf;
mod renewals;
mod resource;
mod sources;
mod upstream;

use std::cell::{Cell, RefCell};
use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;
use std::sync::Arc;

use async_lock::Semaphore;
use async_trait::async_trait;
use futures::channel::{mpsc, oneshot};
use futures::future::{self, FutureExt};
use futures::stream::{self, FuturesUnordered, StreamExt};
use gabion_lang::diagnostic::Diagnostic;
use gabion_lang::graph::Item;
use gabion_lang::program::Implementation;
use gabion_lang::schema::KindSchema;
use gabion_lang::value::{Map, Value};
use gabion_lang::{Category, Name};
use gabion_state::Address;

use self::dependencies::Predecessors;
use self::renewals::Renewals;
use self::sources::Sources;
use self::upstream::{Odds, Upstream};
use super::addressing::check_keys;
use super::past::Past;
use super::selection::{Filter, Selection};
use super::{Decision, MAX_INSTANCES, PlanOptions, Role, Step};
use crate::client::derive_secrecy;
use crate::problem::Problem;
use crate::scope::{Instance, Scope};

pub(crate) use self::dependencies::pairs_by_key;
pub(super) use self::sources::Notes;

/// What an instance learns from its place in the graph.
#[derive(Clone, Default)]
struct Position {
    /// Of the nodes that it names and, in part, of what an enclosing composite waits for.
    pub upstream: Upstream,
    pub depends_on: Arc<[Address]>,
    pub protected: bool,
    /// What the plan covers inside it.
    pub filter: Filter,
}

/// The steps of a body in dependency order, and its outputs.
type Planned = (Vec<Step>, Map);

/// A request to walk a body. All walks are polled side by side, so deep nesting needs no deep stack.
struct Request {
    scope: Rc<Scope>,
    call: Position,
    requests: Requests,
    reply: oneshot::Sender<Option<Planned>>,
}

#[derive(Clone)]
struct Requests(mpsc::UnboundedSender<Request>);

impl Requests {
    async fn walk(self, scope: Rc<Scope>, call: Position) -> Option<Planned> {
        let (reply, answer) = oneshot::channel();
        self.0.unbounded_send(Request { scope, call, requests: self.clone(), reply }).ok()?;
        answer.await.ok()?
    }
}

/// One body being walked.
struct Walk {
    scope: Rc<Scope>,
    /// That of the composite call, which everything inside inherits.
    call: Position,
    requests: Requests,
    predecessors: Predecessors,
    selection: Selection,
    finished: RefCell<HashMap<Item, Finished>>,
}

#[derive(Default)]
struct Finished {
    upstream: Upstream,
    /// The instances of a `@for-each` node that have work to do at apply.
    changing_keys: HashMap<Name, Odds>,

    steps: Vec<Step>,
}

/// What can be seen only when all steps are known, and has to be known when a step is decided.
#[derive(Clone, Default)]
pub(super) struct Lessons {
    /// Each object that ends with others, and those.
    pub containers: HashMap<Address, BTreeSet<Address>>,
    /// Each node that reads a file or copies an object, and a step that changes it.
    pub rewriters: HashMap<Address, Address>,
    /// The nodes that read a file with a secret.
    pub secret_readers: HashSet<Address>,
}

impl Lessons {
    pub(super) fn len(&self) -> usize {
        let containers: usize = self.containers.values().map(BTreeSet::len).sum();
        containers + self.rewriters.len() + self.secret_readers.len()
    }
}

/// The declared nodes, each decided by itself.
#[derive(Default)]
pub(super) struct Walked {
    /// In dependency order.
    pub steps: Vec<Step>,
    pub outputs: Map,
    pub notes: HashMap<Address, Notes>,
    /// The nodes and instances that the filter kept out.
    pub left_out: HashSet<Address>,
}

/// Finds an object for a declared resource that has no entry, which would otherwise be created.
#[async_trait(?Send)]
pub(super) trait Unrecorded {
    /// The outputs of an object that it has been bound to.
    async fn bind(
        &self,
        kind: &Arc<KindSchema>,
        step: &mut Step,
    ) -> Result<Option<Value>, Diagnostic>;
}

struct Walker<'a> {
    past: &'a Past<'a>,
    options: &'a PlanOptions,
    lessons: &'a Lessons,
    unrecorded: Option<&'a dyn Unrecorded>,
    sources: Sources<'a>,
    /// Held while a provider is being asked about an instance.
    slots: Semaphore,
    instances: Cell<usize>,
    left_out: RefCell<HashSet<Address>>,
    renewals: Renewals,
}

pub(super) async fn walk(
    past: &Past<'_>,
    options: &PlanOptions,
    lessons: &Lessons,
    unrecorded: Option<&dyn Unrecorded>,
) -> Result<Walked, Vec<Problem>> {
    let walker = Walker {
        past,
        options,
        lessons,
        unrecorded,
        sources: Sources::new(past, lessons),
        slots: Semaphore::new(options.parallelism.get()),
        instances: Cell::new(0),
        left_out: RefCell::default(),
        renewals: Renewals::default(),
    };
    let (sender, requests) = mpsc::unbounded();
    let serve = requests.for_each_concurrent(None, |Request { scope, call, requests, reply }| {
        walker.walk(scope, call, requests).map(|planned| _ = reply.send(planned))
    });
    let position = Position { filter: Filter::of(options), ..Position::default() };
    let root = Requests(sender).walk(past.engine.root_scope(past.libraries), position);
    let (steps, outputs) = future::join(root, serve).await.0.unwrap_or_default();
    // After a failed node, its entries would be mistaken for orphans. A refused read may be its cause.
    if !past.problems.is_clear() {
        past.problems.uphold_refusals();
    }
    past.problems.stop()?;
    Ok(Walked {
        steps,
        outputs,
        notes: walker.sources.notes.take(),
        left_out: walker.left_out.take(),
    })
}

impl Step {
    /// The instance as its source has it, with nothing decided.
    pub(super) fn declared(instance: &Instance) -> Result<Self, Diagnostic> {
        let is_call = matches!(instance.implementation(), Implementation::Composite { .. });
        let mut step = Self::new(
            instance.address.clone(),
            instance.binding(),
            Decision::Eval,
            instance.arguments()?,
            is_call,
        );
        if let Implementation::Leaf { kind, .. } = instance.implementation() {
            step.setting.config = instance.config()?;
            let deferred = step.setting.config.has_unknown();
            step.setting.deferred_config =
                deferred.then(|| instance.scope.config_name(&step.binding.alias));
            step.setting.notations = kind.traits.notations.clone();
        }
        Ok(step)
    }
}

impl Walker<'_> {
    /// Gives `None` once a problem was reported.
    async fn walk(&self, scope: Rc<Scope>, call: Position, requests: Requests) -> Option<Planned> {
        let depth = scope.address.as_ref().map_or(0, |call| call.segments().len());
        let selection = Selection::new(&scope.module, depth, call.filter.clone());
        let predecessors = Predecessors::of(&scope);
        let walk =
            Walk { scope, call, requests, predecessors, selection, finished: RefCell::default() };
        self.finish_items(&walk).await;

        let order = walk.scope.module.graph.order();
        let mut finished = walk.finished.take();
        if finished.len() < order.len() {
            return None;
        }
        let steps =
            order.iter().filter_map(|item| finished.remove(item)).flat_map(|item| item.steps);
        match walk.scope.outputs(|index| walk.selection.can_evaluate(Item::Output(index))) {
            Ok(outputs) => Some((steps.collect(), outputs)),
            Err(errors) => {
                errors.into_iter().for_each(|error| self.report_in(&walk.scope, error));
                None
            }
        }
    }

    fn report_in(&self, scope: &Scope, diagnostic: Diagnostic) {
        self.past.problems.report(Problem { address: scope.address.clone(), diagnostic });
    }

    /// Plans every item whose dependencies could be planned.
    async fn finish_items(&self, walk: &Walk) {
        let graph = &walk.scope.module.graph;
        let mut waiting_for = HashMap::new();
        let mut dependents: HashMap<Item, Vec<Item>> = HashMap::new();
        for &item in graph.order() {
            waiting_for.insert(item, graph.dependencies(item).len());
            for dependency in graph.dependencies(item) {
                dependents.entry(dependency.item).or_default().push(item);
            }
        }

        let mut ready: Vec<Item> =
            graph.order().iter().rev().copied().filter(|item| waiting_for[item] == 0).collect();
        let mut running = FuturesUnordered::new();
        loop {
            while running.len() < self.options.parallelism.get()
                && let Some(item) = ready.pop()
            {
                running.push(self.plan_item(walk, item).map(move |finished| (item, finished)));
            }
            let Some((item, finished)) = running.next().await else { return };
            let Some(finished) = finished else { continue };
            walk.finished.borrow_mut().insert(item, finished);
            for dependent in dependents.remove(&item).unwrap_or_default() {
                waiting_for.entry(dependent).and_modify(|count| *count -= 1);
                if waiting_for[&dependent] == 0 {
                    ready.push(dependent);
                }
            }
        }
    }

    async fn plan_item(&self, walk: &Walk, item: Item) -> Option<Finished> {
        let scope = &walk.scope;
        match item {
            Item::Node(index) => self.plan_node(walk, index).await,
            Item::Local(_) => {
                Some(Finished { upstream: walk.upstream(item, None), ..Finished::default() })
            }
            Item::Output(_) => Some(Finished::default()),
            Item::Config(_) if !walk.selection.can_evaluate(item) => Some(Finished::default()),
            Item::Config(index) => {
                let alias = &scope.module.body.configs[index].alias;
                let recorded = self.past.configs.borrow_mut().evaluate(scope, alias);
                recorded.map_err(|error| self.report_in(scope, error)).ok()?;
                Some(Finished::default())
            }
        }
    }

    async fn plan_node(&self, walk: &Walk, index: usize) -> Option<Finished> {
        let whole = Instance::new(&walk.scope, index, None);
        if !walk.selection.reaches(index) {
            self.left_out.borrow_mut().insert(whole.address);
            return Some(Finished::default());
        }
        let keys = self
            .keys(&whole)
            .map_err(|error| self.past.problems.report_at(&whole.address, whole.locate(error)))
            .ok()?;
        check_keys(self.past, walk.selection.filter(), &whole.address, &keys);

        let plan_key = async |key: Option<Name>| {
            let instance = Instance::new(&walk.scope, index, key.clone());
            (key, self.plan_instance(walk, &instance).await)
        };
        let mut planned: Vec<_> = stream::iter(keys)
            .map(plan_key)
            .buffer_unordered(self.options.parallelism.get())
            .collect()
            .await;
        planned.sort_unstable_by(|a, b| a.0.cmp(&b.0));

        let mut finished = Finished::default();

        for (key, steps) in planned {
            let steps = steps?;
            let of_steps = steps.iter().map(|step| Upstream::of(step, self.past.libraries));
            let upstream = of_steps.fold(Upstream::default(), Upstream::and);
            finished
                .changing_keys
                .extend(key.map(|key| (key, upstream.changes)).filter(|_| upstream.pending));
            finished.upstream = finished.upstream.and(upstream);
            finished.steps.extend(steps);
        }
        // A node that is left as it is stands between an earlier action and its own readers.
        if finished.upstream.pending && finished.upstream.writer.is_none() {
            finished.upstream.writer = walk.upstream(Item::Node(index), None).writer;
        }
        Some(finished)
    }

    fn keys(&self, node: &Instance) -> Result<Vec<Option<Name>>, Diagnostic> {
        let keys = node.scope.keys(node.index)?;
        let before = self.instances.replace(self.instances.get() + keys.len());
        if before + keys.len() > MAX_INSTANCES {
            let message =
                format!("the factory has more than {MAX_INSTANCES} instances, which is the limit");
            return Err(Diagnostic::error("gabion.limit.instances", message)
                .with_hint("split it into several stacks"));
        }
        Ok(keys)
    }

    async fn plan_instance(&self, walk: &Walk, instance: &Instance) -> Option<Vec<Step>> {
        let Some(filter) = walk.selection.inside(instance.index, &instance.address) else {
            self.left_out.borrow_mut().insert(instance.address.clone());
            return Some(Vec::new());
        };
        let position = walk.position(instance, filter);
        let fail = |error| self.past.problems.report_at(&instance.address, instance.locate(error));
        let mut step = Step::declared(instance).map_err(fail).ok()?;
        let violations = instance.violations(&step.inputs);
        if !violations.is_empty() {
            violations.into_iter().for_each(fail);
            return None;
        }
        step.depends_on = position.depends_on.clone();
        step.protected = position.protected;

        let Implementation::Leaf { kind, .. } = instance.implementation() else {
            let inner = instance.inner_scope()?;
            inner.enter(&step.inputs);
            let partial = !position.filter.is_everything();
            let (mut steps, outputs) = walk.requests.clone().walk(inner, position).await?;
            instance.publish(&step.inputs, &outputs.into());
            let prior = self
                .past
                .state
                .entry(&step.address)
                .filter(|it| it.composite)
                .map(|it| self.past.concealed(it));
            steps.push(Step { role: Role::Call { partial }, prior, ..step });
            return Some(steps);
        };

        self.sources.foresee(kind, &position.upstream, &mut step);
        let outputs = match kind.category {
            Category::Resource => self.plan_resource(instance, kind, &mut step).await,
            Category::DataSource => {
                self.plan_data_source(instance, kind, &position, &mut step).await
            }
            Category::Action => self.plan_action(instance, kind, &position, &mut step),
        };
        let outputs = derive_secrecy(
            kind,
            outputs.map_err(fail).ok()?,
            &step.inputs,
            step.setting.reads_secret,
        );
        instance.publish(&step.inputs, &outputs);
        self.renewals.note(kind, position.upstream.renews, &mut step);
        Some(vec![step])
    }
}

impl Walk {
    fn position(&self, instance: &Instance, filter: Filter) -> Position {
        let key = instance.address.key();
        let mut upstream = self.upstream(Item::Node(instance.index), key);
        // What would run an action again runs those of an action composite.
        if self.scope.address.as_ref().is_some_and(|call| call.category() == Category::Action) {
            upstream.changes = upstream.changes.max(self.call.upstream.changes);
        }
        let call = &self.call.upstream;
        let upstream = upstream.and(Upstream { changes: Odds::No, renews: false, ..call.clone() });
        Position {
            upstream,
            depends_on: self.predecessors.of_instance(instance.index, key, &self.call.depends_on),
            protected: self.call.protected || instance.node().protect,
            filter,
        }
    }

    fn upstream(&self, item: Item, key: Option<&Name>) -> Upstream {
        let finished = self.finished.borrow();
        let module = &self.scope.module;
        let of_dependency = |dependency: &gabion_lang::graph::Dependency| {
            let done = finished.get(&dependency.item)?;
            Some(match key.filter(|_| pairs_by_key(module, dependency)) {
                Some(key) => {
                    let changes = done.changing_keys.get(key).copied();
                    let pending = changes.is_some();
                    Upstream {
                        changes: changes.unwrap_or_default(),
                        pending,
                        ..done.upstream.clone()
                    }
                }
                None => done.upstream.clone(),
            })
        };
        module
            .graph
            .dependencies(item)
            .iter()
            .filter_map(of_dependency)
            .fold(Upstream::default(), Upstream::and)
    }
}
