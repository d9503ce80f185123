//! Moves through JSON that has passed the check, which is why nothing here can fail.

use std::borrow::Cow;
use std::iter;

use super::{skip_separator, skip_space, skip_word, string};
use crate::selector::{Kind, Node};
use crate::{Number, Object, Value};

/// The value that starts at `at`.
#[derive(Clone, Copy)]
pub(crate) struct Text<'a> {
    text: &'a str,
    at: usize,
    /// Stands for the list of all documents from `at` on.
    several: bool,
}

impl<'a> Text<'a> {
    pub(super) fn root(text: &'a str, several: bool) -> Self {
        Self { text, at: skip_space(text.as_bytes(), 0), several }
    }

    fn byte(&self) -> u8 {
        self.text.as_bytes()[self.at]
    }

    /// Moves to the first child of a list or an object.
    fn enter(&mut self) {
        self.at += usize::from(!self.several);
        self.several = false;
    }

    /// Moves to the next child, or past the closing bracket if there is none.
    fn has_child(&mut self) -> bool {
        let bytes = self.text.as_bytes();
        self.at = skip_separator(bytes, self.at);
        match bytes.get(self.at) {
            None => return false,
            Some(b']' | b'}') => {
                self.at += 1;
                return false;
            }
            Some(b',') => self.at = skip_space(bytes, self.at + 1),
            Some(_) => {}
        }
        true
    }

    fn string(&mut self) -> Cow<'a, str> {
        string::read(self.text, &mut self.at, true).expect("the text has been checked")
    }

    fn key(&mut self) -> Cow<'a, str> {
        let (key, bytes) = (self.string(), self.text.as_bytes());
        self.at = skip_space(bytes, skip_space(bytes, self.at) + 1);
        key
    }

    fn skip(&mut self) {
        let (bytes, mut at, mut depth) = (self.text.as_bytes(), self.at, 0_usize);
        if !matches!(self.byte(), b'"' | b'[' | b'{') {
            self.at = skip_word(bytes, at);
            return;
        }
        while at == self.at || depth > 0 {
            match bytes[at] {
                b'[' | b'{' => depth += 1,
                b']' | b'}' => depth -= 1,
                b'"' => {
                    at += 1;
                    while bytes[at] != b'"' {
                        if bytes[at] == b'\\' {
                            at += 1;
                        }
                        at += 1;
                    }
                }
                _ => {}
            }
            at += 1;
        }
        self.at = at;
    }

    /// A child is skipped only when the next is asked for, so that stepping into one costs nothing.
    fn children<K>(mut self, key: impl Fn(&mut Self) -> K) -> impl Iterator<Item = (K, Self)> {
        self.enter();
        let mut started = false;
        iter::from_fn(move || {
            if std::mem::replace(&mut started, true) {
                self.skip();
            }
            self.has_child().then(|| (key(&mut self), self))
        })
        .fuse()
    }

    fn value(&mut self) -> Value {
        let (start, first) = (self.at, self.byte());
        match self.kind() {
            Kind::List => {
                self.enter();
                Value::List(iter::from_fn(|| self.has_child().then(|| self.value())).collect())
            }
            Kind::Object => {
                self.enter();
                let member = || self.has_child().then(|| (self.key().into_owned(), self.value()));
                Value::Object(Object(iter::from_fn(member).collect()))
            }
            Kind::String => Value::String(self.string().into_owned()),
            kind => {
                self.skip();
                match kind {
                    Kind::Null => Value::Null,
                    Kind::Bool => Value::Bool(first == b't'),
                    _ => Value::Number(Number(self.text[start..self.at].into())),
                }
            }
        }
    }
}

impl Node for Text<'_> {
    fn kind(&self) -> Kind {
        match self.byte() {
            _ if self.several => Kind::List,
            b'[' => Kind::List,
            b'{' => Kind::Object,
            b'"' => Kind::String,
            b't' | b'f' => Kind::Bool,
            b'n' => Kind::Null,
            _ => Kind::Number,
        }
    }

    fn members(&self) -> impl Iterator<Item = (impl AsRef<str>, Self)> {
        self.children(Self::key)
    }

    fn items(&self) -> impl Iterator<Item = Self> {
        self.children(|_| ()).map(|((), item)| item)
    }

    fn build(&self) -> Value {
        let mut cursor = *self;
        cursor.value()
    }
}
