//! Where objects are.

use std::collections::BTreeMap;

/// Named parts that say where an object is, such as an account and a region. State records them,
/// and a run whose configuration leads elsewhere is refused. None may be secret.
///
/// A part that has the name of a `location` field is the value which that field stands for. The part
/// `endpoint` names the server: an object that is found at another one is taken for the same, and one
/// that is missing there is an error.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Place(pub(crate) BTreeMap<String, String>);

impl Place {
    /// A place of which nothing is known.
    pub fn new() -> Self {
        Self::default()
    }

    pub fn with(mut self, part: &str, value: impl Into<String>) -> Self {
        self.0.insert(part.to_owned(), value.into());
        self
    }
}
