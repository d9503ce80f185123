//! Gives values the engine's form, and a large one that many calls pass only once.

use std::collections::{BTreeMap, VecDeque};

use minijinja::Value as Jinja;

use super::meter;
use crate::diagnostic::Diagnostic;
use crate::eval::Budget;
use crate::value::{Data, Value};

const MOST_KEPT: usize = 16;

/// The large values that were last used, each in both forms.
#[derive(Default)]
pub(in crate::eval) struct Imported(VecDeque<(Value, Jinja)>);

impl Imported {
    pub(super) fn get(&mut self, value: &Value, budget: &mut Budget) -> Result<Jinja, Diagnostic> {
        if !value.is_large() {
            return import(value, budget);
        }
        let position = self.0.iter().position(|it| it.0.is_surely(value));
        let imported = match position.and_then(|it| self.0.remove(it)) {
            Some((_, imported)) => imported,
            None => import(value, budget)?,
        };
        self.0.truncate(MOST_KEPT - 1);
        self.0.push_front((value.clone(), imported.clone()));
        Ok(imported)
    }
}

fn import(value: &Value, budget: &mut Budget) -> Result<Jinja, Diagnostic> {
    budget.allocate_like(value)?;
    Ok(match value.data() {
        Data::Bool(truth) => (*truth).into(),
        Data::Integer(number) => (*number).into(),
        Data::Float(number) => (*number).into(),
        Data::String(text) => text.clone().into(),
        Data::List(items) => {
            let items = items.iter().map(|item| import(item, budget));
            Jinja::from_object(items.collect::<Result<Vec<_>, _>>()?)
        }
        Data::Map(entries) => {
            let entries = entries.iter().map(|(key, member)| {
                budget.allocate(key.len())?;
                Ok((meter::key(key)?, import(member, budget)?))
            });
            Jinja::from_object(entries.collect::<Result<BTreeMap<_, _>, Diagnostic>>()?)
        }
        // The call has refused the others, or waits for them.
        Data::Null | Data::Bytes(_) | Data::AssetPath(_) | Data::Unknown(_) => ().into(),
    })
}
