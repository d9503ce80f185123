//! Functions that change what is known about a value: its type, or that it is a secret.

use super::{Function, Gives, Invocation, Outcome, Reads, Takes, USUAL, failure};
use crate::diagnostic::Diagnostic;
use crate::eval::Budget;
use crate::eval::types::{Resolver, Type, summary};
use crate::value::Value;

const VALUE: (&str, Takes) = ("value", Takes::Anything);

pub(super) const FUNCTIONS: &[Function] = &[
    Function {
        name: "cast",
        parameters: &[("value", Takes::Data), ("TYPE", Takes::Type)],
        gives: Gives::Named,
        summary: "Gives a value a type, so that an `opaque` one can be read.",
        details: "`TYPE` is written like the [type](language.md#types) of an input, and the value is checked \
            like an input when the call is evaluated. Nothing is converted. An object comes out with every \
            declared field, and only an `open` one may have others. A field's `default` must be a literal. \
            A part that is unknown at plan is checked at apply.",
        examples: &[
            ("@core.cast(@core.from-json('[80, 443]'), list(integer))[1]", "443"),
            ("@core.cast({ a: 1, b: 2 }, open(object({ a: integer }))).a", "1"),
            ("@core.cast({}, object({ n: { type: integer, default: 1 } }))", "{ n: 1 }"),
            (
                "@core.cast({ ports: [80, '443'] }, map(list(integer)))",
                "error: `value.ports[1]` must be of type `integer`",
            ),
        ],
        reads: Reads::Some,
        run: cast,
        ..USUAL
    },
    Function {
        name: "sensitive",
        parameters: &[VALUE],
        gives: Gives::Same,
        summary: "The value as a [secret](planning.md#secrets), which hides all that is computed from it.",
        details: "It does not hide the place that the value came from, such as another node's attribute \
            or a literal in the source.",
        examples: &[("[@core.sensitive('a'), 'b']", "[<sensitive>, 'b']")],
        reads: Reads::Some,
        run: |it| Ok(it.arguments[0].clone().into_sensitive()),
        ..USUAL
    },
    Function {
        name: "nonsensitive",
        parameters: &[VALUE],
        gives: Gives::Same,
        summary: "The value with no part of it a secret, so that plans and outputs show it.",
        details: "Use it on what tells nothing, such as the keys of a secret map for `@for-each`. \
            A plain value passes as it is. The text of a secret stays masked in logs, and in what a provider gives back.",
        examples: &[("@core.nonsensitive(@core.keys(@core.sensitive({ a: 'x' })))", "['a']")],
        reads: Reads::Some,
        run: |it| {
            let value = &it.arguments[0];
            pay_to_reveal(value, it.budget)?;
            Ok(value.revealed())
        },
        ..USUAL
    },
];

fn cast(it: &mut Invocation<'_>) -> Outcome {
    /// Each value adds at least this much to a size.
    const BYTES_PER_VALUE: usize = 8;
    let syntax = &it.call.arguments[1];
    let key = std::ptr::from_ref(syntax.kind());
    if !it.memo.types.contains_key(&key) {
        let mut faults = Vec::new();
        let ty = Type::of_cast(it.file, syntax, &mut faults);
        faults.into_iter().next().map_or(Ok(()), Err)?;
        it.memo.types.insert(key, (syntax.clone(), ty));
    }
    let value = it.data(0)?;
    it.budget.step(value.size() / BYTES_PER_VALUE)?;
    Resolver::cast(&it.memo.types[&key].1, value, it.budget)?.map_err(|errors| {
        let mut error = failure(summary(&errors));
        error.hint = errors.into_iter().find_map(|error| error.hint);
        error
    })
}

/// Each collection that holds a secret is copied.
fn pay_to_reveal(value: &Value, budget: &mut Budget) -> Result<(), Diagnostic> {
    if !value.has_sensitive() {
        return Ok(());
    }
    budget.allocate_like(value)?;
    value.members().try_for_each(|member| pay_to_reveal(member, budget))
}
