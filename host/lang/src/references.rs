//! What an expression reads.

use derive_more::Display;

use crate::source::Span;
use crate::syntax::ast::{Comprehension, Expr, ExprKind, Ident, Path, Step, StepKind};
use crate::{Category, Name};

/// The declarations that `expr` names, in source order, whether or not evaluation reaches them.
///
/// A root that no literal name follows names nothing. Loading a program refuses such a path
/// unless its root is `input`, so no local, asset or node of a loaded program is missed.
pub fn references(expr: &Expr) -> Vec<Reference> {
    let (mut found, mut looping) = (Vec::new(), None::<&Comprehension>);
    walk(expr, &mut |expr, bindings| {
        // The source of a comprehension is visited right after it.
        let looped = looping.take();
        if let ExprKind::Comprehension(comprehension) = expr.kind() {
            looping = Some(comprehension);
        }
        if let ExprKind::Path(path) = expr.kind()
            && !bindings.contains(&path.root.name)
            && let Some(target) = Target::of(path)
        {
            let same_key =
                path.steps.get(1).is_some_and(is_each_key) && !bindings.contains("@each");
            let then = [1, 2].map(|at| path.steps.get(at).and_then(Step::name).cloned());
            let span = path.root.span.to(path.steps[0].span);
            let is_node = path.steps.len() == 1 && matches!(target, Target::Node(..));
            let of_items = looped.filter(|_| is_node).and_then(fields_of_items);
            found.push(Reference { target, span, same_key, then, of_items });
        }
    });
    found
}

fn fields_of_items(comprehension: &Comprehension) -> Option<Vec<Name>> {
    let mut fields = Vec::new();
    for expr in comprehension.scoped() {
        walk(expr, &mut |expr, _| match expr.kind() {
            ExprKind::Path(path) if path.root.name == comprehension.item.name => {
                fields.push(path.steps.first().and_then(Step::name).cloned())
            }
            _ => {}
        });
    }
    fields.into_iter().collect()
}

/// Whether `expr` chooses an input at run time, and so may read any.
pub(crate) fn reads_any_input(expr: &Expr) -> bool {
    let mut is_so = false;
    walk(expr, &mut |expr, bindings| {
        is_so |= matches!(expr.kind(), ExprKind::Path(path)
            if &*path.root.name == "input" && !bindings.contains("input") && Target::of(path).is_none());
    });
    is_so
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reference {
    pub target: Target,
    /// Of the root and the name.
    pub span: Span,
    /// Whether the path goes on with exactly `[@each.key]`.
    pub same_key: bool,
    /// The next two steps of the path, where they are literal names.
    pub then: [Option<Name>; 2],
    /// If a comprehension goes through the node, and reads only named fields of each item: those.
    pub of_items: Option<Vec<Name>>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display)]
#[display("{}.{}", self.root(), self.name().escape_debug())]
pub enum Target {
    Input(Name),
    Local(Name),
    Asset(Name),
    Node(Category, Name),
}

/// The words that a reference to a declaration starts with.
pub const ROOTS: [&str; 6] = ["input", "local", "asset", "resource", "data-source", "action"];

impl Target {
    pub(crate) fn of(path: &Path) -> Option<Target> {
        let name = path.steps.first()?.name()?.clone();
        Some(match &*path.root.name {
            "input" => Target::Input(name),
            "local" => Target::Local(name),
            "asset" => Target::Asset(name),
            root => Target::Node(root.parse().ok()?, name),
        })
    }

    pub fn name(&self) -> &Name {
        let (Target::Input(name)
        | Target::Local(name)
        | Target::Asset(name)
        | Target::Node(_, name)) = self;
        name
    }

    pub fn root(&self) -> &'static str {
        match self {
            Target::Input(_) => "input",
            Target::Local(_) => "local",
            Target::Asset(_) => "asset",
            Target::Node(category, _) => category.as_str(),
        }
    }
}

fn is_each_key(step: &Step) -> bool {
    let StepKind::Index(index) = &step.kind else { return false };
    let ExprKind::Path(Path { root, steps }) = index.kind() else { return false };
    &*root.name == "@each"
        && matches!(steps.as_slice(), [only] if only.name().is_some_and(|name| &**name == "key"))
}

/// The names that enclosing comprehensions bind. They hide roots of the same name.
#[derive(Default)]
pub(crate) struct Bindings<'a>(Vec<&'a Ident>);

impl Bindings<'_> {
    pub fn contains(&self, name: &str) -> bool {
        self.names().any(|bound| bound == name)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|ident| &*ident.name)
    }
}

/// Visits `expr` and every value inside it, outermost first. The type of a cast is no value.
pub(crate) fn walk<'a>(expr: &'a Expr, visit: &mut dyn FnMut(&'a Expr, &Bindings<'a>)) {
    fn descend<'a>(
        expr: &'a Expr,
        bindings: &mut Bindings<'a>,
        visit: &mut dyn FnMut(&'a Expr, &Bindings<'a>),
    ) {
        visit(expr, bindings);
        if let ExprKind::Call(call) = expr.kind() {
            return call.values().iter().for_each(|value| descend(value, bindings, visit));
        }
        let ExprKind::Comprehension(comprehension) = expr.kind() else {
            return expr.kind().for_each_child(|child| descend(child, bindings, visit));
        };
        descend(&comprehension.source, bindings, visit);
        let outer = bindings.0.len();
        bindings.0.extend(comprehension.bindings());
        comprehension.scoped().for_each(|child| descend(child, bindings, visit));
        bindings.0.truncate(outer);
    }
    descend(expr, &mut Bindings::default(), visit);
}

pub(crate) fn reads_each(expr: &Expr) -> bool {
    let mut is_read = false;
    walk(expr, &mut |expr, _| {
        is_read |= matches!(expr.kind(), ExprKind::Path(path) if &*path.root.name == "@each");
    });
    is_read
}
