//! Which instances `@when` and `@for-each` give a node.

use gabion_lang::Name;
use gabion_lang::diagnostic::Diagnostic;
use gabion_lang::eval::Each;
use gabion_lang::syntax::ast::Expr;
use gabion_lang::value::{Entries, Map, Value};

use super::Scope;

#[derive(Clone)]
pub(crate) enum Presence {
    One,
    /// Its `@when` is false.
    Absent,
    /// A map, with one instance for each key.
    Each {
        all: Value,
        is_of_list: bool,
    },
    UnknownCondition(Value),
    UnknownKeys(Value),
}

impl Presence {
    /// One for each instance that is known, in order.
    pub(crate) fn keys(&self) -> Vec<Option<Name>> {
        match self {
            Self::One => vec![None],
            Self::Each { all, .. } => {
                all.as_map().into_iter().flat_map(Entries::keys).cloned().map(Some).collect()
            }
            _ => Vec::new(),
        }
    }
}

impl Scope {
    pub(crate) fn presence(&self, index: usize) -> Result<Presence, Diagnostic> {
        self.presences[index].get_or_init(|| self.find_presence(index)).clone()
    }

    fn find_presence(&self, index: usize) -> Result<Presence, Diagnostic> {
        let node = &self.module.body.nodes[index];
        // It may be what keeps `@for-each` from failing.
        if let Some(when) = node.when.as_ref().filter(|_| node.is_optional()) {
            let holds = self.condition(when, None)?;
            match holds.as_bool() {
                None => return Ok(Presence::UnknownCondition(holds)),
                Some(false) => return Ok(Presence::Absent),
                Some(true) => {}
            }
        }
        let Some(for_each) = &node.for_each else { return Ok(Presence::One) };
        let given = self.evaluate(for_each, None)?;
        let is_of_list = given.as_list().is_some();
        let all = as_instances(given)
            .map_err(|diagnostic| diagnostic.at(&self.module.body.file, for_each.span()))?;
        let Some(candidates) = all.as_map() else { return Ok(Presence::UnknownKeys(all)) };
        let Some(when) = node.when.as_ref().filter(|_| node.filters_instances) else {
            return Ok(Presence::Each { all, is_of_list });
        };
        let mut chosen = Map::new();
        for (key, value) in candidates {
            let holds = self
                .condition(when, Some(&Each { key: key.clone().into(), value: value.clone() }))?;
            match holds.as_bool() {
                None => return Ok(Presence::UnknownCondition(holds)),
                Some(holds) => chosen.extend(holds.then(|| (key.clone(), value.clone()))),
            }
        }
        Ok(Presence::Each { all: chosen.into(), is_of_list })
    }

    fn condition(&self, when: &Expr, each: Option<&Each>) -> Result<Value, Diagnostic> {
        let holds = self.switch("@when", when, each)?;
        if holds.is_sensitive() {
            let message = "@when comes from a secret, and the plan would show whether it holds";
            return Err(Diagnostic::error("gabion.plan.when-sensitive", message)
                .at(&self.module.body.file, when.span())
                .with_hint("if that may be seen, write `@when: @core.nonsensitive(…)`"));
        }
        Ok(holds)
    }

    /// The value of the meta `key`, which is a boolean or unknown.
    pub(super) fn switch(
        &self,
        key: &str,
        expr: &Expr,
        each: Option<&Each>,
    ) -> Result<Value, Diagnostic> {
        let value = self.evaluate(expr, each)?;
        if value.as_bool().is_none() && !value.is_unknown() {
            let message = format!("{key} needs true or false, not {}", value.kind_phrase());
            return Err(Diagnostic::error("gabion.plan.meta-type", message)
                .at(&self.module.body.file, expr.span()));
        }
        Ok(value)
    }
}

/// A map, or an unknown.
fn as_instances(value: Value) -> Result<Value, Diagnostic> {
    let names = value.as_list().unwrap_or_default();
    if value.is_sensitive() || names.iter().any(Value::is_sensitive) {
        let message = "the keys of @for-each are sensitive, and addresses would show them";
        return Err(Diagnostic::error("gabion.plan.for-each-sensitive", message)
            .with_hint("take the keys from something that is not sensitive; the values may be"));
    }
    if value.is_unknown() || value.as_map().is_some() {
        return Ok(value);
    }
    let stranger = names.iter().find(|it| it.as_str().is_none() && !it.is_unknown());
    if stranger.is_some() || value.as_list().is_none() {
        let found = stranger
            .map_or(value.kind_phrase().into(), |it| format!("a list with {}", it.kind_phrase()));
        let message = format!("@for-each needs a map or a list of strings, not {found}");
        return Err(Diagnostic::error("gabion.plan.for-each-type", message)
            .with_hint("give each item a key with { for item in items : item.name => item }"));
    }
    if value.has_unknown() {
        return Ok(Value::unknown_from([&value]));
    }
    let mut all = Map::new();
    for (key, name) in names.iter().filter_map(|it| Some((it.as_name()?, it))) {
        if all.insert(key.clone(), name.clone()).is_some() {
            let message = format!("the list of @for-each has {name} twice");
            return Err(Diagnostic::error("gabion.plan.for-each-key", message)
                .with_hint("take one out, or write `@core.distinct(…)`"));
        }
    }
    Ok(all.into())
}
