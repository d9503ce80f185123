//! Builds values from the parser's events.

use std::collections::{BTreeMap, BTreeSet};

use saphyr_parser::{Event, Marker, Parser, ScalarStyle, StrInput, Tag};

use super::advice;
use super::scalar::resolve;
use crate::{Error, ErrorKind, MAX_DEPTH, Object, Position, Value};

/// Roughly how many bytes anchors and aliases may copy, in all.
const COPY_BUDGET: usize = 256 << 20;
const NODE_BYTES: usize = 64;

pub(crate) fn read(text: &str) -> Result<Value, Error> {
    // The parser would take a NUL for the end of the text.
    if let Some(at) = text.find(|c| c < ' ' && !matches!(c, '\t' | '\n' | '\r')) {
        let cause = format!("the control character U+{:04X} must be escaped", text.as_bytes()[at]);
        return Err(invalid(&cause).at(Position::after(&text[..at])));
    }
    // Files that were joined bring their marks along.
    let unmarked = text.contains("\n\u{feff}").then(|| text.replace("\n\u{feff}", "\n"));
    let parser = Parser::new_from_str(unmarked.as_deref().unwrap_or(text));
    let position = Position::after("");
    let mut reader = Reader { parser, position, anchors: BTreeMap::new(), copied: 0 };
    let mut documents = reader
        .documents()
        .map_err(|error| advice::note_no_break_space(error, text).at(reader.position))?;
    match documents.len() {
        0 => {
            Err(Error::new(ErrorKind::Syntax, "the text is empty: it holds no document")
                .at(position))
        }
        1 => Ok(documents.remove(0)),
        _ => Ok(Value::List(documents)),
    }
}

#[derive(Clone)]
struct Built {
    value: Value,
    bytes: usize,
    height: usize,
}

impl Built {
    fn new(value: Value, text: &str) -> Self {
        let height = usize::from(!value.is_scalar());
        Self { value, bytes: NODE_BYTES + text.len(), height }
    }

    fn adopt(&mut self, child: Self) -> Value {
        self.bytes = self.bytes.saturating_add(child.bytes);
        self.height = self.height.max(child.height + 1);
        child.value
    }
}

/// After a failure, `position` is the place of the fault.
struct Reader<'a> {
    parser: Parser<'a, StrInput<'a>>,
    position: Position,
    anchors: BTreeMap<usize, Built>,
    copied: usize,
}

impl<'a> Reader<'a> {
    fn next(&mut self) -> Result<Event<'a>, Error> {
        let position = |mark: &Marker| Position { line: mark.line(), column: mark.col() + 1 };
        match self.parser.next().ok_or_else(|| invalid("the text ends too soon"))? {
            Ok((event, span)) => {
                self.position = position(&span.start);
                Ok(event)
            }
            Err(error) => {
                self.position = position(error.marker());
                let is_deep = error.info().contains("recursion limit");
                Err(if is_deep {
                    Error::too_deep()
                } else {
                    invalid(&advice::with_remedy(error.info()))
                })
            }
        }
    }

    fn documents(&mut self) -> Result<Vec<Value>, Error> {
        let mut documents = Vec::new();
        loop {
            match self.next()? {
                Event::StreamEnd => return Ok(documents),
                Event::StreamStart | Event::DocumentStart(_) | Event::DocumentEnd => {
                    self.anchors.clear();
                }
                // Templates leave stray `---` lines, which nobody means as documents.
                Event::Scalar(text, ScalarStyle::Plain, _, None) if text.is_empty() => {}
                event => documents.push(self.node(event, 0)?.value),
            }
        }
    }

    fn node(&mut self, event: Event<'a>, depth: usize) -> Result<Built, Error> {
        let (built, anchor) = match event {
            Event::Alias(anchor) => return self.alias(anchor, depth),
            Event::Scalar(text, style, anchor, tag) => {
                (Built::new(scalar(&text, style, tag.as_deref())?, &text), anchor)
            }
            _ if depth == MAX_DEPTH => return Err(Error::too_deep()),
            Event::SequenceStart(anchor, tag) => {
                check_tag(tag.as_deref(), &["seq", "omap", "pairs"])?;
                (self.list(depth + 1)?, anchor)
            }
            Event::MappingStart(anchor, tag) => {
                check_tag(tag.as_deref(), &["map", "set"])?;
                (self.object(depth + 1)?, anchor)
            }
            _ => return Err(invalid("expected a value")),
        };
        if anchor != 0 {
            charge(&mut self.copied, built.bytes)?;
            self.anchors.insert(anchor, built.clone());
        }
        Ok(built)
    }

    fn alias(&mut self, anchor: usize, depth: usize) -> Result<Built, Error> {
        let unfinished = || invalid("an alias may not refer to its own parent or another document");
        let built = self.anchors.get(&anchor).ok_or_else(unfinished)?;
        if depth + built.height > MAX_DEPTH {
            return Err(Error::too_deep());
        }
        charge(&mut self.copied, built.bytes)?;
        Ok(built.clone())
    }

    fn list(&mut self, depth: usize) -> Result<Built, Error> {
        let (mut built, mut items) = (Built::new(Value::List(Vec::new()), ""), Vec::new());
        loop {
            match self.next()? {
                Event::SequenceEnd => return Ok(Built { value: Value::List(items), ..built }),
                event => items.push(built.adopt(self.node(event, depth)?)),
            }
        }
    }

    fn object(&mut self, depth: usize) -> Result<Built, Error> {
        let mut built = Built::new(Value::Object(Object::default()), "");
        let (mut members, mut keys, mut merge) = (Vec::new(), BTreeSet::new(), None);
        loop {
            match self.next()? {
                Event::MappingEnd => break,
                Event::Scalar(key, ScalarStyle::Plain, _, None) if key == "<<" => {
                    if merge.is_some() {
                        return Err(Error::duplicate(&key));
                    }
                    let (event, position) = (self.next()?, self.position);
                    let sources = built.adopt(self.node(event, depth)?);
                    self.position = position;
                    merge = Some((members.len(), merged(sources)?));
                }
                event => {
                    let key = self.key(event, depth)?;
                    if !keys.insert(key.clone()) {
                        return Err(Error::duplicate(&key));
                    }
                    built.bytes = built.bytes.saturating_add(NODE_BYTES + key.len());
                    let event = self.next()?;
                    members.push((key, built.adopt(self.node(event, depth)?)));
                }
            }
        }
        if let Some((place, mut inherited)) = merge {
            inherited.retain(|(key, _)| keys.insert(key.clone()));
            let after = members.split_off(place);
            members.extend(inherited.into_iter().chain(after));
        }
        Ok(Built { value: Value::Object(Object(members)), ..built })
    }

    /// A key is the text that was written, whatever it would mean as a value.
    fn key(&mut self, event: Event<'a>, depth: usize) -> Result<String, Error> {
        let written =
            if let Event::Scalar(text, ..) = &event { Some(text.to_string()) } else { None };
        let position = self.position;
        let value = self.node(event, depth)?.value;
        self.position = position;
        written
            .or_else(|| value.render(crate::Format::Raw).ok())
            .ok_or_else(|| invalid("a list or an object cannot be a key; quote any {{ template }}"))
    }
}

fn charge(copied: &mut usize, bytes: usize) -> Result<(), Error> {
    *copied = copied.saturating_add(bytes);
    if *copied > COPY_BUDGET {
        return Err(Error::new(ErrorKind::Limit, "aliases expand to more than 256 MiB"));
    }
    Ok(())
}

fn merged(sources: Value) -> Result<Vec<(String, Value)>, Error> {
    let mut members = Vec::new();
    for source in if let Value::List(items) = sources { items } else { vec![sources] } {
        let Value::Object(object) = source else {
            return Err(invalid("the merge key << takes an object or a list of objects"));
        };
        members.extend(object.0);
    }
    Ok(members)
}

fn scalar(text: &str, style: ScalarStyle, tag: Option<&Tag>) -> Result<Value, Error> {
    check_tag(tag, &["str", "binary", "timestamp", "null", "bool", "int", "float"])?;
    let string = || Value::String(text.to_owned());
    match tag.map(|tag| tag.suffix.as_str()) {
        None if style == ScalarStyle::Plain => Ok(resolve(text).unwrap_or_else(string)),
        Some(name @ ("null" | "bool" | "int" | "float")) => match (name, resolve(text)) {
            ("null", Some(value @ Value::Null))
            | ("bool", Some(value @ Value::Bool(_)))
            | ("float", Some(value @ Value::Number(_))) => Ok(value),
            ("int", Some(Value::Number(it))) if !it.as_str().contains(['.', 'e', 'E']) => {
                Ok(Value::Number(it))
            }
            _ => Err(invalid(&format!("this value cannot be read as !!{name}"))),
        },
        _ => Ok(string()),
    }
}

/// Dropping a tag such as `!Ref` would change the meaning of the value, so it is refused.
fn check_tag(tag: Option<&Tag>, known: &[&str]) -> Result<(), Error> {
    let Some(tag) = tag else { return Ok(()) };
    let handle = if tag.is_yaml_core_schema() { "!!" } else { &tag.handle };
    let name = [handle, &tag.suffix].concat();
    if name == "!" || (tag.is_yaml_core_schema() && known.contains(&tag.suffix.as_str())) {
        return Ok(());
    }
    let message = format!("the YAML tag {} has no JSON meaning here", crate::json::quoted(&name));
    Err(Error::new(ErrorKind::Syntax, message))
}

fn invalid(cause: &str) -> Error {
    Error::new(ErrorKind::Syntax, format!("invalid YAML: {cause}"))
}
