//! The walk of a value beside its type.

use std::collections::HashSet;
use std::fmt;

use base64::prelude::{BASE64_STANDARD, Engine};
use itertools::Itertools;

use super::{Declaration, Type, advice};
use crate::diagnostic::{Diagnostic, did_you_mean};
use crate::eval::Budget;
use crate::source::{RETYPE, is_invisible};
use crate::value::{Answers, Brief, Data, Entries, Key, Map, Step, Value};
use crate::{Name, duration};

const MAX_ERRORS: usize = 100;

/// Checks `given` against `declarations`, and completes it so that every declared field is there.
/// Unknown parts pass, and marks are kept. The first hundred faults are reported.
pub fn resolve(declarations: &[Declaration], given: &Map) -> Result<Map, Vec<InputError>> {
    Resolver::default().resolve(declarations, given)
}

/// What large values have become under a type, unless they stayed as they were. The types must outlive it.
pub type Fittings = Answers<Option<Value>, *const Type>;

/// Like [`resolve`], and goes through a large value only once for each type.
pub fn fit(
    declarations: &[Declaration],
    given: &Entries,
    fittings: Option<&Fittings>,
) -> Result<Entries, Vec<InputError>> {
    Resolver { fittings, ..Resolver::default() }.fit(declarations, given)
}

/// Several faults of one value, in one sentence.
pub fn summary(errors: &[InputError]) -> String {
    const MOST: usize = 10;
    let mut parts: Vec<_> = errors.iter().take(MOST).map(ToString::to_string).collect();
    if errors.len() > MOST {
        parts.push(format!("and {} more", errors.len() - MOST));
    }
    parts.join("; ")
}

/// One fault. It never shows a sensitive value, nor a key of one.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct InputError {
    /// The top-level field that holds the fault.
    pub field: Name,
    /// The place of the fault, such as `disks[0].size`.
    pub path: String,
    /// A whole sentence, which names the path.
    pub message: String,
    pub hint: Option<String>,
}

#[derive(Default)]
pub(crate) struct Resolver<'a> {
    fittings: Option<&'a Fittings>,
    /// Whether a person wrote the values out, and so can be told how to spell them.
    is_written: bool,
    /// The top-level fields whose values no error may quote, though it may name their keys.
    unquoted: HashSet<Name>,
    /// The way to the current value. `None` stands for a key that is a secret.
    path: Vec<Option<Step>>,
    /// Whether the current value is, or is inside, a secret.
    secret: bool,
    errors: Vec<InputError>,
    /// Defaults inside defaults can multiply.
    budget: Budget,
    /// Whether modifiers cost steps, as they must in a cast, which a comprehension can repeat.
    is_cast: bool,
    gave_up: bool,
}

impl Resolver<'_> {
    pub(crate) fn of_written_values(unquoted: HashSet<Name>) -> Self {
        Resolver { is_written: true, unquoted, ..Resolver::default() }
    }

    pub(crate) fn resolve(
        self,
        declarations: &[Declaration],
        given: &Map,
    ) -> Result<Map, Vec<InputError>> {
        let given = given.iter().map(|(name, value)| (name.clone(), value.clone())).collect();
        self.fit(declarations, &given).map(|it| it.to_map())
    }

    fn fit(
        mut self,
        declarations: &[Declaration],
        given: &Entries,
    ) -> Result<Entries, Vec<InputError>> {
        let resolved = self.fields(declarations, given, false);
        if self.errors.is_empty() { Ok(resolved) } else { Err(self.errors) }
    }

    /// Fits one value, which errors call `value`, to `ty`. The outer error is the end of `budget`.
    pub(crate) fn cast(
        ty: &Type,
        value: &Value,
        budget: &mut Budget,
    ) -> Result<Result<Value, Vec<InputError>>, Diagnostic> {
        let path = vec![Some(Step::Key("value".into()))];
        let mut resolver = Resolver { path, is_cast: true, ..Resolver::default() };
        resolver.budget = std::mem::take(budget);
        let fitted = resolver.value(ty, value).unwrap_or_else(|| value.clone());
        *budget = resolver.budget;
        budget.step(0).and(budget.allocate(0))?;
        Ok(if resolver.errors.is_empty() { Ok(fitted) } else { Err(resolver.errors) })
    }

    fn fields(&mut self, declarations: &[Declaration], given: &Entries, open: bool) -> Entries {
        let mut resolved = Vec::with_capacity(declarations.len());
        resolved.extend_from_slice(if open { given.as_slice() } else { &[] });
        let (mut declared, mut is_unchanged) = (0, true);
        for declaration in declarations {
            let value = given.get(&declaration.name);
            declared += usize::from(value.is_some());
            self.path.push(Some(Step::Key(declaration.name.clone())));
            let fitted = self.field(declaration, value);
            is_unchanged &= value == Some(&fitted);
            resolved.push((declaration.name.clone(), fitted));
            self.path.pop();
        }
        if !open && declared != given.len() {
            self.refuse_undeclared(declarations, given);
        }
        self.spend(Budget::map_bytes(resolved.len()));
        if is_unchanged { given.clone() } else { resolved.into() }
    }

    fn refuse_undeclared(&mut self, declarations: &[Declaration], given: &Entries) {
        let names = || declarations.iter().map(|declaration| &*declaration.name);
        let declared: HashSet<_> = names().collect();
        for key in given.keys().filter(|key| !declared.contains(&***key)).take(MAX_ERRORS) {
            let hint = match did_you_mean(key, names()).filter(|_| !self.secret) {
                _ if key.contains(is_invisible) => RETYPE.into(),
                Some(closest) => format!("did you mean `{}`?", Key(closest)),
                None if declarations.is_empty() => "remove it: nothing is declared here".into(),
                None => format!("the declared names are {}", Brief(names().map(Key).join(", "))),
            };
            self.path.push((!self.secret).then(|| Step::Key(key.clone())));
            self.fail("is not declared", Some(hint));
            self.path.pop();
        }
    }

    fn field(&mut self, declaration: &Declaration, given: Option<&Value>) -> Value {
        let value = given.cloned().or_else(|| self.absent(declaration));
        let Some(value) = value.map(|value| value.sensitive_if(declaration.sensitive)) else {
            return Value::NULL;
        };
        let errors_before = self.errors.len();
        let value = self.value(&declaration.ty, &value).unwrap_or(value);
        self.gave_up |=
            self.is_cast && self.budget.scan(declaration.modifiers.work(&value)).is_err();
        if self.errors.len() == errors_before && !self.gave_up {
            for demand in declaration.modifiers.broken_by(&value) {
                let description = declaration.description.trim();
                let hint = (self.errors.len() == errors_before && !description.is_empty())
                    .then(|| format!("its description says: {description}"));
                let found = match self.is_unquoted() {
                    true => String::new(),
                    false => format!(", but is {}", Brief(value.clone().sensitive_if(self.secret))),
                };
                self.fail(format_args!("must {demand}{found}"), hint);
            }
        }
        value
    }

    fn absent(&mut self, declaration: &Declaration) -> Option<Value> {
        match &declaration.default {
            _ if self.gave_up => {}
            None if declaration.ty.is_optional() => return Some(Value::NULL),
            None if !declaration.is_required() => return Some(Value::unknown("a faulty input")),
            None => {
                let hint = format!("give it a value of type `{}`", Brief(&declaration.ty));
                self.fail("is required", Some(hint));
            }
            Some(default) => match default.value() {
                Ok(value) => {
                    self.spend(value.size());
                    return Some(value);
                }
                Err(_) if self.secret || declaration.sensitive => {
                    self.fail("has a default that cannot be evaluated", None);
                }
                Err(error) => self.fail(
                    format_args!("has a default that cannot be evaluated: {error}"),
                    error.hint.clone(),
                ),
            },
        }
        None
    }

    /// Gives a replacement only when the value changes, so that large collections stay shared.
    fn value(&mut self, ty: &Type, value: &Value) -> Option<Value> {
        if self.gave_up {
            return None;
        }
        if let Some(known) = self.fittings.and_then(|it| it.get(value, ty)) {
            return known;
        }
        let (outer_secret, errors_before) = (self.secret, self.errors.len());
        self.secret |= value.is_sensitive();
        let changed = match (ty.required(), value.data()) {
            (_, Data::Null) if ty.is_optional() => None,
            (_, Data::Unknown(_))
            | (Type::Opaque | Type::Unknown, _)
            | (Type::Null, Data::Null)
            | (Type::Boolean, Data::Bool(_))
            | (Type::Integer | Type::Number, Data::Integer(_))
            | (Type::Number, Data::Float(_))
            | (Type::String, Data::String(_))
            | (Type::String | Type::AssetPath, Data::AssetPath(_))
            | (Type::Bytes, Data::Bytes(_))
            // A configuration meets its provider's fields where a body uses it.
            | (Type::LibraryConfig(_), Data::Map(_)) => None,
            (Type::Bytes, Data::String(_) | Data::List(_)) => self.bytes(value),
            (Type::Duration, Data::String(_) | Data::Integer(_)) => self.duration(value),
            (Type::List(element), Data::List(items)) => self.items(items, |_| element),
            (Type::Tuple(members), Data::List(items)) if members.len() == items.len() => {
                self.items(items, |index| &members[index])
            }
            (Type::Map(element), Data::Map(entries)) => self.entries(element, entries),
            (Type::Object { fields, open }, Data::Map(entries)) => {
                Some(self.fields(fields, entries, *open)).filter(|new| new != entries).map(Value::from)
            }
            _ => {
                self.mismatch(ty, value);
                None
            }
        };
        self.secret = outer_secret;
        let changed = changed.map(|changed| changed.sensitive_if(value.is_sensitive()));
        if let Some(fittings) = self.fittings.filter(|_| self.errors.len() == errors_before) {
            fittings.keep(value, ty, &changed);
        }
        changed
    }

    fn items<'t>(&mut self, items: &[Value], type_at: impl Fn(usize) -> &'t Type) -> Option<Value> {
        let mut changed = None;
        for (index, item) in items.iter().enumerate() {
            self.path.push(Some(Step::Index(index)));
            if let Some(item) = self.value(type_at(index), item) {
                changed.get_or_insert_with(|| items.to_vec())[index] = item;
            }
            self.path.pop();
        }
        changed.map(Value::from)
    }

    fn entries(&mut self, element: &Type, entries: &Entries) -> Option<Value> {
        let mut changed = None;
        for (key, member) in entries {
            self.path.push((!self.secret).then(|| Step::Key(key.clone())));
            if let Some(member) = self.value(element, member) {
                changed.get_or_insert_with(|| entries.to_map()).insert(key.clone(), member);
            }
            self.path.pop();
        }
        changed.map(Value::from)
    }

    fn bytes(&mut self, value: &Value) -> Option<Value> {
        if value.has_unknown() {
            return Some(Value::unknown_from([value]));
        }
        let bytes = match value.as_str() {
            Some(text) => BASE64_STANDARD.decode(text).ok().map(Into::into),
            None => value.to_bytes(),
        };
        if bytes.is_none() {
            let hint = "to pass text, use `@core.b64-encode`".into();
            self.fail("must be bytes: base64 text, or integers from 0 to 255", Some(hint));
        }
        Some(Value::bytes(bytes?).sensitive_if(value.has_sensitive()))
    }

    fn duration(&mut self, value: &Value) -> Option<Value> {
        match value.as_str().map(duration::parse) {
            Some(Ok(length)) => return i64::try_from(length.as_nanos()).ok().map(Value::from),
            Some(Err(error)) => self.fail("is not a duration", Some(error.to_string())),
            None if value.as_integer() < Some(0) => self.fail("must not be negative", None),
            None => {}
        }
        None
    }

    fn is_unquoted(&self) -> bool {
        matches!(self.path.first(), Some(Some(Step::Key(field))) if self.unquoted.contains(field))
    }

    fn mismatch(&mut self, ty: &Type, value: &Value) {
        let is_hidden = self.secret || self.is_unquoted();
        let found = match value.data() {
            _ if self.secret => value.kind_phrase().into(),
            Data::List(items) => format!("a list of {}", items.len()),
            _ if is_hidden => value.kind_phrase().into(),
            Data::Bool(_) | Data::Integer(_) | Data::Float(_) | Data::String(_) => {
                format!("the {} {}", value.kind_name(), Brief(value))
            }
            _ => value.kind_phrase().into(),
        };
        let hint = advice::for_mismatch(ty, value, is_hidden).filter(|_| self.is_written);
        self.fail(format_args!("must be of type `{}`, but is {found}", Brief(ty)), hint);
    }

    fn spend(&mut self, bytes: usize) {
        if let Err(error) = self.budget.allocate(bytes) {
            self.fail(format_args!("is too large with its defaults: {error}"), None);
            self.gave_up = true;
        }
    }

    fn fail(&mut self, problem: impl fmt::Display, hint: Option<String>) {
        if self.gave_up {
            return;
        }
        let (field, mut path) = match self.path.first() {
            Some(Some(Step::Key(key))) => (key.clone(), Brief(Key(key)).to_string()),
            _ => Default::default(),
        };
        for step in self.path.iter().skip(1) {
            path += &step.as_ref().map_or("[<sensitive>]".into(), |step| Brief(step).to_string());
        }
        let message = if path.is_empty() {
            format!("the value {problem}")
        } else {
            format!("`{path}` {problem}")
        };
        self.errors.push(InputError { field, path, message, hint });
        self.gave_up = self.errors.len() == MAX_ERRORS;
    }
}
