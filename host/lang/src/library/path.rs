use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize};

use super::{is_relative, join};
use crate::Name;

const BUILT_IN_PREFIX: &str = "gabion:";
const BUILT_IN_NAMES: [&str; 2] = ["std", "aws"];

/// Who a library is: `gabion:std`, `gabion:aws`, `./path/from/root.wasm` or `./directory/`.
///
/// Grants, state and plans record it, so parsing gives every spelling of one provider the same text.
/// Where its bytes are is for [`LibrarySource`](super::LibrarySource) to say.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, derive_more::Display, Serialize)]
#[serde(transparent)]
pub struct LibraryPath(Name);

impl LibraryPath {
    /// A composite library, by its directory from the root. The final `/` tells it from a component.
    pub fn directory(path: &str) -> LibraryPath {
        let path = join("", path);
        let start = if is_relative(&path) { "" } else { "./" };
        LibraryPath(if path.is_empty() { start.into() } else { format!("{start}{path}/").into() })
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// `std` for `gabion:std`.
    pub fn built_in(&self) -> Option<&str> {
        self.0.strip_prefix(BUILT_IN_PREFIX)
    }
}

impl FromStr for LibraryPath {
    type Err = ParseLibraryPathError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if let Some(name) = text.strip_prefix(BUILT_IN_PREFIX) {
            if !BUILT_IN_NAMES.contains(&name) {
                return Err(ParseLibraryPathError::UnknownBuiltIn(text.to_owned()));
            }
            return Ok(LibraryPath(crate::interned(text)));
        }
        let plain = !text.contains(|c: char| c == '\\' || c.is_control());
        if !(is_relative(text) && text.ends_with(".wasm") && plain) {
            return Err(ParseLibraryPathError::Malformed(text.to_owned()));
        }
        let path = join("", text);
        if is_relative(&path) {
            return Err(ParseLibraryPathError::OutsideRoot(text.to_owned()));
        }
        Ok(LibraryPath(format!("./{path}").into()))
    }
}

/// Unlike parsing, which is for providers, this also takes a [directory](LibraryPath::directory).
impl<'de> Deserialize<'de> for LibraryPath {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        crate::from_text(deserializer, |text| {
            let directory = (!text.starts_with(BUILT_IN_PREFIX)).then(|| Self::directory(text));
            directory.filter(|it| it.as_str() == text).map_or_else(|| text.parse(), Ok)
        })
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
