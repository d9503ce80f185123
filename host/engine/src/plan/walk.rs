//! Walks a body's graph, planning independent nodes at the same time.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::sync::Arc;

use futures::channel::{mpsc, oneshot};
use futures::future::{self, FutureExt};
use futures::stream::{self, FuturesUnordered, StreamExt};
use gabion_lang::diagnostic::Diagnostic;
use gabion_lang::graph::Item;
use gabion_lang::program::Implementation;
use gabion_lang::value::{Fields, Map};
use gabion_lang::{Category, Name};
use gabion_state::Address;

use super::dependencies::Predecessors;
use super::selection::{Filter, Selection};
use super::{Decision, MAX_INSTANCES, Planner, Step};
use crate::Problem;
use crate::client::{derive_secrecy, holds_secret};
use crate::engine::Libraries;
use crate::instance::Instance;
use crate::scope::Scope;

/// What the planned steps of some nodes mean for those that depend on them.
#[derive(Clone, Default)]
pub(super) struct Upstream {
    /// Something is created, updated, replaced or run.
    pub changes: bool,
    /// A data source is read only at apply.
    pub defers: bool,
    /// A resource holds a secret.
    pub holds_secret: bool,
    /// An action has had one, and may have put it in any file.
    pub spreads_secret: bool,
    /// A step that may write any file, here or further up.
    pub writer: Option<Address>,
}

impl Upstream {
    fn of(step: &Step, libraries: &Libraries) -> Self {
        let has_secret = !step.composite && (step.reads_secret || holds_secret(&step.inputs));
        let kind =
            step.is_object().then(|| Some(libraries.resource(&step.binding).ok()?.1)).flatten();
        let file = kind.as_ref().and_then(|kind| kind.traits.file.as_ref());
        let may_write_anywhere = step.decision == Decision::Rerun
            || file.is_some_and(|it| step.inputs.field(it).has_unknown());
        Self {
            changes: step.decision.is_change(),
            defers: step.is_deferred_read(),
            holds_secret: kind
                .is_some_and(|it| has_secret || it.outputs.iter().any(|it| it.sensitive)),
            spreads_secret: has_secret && step.address.category() == Category::Action,
            writer: may_write_anywhere.then(|| step.address.clone()),
        }
    }

    fn and(self, other: Self) -> Self {
        Self {
            changes: self.changes || other.changes,
            defers: self.defers || other.defers,
            holds_secret: self.holds_secret || other.holds_secret,
            spreads_secret: self.spreads_secret || other.spreads_secret,
            writer: self.writer.or(other.writer),
        }
    }

    fn is_pending(&self) -> bool {
        self.changes || self.defers
    }
}

/// What an instance learns from its place in the graph.
#[derive(Clone, Default)]
pub(super) struct Position {
    /// Of the nodes that it names.
    pub upstream: Upstream,
    /// Something that it waits for, through an enclosing composite too, happens only at apply.
    pub pending: bool,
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
    /// The instances of a `@for-each` node that change.
    changing_keys: HashSet<Name>,
    steps: Vec<Step>,
}

impl Planner<'_> {
    pub(super) async fn walk_root(&self, root: &Rc<Scope>) -> Planned {
        let (sender, requests) = mpsc::unbounded();
        let serve =
            requests.for_each_concurrent(None, |Request { scope, call, requests, reply }| {
                self.walk(scope, call, requests).map(|planned| _ = reply.send(planned))
            });
        let root = Requests(sender)
            .walk(root.clone(), Position { filter: self.filter.clone(), ..Position::default() });
        future::join(root, serve).await.0.unwrap_or_default()
    }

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
                for diagnostic in errors {
                    self.report(Problem { address: walk.scope.address.clone(), diagnostic });
                }
                None
            }
        }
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
            while running.len() < self.parallelism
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
                let recorded = self.configs.borrow_mut().evaluate(scope, alias);
                recorded
                    .map_err(|diagnostic| {
                        self.report(Problem { address: scope.address.clone(), diagnostic })
                    })
                    .ok()?;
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
            .map_err(|error| self.report(Problem::at(&whole.address, whole.locate(error))))
            .ok()?;
        self.check_keys(walk.selection.filter(), &whole.address, &keys);

        let plan_key = async |key: Option<Name>| {
            let instance = Instance::new(&walk.scope, index, key.clone());
            (key, self.plan_instance(walk, &instance).await)
        };
        let mut planned: Vec<_> =
            stream::iter(keys).map(plan_key).buffer_unordered(self.parallelism).collect().await;
        planned.sort_unstable_by(|a, b| a.0.cmp(&b.0));

        let mut finished = Finished::default();
        finished.upstream.writer = walk.upstream(Item::Node(index), None).writer;
        for (key, steps) in planned {
            let steps = steps?;
            let of_steps = steps.iter().map(|step| Upstream::of(step, &self.engine.libraries));
            let upstream = of_steps.fold(Upstream::default(), Upstream::and);
            finished.changing_keys.extend(key.filter(|_| upstream.changes));
            finished.upstream = finished.upstream.and(upstream);
            finished.steps.extend(steps);
        }
        Some(finished)
    }

    fn keys(&self, node: &Instance) -> Result<Vec<Option<Name>>, Diagnostic> {
        let keys: Vec<_> = match node.scope.collection(node.index)? {
            Some(collection) => {
                collection.as_map().into_iter().flat_map(Map::keys).cloned().map(Some).collect()
            }
            None => vec![None],
        };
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
        let fail = |error| self.report(Problem::at(&instance.address, instance.locate(error)));
        let inputs = instance.arguments().map_err(fail).ok()?;
        let violations = instance.violations(&inputs);
        if !violations.is_empty() {
            violations.into_iter().for_each(fail);
            return None;
        }
        let mut step =
            Step::new(instance.address.clone(), instance.binding(), Decision::Eval, inputs);
        step.depends_on = position.depends_on.clone();
        step.protected = position.protected;

        let Implementation::Leaf { kind, .. } = instance.implementation() else {
            let inner = instance.inner_scope()?;
            inner.enter(&step.inputs);
            let partial = !position.filter.is_everything();
            let (mut steps, outputs) = walk.requests.clone().walk(inner, position).await?;
            instance.publish(&step.inputs, &outputs.into());
            let prior = self
                .state
                .entries
                .get(&step.address)
                .filter(|it| it.composite)
                .map(|it| self.concealed(it));
            steps.push(Step { composite: true, partial, prior, ..step });
            return Some(steps);
        };

        step.config = instance.config().map_err(fail).ok()?;
        if step.config.has_unknown() {
            step.deferred_config = Some(instance.scope.config_name(&step.binding.alias));
        }
        step.notations = kind.traits.notations.clone();
        self.foresee_reads(kind, &position, &mut step);
        let outputs = match kind.category {
            Category::Resource => self.plan_resource(instance, kind, &mut step).await,
            Category::DataSource => {
                self.plan_data_source(instance, kind, &position, &mut step).await
            }
            Category::Action => self.plan_action(instance, kind, &position, &mut step),
        };
        let outputs =
            derive_secrecy(kind, outputs.map_err(fail).ok()?, &step.inputs, step.reads_secret);
        instance.publish(&step.inputs, &outputs);
        Some(vec![step])
    }
}

impl Walk {
    fn position(&self, instance: &Instance, filter: Filter) -> Position {
        let key = instance.address.key();
        let mut upstream = self.upstream(Item::Node(instance.index), key);
        // What would run an action again runs those of an action composite.
        if self.scope.address.as_ref().is_some_and(|call| call.category() == Category::Action) {
            upstream.changes |= self.call.upstream.changes;
        }
        let call = &self.call.upstream;
        let upstream = upstream.and(Upstream { changes: false, defers: false, ..call.clone() });
        Position {
            pending: self.call.pending || upstream.is_pending(),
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
            Some(match key.filter(|_| super::dependencies::pairs_by_key(module, dependency)) {
                Some(key) => {
                    Upstream { changes: done.changing_keys.contains(key), ..done.upstream.clone() }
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
