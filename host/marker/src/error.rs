use std::fmt;

use crate::describe_char;

/// The most code points that a marker may have.
pub const MAX_MARKER_CHARS: usize = 1024;

/// Why a key, an address or a set of tags was refused. Messages are safe to print.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// A key has no characters.
    EmptyKey,
    /// A key holds a character that no marker can carry.
    InvalidChar(char),
    /// The text is not names joined by dots, each with an optional `[index]` or `["key"]`.
    MalformedAddress,
    /// The text is not a [well-formed](crate::is_well_formed) marker.
    MalformedMarker,
    /// A marker would hold this character, which AWS does not allow in a tag.
    UnescapedChar(char),
    /// A marker has this many characters, which is more than [`MAX_MARKER_CHARS`].
    TooLong(usize),
    /// This address tag is absent, though the estate tag or a later address tag needs it.
    MissingTag(&'static str),
    /// The name is not [an estate's](crate::is_valid_estate).
    InvalidEstate,
    /// The slot tag does not hold [a slot](crate::parse_slot).
    InvalidSlot,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::EmptyKey => f.write_str("an empty key cannot become a marker"),
            Self::InvalidChar(character) => {
                write!(f, "a key cannot contain {}", describe_char(character))
            }
            Self::MalformedAddress => f.write_str(
                "an address is two or more ASCII names joined by dots, \
                 each with an optional [0] or [\"key\"]",
            ),
            Self::MalformedMarker => f.write_str(
                "a marker is two or more ASCII names joined by dots, each with an optional :key",
            ),
            Self::UnescapedChar(character) => {
                write!(f, "a marker cannot contain an unescaped {}", describe_char(character))
            }
            Self::TooLong(length) => {
                write!(f, "the marker has {length} characters, and the limit is {MAX_MARKER_CHARS}")
            }
            Self::MissingTag(name) => write!(f, "the marker is incomplete without the tag {name}"),
            Self::InvalidEstate => f.write_str(
                "an estate name is a lower-case letter, \
                 then at most 127 lower-case letters, digits and hyphens",
            ),
            Self::InvalidSlot => f.write_str(
                "a slot is a decimal number from 0 to 4294967295, with no sign or leading zero",
            ),
        }
    }
}

impl std::error::Error for Error {}
