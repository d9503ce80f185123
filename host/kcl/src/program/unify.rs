//! Joins the entry's repeated `name: Schema {…}` statements, so that the instance is built once, whole.

use std::rc::Rc;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use crate::syntax::ast::{
    Construct, Entry, Expression, ExpressionKind, Key, Merge, Pair, Statement, StatementKind,
};

/// The last statement of a name gets the entries of the earlier ones, back to one that assigns it.
pub(super) fn join(body: &mut Vec<Statement>) {
    let mut latest: FxHashMap<Rc<str>, usize> = FxHashMap::default();
    let mut is_joined = vec![false; body.len()];
    let mut has_joined = Vec::new();
    for index in 0..body.len() {
        let adds = matches!(body[index].kind, StatementKind::Unify { .. });
        let Some((name, _)) = construction(&mut body[index]) else { continue };
        if let Some(earlier) = latest.insert(name, index).filter(|_| adds) {
            is_joined[earlier] = true;
            has_joined.push(index);
            let mut entries = construction(&mut body[earlier])
                .map(|(_, it)| std::mem::take(it))
                .unwrap_or_default();
            if let Some((_, own)) = construction(&mut body[index]) {
                entries.append(own);
                *own = entries;
            }
        }
    }
    for index in has_joined {
        if let Some((_, entries)) = construction(&mut body[index]) {
            group(entries);
        }
    }
    let mut is_joined = is_joined.into_iter();
    body.retain(|_| is_joined.next() != Some(true));
}

/// Puts the entries of one key together, where an `=` drops those before it. Entries without a plain
/// key count as one key, as they do for `kcl-lib`.
fn group(entries: &mut Vec<Entry>) {
    let mut groups: IndexMap<Option<Rc<str>>, Vec<Entry>> = IndexMap::new();
    for mut entry in entries.drain(..) {
        let (mut name, mut overrides) = (None, false);
        if let Entry::Pair(Pair { key, operator, value }) = &mut entry {
            name = key.text().filter(|_| !matches!(key, Key::Element(..))).cloned();
            overrides = *operator == Merge::Override;
            match &mut value.kind {
                ExpressionKind::Config(inner) => group(inner),
                ExpressionKind::Construct(inner) => group(&mut inner.entries),
                _ => {}
            }
        }
        if let Entry::Spread(Expression { kind: ExpressionKind::Config(inner), .. }) = &mut entry {
            group(inner);
        }
        let group = groups.entry(name).or_default();
        if overrides {
            group.clear();
        }
        group.push(entry);
    }
    entries.extend(groups.into_values().flatten());
}

fn construction(statement: &mut Statement) -> Option<(Rc<str>, &mut Vec<Entry>)> {
    let (name, construct): (_, &mut Construct) = match &mut statement.kind {
        StatementKind::Unify { name, value, .. } => (&*name, value),
        StatementKind::Assign(it) => match (&it.targets[..], &mut it.value.kind) {
            ([target], ExpressionKind::Construct(value)) if target.path.is_empty() => {
                (&target.name, value)
            }
            _ => return None,
        },
        _ => return None,
    };
    Some((name.text.clone(), &mut construct.entries))
}
