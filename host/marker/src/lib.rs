//! Ownership markers: tags that say which estate and which address a cloud resource belongs to.
//!
//! AWS allows few characters in a tag value, so an address is escaped into a *marker* and split
//! over as many as four tags. This crate is that format alone: it does no input or output.
//!
//! ```
//! use gabion_marker::{Ownership, marker_for, read_tags, write_tags};
//!
//! let marker = marker_for(r#"aws_subnet.net["10.0.0.0/16"]"#)?;
//! assert_eq!(marker, "aws_subnet.net:10@d0@d0@d0/16");
//!
//! let tags = write_tags("prod", &marker, None)?;
//! let tag = |name: &str| tags.iter().find(|tag| tag.0 == name).map(|tag| tag.1.as_str());
//! assert_eq!(read_tags("prod", tag)?, Ownership::Ours { marker, slot: None });
//! # Ok::<(), gabion_marker::Error>(())
//! ```
//!
//! Character classes are frozen at Unicode 15.0, and nothing is normalised, trimmed or folded.

#![warn(missing_docs)]

mod address;
mod class;
mod error;
mod key;
mod native;
mod table;
mod tags;

pub use address::{escape_address, is_well_formed, marker_for, matches, unescape_address};
pub use class::{EXCLUDED, describe_char};
pub use error::{Error, MAX_MARKER_CHARS};
pub use key::{
    EXTRAS, INTRODUCER, check_key, decode, encode, escape_key, first_encode_char, invalid_char,
    is_valid, needs_encode, unescape_key,
};
pub use native::tofu_address;
pub use tags::{
    ADDRESS_TAGS, ESTATE_TAG, Ownership, SLOT_TAG, is_valid_estate, join_marker, parse_slot,
    read_tags, split_marker, write_tags,
};
