//! Keeps the secrets that a provider was given out of whatever it gives back.

use std::collections::BTreeSet;
use std::rc::Rc;

use base64::prelude::{BASE64_STANDARD, Engine};
use gabion_lang::value::{Answers, Data, Entries, Value, json};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::matcher::Matcher;

const MASK: &str = "<sensitive>";

/// Shorter texts turn up inside unrelated ones, so they count only as a whole value or a whole word.
const DISTINCTIVE_LENGTH: usize = 4;

/// A text that a call was not given counts only from this length, or chance would make much a secret.
const UNMISTAKABLE_LENGTH: usize = 8;

/// Nothing longer goes into a URL or a header.
const LONGEST_CREDENTIAL: usize = 8 << 10;

const ESCAPED_IN_URLS: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// Sensitive texts, in each form in which they are likely to come back. Cheap to clone and to join.
#[derive(Clone, Default)]
pub(crate) struct Secrets(Vec<Rc<Matcher>>);

impl Secrets {
    /// Those of one call.
    pub(crate) fn of<'a>(values: impl IntoIterator<Item = &'a Value>) -> Self {
        let leaves = Vec::from_iter(sensitive_leaves(values).cloned());
        if leaves.is_empty() {
            return Self::default();
        }
        Self(vec![Rc::new(Matcher::new(move || {
            let mut forms = Forms::default();
            leaves.iter().for_each(|leaf| forms.add_leaf(leaf, DISTINCTIVE_LENGTH));
            forms.0.into_iter().collect()
        }))])
    }

    /// The texts in `inputs` that no reply should show, even that of a call which was not given them: it
    /// may have got a value made from one, or read what another call wrote.
    pub(crate) fn of_factory(inputs: &Value) -> Self {
        let mut forms = Forms::default();
        let texts = sensitive_leaves([inputs]).filter_map(Value::as_str);
        for text in texts.filter(|it| it.len() >= UNMISTAKABLE_LENGTH) {
            forms.add_spellings(text);
            // The first and last line of a PEM file are those of every other.
            let own = lines(text, UNMISTAKABLE_LENGTH).filter(|line| !line.starts_with("-----"));
            own.for_each(|line| forms.add(line));
        }
        forms.into()
    }

    pub(super) fn of_texts(texts: &[String]) -> Self {
        let mut forms = Forms::default();
        texts.iter().for_each(|text| forms.add_text(text, DISTINCTIVE_LENGTH));
        forms.into()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn and(mut self, more: &Self) -> Self {
        self.0.extend_from_slice(&more.0);
        self
    }

    /// Adds the secrets of any call. A matcher cannot grow, so those of a like size are merged: few are
    /// left to ask, and no text is compiled more than a logarithmic number of times.
    pub(super) fn absorb(&mut self, values: &[Value]) {
        let mut forms = Forms::default();
        // Sizes and exit codes are sensitive too, and would blot out every small number.
        let tells = |leaf: &&Value| !matches!(leaf.data(), Data::Integer(-999..=999));
        for leaf in sensitive_leaves(values).filter(tells) {
            forms.add_leaf(leaf, UNMISTAKABLE_LENGTH);
            forms.add(leaf.as_str().unwrap_or_default().trim());
        }
        forms.0.sort_unstable();
        forms.0.dedup();
        forms.0.retain(|text| !self.contains(text));
        while let Some(last) = self.0.pop_if(|it| it.texts.len() <= 2 * forms.0.len()) {
            forms.0.extend(last.texts.iter().cloned());
        }
        self.0.extend(Self::from(forms).0);
    }

    fn contains(&self, text: &[u8]) -> bool {
        self.0.iter().any(|matcher| matcher.texts.contains(text))
    }

    /// Where secrets stand in `text`, as byte ranges in no particular order.
    fn find<'a>(&'a self, text: &'a str) -> impl Iterator<Item = (usize, usize)> + 'a {
        self.0.iter().flat_map(|matcher| matcher.find(text.as_bytes())).filter(|&(start, end)| {
            end - start >= DISTINCTIVE_LENGTH
                || !(text[..start].ends_with(char::is_alphanumeric)
                    || text[end..].starts_with(char::is_alphanumeric))
        })
    }

    pub(super) fn mask(&self, text: &str) -> String {
        let mut ranges: Vec<_> = self.find(text).collect();
        ranges.sort_unstable();
        let mut masked = String::new();
        let mut copied = 0;
        for (start, end) in ranges {
            if start >= copied {
                masked.push_str(&text[copied..start]);
                masked.push_str(MASK);
            }
            copied = copied.max(end);
        }
        masked + &text[copied..]
    }

    /// Marks as sensitive every part of a reply that repeats a secret.
    pub(crate) fn mark_echoes(&self, value: &Value) -> Value {
        self.mark_shared_echoes(value, &Answers::default())
    }

    /// `known` has what these very secrets made of large values before.
    pub(crate) fn mark_shared_echoes(&self, value: &Value, known: &Answers<Value>) -> Value {
        if self.0.is_empty() || value.is_sensitive() {
            return value.clone();
        }
        known.or_work_out(value, || {
            let marked = self.mark_parts(value, known);
            if marked.has_sensitive() { marked } else { value.clone() }
        })
    }

    fn mark_parts(&self, value: &Value, known: &Answers<Value>) -> Value {
        let echoes = |text: &str| self.find(text).next().is_some();
        match value.data() {
            Data::List(items) => items
                .iter()
                .map(|item| self.mark_shared_echoes(item, known))
                .collect::<Vec<_>>()
                .into(),
            Data::Map(map) => {
                let marked: Entries = map
                    .iter()
                    .map(|(key, item)| (key.clone(), self.mark_shared_echoes(item, known)))
                    .collect();
                let secret_key = map
                    .keys()
                    .any(|key| key.len() >= DISTINCTIVE_LENGTH && self.contains(key.as_bytes()));
                Value::from(marked).sensitive_if(secret_key)
            }
            Data::String(text) => value.clone().sensitive_if(echoes(text)),
            Data::Bytes(bytes) => {
                value.clone().sensitive_if(echoes(&String::from_utf8_lossy(bytes)))
            }
            Data::Integer(number) => {
                value.clone().sensitive_if(self.contains(number.to_string().as_bytes()))
            }
            _ => value.clone(),
        }
    }
}

fn sensitive_leaves<'a>(
    values: impl IntoIterator<Item = &'a Value>,
) -> impl Iterator<Item = &'a Value> {
    let secret = values.into_iter().filter(|it| it.has_sensitive());
    let mut pending = Vec::from_iter(secret.map(|value| (value, false)));
    let seen = Answers::<(), bool>::default();
    std::iter::from_fn(move || {
        loop {
            let (value, inside_secret) = pending.pop()?;
            let secret = inside_secret || value.is_sensitive();
            match value.data() {
                _ if !secret && !value.has_sensitive() => {}
                _ if seen
                    .get(value, secret)
                    .ok_or_else(|| seen.keep(value, secret, &()))
                    .is_ok() => {}
                Data::List(items) => pending.extend(items.iter().map(|item| (item, secret))),
                Data::Map(map) => pending.extend(map.values().map(|item| (item, secret))),
                _ => return Some(value),
            }
        }
    })
}

fn lines(text: &str, shortest: usize) -> impl Iterator<Item = &str> {
    text.lines().map(str::trim).filter(move |line| line.len() >= shortest)
}

/// Collects the forms of secrets.
#[derive(Default)]
struct Forms(Vec<Vec<u8>>);

impl Forms {
    fn add_leaf(&mut self, value: &Value, shortest_line: usize) {
        match value.data() {
            Data::String(text) => self.add_text(text, shortest_line),
            Data::Bytes(bytes) => self.add_text(&String::from_utf8_lossy(bytes), shortest_line),
            Data::Integer(_) | Data::Float(_) => {}
            _ => return,
        }
        if let Ok(encoded) = json::to_string(value) {
            let unquoted = encoded.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
            self.add(unquoted.unwrap_or(&encoded));
        }
    }

    fn add_text(&mut self, text: &str, shortest_line: usize) {
        self.add_spellings(text);
        lines(text, shortest_line).for_each(|line| self.add(line));
    }

    /// As it is, as a log quotes it, and as it stands in a URL or in a header such as `Authorization`.
    fn add_spellings(&mut self, text: &str) {
        self.add(text);
        self.add(&text.escape_debug().to_string());
        if text.len() > LONGEST_CREDENTIAL {
            return;
        }
        self.add(&utf8_percent_encode(text, ESCAPED_IN_URLS).to_string());
        // Within longer base64, only whole groups of three bytes keep their letters.
        for rest in (0..3).filter_map(|skipped| text.as_bytes().get(skipped..)) {
            let encoded = BASE64_STANDARD.encode(&rest[..rest.len() / 3 * 3]);
            self.0.extend((encoded.len() >= UNMISTAKABLE_LENGTH).then_some(encoded.into()));
        }
    }

    fn add(&mut self, text: &str) {
        if !text.trim().is_empty() {
            self.0.push(text.into());
        }
    }
}

impl From<Forms> for Secrets {
    fn from(Forms(texts): Forms) -> Self {
        let has_texts = !texts.is_empty();
        Self(Vec::from_iter(
            has_texts.then(|| Rc::new(Matcher::new(|| BTreeSet::from_iter(texts)))),
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn secrets(texts: &[&str]) -> Secrets {
        Secrets::of(
            &texts.iter().map(|&text| Value::from(text).into_sensitive()).collect::<Vec<_>>(),
        )
    }

    #[test]
    fn overlapping_secrets_are_masked_whole() {
        assert_eq!(secrets(&["abcdef", "defghi"]).mask("<abcdefghi>"), "<<sensitive>>");
    }

    #[test]
    fn a_secret_is_masked_when_quoted_or_split_into_lines() {
        let secrets = secrets(&["first \"line\"\nsecond line"]);
        assert_eq!(secrets.mask(r#"bad: "first \"line\"\nsecond line""#), r#"bad: "<sensitive>""#);
        assert_eq!(secrets.mask("at second line"), "at <sensitive>");
    }

    #[test]
    fn a_secret_is_masked_in_a_url_and_in_basic_authentication() {
        let secrets = secrets(&["p@ss w0rd-long"]);
        assert_eq!(secrets.mask("db://u:p%40ss%20w0rd-long@host"), "db://u:<sensitive>@host");
        for user in ["a", "ab", "abc"] {
            let header = BASE64_STANDARD.encode(format!("{user}:p@ss w0rd-long"));
            assert!(secrets.mask(&header).replace(MASK, "").len() <= 12, "{user}");
        }
    }

    #[test]
    fn secrets_that_come_one_by_one_are_all_masked_by_a_few_matchers() {
        let (mut all, words) = (Secrets::default(), (0..500).map(|it| format!("word{it:03}")));
        words.clone().for_each(|word| all.absorb(&[Value::from(word).into_sensitive()]));
        assert_eq!(all.mask(&words.collect::<String>()), MASK.repeat(500));
        assert!(all.0.len() <= 10, "{}", all.0.len());
    }

    #[test]
    fn a_short_secret_is_masked_only_as_a_word() {
        assert_eq!(secrets(&["in"]).mask("pin in use"), "pin <sensitive> use");
    }

    #[test]
    fn only_the_echoing_part_of_a_reply_becomes_sensitive() {
        let reply = json::parse(r#"{"url":["db://hunter2@host"],"port":5432}"#).unwrap();
        let marked = secrets(&["hunter2"]).mark_echoes(&reply);
        assert_eq!(marked.to_string(), "{ port: 5432, url: [<sensitive>] }");
    }
}
