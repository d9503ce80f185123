//! Short names that come up again and again, as the keys of every entry of a state do.

use std::cell::RefCell;
use std::fmt;
use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Deserializer, de};

use crate::Name;

const SLOTS: usize = 512;
const LONGEST: usize = 32;

thread_local! {
    static RECENT: RefCell<[Option<Name>; SLOTS]> = const { RefCell::new([const { None }; SLOTS]) };
}

/// `text` as a name, which shares its memory with a recent one of that text.
pub fn interned(text: &str) -> Name {
    if text.len() > LONGEST {
        return text.into();
    }
    RECENT.with_borrow_mut(|recent| {
        match &mut recent[FxBuildHasher.hash_one(text) as usize % SLOTS] {
            Some(name) if **name == *text => name.clone(),
            slot => slot.insert(text.into()).clone(),
        }
    })
}

/// Reads a string as an [`interned`] name.
pub(crate) struct Interned(pub Name);

impl<'de> Deserialize<'de> for Interned {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        from_text(deserializer, |text| Ok::<_, &str>(Self(interned(text))))
    }
}

/// For `#[serde(deserialize_with)]`.
pub fn interned_name<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Name, D::Error> {
    Interned::deserialize(deserializer).map(|it| it.0)
}

/// Deserializes a string with `read`, and makes no copy of it.
pub fn from_text<'de, D: Deserializer<'de>, T, E: fmt::Display>(
    deserializer: D,
    read: impl FnOnce(&str) -> Result<T, E>,
) -> Result<T, D::Error> {
    struct Visitor<F>(F);

    impl<T, E: fmt::Display, F: FnOnce(&str) -> Result<T, E>> de::Visitor<'_> for Visitor<F> {
        type Value = T;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a string")
        }

        fn visit_str<Error: de::Error>(self, text: &str) -> Result<T, Error> {
            (self.0)(text).map_err(Error::custom)
        }
    }

    deserializer.deserialize_str(Visitor(read))
}
