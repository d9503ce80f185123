//! Paths: their roots, and steps into maps and lists.

use super::budget::within_limits;
use super::invariants::InputRead;
use super::machine::{Frame, Machine, Next, Outcome};
use super::{code, wrong_kind};
use crate::assets::Selection;
use crate::diagnostic::Diagnostic;
use crate::syntax::ast::{Path, Step, StepKind};
use crate::value::{self, Brief, Data, Key, Map, Value};
use crate::{Category, Name};

/// A path that waits for a value. In each case `rest` is the steps that come after.
pub(super) enum PathFrame<'a> {
    /// Waits for the name after a root such as `input`.
    Name { root: Root, rest: &'a [Step] },
    /// Waits for the key in `step`, the first one after a node's name.
    Instance { category: Category, name: Value, step: &'a Step, rest: &'a [Step] },
    /// Waits for the value to step into.
    Target { rest: &'a [Step] },
    /// Waits for the key or index to read from `target`.
    Index { target: Value, rest: &'a [Step] },
    /// Waits for the result of applying `rest` to the next element of `list`.
    Splat { list: Value, done: Vec<Value>, rest: &'a [Step] },
}

#[derive(Clone, Copy)]
pub(super) enum Root {
    Input,
    Local,
    Node(Category),
}

impl<'a> Machine<'a> {
    pub fn start_path(&mut self, path: &'a Path) -> Outcome<'a> {
        let word = &*path.root.name;
        if let Some(position) = self.scope.bindings.iter().rposition(|(name, _)| *name == word) {
            self.watch.outermost = self.watch.outermost.min(position + 1);
            return self.walk(self.scope.bindings[position].1.clone(), &path.steps);
        }
        if word == "upstream"
            && let Some((link, rest)) = path.steps.split_first()
            && let Some(link) = link.name()
            && let Some(outputs) = self.env.upstream(link, rest.first().and_then(Step::name))
        {
            return self.walk(outputs?, rest);
        }
        let root = match word {
            "@each" => return self.each(&path.steps),
            "input" => Root::Input,
            "local" => Root::Local,
            "asset" => return self.asset(&path.steps),
            _ => Root::Node(word.parse().map_err(|_| {
                undefined(format!("the name `{word}` is not defined"))
                    .with_hint(format!("for a string, write '{word}'"))
            })?),
        };
        match path.steps.split_first() {
            Some((step, rest)) if !matches!(step.kind, StepKind::Splat) => {
                self.span = path.root.span.to(step.span);
                self.with_key(step, PathFrame::Name { root, rest })
            }
            _ => {
                Err(undefined(format!("`{word}` must be followed by a name, as in `{word}.name`")))
            }
        }
    }

    pub fn resume_path(&mut self, frame: PathFrame<'a>, value: Value) -> Outcome<'a> {
        match frame {
            PathFrame::Name { root, rest } => self.named(root, value, rest),
            PathFrame::Instance { category, name, step, rest } => {
                let instance = name.as_str().zip(value.as_str());
                if let Some(found) =
                    instance.and_then(|(n, key)| self.env.instance(category, n, key))
                {
                    return self.walk(found.sensitive_if(value.is_sensitive()), rest);
                }
                let target = self.node(category, &name)?;
                if target.is_null() && matches!(step.kind, StepKind::OptionalField(_)) {
                    return Ok(Next::Give(target));
                }
                self.span = step.span;
                self.resume_path(PathFrame::Index { target, rest }, value)
            }
            PathFrame::Target { rest } => self.walk(value, rest),
            PathFrame::Index { target, rest } => {
                self.budget.scan(value.size())?;
                self.walk(self.member(&target, &value)?, rest)
            }
            PathFrame::Splat { list, mut done, rest } => {
                done.push(value);
                self.splat(list, done, rest)
            }
        }
    }

    /// Goes on with `frame` once the key of `step`, which is not a splat, is known.
    fn with_key(&mut self, step: &'a Step, frame: PathFrame<'a>) -> Outcome<'a> {
        match &step.kind {
            StepKind::Index(index) => self.after(index, Frame::Path(frame)),
            _ => self.resume_path(frame, step.name().cloned().map_or(Value::NULL, Value::from)),
        }
    }

    fn each(&mut self, steps: &'a [Step]) -> Outcome<'a> {
        let each = self.scope.each.ok_or_else(|| {
            undefined("`@each` is bound only in the body of a node that has `@for-each`".into())
        })?;
        self.watch.outermost = 0;
        match steps.first().and_then(Step::name).map(|it| &**it) {
            Some("key") => self.walk(each.key.clone(), &steps[1..]),
            Some("value") => self.walk(each.value.clone(), &steps[1..]),
            _ => {
                let item = [("key".into(), each.key.clone()), ("value".into(), each.value.clone())];
                self.walk(Map::from(item).into(), steps)
            }
        }
    }

    fn asset(&mut self, steps: &'a [Step]) -> Outcome<'a> {
        let found = steps
            .split_first()
            .and_then(|(name, rest)| Some((self.env.asset(name.name()?)?, rest)));
        let (asset, rest) = found.ok_or_else(|| undefined("there is no such asset here".into()))?;
        let selection = Selection::read(rest).map_err(|(_, fault)| fault)?;
        within_limits(asset.value(&selection)?).map(Next::Give)
    }

    fn named(&mut self, root: Root, name: Value, rest: &'a [Step]) -> Outcome<'a> {
        if name.is_unknown() {
            return Ok(Next::Give(Value::unknown_from([&name])));
        }
        let text = name.as_name().ok_or_else(|| wrong_kind("a name", "a string", &name))?;
        self.mark_result_if(name.is_sensitive());
        match root {
            Root::Input => {
                let input = self.env.input(text).ok_or_else(|| no_such("input", &name))?;
                let field = rest.first().and_then(Step::name);
                let field =
                    field.filter(|it| input.as_map().is_some_and(|map| map.contains_key(it)));
                let read = InputRead { input: text.clone(), field: field.cloned() };
                self.watch.reads.note_input(&read);
                self.walk(input, rest)
            }
            Root::Local => {
                self.push(Frame::Path(PathFrame::Target { rest }));
                self.local(text).ok_or_else(|| no_such("local", &name))?
            }
            Root::Node(category) => {
                self.watch.reads.has_node = true;
                match rest.split_first() {
                    Some((step, rest)) if !matches!(step.kind, StepKind::Splat) => {
                        self.with_key(step, PathFrame::Instance { category, name, step, rest })
                    }
                    _ => self.walk(self.node(category, &name)?, rest),
                }
            }
        }
    }

    fn node(&self, category: Category, name: &Value) -> Result<Value, Diagnostic> {
        let node = name.as_str().and_then(|name| self.env.node(category, name));
        node.ok_or_else(|| no_such(category.as_str(), name))
    }

    fn walk(&mut self, mut value: Value, mut steps: &'a [Step]) -> Outcome<'a> {
        while let Some((step, rest)) = steps.split_first() {
            self.span = step.span;
            self.budget.step(1)?;
            match &step.kind {
                StepKind::OptionalField(_) if value.is_null() => break,
                StepKind::Field(name) | StepKind::OptionalField(name) => {
                    value = self.member(&value, &name.clone().into())?;
                }
                StepKind::Index(_) => {
                    return self.with_key(step, PathFrame::Index { target: value, rest });
                }
                StepKind::Splat if rest.is_empty() => {
                    return Err(Diagnostic::error(code::TYPE, "a path cannot end in `[*]`"));
                }
                StepKind::Splat => match value.data() {
                    Data::Unknown(unknown) => {
                        value = unknown.step("[*]").sensitive_if(value.is_sensitive());
                    }
                    Data::Null if self.scope.lenient => break,
                    Data::List(items) => {
                        self.budget.allocate_list(items.len())?;
                        return self.splat(value, Vec::new(), rest);
                    }
                    _ => return Err(wrong_kind("the value before `[*]`", "a list", &value)),
                },
            }
            steps = rest;
        }
        Ok(Next::Give(value))
    }

    fn member(&self, target: &Value, key: &Value) -> Result<Value, Diagnostic> {
        if self.scope.lenient && is_absent(target, key) {
            return Ok(Value::NULL.sensitive_if(target.is_sensitive() || key.is_sensitive()));
        }
        member(target, key)
    }

    fn splat(&mut self, list: Value, done: Vec<Value>, rest: &'a [Step]) -> Outcome<'a> {
        let sensitive = list.is_sensitive();
        let Some(element) = list.as_list().and_then(|items| items.get(done.len())).cloned() else {
            return within_limits(Value::from(done).sensitive_if(sensitive)).map(Next::Give);
        };
        self.push(Frame::Path(PathFrame::Splat { list, done, rest }));
        self.push(Frame::Path(PathFrame::Target { rest }));
        Ok(Next::Give(element.sensitive_if(sensitive)))
    }
}

fn is_absent(target: &Value, key: &Value) -> bool {
    match (target.data(), key.data()) {
        (Data::Null, _) => true,
        (Data::Map(entries), Data::String(name)) => !entries.contains_key(name),
        (Data::List(items), Data::Integer(index)) => {
            !usize::try_from(*index).is_ok_and(|index| index < items.len())
        }
        _ => false,
    }
}

/// Reads one key or index.
fn member(target: &Value, key: &Value) -> Result<Value, Diagnostic> {
    let found = match (target.data(), key.data()) {
        (Data::Map(entries), Data::String(name)) => {
            entries.get(name).cloned().ok_or_else(|| no_such_key(target, key, name))?
        }
        (Data::List(items), Data::Integer(index)) => {
            let item = usize::try_from(*index).ok().and_then(|index| items.get(index));
            item.cloned().ok_or_else(|| out_of_range(target, key, items.len()))?
        }
        (Data::Unknown(_), Data::String(_) | Data::Integer(_)) if key.is_sensitive() => {
            Value::unknown_from([target, key])
        }
        (Data::Unknown(unknown), Data::String(name)) => {
            unknown.step(value::Step::Key(name.clone()))
        }
        (Data::Unknown(unknown), Data::Integer(index)) => unknown.step(format_args!("[{index}]")),
        (Data::Unknown(_), Data::Unknown(_)) => Value::unknown_from([target, key]),
        (Data::Map(_) | Data::List(_), Data::Unknown(_)) => Value::unknown_from([key]),
        (Data::Map(_), _) => return Err(wrong_kind("a map's key", "a string", key)),
        (Data::List(_), Data::String(_)) => {
            return Err(wrong_kind("a list's index", "an integer", key)
                .with_hint("`[*]` before a step applies it to every element"));
        }
        (Data::List(_), _) => return Err(wrong_kind("a list's index", "an integer", key)),
        (Data::Unknown(_), _) => return Err(wrong_kind("an index", "a string or an integer", key)),
        _ => return Err(not_a_collection(target, key)),
    };
    Ok(found.sensitive_if(target.is_sensitive() || key.is_sensitive()))
}

fn no_such_key(map: &Value, key: &Value, name: &Name) -> Diagnostic {
    let error = Diagnostic::error(code::NO_SUCH_FIELD, format!("there is no key {}", Brief(key)));
    // A map that is read by a secret is likely to have secrets for keys.
    let secret = map.is_sensitive() || key.is_sensitive();
    let Some(entries) = map.as_map().filter(|_| !secret) else { return error };
    if entries.is_empty() {
        return error.with_hint("the map is empty");
    }
    let keys: Vec<_> = entries.keys().take(100).map(|key| Brief(Key(key)).to_string()).collect();
    error.with_hint(format!("the keys are {}", Brief(keys.join(", ")))).suggesting(name, keys)
}

fn out_of_range(list: &Value, index: &Value, length: usize) -> Diagnostic {
    let list = if list.is_sensitive() { "the list".into() } else { format!("a list of {length}") };
    Diagnostic::error(code::NO_SUCH_FIELD, format!("index {index} is outside {list}"))
        .with_hint("the first element is [0], and an index cannot be negative")
}

fn not_a_collection(target: &Value, key: &Value) -> Diagnostic {
    if target.is_null() {
        Diagnostic::error(code::NO_SUCH_FIELD, format!("cannot read {} of null", Brief(key)))
            .with_hint("test the value with `!= null` first, or step into it with `?.`")
    } else {
        Diagnostic::error(code::TYPE, format!("cannot read a member of {}", target.kind_phrase()))
    }
}

fn no_such(root: &str, name: &Value) -> Diagnostic {
    undefined(format!("there is no {root} named {}", Brief(name)))
}

fn undefined(message: String) -> Diagnostic {
    Diagnostic::error(code::UNDEFINED, message)
}
