//! List and map comprehensions.

use std::collections::BTreeMap;

use super::budget::{Budget, within_limits};
use super::machine::{Frame, Machine, Next, Outcome};
use super::{code, wrong_kind};
use crate::Name;
use crate::diagnostic::Diagnostic;
use crate::syntax::ast::Comprehension;
use crate::value::{Brief, Data, Map, Value};

/// A comprehension under way.
pub(super) struct Loop<'a> {
    syntax: &'a Comprehension,
    source: Value,
    /// How many items have been begun.
    begun: usize,
    awaited: Awaited,
    output: Output,
    /// A secret decided which members there are.
    sensitive: bool,
    /// The number of bindings outside the comprehension.
    outer_bindings: usize,
}

enum Awaited {
    Filter,
    Key,
    /// The value, with its key in a map comprehension.
    Value(Name),
}

enum Output {
    List(Vec<Value>),
    Map(Map),
    Groups(BTreeMap<Name, Vec<Value>>),
}

/// The memory of one entry of a large map, whose tree is about half full.
const ENTRY_BYTES: usize = 96;

impl<'a> Machine<'a> {
    pub fn start_loop(&mut self, syntax: &'a Comprehension, source: &Value) -> Outcome<'a> {
        match source.data() {
            Data::List(_) | Data::Map(_) => {}
            Data::Unknown(_) => return Ok(Next::Give(Value::unknown_from([source]))),
            _ => {
                self.span = syntax.source.span();
                return Err(wrong_kind("the value after `in`", "a list or a map", source));
            }
        }
        if syntax.key.is_some() {
            self.budget.allocate(Budget::map_bytes(1))?;
        }
        self.next_item(Box::new(Loop {
            syntax,
            source: source.clone(),
            begun: 0,
            awaited: Awaited::Filter,
            output: match syntax.key {
                None => Output::List(Vec::new()),
                Some(_) if syntax.grouped => Output::Groups(BTreeMap::new()),
                Some(_) => Output::Map(Map::new()),
            },
            sensitive: source.is_sensitive(),
            outer_bindings: self.scope.bindings.len(),
        }))
    }

    pub fn resume_loop(&mut self, mut state: Box<Loop<'a>>, value: Value) -> Outcome<'a> {
        if let Awaited::Value(key) = &state.awaited {
            self.budget.allocate_list(1)?;
            state.output.add(key, value);
            return self.next_item(state);
        }
        state.sensitive |= value.is_sensitive();
        if value.is_unknown() {
            // Without every filter and key, not even the result's shape is known.
            self.scope.bindings.truncate(state.outer_bindings);
            return Ok(Next::Give(Value::unknown_from([&value]).sensitive_if(state.sensitive)));
        }
        let syntax = state.syntax;
        let whole = self.span;
        if let (Awaited::Key, Some(key)) = (&state.awaited, &syntax.key) {
            self.span = key.span();
            state.awaited = Awaited::Value(self.admit_key(&state, value)?);
            self.span = whole;
            return self.after(&syntax.value, Frame::Loop(state));
        }
        match value.as_bool() {
            Some(true) => self.produce(state),
            Some(false) => self.next_item(state),
            None => {
                self.span = syntax.filter.as_ref().map_or(whole, |filter| filter.span());
                Err(wrong_kind("the condition after `when`", "a boolean", &value))
            }
        }
    }

    fn admit_key(&mut self, state: &Loop<'a>, key: Value) -> Result<Name, Diagnostic> {
        let name = key.as_name().ok_or_else(|| wrong_kind("a map's key", "a string", &key))?;
        self.budget.scan(name.len())?;
        self.budget.allocate(ENTRY_BYTES)?;
        if matches!(&state.output, Output::Map(entries) if entries.contains_key(name)) {
            // This key may be plain and yet equal an earlier one that is a secret.
            let shown = Brief(key.sensitive_if(state.sensitive));
            return Err(Diagnostic::error(code::KEY, format!("the key {shown} comes up twice"))
                .with_hint("put `...` after the value to collect a list for each key"));
        }
        Ok(name.clone())
    }

    fn next_item(&mut self, mut state: Box<Loop<'a>>) -> Outcome<'a> {
        self.scope.bindings.truncate(state.outer_bindings);
        let Some((position, item)) = item_at(&state.source, state.begun) else {
            let Loop { output, sensitive, .. } = *state;
            return within_limits(output.finish().sensitive_if(sensitive)).map(Next::Give);
        };
        let (syntax, sensitive) = (state.syntax, state.source.is_sensitive());
        if let Some(index) = &syntax.index {
            self.scope.bindings.push((&index.name, position.sensitive_if(sensitive)));
        }
        self.scope.bindings.push((&syntax.item.name, item.sensitive_if(sensitive)));
        state.begun += 1;
        match &syntax.filter {
            Some(filter) => {
                state.awaited = Awaited::Filter;
                self.after(filter, Frame::Loop(state))
            }
            None => self.produce(state),
        }
    }

    /// Starts on the key and the value for an item that passed the filter.
    fn produce(&mut self, mut state: Box<Loop<'a>>) -> Outcome<'a> {
        let syntax = state.syntax;
        state.awaited =
            if syntax.key.is_some() { Awaited::Key } else { Awaited::Value(Name::default()) };
        self.after(syntax.key.as_ref().unwrap_or(&syntax.value), Frame::Loop(state))
    }
}

/// The index or key of a collection's member, and that member.
fn item_at(source: &Value, index: usize) -> Option<(Value, Value)> {
    if let Some(entries) = source.as_map() {
        return entries.as_slice().get(index).map(|(key, it)| (key.clone().into(), it.clone()));
    }
    Some((i64::try_from(index).ok()?.into(), source.as_list()?.get(index)?.clone()))
}

impl Output {
    fn add(&mut self, key: &Name, value: Value) {
        match self {
            Output::List(items) => items.push(value),
            Output::Map(entries) => {
                entries.insert(key.clone(), value);
            }
            Output::Groups(groups) => groups.entry(key.clone()).or_default().push(value),
        }
    }

    fn finish(self) -> Value {
        match self {
            Output::List(items) => items.into(),
            Output::Map(entries) => entries.into(),
            Output::Groups(groups) => {
                groups.into_iter().map(|(key, group)| (key, group.into())).collect::<Map>().into()
            }
        }
    }
}
