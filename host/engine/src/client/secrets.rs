//! Keeps the secrets that a provider was given out of whatever it gives back.

use std::collections::BTreeSet;

use base64::prelude::{BASE64_STANDARD, Engine};
use gabion_lang::value::{Data, Map, Value, json};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

const MASK: &str = "<sensitive>";

/// Shorter texts turn up inside unrelated ones, so they count only as a whole value or a whole word.
const DISTINCTIVE_LENGTH: usize = 4;

/// A text that a call was not given counts only from this length, or chance would make much a secret.
const UNMISTAKABLE_LENGTH: usize = 8;

/// Nothing longer goes into a URL or a header.
const LONGEST_CREDENTIAL: usize = 8 << 10;

const ESCAPED_IN_URLS: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// The sensitive texts of one call, in each form in which they are likely to come back.
#[derive(Clone, Default)]
pub(crate) struct Secrets(BTreeSet<String>);

impl Secrets {
    pub(crate) fn of<'a>(values: impl IntoIterator<Item = &'a Value>) -> Self {
        let mut secrets = Self::default();
        values.into_iter().for_each(|value| secrets.collect(value, false));
        secrets
    }

    /// The texts in `inputs` that no reply should show, even that of a call which was not given them: it
    /// may have got a value made from one, or read what another call wrote.
    pub(crate) fn of_factory(inputs: &Value) -> Self {
        let (mut secrets, mut pending) = (Self::default(), vec![(inputs, false)]);
        while let Some((value, inside_secret)) = pending.pop() {
            let secret = inside_secret || value.is_sensitive();
            match value.data() {
                _ if !secret && !value.has_sensitive() => {}
                Data::List(items) => pending.extend(items.iter().map(|item| (item, secret))),
                Data::Map(map) => pending.extend(map.values().map(|item| (item, secret))),
                Data::String(text) if text.len() >= UNMISTAKABLE_LENGTH => {
                    secrets.add_spellings(text);
                    // The first and last line of a PEM file are those of every other.
                    let is_own = |line: &&str| {
                        line.len() >= UNMISTAKABLE_LENGTH && !line.starts_with("-----")
                    };
                    text.lines().map(str::trim).filter(is_own).for_each(|line| secrets.add(line));
                }
                _ => {}
            }
        }
        secrets
    }

    pub(super) fn of_texts(texts: &[String]) -> Self {
        let mut secrets = Self::default();
        texts.iter().for_each(|text| secrets.add_text(text));
        secrets
    }

    pub(super) fn and(mut self, more: &Self) -> Self {
        self.0.extend(more.0.iter().cloned());
        self
    }

    fn collect(&mut self, value: &Value, inside_secret: bool) {
        if !inside_secret && !value.has_sensitive() {
            return;
        }
        let secret = inside_secret || value.is_sensitive();
        match value.data() {
            Data::List(items) => items.iter().for_each(|item| self.collect(item, secret)),
            Data::Map(map) => map.values().for_each(|item| self.collect(item, secret)),
            Data::String(text) => self.add_text(text),
            Data::Bytes(bytes) => self.add_text(&String::from_utf8_lossy(bytes)),
            _ => {}
        }
        if let Data::String(_) | Data::Bytes(_) | Data::Integer(_) | Data::Float(_) = value.data()
            && let Ok(encoded) = json::to_string(value)
        {
            let unquoted = encoded.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
            self.add(unquoted.unwrap_or(&encoded));
        }
    }

    fn add_text(&mut self, text: &str) {
        self.add_spellings(text);
        for line in text.lines().map(str::trim).filter(|line| line.len() >= DISTINCTIVE_LENGTH) {
            self.add(line);
        }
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
            self.0.extend((encoded.len() >= UNMISTAKABLE_LENGTH).then_some(encoded));
        }
    }

    fn add(&mut self, text: &str) {
        if !text.trim().is_empty() {
            self.0.insert(text.to_owned());
        }
    }

    /// Where secrets stand in `text`, as byte ranges in no particular order.
    fn find<'a>(&'a self, text: &'a str) -> impl Iterator<Item = (usize, usize)> + 'a {
        self.0.iter().flat_map(move |secret| {
            let ranges = text
                .match_indices(secret.as_str())
                .map(|(start, found)| (start, start + found.len()));
            ranges.filter(move |&(start, end)| {
                secret.len() >= DISTINCTIVE_LENGTH
                    || !(text[..start].ends_with(char::is_alphanumeric)
                        || text[end..].starts_with(char::is_alphanumeric))
            })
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
        if self.0.is_empty() || value.is_sensitive() {
            return value.clone();
        }
        let echoes = |text: &str| self.find(text).next().is_some();
        match value.data() {
            Data::List(items) => {
                items.iter().map(|item| self.mark_echoes(item)).collect::<Vec<_>>().into()
            }
            Data::Map(map) => {
                let marked: Map =
                    map.iter().map(|(key, item)| (key.clone(), self.mark_echoes(item))).collect();
                let secret_key = map
                    .keys()
                    .any(|key| key.len() >= DISTINCTIVE_LENGTH && self.0.contains(&**key));
                Value::from(marked).sensitive_if(secret_key)
            }
            Data::String(text) => value.clone().sensitive_if(echoes(text)),
            Data::Bytes(bytes) => {
                value.clone().sensitive_if(echoes(&String::from_utf8_lossy(bytes)))
            }
            Data::Integer(number) => {
                value.clone().sensitive_if(self.0.contains(&number.to_string()))
            }
            _ => value.clone(),
        }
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
