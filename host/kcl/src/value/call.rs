//! The arguments of one call of a native function.

use std::fmt::{self, Write};

use gabion_select::digits;
use itertools::Itertools;

use super::{Arguments, Native, Runtime, Value};
use crate::budget::Budget;
use crate::context::Context;
use crate::error::{ErrorKind, Fault, Result};
use crate::span::Span;

/// How many bytes a simple pass over text handles in one step of the budget.
const BYTES_PER_STEP: usize = 16;

pub(crate) struct Call<'a> {
    pub native: &'a Native,
    pub runtime: &'a dyn Runtime,
    pub context: &'a Context<'a>,
    pub span: Span,
    pub budget: &'a Budget,
    /// The string whose method is called.
    pub text: &'a str,
    pub arguments: Arguments,
}

impl Call<'_> {
    /// Also pays for a string result. A function that can make far more than it was given checks first.
    pub fn run(self) -> Result<Value> {
        self.budget.work(self.text.len() / BYTES_PER_STEP)?;
        let result = (self.native.run)(&self)?;
        let ignored = self.arguments.named.first().filter(|_| !self.native.reads_keywords);
        if let Some((keyword, _)) = ignored {
            self.warn(format!("takes no notice of `{keyword}=`"), "pass it without its name");
        }
        if let Value::Str(text) = &result {
            self.budget.allocate(text.len())?;
        }
        self.budget.admit(result)
    }

    /// The argument for a parameter, by position or by keyword.
    pub fn get(&self, index: usize) -> Option<&Value> {
        let parameter = self.native.parameters.get(index).filter(|_| self.native.reads_keywords);
        parameter
            .and_then(|it| self.arguments.keyword(it.name))
            .or(self.arguments.positional.get(index))
    }

    /// An argument that is neither None nor Undefined.
    pub fn present(&self, index: usize) -> Option<&Value> {
        self.get(index).filter(|value| !value.is_absent())
    }

    pub fn value(&self, index: usize) -> Result<&Value> {
        self.get(index).ok_or_else(|| {
            let how = if self.native.reads_keywords { "" } else { ", without a keyword" };
            self.fail(format!("needs the argument `{}`{how}", self.parameter(index)))
        })
    }

    /// An argument that the function will walk through, which is paid for here.
    pub fn whole(&self, index: usize) -> Result<&Value> {
        let value = self.value(index)?;
        self.walk(value).map(|()| value)
    }

    pub fn walk(&self, value: &Value) -> Result<()> {
        self.budget.work(value.extent().bytes as usize / BYTES_PER_STEP)
    }

    pub fn str(&self, index: usize) -> Result<&str> {
        match self.whole(index)? {
            Value::Str(text) => Ok(text),
            _ => Err(self.wrong(index, "a string")),
        }
    }

    pub fn int(&self, index: usize) -> Result<i64> {
        match self.value(index)? {
            Value::Int(number) => Ok(*number),
            _ => Err(self.wrong(index, "an integer")),
        }
    }

    pub fn number(&self, index: usize) -> Result<f64> {
        self.value(index)?.as_number().ok_or_else(|| self.wrong(index, "a number"))
    }

    pub fn list(&self, index: usize) -> Result<&[Value]> {
        match self.value(index)? {
            Value::List(list) => self.budget.work(list.len()).map(|()| &list[..]),
            _ => Err(self.wrong(index, "a list")),
        }
    }

    pub fn optional_str(&self, index: usize) -> Result<Option<&str>> {
        self.present(index).map(|_| self.str(index)).transpose()
    }

    pub fn optional_int(&self, index: usize) -> Result<Option<i64>> {
        self.present(index).map(|_| self.int(index)).transpose()
    }

    pub fn flag(&self, index: usize) -> Result<bool> {
        match self.present(index) {
            None => Ok(false),
            Some(Value::Bool(truth)) => Ok(*truth),
            Some(_) => Err(self.wrong(index, "True or False")),
        }
    }

    /// What a loop over the value would visit.
    pub fn items(&self, value: &Value) -> Result<Vec<Value>> {
        match value {
            Value::Str(text) => self.strings(text.matches(|_| true)),
            Value::List(list) => self.budget.allocate_items(list.len()).map(|()| list.to_vec()),
            Value::Dict(dict) => {
                self.budget.allocate_items(dict.len())?;
                Ok(dict.iter().map(|(key, _)| Value::Str(key.clone())).collect())
            }
            _ => Err(self
                .fail(format!("takes a list, a dict or a string, but got {}", value.type_name()))),
        }
    }

    /// Collects strings, paying for each as it comes.
    pub fn strings<'t>(&self, parts: impl IntoIterator<Item = &'t str>) -> Result<Vec<Value>> {
        let mut items = Vec::new();
        for part in parts {
            self.push(&mut items, part.into())?;
        }
        Ok(items)
    }

    pub fn push(&self, items: &mut Vec<Value>, item: Value) -> Result<()> {
        // An item's own allocation is about twice as large as its place in the list.
        Budget::fits(items.len() * 3 * size_of::<Value>())?;
        self.budget.allocate(size_of::<Value>() + item.extent().bytes as usize)?;
        items.push(item);
        Ok(())
    }

    pub fn fail(&self, message: impl fmt::Display) -> Fault {
        Fault::evaluation(format!("`{}` {message}", self.native.name))
    }

    pub fn warn(&self, message: impl fmt::Display, hint: &str) {
        let message = format!("`{}` {message}, as in kcl-lib", self.native.name);
        self.context.warn(self.span, message, hint);
    }

    pub fn warn_of_digits(&self) {
        self.warn("changes the digits of a number", "to keep every digit, leave it a string");
    }

    /// Warns if `float` has other digits than the `text` that it was made from.
    pub fn float_from(&self, text: &str, float: f64) -> Value {
        if !digits::are_kept(text, float) {
            self.warn_of_digits();
        }
        Value::Float(float)
    }

    /// Drops the fraction, and warns if the rest is beyond 64 bits.
    pub fn truncated(&self, float: f64) -> Value {
        const LOWEST: f64 = i64::MIN as f64;
        if !(LOWEST..-LOWEST).contains(&float) {
            self.warn_of_digits();
        }
        Value::Int(float as i64)
    }

    pub fn refuse(&self, message: impl fmt::Display) -> Fault {
        Fault::new(ErrorKind::Unsupported, format!("`{}` {message}", self.native.name))
    }

    pub fn wrong(&self, index: usize, expected: &str) -> Fault {
        let found = self.get(index).map_or("nothing", Value::type_name);
        self.fail(format!("takes {expected} for `{}`, but got {found}", self.parameter(index)))
    }

    fn parameter(&self, index: usize) -> &str {
        self.native.parameters.get(index).map_or("value", |it| it.name)
    }
}

/// Stands for every function that would write a file.
pub(crate) fn refuse_writing(call: &Call) -> Result<Value> {
    Err(call
        .refuse("is not supported, since an evaluation changes no files")
        .hint("put the data in the program's result"))
}

/// A string that cannot outgrow the limit on values.
#[derive(Default)]
pub(crate) struct Text(pub String);

impl Text {
    pub fn add(&mut self, part: impl fmt::Display) -> Result<()> {
        write!(self, "{part}").or_else(|_| Budget::fits(usize::MAX))
    }

    pub fn repeat(&mut self, character: char, count: usize) -> Result<()> {
        Budget::fits(count.saturating_mul(character.len_utf8()).saturating_add(self.0.len()))?;
        self.0.extend(std::iter::repeat_n(character, count));
        Ok(())
    }

    pub fn joined(parts: &[Value], separator: &str) -> Result<Self> {
        let mut text = Self::default();
        text.add(parts.iter().format(separator)).map(|()| text)
    }
}

impl Write for Text {
    fn write_str(&mut self, part: &str) -> fmt::Result {
        Budget::fits(self.0.len() + part.len()).map_err(|_| fmt::Error)?;
        self.0.write_str(part)
    }
}
