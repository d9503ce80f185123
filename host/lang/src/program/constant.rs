//! Constraints on the arguments that are known before anything is planned.

use crate::constraints::{Constraint, blame, violations};
use crate::eval::{constant, constant_faults};
use crate::module::{Implementation, Module};
use crate::shape::Reader;
use crate::source::Span;
use crate::syntax::ast::{Expr, ExprKind};
use crate::types::{Declaration, resolve};
use crate::value::{Map, Value};

pub(super) fn check_constant_arguments(reader: &mut Reader, module: &Module) {
    for (node, implementation) in module.body.nodes.iter().zip(&module.implementations) {
        let (fields, constraints) = match implementation {
            Some(Implementation::Leaf { kind, .. }) => {
                (&kind.inputs.fields, &kind.inputs.constraints)
            }
            Some(Implementation::Composite { module, .. }) if module.body.lost.is_nothing() => {
                (&module.body.inputs, &module.body.constraints)
            }
            _ => continue,
        };
        if !constraints.is_empty() && node.lost.is_nothing() {
            let given = node.arguments.iter().map(|it| (it.name.clone(), known(reader, &it.value)));
            let given = given.collect();
            check(reader, node.span, fields, constraints, &given);
        }
    }
    for config in &module.body.configs {
        let shape = module.provider(&config.alias).and_then(|it| it.schema.config.as_ref());
        if let Some(shape) = shape.filter(|shape| !shape.constraints.is_empty())
            && !reader.doubts(config.value.span())
            && let Some(given) = known(reader, &config.value).as_map()
        {
            check(reader, config.span, &shape.fields, &shape.constraints, &given.to_map());
        }
    }
}

fn check(
    reader: &mut Reader,
    span: Span,
    fields: &[Declaration],
    constraints: &[Constraint],
    given: &Map,
) {
    // Arguments that do not fit their declarations are reported as that.
    let Ok(inputs) = resolve(fields, given) else { return };
    let found = violations(constraints, &inputs.into(), &|_, _, _| Ok(unknown()));
    reader.diagnostics.extend(found.into_iter().map(|it| blame(it, &reader.file, span)));
}

/// The value of `expr`, with an unknown for each part that reads something or fails.
fn known(reader: &Reader, expr: &Expr) -> Value {
    match expr.kind() {
        ExprKind::List(items) => {
            items.iter().map(|item| known(reader, item)).collect::<Vec<_>>().into()
        }
        ExprKind::Object(pairs) => (pairs.iter())
            .map(|pair| Some((pair.key()?.name.clone(), known(reader, &pair.value))))
            .collect::<Option<Map>>()
            .map_or_else(unknown, Value::from),
        _ if constant_faults(&reader.file, expr).is_empty() => {
            constant(&reader.file, expr).unwrap_or_else(|_| unknown())
        }
        _ => unknown(),
    }
}

fn unknown() -> Value {
    Value::unknown("the plan")
}
