//! Checks a whole text, and keeps nothing but the keys of the objects that are open.

use std::borrow::Cow;
use std::collections::BTreeSet;

use super::text::Text;
use super::{LITERALS, skip_separator, skip_space, skip_word, string};
use crate::literal::{is_number, quoted};
use crate::{Error, ErrorKind, FEW_KEYS, MAX_DEPTH, Position};

pub(crate) fn check(text: &str) -> Result<Text<'_>, Error> {
    let mut checker = Checker { text, at: 0, keys: Vec::new() };
    checker.documents().map_err(|error| error.at(Position::after(&text[..checker.at])))
}

/// After a failure, `at` is the place of the fault.
struct Checker<'a> {
    text: &'a str,
    at: usize,
    keys: Vec<Cow<'a, str>>,
}

impl<'a> Checker<'a> {
    fn documents(&mut self) -> Result<Text<'a>, Box<Error>> {
        let (bytes, mut several) = (self.text.as_bytes(), false);
        loop {
            self.value(0)?;
            let (end, next) = (self.at, skip_separator(bytes, self.at));
            if next == bytes.len() {
                return Ok(Text::root(self.text, several));
            }
            self.at = next;
            let is_closed = matches!(bytes[end - 1], b'}' | b']') && b"{[".contains(&bytes[next]);
            if !is_closed && !self.text[end..next].contains(['\n', '\r']) {
                return Err(self.expected("the end of the document"));
            }
            several = true;
        }
    }

    fn peek(&mut self) -> Option<u8> {
        self.at = skip_space(self.text.as_bytes(), self.at);
        self.text.as_bytes().get(self.at).copied()
    }

    fn take(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        self.at += usize::from(found);
        found
    }

    fn value(&mut self, depth: usize) -> Result<(), Box<Error>> {
        match self.peek() {
            Some(b'{' | b'[') if depth == MAX_DEPTH => Err(Error::too_deep().into()),
            Some(b'{') => self.object(depth + 1),
            Some(b'[') => self.list(depth + 1),
            Some(b'"') => string::read(self.text, &mut self.at, false).map(drop).map_err(invalid),
            _ => {
                let end = skip_word(self.text.as_bytes(), self.at);
                let word = &self.text.as_bytes()[self.at..end];
                if !is_number(word) && !matches!(word, b"true" | b"false" | b"null") {
                    return Err(self.expected("a value"));
                }
                self.at = end;
                Ok(())
            }
        }
    }

    fn list(&mut self, depth: usize) -> Result<(), Box<Error>> {
        self.at += 1;
        let mut open = !self.take(b']');
        while open {
            self.value(depth)?;
            open = self.continues(b']')?;
        }
        Ok(())
    }

    fn object(&mut self, depth: usize) -> Result<(), Box<Error>> {
        self.at += 1;
        let (first, mut later) = (self.keys.len(), BTreeSet::new());
        let mut open = !self.take(b'}');
        while open {
            if self.peek() != Some(b'"') {
                return Err(self.expected("a key in double quotes"));
            }
            let start = self.at;
            let key = string::read(self.text, &mut self.at, true).map_err(invalid)?;
            let earlier = &self.keys[first..];
            if earlier.contains(&key) || (earlier.len() == FEW_KEYS && !later.insert(key.clone())) {
                self.at = start;
                return Err(Error::duplicate(&key).into());
            }
            if earlier.len() < FEW_KEYS {
                self.keys.push(key);
            }
            if !self.take(b':') {
                return Err(self.expected("`:`"));
            }
            self.value(depth)?;
            open = self.continues(b'}')?;
        }
        self.keys.truncate(first);
        Ok(())
    }

    fn continues(&mut self, closer: u8) -> Result<bool, Box<Error>> {
        if self.take(closer) {
            Ok(false)
        } else if !self.take(b',') {
            Err(self.expected(if closer == b']' { "`,` or `]`" } else { "`,` or `}`" }))
        } else if self.peek() == Some(closer) {
            Err(invalid("a trailing comma comes before this bracket; remove it"))
        } else {
            Ok(true)
        }
    }

    #[cold]
    fn expected(&self, wanted: &str) -> Box<Error> {
        let rest = &self.text[self.at..];
        let found = match rest.chars().next() {
            None => "the end of the text".to_owned(),
            Some('/' | '#') => "a comment".to_owned(),
            Some('\u{feff}') => "a byte-order mark".to_owned(),
            Some('"') => "a string".to_owned(),
            Some('!'..='~') => quoted(&rest[..skip_word(rest.as_bytes(), 0).clamp(1, 20)]),
            Some(other) => format!("the character U+{:04X}", u32::from(other)),
        };
        let advice = advice(rest).map(|it| format!("; {it}")).unwrap_or_default();
        invalid(&format!("expected {wanted}, found {found}{advice}"))
    }
}

/// What to write in place of the start of `rest`.
fn advice(rest: &str) -> Option<&'static str> {
    let word = &rest[..skip_word(rest.as_bytes(), 0)];
    Some(match rest.chars().next()? {
        '/' | '#' => "JSON has none, so remove it, or write YAML",
        '\'' | '`' | '“' | '”' | '‘' | '’' => "a string goes between plain double quotes",
        '\u{a0}' | '\u{200b}' | '\u{202f}' => "it cannot be seen, so type the space again",
        '=' => "a member is written \"key\": value",
        _ if matches!(word, "true" | "false" | "null") => return None,
        _ if LITERALS.iter().any(|it| it.eq_ignore_ascii_case(word)) => {
            "JSON's only words are true, false and null"
        }
        _ => return None,
    })
}

#[cold]
fn invalid(cause: &str) -> Box<Error> {
    Error::new(ErrorKind::Syntax, format!("invalid JSON: {cause}")).into()
}
