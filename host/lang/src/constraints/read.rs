//! The shape of a constraint.

use strum::VariantNames;

use super::{Constraint, Field, FieldRule, Predicate, Rule};
use crate::Name;
use crate::diagnostic::Diagnostic;
use crate::shape::{Entry, Reader, Seen};
use crate::syntax::ast::{self, Expr, ExprKind, KeyForm, StepKind};
use crate::value::Step;

const BAD_KIND: &str = "gabion.constraint.kind";
const BAD_FIELD: &str = "gabion.constraint.field";
const BAD_CHAIN: &str = "gabion.constraint.chain";

pub(crate) fn read_block(reader: &mut Reader, block: Entry<'_>) -> Vec<Constraint> {
    reader.list(block).iter().filter_map(|expr| constraint(reader, expr)).collect()
}

pub(crate) fn constraint(reader: &mut Reader, expr: &Expr) -> Option<Constraint> {
    let rule = match kind(reader, expr)? {
        Some(kind) => {
            let ([_, list], _) = reader.record(expr, "this constraint", ["kind", "fields"], &[])?;
            Rule::Fields { kind, fields: fields(reader, list)? }
        }
        None => Rule::Predicate(predicate(reader, expr)?),
    };
    Some(Constraint { file: reader.file.clone(), span: expr.span(), rule })
}

/// The inner `None` is the predicate.
fn kind(reader: &mut Reader, expr: &Expr) -> Option<Option<FieldRule>> {
    let mut pairs = expr.as_object().unwrap_or_default().iter();
    let Some(pair) = pairs.find(|pair| pair.key().is_some_and(|key| &*key.name == "kind")) else {
        let hint = "write `{ kind: exactly-one-of, fields: [input.a, input.b] }` \
                    or `{ kind: predicate, when: …, require: … }`";
        reader.error(
            BAD_KIND,
            expr.span(),
            "a constraint is an object literal with a `kind`",
            hint,
        );
        return None;
    };
    let (word, span) = (pair.value.as_word(), pair.value.span());
    let name = word.map_or("", |word| word);
    let rule = name.parse().ok();
    if rule.is_some() || name == "predicate" {
        return Some(rule);
    }
    let mut diagnostic = Diagnostic::error(BAD_KIND, "`kind` must be a bare word");
    if let Some(word) = word {
        diagnostic.message = format!("`{word}` is not a kind of constraint");
    } else if pair.value.as_string().is_some() {
        diagnostic = diagnostic.with_hint("remove the quotes");
    }
    reader.unknown(span, diagnostic, name, FieldRule::VARIANTS.iter().chain(&["predicate"]));
    None
}

fn fields(reader: &mut Reader, list: Entry<'_>) -> Option<Vec<Field>> {
    let span = list.value().span();
    if list.value().as_list().is_some_and(<[Expr]>::is_empty) {
        reader.error(BAD_FIELD, span, "`fields` is empty", "list inputs: `[input.a, input.b]`");
    }
    let read: Vec<_> = reader.list(list).iter().map(|expr| field(reader, expr)).collect();
    let fields: Vec<_> = read.into_iter().collect::<Option<_>>()?;

    let mut splatted = fields.iter().filter(|field| field.in_element.is_some());
    if let Some(first) = splatted.next() {
        if let Some(other) = splatted.find(|other| other.path != first.path) {
            let diagnostic = Diagnostic::error(BAD_FIELD, "every `[*]` must be over the same list")
                .with_related(&reader.file, first.span, "the first is over this one")
                .with_hint("write one constraint for each list");
            reader.report(other.span, diagnostic);
        } else if fields.len() < 2 {
            let hint = "to require one field of every element, use a `predicate` with `@for-each`";
            reader.error(BAD_FIELD, span, "a constraint with `[*]` needs two or more fields", hint);
        }
    }
    (!fields.is_empty()).then_some(fields)
}

fn field(reader: &mut Reader, expr: &Expr) -> Option<Field> {
    let mut refuse = |span, message: &str, hint: &str| {
        reader.error(BAD_FIELD, span, message, hint);
        None
    };
    let (span, input, steps) = match expr.kind() {
        ExprKind::Path(ast::Path { root, steps })
            if &*root.name == "input"
                && let Some((first, rest)) = steps.split_first()
                && let StepKind::Field(input) = &first.kind =>
        {
            (root.span.to(first.span), input.clone(), rest)
        }
        _ => {
            let name = expr.as_word().or(expr.as_string());
            let name = name.filter(|name| crate::syntax::is_name(name)).map_or("name", |name| name);
            let hint = format!("write `input.{name}`");
            return refuse(expr.span(), "a field must be the path of an input", &hint);
        }
    };
    let mut field = Field { span, path: vec![Step::Key(input.clone())], input, in_element: None };
    for (position, step) in steps.iter().enumerate() {
        let next = match &step.kind {
            StepKind::Field(name) => Step::Key(name.clone()),
            StepKind::Index(index)
                if let ExprKind::Integer(index) = index.kind()
                    && let Ok(index) = usize::try_from(*index) =>
            {
                Step::Index(index)
            }
            StepKind::Splat if field.in_element.is_some() => {
                let hint = "for nested lists, use a `predicate` with a chain in `@for-each`";
                return refuse(step.span, "a field can have only one `[*]`", hint);
            }
            StepKind::Splat if position + 1 == steps.len() => {
                let hint = "name a field of each element, as in `input.disks[*].size`";
                return refuse(step.span, "a field cannot end in `[*]`", hint);
            }
            StepKind::Splat => {
                field.in_element = Some(Vec::new());
                continue;
            }
            StepKind::Index(_) | StepKind::OptionalField(_) => {
                let hint = "use `.name`, a position such as `[0]`, or `[*]`";
                return refuse(step.span, "a field cannot take this step", hint);
            }
        };
        field.in_element.as_mut().unwrap_or(&mut field.path).push(next);
    }
    Some(field)
}

fn predicate(reader: &mut Reader, expr: &Expr) -> Option<Predicate> {
    let ([_, when, require], rest) = reader.record(
        expr,
        "a predicate",
        ["kind", "when", "require"],
        &["message", "@for-each"],
    )?;
    // A key that was refused may have been `@for-each`.
    let is_whole = expr.as_object().is_some_and(|pairs| pairs.len() == 3 + rest.len());
    let (mut message, mut loops) = (None, is_whole.then(Vec::new));
    for entry in rest {
        match &**entry.name {
            "message" => message = reader.string(entry),
            _ => loops = iteration(reader, entry.value()),
        }
    }
    let (when, require) = (when.value().clone(), require.value().clone());
    Some(Predicate { when, require, message, loops: loops? })
}

fn iteration(reader: &mut Reader, expr: &Expr) -> Option<Vec<(Name, Expr)>> {
    const FORM: &str = "a list here is a chain of nested loops: \
                        `[{ @net: input.nets }, { @sub: @net.value.subnets }]`";
    let Some(items) = expr.as_list() else { return Some(vec![("@each".into(), expr.clone())]) };
    if items.is_empty() {
        reader.error(BAD_CHAIN, expr.span(), "this chain has no levels", FORM);
        return None;
    }
    let mut seen = Seen::default();
    let mut levels = Vec::new();
    for item in items {
        let pair = item.as_object().and_then(|pairs| pairs.first().filter(|_| pairs.len() == 1));
        let key = pair.and_then(|pair| pair.key()).filter(|key| key.form == KeyForm::Meta);
        let Some((pair, key)) = pair.zip(key) else {
            let message = "a level must bind exactly one name, which starts with `@`";
            reader.error(BAD_CHAIN, item.span(), message, FORM);
            continue;
        };
        if matches!(&*key.name, "@each" | "@core") {
            let message = format!("a level cannot bind `{}`", key.name);
            reader.error(BAD_CHAIN, key.span, message, "choose another name");
        } else if seen.is_first(reader, &key.name, key.span) {
            levels.push((key.name.clone(), pair.value.clone()));
        }
    }
    (levels.len() == items.len()).then_some(levels)
}
