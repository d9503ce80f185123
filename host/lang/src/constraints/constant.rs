//! Constraints on the arguments that are known before anything is planned.

use super::{Constraint, Subject, violations};
use crate::eval::{constant, constant_faults};
use crate::inputs;
use crate::program::{Implementation, Module};
use crate::shape::Reader;
use crate::source::Span;
use crate::syntax::ast::{Expr, ExprKind};
use crate::types::Declaration;
use crate::value::{Map, Value};

pub(crate) fn check_constant_arguments(reader: &mut Reader, module: &Module) {
    for (index, node) in module.body.nodes.iter().enumerate() {
        let (fields, constraints) = match module.implementation(index) {
            Implementation::Leaf { kind, .. } => (&kind.inputs.fields, &kind.inputs.constraints),
            Implementation::Composite { module, .. } => {
                (&module.body.inputs, &module.body.constraints)
            }
        };
        if !constraints.is_empty() {
            let given = node.arguments.iter().map(|it| (it.name.clone(), known(reader, &it.value)));
            let given = given.collect();
            check(reader, node.span, fields, constraints, &given);
        }
    }
    for config in &module.body.configs {
        let shape = module.provider(&config.alias).and_then(|it| it.schema.config.as_ref());
        if let Some(shape) = shape.filter(|shape| !shape.constraints.is_empty())
            && let Some(given) = known(reader, &config.value).as_map()
        {
            check(reader, config.span, &shape.fields, &shape.constraints, given);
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
    let Ok(inputs) = inputs::resolve(fields, given) else { return };
    let found = violations(constraints, &inputs.into(), &|_, _, _| Ok(unknown()));
    let subject = Subject { file: &reader.file, span };
    reader.diagnostics.extend(found.into_iter().map(|violation| subject.blame(violation)));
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
