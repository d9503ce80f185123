//! Follows the destinations of `state-moves` into composites. An entry that moved to an address which
//! nothing declares would be destroyed there.

use super::Module;
use crate::body::NodeRef;
use crate::diagnostic::Diagnostic;
use crate::shape::Reader;

const CODE: &str = "gabion.shape.state-move";

pub(super) fn check(reader: &mut Reader, module: &Module) {
    for step in module.body.final_moves() {
        follow(reader, module, &step.to.nodes);
        let node =
            step.to.nodes.first().and_then(|it| module.body.node_index(it.category, &it.name));
        if step.keeps_keys && node.is_some_and(|index| module.body.nodes[index].for_each.is_none())
        {
            let message = format!("`{}` has no `@for-each`, so it has no instances", step.to);
            let hint = format!(
                "remove this move, or add one for the instance that stays: `{{ from: {0}['key'], to: {0} }}`",
                step.to
            );
            let leads_on =
                module.body.moves.iter().any(|it| it.from.nodes[0].name == step.to.nodes[0].name);
            if !leads_on {
                reader.error(CODE, step.to.span, message, hint);
            }
        }
    }
}

/// The check of names reports a first node that is not declared.
fn follow(reader: &mut Reader, mut module: &Module, nodes: &[NodeRef]) -> Option<()> {
    for (call, next) in nodes.iter().zip(&nodes[1..]) {
        let index = module.body.node_index(call.category, &call.name)?;
        let Some(inner) = module.implementations[index].as_ref()?.module() else {
            let message = format!("`{call}` is no composite, so nothing can move into it");
            reader.error(CODE, call.span, message, "end the address here");
            return None;
        };
        let (has, hint) = match (&module.body.nodes[index].for_each, &call.key) {
            (Some(_), None) => ("has", format!("name an instance, such as {call}['key']")),
            (None, Some(_)) => ("has no", "leave the key out".to_owned()),
            _ => ("", String::new()),
        };
        if !has.is_empty() {
            reader.error(CODE, call.span, format!("this call {has} `@for-each`"), hint);
        }
        let is_next = |it: &NodeRef| (it.category, &it.name) == (next.category, &next.name);
        let moves_on = inner.body.moves.iter().any(|it| it.from.nodes.first().is_some_and(is_next));
        if inner.body.node_index(next.category, &next.name).is_none()
            && !moves_on
            && !inner.body.lost.hides(&next.name)
        {
            let message =
                format!("the composite of `{call}` has no `{}.{}`", next.category, next.name);
            let known = inner.body.nodes.iter().filter(|it| it.category == next.category);
            let diagnostic = Diagnostic::error("gabion.name.undeclared", message);
            reader.unknown(next.span, diagnostic, &next.name, known.map(|it| &it.name));
        }
        module = inner;
    }
    Some(())
}
