//! Functions of maps and objects.

use super::{Function, Gives, Invocation, Outcome, Reads, Takes, USUAL};
use crate::Name;
use crate::diagnostic::Diagnostic;
use crate::eval::Budget;
use crate::value::{Entries, Value};

pub(super) const FUNCTIONS: &[Function] = &[
    Function {
        name: "keys",
        parameters: &[("map", Takes::Map)],
        gives: Gives::Strings,
        summary: "The keys, in the order of `sort`.",
        examples: &[("@core.keys({ b: 1, a: null })", "['a', 'b']")],
        reads: Reads::TopLevel,
        run: |it| {
            let entries = it.map(0)?;
            it.budget.list(entries.len(), entries.keys().cloned().map(Value::from))
        },
        ..USUAL
    },
    Function {
        name: "values",
        parameters: &[("map", Takes::Map)],
        gives: Gives::Members,
        summary: "The values, in the order of their keys.",
        examples: &[("@core.values({ b: 1, a: 2 })", "[2, 1]")],
        reads: Reads::TopLevel,
        run: |it| {
            let entries = it.map(0)?;
            it.budget.list(entries.len(), entries.values().cloned())
        },
        ..USUAL
    },
    Function {
        name: "has",
        foreign_names: &["has-key", "haskey", "can"],
        parameters: &[("map", Takes::Map), ("key", Takes::String)],
        gives: Gives::Boolean,
        summary: "Whether the map has this key, even if its value is null.",
        examples: &[("@core.has({ a: null }, 'a')", "true"), ("@core.has({ a: 1 }, 'b')", "false")],
        reads: Reads::TopLevel,
        run: |it| Ok(member(it)?.is_some().into()),
        ..USUAL
    },
    Function {
        name: "lookup",
        foreign_names: &["get", "try"],
        parameters: &[("map", Takes::Map), ("key", Takes::String), ("default", Takes::Anything)],
        gives: Gives::MemberOrDefault,
        summary: "The value of this key, or `default` if the map lacks it.",
        details: "A value that is null stays null; `??` replaces that. \
            The default needs a type in common with the values, as the branches of an `if` do.",
        examples: &[
            ("@core.lookup({ dev: 1, prod: 3 }, 'prod', 2)", "3"),
            ("@core.lookup({ dev: 1, prod: 3 }, 'test', 2)", "2"),
            ("@core.lookup({ dev: null }, 'dev', 2)", "null"),
        ],
        reads: Reads::Some,
        run: lookup,
        ..USUAL
    },
    Function {
        name: "merge",
        parameters: &[("map", Takes::MapOrNull)],
        is_variadic: true,
        gives: Gives::Merged,
        summary: "The keys of all the maps, each with its last value.",
        details: "An argument that is null is skipped.",
        examples: &[("@core.merge({ a: 1, b: 1 }, null, { b: 2 })", "{ a: 1, b: 2 }")],
        reads: Reads::TopLevel,
        run: |it| merge(it, |_, later, _| Ok(later.clone())),
        ..USUAL
    },
    Function {
        name: "deep-merge",
        parameters: &[("map", Takes::Settings)],
        is_variadic: true,
        gives: Gives::DeeplyMerged,
        summary: "As `merge`, but two maps under one key are merged in turn.",
        details: "Any other value replaces the earlier one: lists are not joined, and a null \
            removes no key. An argument that is null is skipped. If one is `opaque`, so is the result.",
        examples: &[
            ("@core.deep-merge({ a: { x: 1, y: 1 } }, { a: { y: 2 } })", "{ a: { x: 1, y: 2 } }"),
            ("@core.deep-merge({ a: [1], b: {} }, { a: [2], b: null })", "{ a: [2], b: null }"),
        ],
        reads: Reads::TopLevel,
        run: |it| merge(it, overlay),
        ..USUAL
    },
];

fn member<'a>(it: &mut Invocation<'a>) -> Result<Option<&'a Value>, Diagnostic> {
    let (entries, key) = (it.map(0)?, it.text(1)?);
    it.budget.scan(key.len())?;
    Ok(entries.get(key))
}

fn lookup(it: &mut Invocation<'_>) -> Outcome {
    let choosers = &it.arguments[..2];
    if choosers.iter().any(Value::is_unknown) {
        return it.pending();
    }
    let chosen = member(it)?.unwrap_or(&it.arguments[2]);
    Ok(chosen.clone().sensitive_if(choosers.iter().any(Value::is_sensitive)))
}

/// What a key holds when a later value meets an earlier one.
type Clash = fn(&Value, &Value, &mut Budget) -> Outcome;

fn merge(it: &mut Invocation<'_>, clash: Clash) -> Outcome {
    let mut all = Vec::new();
    for position in (0..it.arguments.len()).filter(|&at| !it.arguments[at].is_null()) {
        all.push(it.map(position)?);
        it.data(position)?;
    }
    merge_entries(&all, clash, it.budget)
}

fn merge_entries(all: &[&Entries], clash: Clash, budget: &mut Budget) -> Outcome {
    let mut pairs = Vec::new();
    for entries in all {
        budget.step(entries.len())?;
        budget.scan(entries.keys().map(|key| key.len()).sum())?;
        pairs.extend(entries.as_slice());
    }
    // Each map is in order, so this only merges their runs. It is stable, so a later value stays later.
    pairs.sort_by(|a, b| a.0.cmp(&b.0));
    let mut merged = Vec::<(Name, Value)>::with_capacity(pairs.len());
    for (key, later) in pairs {
        match merged.last_mut().filter(|last| last.0 == *key) {
            Some((_, earlier)) => *earlier = clash(earlier, later, budget)?,
            None => merged.push((key.clone(), later.clone())),
        }
    }
    budget.allocate(Budget::map_bytes(merged.len()))?;
    Ok(Entries::from(merged).into())
}

fn overlay(earlier: &Value, later: &Value, budget: &mut Budget) -> Outcome {
    let may_be_map = |value: &Value| value.is_unknown() || value.as_map().is_some();
    let merged = match (earlier.as_map(), later.as_map()) {
        (Some(below), Some(above)) => merge_entries(&[below, above], overlay, budget)?,
        _ if !may_be_map(later) => return Ok(later.clone()),
        _ if may_be_map(earlier) => budget.unknown_from(&[earlier.clone(), later.clone()])?,
        _ => later.clone(),
    };
    // Even a secret that adds nothing has decided that.
    Ok(merged.sensitive_if(earlier.is_sensitive() || later.is_sensitive()))
}
