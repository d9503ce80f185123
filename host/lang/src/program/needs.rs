//! Which of a body's inputs it takes to reach the objects that it has made.

use std::collections::{BTreeSet, HashSet};

use super::Implementation;
use crate::Name;
use crate::body::Body;
use crate::references::{Target, walk};
use crate::syntax::ast::{Expr, ExprKind};

/// A node that a configuration reads adds none: without a plan, it has its recorded value.
pub(super) fn configuring_inputs(
    body: &Body,
    implementations: &[Option<Implementation>],
) -> BTreeSet<Name> {
    let mut pending: Vec<&Expr> = body.configs.iter().map(|config| &config.value).collect();
    for (node, implementation) in body.nodes.iter().zip(implementations) {
        if let Some(module) = implementation.as_ref().and_then(Implementation::module)
            && !module.configuring_inputs.is_empty()
        {
            let arguments = node.arguments.iter();
            let needed = arguments.filter(|it| module.configuring_inputs.contains(&it.name));
            pending.extend(needed.map(|argument| &argument.value).chain(&node.for_each));
        }
    }
    let (mut inputs, mut locals, mut reads_any) = (BTreeSet::new(), HashSet::new(), false);
    while let Some(expr) = pending.pop() {
        walk(expr, &mut |expr, bindings| {
            let ExprKind::Path(path) = expr.kind() else { return };
            match Target::of(path) {
                _ if bindings.contains(&path.root.name) => {}
                Some(Target::Input(name)) => _ = inputs.insert(name),
                Some(Target::Local(name)) => {
                    let index = body.local_index(&name).filter(|index| locals.insert(*index));
                    pending.extend(index.map(|index| &body.locals[index].value));
                }
                Some(_) => {}
                None => reads_any |= &*path.root.name == "input",
            }
        });
    }
    if reads_any { body.inputs.iter().map(|input| input.name.clone()).collect() } else { inputs }
}
