//! YAML as KCL reads it. Unlike `gabion_select`, it has no merge keys, keeps empty documents and
//! lets a key repeat.

use std::rc::Rc;

use gabion_select::digits;
use rustc_hash::FxHashMap;
use saphyr_parser::{Event, Parser, ScalarStyle, StrInput, Tag};

use super::call::Call;
use crate::error::{Fault, Result};
use crate::value::{Dict, Value};

/// The documents in the call's first argument. An empty text holds one, which is None.
pub(super) fn read(call: &Call) -> Result<Vec<Value>> {
    documents(call, true)
}

/// As [`read`], for a caller that uses no value, and so needs no warning about one.
pub(super) fn check(call: &Call) -> Result<Vec<Value>> {
    documents(call, false)
}

fn documents(call: &Call, warns: bool) -> Result<Vec<Value>> {
    let text = call.str(0)?.trim_start_matches('\u{feff}');
    call.budget.work(text.len())?;
    let parser = Parser::new_from_str(text);
    let last_line = text.rsplit(['\n', '\r']).next().filter(|line| !line.trim().is_empty());
    let open_end = last_line.map(|line| (text.matches('\n').count() + 1, line.chars().count()));
    let mut reader = Reader { call, warns, parser, open_end, anchors: FxHashMap::default() };
    if text.contains(|it: char| it.is_control() && !"\t\n\r\u{85}".contains(it)) {
        return Err(reader.invalid("a control character must be escaped"));
    }
    let mut documents = Vec::new();
    loop {
        match reader.next()? {
            Event::StreamEnd if documents.is_empty() => return Ok(vec![Value::None]),
            Event::StreamEnd => return Ok(documents),
            Event::StreamStart | Event::DocumentStart(_) | Event::DocumentEnd => {
                reader.anchors.clear()
            }
            event => call.push(&mut documents, reader.node(event)?)?,
        }
    }
}

struct Reader<'a> {
    call: &'a Call<'a>,
    warns: bool,
    parser: Parser<'a, StrInput<'a>>,
    /// The line and column where the text ends, if that is not after a line break.
    open_end: Option<(usize, usize)>,
    /// An alias shares its anchor's value, and the budget bounds the size of the whole.
    anchors: FxHashMap<usize, Value>,
}

impl<'a> Reader<'a> {
    fn invalid(&self, cause: impl std::fmt::Display) -> Fault {
        self.call.fail(format!("finds invalid YAML: {cause}"))
    }

    fn next(&mut self) -> Result<Event<'a>> {
        self.call.budget.allocate_items(2)?;
        let next = self.parser.next().ok_or_else(|| self.invalid("the text ends too soon"))?;
        let (mut event, span) = next.map_err(|error| self.invalid(error))?;
        // The parser ends such a block with a line break that the text does not have.
        if let Event::Scalar(text, ScalarStyle::Literal | ScalarStyle::Folded, ..) = &mut event
            && self.open_end.is_some_and(|end| (span.end.line(), span.end.col()) >= end)
            && text.ends_with('\n')
        {
            text.to_mut().pop();
        }
        Ok(event)
    }

    fn node(&mut self, event: Event<'a>) -> Result<Value> {
        self.call.budget.descend()?;
        if let Event::Scalar(_, _, _, Some(tag))
        | Event::SequenceStart(_, Some(tag))
        | Event::MappingStart(_, Some(tag)) = &event
            && !tag.is_yaml_core_schema()
        {
            return Err(
                self.invalid(format!("the tag {}{} has no meaning here", tag.handle, tag.suffix))
            );
        }
        let (value, anchor) = match event {
            Event::Alias(anchor) => {
                let value = self.anchors.get(&anchor).cloned();
                return value.ok_or_else(|| self.invalid("an alias refers to its own parent"));
            }
            Event::Scalar(text, style, anchor, tag) => {
                (self.scalar(&text, style, tag.as_deref())?, anchor)
            }
            Event::SequenceStart(anchor, _) => (self.list()?, anchor),
            Event::MappingStart(anchor, _) => (self.dict()?, anchor),
            _ => return Err(self.invalid("a value is missing")),
        };
        if anchor != 0 {
            self.anchors.insert(anchor, value.clone());
        }
        self.call.budget.admit(value)
    }

    fn list(&mut self) -> Result<Value> {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                Event::SequenceEnd => return Ok(items.into()),
                event => items.push(self.node(event)?),
            }
        }
    }

    fn dict(&mut self) -> Result<Value> {
        let mut dict = Dict::default();
        loop {
            let event = self.next()?;
            let written = match &event {
                Event::MappingEnd => return Ok(dict.into()),
                Event::Scalar(text, style, ..) => {
                    if self.warns && text == "<<" && *style == ScalarStyle::Plain {
                        self.call
                            .warn("does not apply the merge key `<<`", "write the members out");
                    }
                    Some(Rc::from(&**text))
                }
                _ => None,
            };
            let ((Some(key), _) | (None, Value::Str(key))) = (written, self.node(event)?) else {
                return Err(self.invalid("a key must be a string"));
            };
            self.call.budget.allocate(key.len())?;
            let event = self.next()?;
            dict.set(key, self.node(event)?);
        }
    }

    fn scalar(&self, text: &str, style: ScalarStyle, tag: Option<&Tag>) -> Result<Value> {
        self.call.budget.allocate(text.len())?;
        let tag = tag.map(|tag| tag.suffix.as_str());
        let is_typed = tag.map_or(style == ScalarStyle::Plain, |it| {
            matches!(it, "null" | "bool" | "int" | "float")
        });
        if !is_typed {
            return Ok(text.into());
        }
        let resolved = resolve(text);
        let float = match resolved {
            Some(Value::Int(number)) if tag == Some("float") => Some(number as f64),
            Some(Value::Float(float)) => Some(float),
            _ => None,
        };
        if self.warns && float.is_some_and(|float| !digits::are_kept(text, float)) {
            self.call.warn_of_digits();
        }
        match (tag, resolved) {
            (None, Some(value))
            | (Some("null"), Some(value @ Value::None))
            | (Some("bool"), Some(value @ Value::Bool(_)))
            | (Some("int"), Some(value @ Value::Int(_)))
            | (Some("float"), Some(value @ Value::Float(_))) => Ok(value),
            (Some("float"), Some(Value::Int(number))) => Ok(Value::Float(number as f64)),
            _ => Err(self.invalid(format!("`{text}` does not fit its type"))),
        }
    }
}

/// What an unquoted scalar means. There is no value for an integer of 65 to 128 bits.
fn resolve(text: &str) -> Option<Value> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let mut radixes = [("0x", 16), ("0o", 8), ("0b", 2), ("", 10)].into_iter();
    let (digits, radix) =
        radixes.find_map(|(prefix, radix)| Some((unsigned.strip_prefix(prefix)?, radix)))?;
    Some(match text {
        "" | "~" | "null" | "Null" | "NULL" | ".nan" | ".NaN" | ".NAN" => Value::None,
        "true" | "True" | "TRUE" => Value::Bool(true),
        "false" | "False" | "FALSE" => Value::Bool(false),
        _ if matches!(unsigned, ".inf" | ".Inf" | ".INF") => Value::None,
        _ if digits.starts_with(['+', '-']) => text.into(),
        _ if unsigned.len() > 1
            && unsigned.starts_with('0')
            && unsigned.bytes().all(|it| it.is_ascii_digit()) =>
        {
            text.into()
        }
        _ => match i128::from_str_radix(digits, radix) {
            Ok(magnitude) => {
                let number = if text.starts_with('-') { -magnitude } else { magnitude };
                let float = || u64::try_from(number).ok().map(|it| Value::Float(it as f64));
                i64::try_from(number).ok().map(Value::Int).or_else(float)?
            }
            Err(_) => text
                .parse()
                .ok()
                .filter(|it: &f64| it.is_finite())
                .map_or_else(|| text.into(), Value::Float),
        },
    })
}
