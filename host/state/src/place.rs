//! Where an object is.

use std::collections::BTreeMap;
use std::sync::Arc;

use gabion_lang::Name;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// The part that names the server, which may have several addresses.
const ENDPOINT: &str = "endpoint";

/// Named parts, such as an account and a region. A part that is absent is not known, or does not apply.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Place(Arc<[(Name, Name)]>);

impl Place {
    /// Sorted by name.
    pub fn parts(&self) -> impl Iterator<Item = (&Name, &Name)> + Clone {
        self.0.iter().map(|(name, value)| (name, value))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn get(&self, name: &str) -> Option<&Name> {
        self.parts().find(|(found, _)| ***found == *name).map(|(_, value)| value)
    }

    pub fn endpoint(&self) -> Option<&Name> {
        self.get(ENDPOINT)
    }

    pub fn at_any_endpoint(&self) -> Self {
        self.without(&[ENDPOINT.into()])
    }

    /// Whether they agree on every part that both have, apart from the endpoint.
    pub fn may_be(&self, other: &Self) -> bool {
        self.parts().all(|(name, value)| {
            **name == *ENDPOINT || other.get(name).is_none_or(|it| it == value)
        })
    }

    pub fn without(&self, names: &[Name]) -> Self {
        if names.is_empty() {
            return self.clone();
        }
        self.0.iter().filter(|(name, _)| !names.contains(name)).cloned().collect()
    }
}

/// Of two parts with one name, the later counts.
impl<T: Into<Name>> FromIterator<(T, T)> for Place {
    fn from_iter<I: IntoIterator<Item = (T, T)>>(parts: I) -> Self {
        let sorted: BTreeMap<_, _> =
            parts.into_iter().map(|(name, value)| (name.into(), value.into())).collect();
        if sorted.is_empty() { Self::default() } else { Self(sorted.into_iter().collect()) }
    }
}

impl Serialize for Place {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.parts())
    }
}

impl<'de> Deserialize<'de> for Place {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(BTreeMap::<Name, Name>::deserialize(deserializer)?.into_iter().collect())
    }
}
