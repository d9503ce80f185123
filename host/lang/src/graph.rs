//! The order in which the declarations of one body depend on each other.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap, HashMap, HashSet, VecDeque};

use petgraph::Direction;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

use crate::body::Body;
use crate::diagnostic::Diagnostic;
use crate::references::{Target, references};
use crate::shape::Reader;
use crate::source::Span;
use crate::syntax::ast::Expr;

#[derive(Debug)]
pub struct Graph {
    /// An edge leads from an item to one that it needs, and holds the place that says so.
    graph: DiGraph<Vertex, Span>,
    vertices: HashMap<Item, NodeIndex>,
    order: Vec<Item>,
}

/// A position in one of the body's lists.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Item {
    Local(usize),
    Config(usize),
    Node(usize),
    Output(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dependency {
    pub item: Item,
    /// Whether each instance reads only the instance of `item` that has its own key.
    pub same_key: bool,
}

#[derive(Debug)]
struct Vertex {
    item: Item,
    dependencies: Vec<Dependency>,
}

impl Graph {
    /// Every item, after all that it depends on, and otherwise in the order of [`Item`].
    pub fn order(&self) -> &[Item] {
        &self.order
    }

    /// What `item` needs directly, sorted, each once.
    pub fn dependencies(&self, item: Item) -> &[Dependency] {
        self.vertices.get(&item).map_or(&[], |&vertex| &self.graph[vertex].dependencies)
    }

    /// Reports cycles. References to undeclared names are left to the check of names.
    pub(crate) fn build(reader: &mut Reader, body: &Body) -> Graph {
        let items = ((0..body.locals.len()).map(Item::Local))
            .chain((0..body.configs.len()).map(Item::Config))
            .chain((0..body.nodes.len()).map(Item::Node))
            .chain((0..body.outputs.len()).map(Item::Output));
        let mut graph = DiGraph::new();
        let vertices: HashMap<_, _> = items
            .map(|item| (item, graph.add_node(Vertex { item, dependencies: Vec::new() })))
            .collect();
        for vertex in graph.node_indices() {
            for (item, (same_key, span)) in needs(body, graph[vertex].item) {
                graph[vertex].dependencies.push(Dependency { item, same_key });
                graph.add_edge(vertex, vertices[&item], span);
            }
        }
        let graph = Graph { order: sort(&graph), graph, vertices };
        if graph.order.len() < graph.vertices.len() {
            for cycle in kosaraju_scc(&graph.graph)
                .iter()
                .filter_map(|component| graph.shortest_cycle(component))
            {
                graph.report_cycle(reader, body, &cycle);
            }
        }
        graph
    }

    /// The shortest way from the first vertex of a strongly connected component back to itself.
    fn shortest_cycle(&self, component: &[NodeIndex]) -> Option<Vec<NodeIndex>> {
        let start = *component.iter().min()?;
        let mut unvisited: HashSet<_> = component.iter().copied().collect();
        let mut came_from = HashMap::new();
        let mut queue = VecDeque::from([start]);
        while let Some(vertex) = queue.pop_front() {
            for next in self.graph.neighbors(vertex) {
                if next == start {
                    let mut cycle: Vec<_> =
                        std::iter::successors(Some(vertex), |at| came_from.get(at).copied())
                            .collect();
                    cycle.reverse();
                    return Some(cycle);
                }
                if unvisited.remove(&next) {
                    came_from.insert(next, vertex);
                    queue.push_back(next);
                }
            }
        }
        None
    }

    fn report_cycle(&self, reader: &mut Reader, body: &Body, cycle: &[NodeIndex]) {
        const MAX_NAMED: usize = 20;
        let name = |vertex: NodeIndex| self.graph[vertex].item.address(body);
        let mut names: Vec<_> = cycle.iter().take(MAX_NAMED).copied().map(name).collect();
        if cycle.len() > MAX_NAMED {
            names.push(format!("({} more)", cycle.len() - MAX_NAMED));
        }
        names.push(name(cycle[0]));
        let mut diagnostic = Diagnostic::error(
            "gabion.name.cycle",
            format!("dependency cycle: {}", names.join(" -> ")),
        )
        .with_hint("each needs the next, so none can go first; remove one of these references");
        for (&from, &to) in cycle.iter().zip(cycle.iter().cycle().skip(1)).take(MAX_NAMED) {
            let Some(span) = self.graph.find_edge(from, to).map(|edge| self.graph[edge]) else {
                continue;
            };
            let link = format!("{} needs {}", name(from), name(to));
            diagnostic = match diagnostic.span {
                None => diagnostic.at(&body.file, span).with_label(link),
                Some(_) => diagnostic.with_related(&body.file, span, link),
            };
        }
        reader.diagnostics.push(diagnostic);
    }
}

impl Item {
    /// Such as `local.zone` or `resource.bucket`. The item must be one of `body`.
    pub fn address(self, body: &Body) -> String {
        match self {
            Item::Local(index) => format!("local.{}", body.locals[index].name),
            Item::Config(index) => format!("library-config.{}", body.configs[index].alias),
            Item::Node(index) => {
                format!("{}.{}", body.nodes[index].category, body.nodes[index].name)
            }
            Item::Output(index) => format!("output.{}", body.outputs[index].name),
        }
    }
}

/// Each item that `item` needs: whether only by its own key, and the first place that names it.
fn needs(body: &Body, item: Item) -> BTreeMap<Item, (bool, Span)> {
    let mut needs = BTreeMap::new();
    let mut add = |needed: Option<Item>, same_key: bool, span: Span| {
        if let Some(needed) = needed {
            needs.entry(needed).or_insert((same_key, span)).0 &= same_key;
        }
    };
    let mut read = |expr: &Expr, per_instance: bool| {
        for reference in references(expr) {
            let needed = match &reference.target {
                Target::Local(name) => body.local_index(name).map(Item::Local),
                Target::Node(category, name) => body.node_index(*category, name).map(Item::Node),
                Target::Input(_) | Target::Asset(_) => None,
            };
            add(needed, per_instance && reference.same_key, reference.span);
        }
    };
    match item {
        Item::Local(index) => read(&body.locals[index].value, false),
        Item::Config(index) => read(&body.configs[index].value, false),
        Item::Output(index) => read(&body.outputs[index].value, false),
        Item::Node(index) => {
            let node = &body.nodes[index];
            node.for_each.iter().for_each(|expr| read(expr, false));
            node.instance_expressions().for_each(|expr| read(expr, true));
            for other in &node.depends_on {
                add(
                    body.node_index(other.category, &other.name).map(Item::Node),
                    false,
                    other.span,
                );
            }
            add(body.config_index(&node.alias).map(Item::Config), false, node.selector_span);
        }
    }
    needs
}

/// Leaves out the members of cycles, and whatever depends on them.
fn sort(graph: &DiGraph<Vertex, Span>) -> Vec<Item> {
    let mut waiting: Vec<_> =
        graph.node_weights().map(|vertex| vertex.dependencies.len()).collect();
    let mut ready: BinaryHeap<_> = graph.externals(Direction::Outgoing).map(Reverse).collect();
    let mut order = Vec::with_capacity(waiting.len());
    while let Some(Reverse(vertex)) = ready.pop() {
        order.push(graph[vertex].item);
        for dependent in graph.neighbors_directed(vertex, Direction::Incoming) {
            waiting[dependent.index()] -= 1;
            if waiting[dependent.index()] == 0 {
                ready.push(Reverse(dependent));
            }
        }
    }
    order
}
