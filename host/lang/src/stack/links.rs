//! `upstream`: the stacks whose recorded outputs a stack file gives to its inputs.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use itertools::Itertools;

use super::{Stack, Values};
use crate::Name;
use crate::body::Body;
use crate::diagnostic::Diagnostic;
use crate::eval::{Environment, Evaluator, without_values};
use crate::references::walk;
use crate::shape::{Entry, Reader, quoted_list};
use crate::source::{SourceFile, Span};
use crate::syntax::ast::{Expr, ExprKind, Step};
use crate::value::{Brief, Data, Entries, Key, Value};

/// The code of a link that leads nowhere, or that is read where it cannot be.
pub const UPSTREAM: &str = "gabion.stack.upstream";

/// One entry of `upstream`. What its texts mean is for the host to say.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Link {
    pub name: Name,
    /// Of the name.
    pub span: Span,
    pub stack: String,
    /// That stack's root, where its file's place does not tell.
    pub root: Option<String>,
}

/// The outputs of the links that have been read, by the names of those.
pub type Outputs = BTreeMap<Name, Value>;

/// An input that has no value until links have been read.
#[derive(Clone, Debug)]
pub(crate) struct LinkedInput {
    expr: Expr,
    /// Such as `upstream.net.subnet-ids`.
    pub origin: String,
}

pub(super) struct WrittenLink<'a> {
    entry: Entry<'a>,
    stack: Option<&'a Expr>,
    root: Option<&'a Expr>,
}

impl<'a> WrittenLink<'a> {
    pub fn read_all(reader: &mut Reader, block: Entry<'a>) -> Vec<Self> {
        let pairs = reader.block(block);
        let entries = reader.declared(pairs).into_iter();
        let read = |entry: Entry<'a>| {
            let fields = reader.record(entry.value(), "a link", ["stack"], &["root"]);
            let (stack, rest) = fields.map(|([stack], rest)| (stack.value(), rest)).unzip();
            Self { entry, stack, root: rest.and_then(|it| Some(it.first()?.value())) }
        };
        entries.map(read).collect()
    }

    pub fn expressions(&self) -> impl Iterator<Item = &'a Expr> {
        self.stack.into_iter().chain(self.root)
    }

    pub fn evaluate(&self, values: &mut Values<'_>) -> Option<Link> {
        let mut text = |key: &str, expr| {
            let is_fit = |text: &&str| !text.is_empty() && !text.contains(char::is_control);
            let rule = format!("a link's `{key}` must be one line of text that is not empty");
            values.checked(expr, &rule, |value| value.as_str().filter(is_fit).map(str::to_owned))
        };
        let root = self.root.and_then(|expr| text("root", expr));
        let stack = text("stack", self.stack?)?;
        Some(Link { name: self.entry.name.clone(), span: self.entry.span, stack, root })
    }
}

/// Reports each path in `exprs` that starts at `upstream`, and does not go on with one of `links`.
pub(super) fn check_references<'e>(
    reader: &mut Reader,
    exprs: impl Iterator<Item = &'e Expr>,
    links: &[WrittenLink<'_>],
    locals: &Body,
) {
    let names = || links.iter().map(|link| link.entry.name);
    let declared: HashSet<_> = names().collect();
    for expr in exprs {
        walk(expr, &mut |expr, bindings| {
            let ExprKind::Path(path) = expr.kind() else { return };
            if &*path.root.name != "upstream" || bindings.contains("upstream") {
                return;
            }
            match path.steps.first().and_then(Step::name) {
                Some(name) if declared.contains(name) || locals.lost.hides(name) => {}
                Some(name) => {
                    let message = format!("there is no link `{}`", Brief(Key(name)));
                    let mut fault = Diagnostic::error("gabion.name.undeclared", message);
                    fault.hint = links.is_empty().then(|| {
                        "declare it: upstream: { net: { stack: '../network/prod.ub' } }".to_owned()
                    });
                    reader.unknown(expr.span(), fault, name, names());
                }
                None => reader.error(
                    "gabion.name.path",
                    expr.span(),
                    "`upstream` must be followed by the name of a link",
                    "write `upstream.link.output`",
                ),
            }
        });
    }
}

impl LinkedInput {
    /// `value` is what `expr` gives while no link has been read.
    pub(super) fn new(expr: &Expr, value: &Value) -> Option<Self> {
        let whole = value.has_unknown().then(|| Value::unknown_from([value]))?;
        let Data::Unknown(unknown) = whole.data() else { return None };
        Some(Self { expr: expr.clone(), origin: unknown.waits_for().join(", ") })
    }
}

impl Stack {
    /// Gives the inputs called `names` their values from `outputs`, and gives the links that they still
    /// wait for. One output may choose another link, so it is called until there are none.
    pub fn take_outputs(
        &mut self,
        names: &[Name],
        outputs: &Outputs,
    ) -> Result<BTreeSet<Name>, Vec<Diagnostic>> {
        let (scope, evaluator) = (Scope::new(&self.locals, outputs), Evaluator::new());
        let mut faults = Vec::new();
        for (name, input) in names.iter().filter_map(|it| self.linked.get_key_value(it)) {
            match evaluator.evaluate(&scope, &input.expr, None).map_err(without_values) {
                Ok(value) => _ = self.inputs.insert(name.clone(), value),
                Err(fault) if fault.code == UPSTREAM => faults.push(fault),
                Err(mut fault) => {
                    fault.message += &format!(" (from {})", input.origin);
                    faults.push(fault);
                }
            }
        }
        let asked = scope.unread.take();
        let unread: BTreeSet<_> =
            self.links.iter().filter_map(|link| asked.get(&link.name).cloned()).collect();
        if unread.is_empty() && !faults.is_empty() {
            // A local that fails does so for each of its users.
            return Err(faults.into_iter().unique_by(|fault| fault.span).collect());
        }
        Ok(unread)
    }
}

/// What a stack's expressions read: its locals, and its links. One that has not been read is unknown.
pub(super) struct Scope<'a> {
    locals: &'a Body,
    outputs: &'a Outputs,
    unread: RefCell<BTreeSet<Name>>,
}

impl<'a> Scope<'a> {
    pub fn new(locals: &'a Body, outputs: &'a Outputs) -> Self {
        Self { locals, outputs, unread: RefCell::default() }
    }
}

impl Environment for Scope<'_> {
    fn file(&self) -> &Arc<SourceFile> {
        &self.locals.file
    }

    fn local(&self, name: &str) -> Option<Expr> {
        self.locals.local_index(name).map(|index| self.locals.locals[index].value.clone())
    }

    fn upstream(&self, link: &Name, output: Option<&Name>) -> Option<Result<Value, Diagnostic>> {
        let Some(all) = self.outputs.get(link) else {
            self.unread.borrow_mut().insert(link.clone());
            return Some(Ok(Value::unknown(format!("upstream.{link}"))));
        };
        let recorded = all.as_map()?;
        Some(match output.filter(|name| !recorded.contains_key(name)) {
            Some(name) => Err(no_such_output(link, name, recorded)),
            None => Ok(all.clone()),
        })
    }
}

fn no_such_output(link: &str, name: &str, recorded: &Entries) -> Diagnostic {
    let names = Vec::from_iter(recorded.keys());
    let hint = match names.is_empty() {
        true => {
            "it has none, as after a destroy: apply it, or set this input with `--input`".into()
        }
        false => format!("its last apply recorded {}", Brief(quoted_list(&names))),
    };
    let message = format!("the upstream `{link}` has no output `{}`", Brief(Key(name)));
    Diagnostic::error(UPSTREAM, message).with_hint(hint).suggesting(name, names)
}
