use std::str::FromStr;

use derive_more::Display;
use gabion_lang::Digest;
use serde::{Deserialize, Serialize};

use crate::{ErrorKind, StateError};

const LONGEST_SEGMENT: usize = 255;

/// Which stack of which factory. Both names become directories in a store.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Display)]
#[display("{factory}/{stack}")]
#[non_exhaustive]
pub struct StackId {
    pub factory: String,
    pub stack: String,
}

/// The factory that wrote a snapshot or a plan.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct FactoryInfo {
    pub name: String,
    pub version: String,
    pub content_revision: String,
}

/// Names one state: its snapshot's digest, or that of the last journal batch which changed it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Display, Serialize, Deserialize)]
#[serde(transparent)]
pub struct StateRevision(pub(crate) Digest);

impl StackId {
    pub fn new(factory: impl Into<String>, stack: impl Into<String>) -> Result<Self, StateError> {
        Ok(Self {
            factory: checked_segment("factory", factory.into())?,
            stack: checked_segment("stack", stack.into())?,
        })
    }
}

fn checked_segment(role: &str, name: String) -> Result<String, StateError> {
    let separates = |c: char| matches!(c, '/' | '\\') || c.is_control();
    if matches!(name.as_str(), "" | "." | "..")
        || name.len() > LONGEST_SEGMENT
        || name.contains(separates)
    {
        let message = format!("'{}' cannot be the name of a {role}", name.escape_debug());
        return Err(StateError::new(ErrorKind::Configuration, message).with_hint(
            "the name becomes a directory: use 1 to 255 bytes, no slash, backslash or control \
             character, and neither `.` nor `..`",
        ));
    }
    Ok(name)
}

impl StateRevision {
    /// The first twelve digits, for people.
    pub fn short(&self) -> String {
        self.0.short()
    }
}

impl FromStr for StateRevision {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        text.parse().map(Self)
    }
}
