use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::Name;

pub(crate) const UNOBIN_STD: &str = "github.com/cloudboss/unobin-library-std";
const BUILT_IN_PREFIX: &str = "gabion:";
const BUILT_IN_NAMES: [&str; 2] = ["std", "aws"];

/// The canonical name of a provider: `gabion:std`, `gabion:aws` or `./path/from/root.wasm`.
///
/// Grants and state are keyed by it, so parsing gives every spelling of one provider the same text.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LibraryPath(Name);

impl LibraryPath {
    /// A composite library, by its directory from the root. The final `/` tells it from a component.
    pub fn directory(path: &str) -> LibraryPath {
        let path = simplify(path);
        let start = if is_relative(&path) { "" } else { "./" };
        LibraryPath(if path.is_empty() { start.into() } else { format!("{start}{path}/").into() })
    }

    /// The provider that a recorded import names, in our spelling or in unobin's.
    pub fn of_import(text: &str) -> Option<LibraryPath> {
        if text == UNOBIN_STD { "gabion:std" } else { text }.parse().ok()
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// `std` for `gabion:std`.
    pub fn built_in(&self) -> Option<&str> {
        self.0.strip_prefix(BUILT_IN_PREFIX)
    }

    /// A component's `/`-separated path from the root, without the leading `./`.
    pub fn file(&self) -> Option<&str> {
        self.0.strip_prefix("./")
    }
}

impl fmt::Display for LibraryPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

impl FromStr for LibraryPath {
    type Err = ParseLibraryPathError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if let Some(name) = text.strip_prefix(BUILT_IN_PREFIX) {
            if !BUILT_IN_NAMES.contains(&name) {
                return Err(ParseLibraryPathError::UnknownBuiltIn(text.to_owned()));
            }
            return Ok(LibraryPath(text.into()));
        }
        let plain = !text.contains(|c: char| c == '\\' || c.is_control());
        if !(is_relative(text) && text.ends_with(".wasm") && plain) {
            return Err(ParseLibraryPathError::Malformed(text.to_owned()));
        }
        let path =
            normalize(text).ok_or_else(|| ParseLibraryPathError::OutsideRoot(text.to_owned()))?;
        Ok(LibraryPath(format!("./{path}").into()))
    }
}

impl Serialize for LibraryPath {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.0)
    }
}

/// Unlike parsing, which is for providers, this also takes a [directory](LibraryPath::directory).
impl<'de> Deserialize<'de> for LibraryPath {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        let directory = LibraryPath::directory(&text);
        if directory.as_str() == text {
            return Ok(directory);
        }
        text.parse().map_err(serde::de::Error::custom)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ParseLibraryPathError {
    #[error("there is no built-in provider '{}'; there are 'gabion:std' and 'gabion:aws'", .0.escape_debug())]
    UnknownBuiltIn(String),
    #[error("'{}' lies outside the project", .0.escape_debug())]
    OutsideRoot(String),
    #[error("'{}' is neither a built-in provider nor a path such as './providers/dns.wasm'", .0.escape_debug())]
    Malformed(String),
}

pub(crate) fn is_relative(path: &str) -> bool {
    matches!(path.split('/').next(), Some("." | ".."))
}

/// Removes `.`, `..` and empty components, or gives `None` if the path climbs above its start.
pub(crate) fn normalize(path: &str) -> Option<String> {
    Some(simplify(path)).filter(|path| !is_relative(path))
}

/// Removes `.`, `..` and empty components, but for the `..` that climb above the start.
pub(crate) fn simplify(path: &str) -> String {
    let mut kept = Vec::new();
    for component in path.split('/') {
        match component {
            "" | "." => {}
            ".." if kept.last().is_some_and(|&last| last != "..") => _ = kept.pop(),
            _ => kept.push(component),
        }
    }
    kept.join("/")
}
