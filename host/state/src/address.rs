//! Addresses name node instances: `resource.site['eu']/resource.page`.

use std::fmt::{self, Write};
use std::str::FromStr;
use std::sync::Arc;

use gabion_lang::syntax::is_name;
use gabion_lang::{Category, Name};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Ends the name of an entry that has made room for another, perhaps with a number after it.
const SPARE: &str = "~old";

/// One or more segments, outermost composite first. Cheap to clone.
///
/// Addresses order by segment, so everything that an address [covers](Self::covers) follows it directly.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Address(Arc<[Segment]>);

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Segment {
    pub category: Category,
    pub name: Name,
    /// The `@for-each` key. The empty string is a key like any other.
    pub key: Option<Name>,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("`{text}` is not an address such as resource.file['a']: {reason}")]
pub struct AddressError {
    text: String,
    reason: &'static str,
}

impl Address {
    /// The address of `segment` inside the composite instance `parent`, or in the root.
    pub fn new(parent: Option<&Address>, segment: Segment) -> Self {
        let outer = parent.map_or(&[][..], Address::segments);
        Self(outer.iter().cloned().chain([segment]).collect())
    }

    pub fn segments(&self) -> &[Segment] {
        &self.0
    }

    pub fn last(&self) -> &Segment {
        // Every constructor supplies at least one segment.
        &self.0[self.0.len() - 1]
    }

    pub fn category(&self) -> Category {
        self.last().category
    }

    pub fn key(&self) -> Option<&Name> {
        self.last().key.as_ref()
    }

    /// The composite instance that holds this node.
    pub fn parent(&self) -> Option<Address> {
        let outer = &self.0[..self.0.len() - 1];
        (!outer.is_empty()).then(|| Self(outer.into()))
    }

    /// The same node with another key, or with none.
    pub fn with_key(&self, key: Option<Name>) -> Address {
        if self.last().key == key {
            return self.clone();
        }
        let Segment { category, name, .. } = self.last();
        let last = Segment { category: *category, name: name.clone(), key };
        Self(self.0[..self.0.len() - 1].iter().cloned().chain([last]).collect())
    }

    /// Whether its entry has made room for another.
    pub fn is_spare(&self) -> bool {
        self.last().name.contains('~')
    }

    /// Addresses for an object that has to make room at this one. No node can have any of them.
    pub fn spares(&self) -> impl Iterator<Item = Address> {
        (1..).map(|number| {
            let (last, number) =
                (self.last(), if number == 1 { String::new() } else { format!("{number}") });
            let name = format!("{}{SPARE}{number}", without_spare(&last.name)).into();
            Address::new(self.parent().as_ref(), Segment { name, ..last.clone() })
        })
    }

    /// The address at which a spare one has made room. Any other is its own.
    pub fn origin(&self) -> Address {
        if !self.is_spare() {
            return self.clone();
        }
        let name = without_spare(&self.last().name).into();
        Address::new(self.parent().as_ref(), Segment { name, ..self.last().clone() })
    }

    /// Whether `other` is this address, an instance of it, or something inside either.
    pub fn covers(&self, other: &Address) -> bool {
        let depth = self.0.len() - 1;
        let (mine, Some(theirs)) = (self.last(), other.0.get(depth)) else { return false };
        self.0[..depth] == other.0[..depth]
            && (mine.category, &mine.name) == (theirs.category, &theirs.name)
            && (mine.key.is_none() || mine.key == theirs.key)
    }

    /// Every address that [covers](Self::covers) this one.
    pub fn covering(&self) -> impl Iterator<Item = Address> {
        std::iter::successors(Some(self.clone()), |address| match address.key() {
            Some(_) => Some(address.with_key(None)),
            None => address.parent(),
        })
    }

    /// This address after `from` moved to `to`, if it is `from` or lies inside it.
    pub fn moved(&self, from: &Address, to: &Address) -> Option<Address> {
        let rest = self.0.strip_prefix(from.segments())?;
        Some(Self(to.0.iter().chain(rest).cloned().collect()))
    }
}

impl fmt::Display for Segment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        [self.category.as_str(), ".", &self.name].into_iter().try_for_each(|it| f.write_str(it))?;
        let Some(key) = &self.key else { return Ok(()) };
        f.write_str("['")?;
        let mut written = 0;
        for (special, _) in key.match_indices(['\\', '\'']) {
            f.write_str(&key[written..special]).and(f.write_char('\\'))?;
            written = special;
        }
        f.write_str(&key[written..])?;
        f.write_str("']")
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (position, segment) in self.0.iter().enumerate() {
            if position > 0 {
                f.write_char('/')?;
            }
            segment.fmt(f)?;
        }
        Ok(())
    }
}

impl fmt::Debug for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for Address {
    type Err = AddressError;

    fn from_str(text: &str) -> Result<Self, AddressError> {
        let refuse = |reason| AddressError { text: text.to_owned(), reason };
        let mut segments = Vec::new();
        let mut rest = text;
        loop {
            let (segment, after) = split_segment(rest).map_err(refuse)?;
            segments.push(segment);
            if after.is_empty() {
                return Ok(Self(segments.into()));
            }
            rest = after.strip_prefix('/').ok_or_else(|| refuse("segments are joined by `/`"))?;
        }
    }
}

fn without_spare(name: &str) -> &str {
    let is_spare = |tilde: &usize| {
        name[*tilde..]
            .strip_prefix(SPARE)
            .is_some_and(|it| it.bytes().all(|it| it.is_ascii_digit()))
    };
    name.find('~').filter(is_spare).map_or(name, |tilde| &name[..tilde])
}

fn split_segment(text: &str) -> Result<(Segment, &str), &'static str> {
    const CATEGORIES: &str = "it must start with `resource.`, `data-source.` or `action.`";
    let (category, rest) = text.split_once('.').ok_or(CATEGORIES)?;
    let category = category.parse().map_err(|_| CATEGORIES)?;
    let end =
        rest.find(|c: char| !c.is_ascii_alphanumeric() && !"-~".contains(c)).unwrap_or(rest.len());
    let (name, rest) = rest.split_at(end);
    if !is_name(without_spare(name)) {
        return Err("a name is a letter, then letters, digits and inner hyphens");
    }
    let (key, rest) = match rest.strip_prefix('[') {
        Some(bracketed) => split_key(bracketed).map(|(key, rest)| (Some(key), rest))?,
        None => (None, rest),
    };
    Ok((Segment { category, name: gabion_lang::interned(name), key }, rest))
}

fn split_key(text: &str) -> Result<(Name, &str), &'static str> {
    const QUOTES: &str =
        "a key is written ['key'], so a shell needs double quotes around the address";
    let mut characters = text.strip_prefix('\'').ok_or(QUOTES)?.chars();
    let mut key = String::new();
    loop {
        match characters.next().ok_or(QUOTES)? {
            '\'' => return Ok((key.into(), characters.as_str().strip_prefix(']').ok_or(QUOTES)?)),
            '\\' => match characters.next() {
                Some(escaped @ ('\\' | '\'')) => key.push(escaped),
                _ => return Err("in a key, a backslash escapes only a quote or a backslash"),
            },
            plain => key.push(plain),
        }
    }
}

impl Serialize for Address {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Address {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        gabion_lang::from_text(deserializer, str::parse)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn address(text: &str) -> Address {
        text.parse().unwrap()
    }

    #[test]
    fn text_survives_a_round_trip() {
        for text in [
            "resource.a",
            "action.run-it['']",
            "resource.a/resource.b~old2['k']",
            r"resource.site['eu/w.1 \' \\ ]']/data-source.page['é']",
        ] {
            assert_eq!(address(text).to_string(), text);
        }
        assert_eq!(address(r"resource.a['it\'s']").key().unwrap().as_ref(), "it's");
    }

    #[test]
    fn malformed_text_is_refused() {
        for text in [
            "",
            "file",
            "output.a",
            "resource.",
            "resource.a-",
            "resource.a_b",
            "resource.a~new",
            "resource.a[k]",
            "resource.a['k'",
            r"resource.a['\n']",
            "resource.a/",
        ] {
            assert!(text.parse::<Address>().is_err(), "{text}");
        }
    }

    #[test]
    fn an_address_covers_its_instances_and_their_contents() {
        let covers = |outer, inner| address(outer).covers(&address(inner));
        assert!(covers("resource.a", "resource.a"));
        assert!(covers("resource.a", "resource.a['k']/resource.b"));
        assert!(covers("resource.a['k']", "resource.a['k']/resource.b"));
        assert!(!covers("resource.a['k']", "resource.a['j']"));
        assert!(!covers("resource.a", "resource.ab"));
        assert!(!covers("resource.a/resource.b", "resource.a"));
        assert!(!covers("resource.a/resource.b", "resource.a['k']/resource.b"));
    }
}
