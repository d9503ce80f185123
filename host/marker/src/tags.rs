//! The tags that carry an estate, a marker and a slot.

use crate::address::{canonical_number, check_well_formed, check_writable};
use crate::{Error, escape_address};

/// The tag that names the owner.
pub const ESTATE_TAG: &str = "tofu-estate";

/// The tags that hold a marker, in order. Whoever rewrites a marker deletes those left unused.
pub const ADDRESS_TAGS: [&str; 4] =
    ["tofu-address", "tofu-address-2", "tofu-address-3", "tofu-address-4"];

/// The tag that holds the slot of a counted instance.
pub const SLOT_TAG: &str = "tofu-slot";

/// The most code points that one tag's value may have.
const MAX_TAG_CHARS: usize = 256;

const MAX_ESTATE_CHARS: usize = 128;

/// Whose a resource is, by its tags.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ownership {
    /// The estate tag is absent or empty.
    Foreign,
    /// It belongs to the estate of this name. Its other tags were not examined.
    OtherEstate(String),
    /// It belongs to the estate that asked.
    Ours {
        /// A well-formed marker, to compare with [`matches`](crate::matches()).
        marker: String,
        /// The slot, if it has one.
        slot: Option<u32>,
    },
}

/// The tags, as names and values, that mark a resource as `marker` of `estate`.
///
/// It refuses an invalid estate name, and a marker that is malformed, too long or not escaped.
pub fn write_tags(
    estate: &str,
    marker: &str,
    slot: Option<u32>,
) -> Result<Vec<(&'static str, String)>, Error> {
    if !is_valid_estate(estate) {
        return Err(Error::InvalidEstate);
    }
    check_writable(marker)?;
    let mut tags = vec![(ESTATE_TAG, estate.to_owned())];
    tags.extend(split_marker(marker)?.into_iter().map(|(name, chunk)| (name, chunk.to_owned())));
    tags.extend(slot.map(|slot| (SLOT_TAG, slot.to_string())));
    Ok(tags)
}

/// Decides whether a resource belongs to `estate`; `tag` looks one of its tags up by name.
///
/// A resource of that estate whose marker or slot cannot be read is an error: it is neither
/// owned nor foreign. An address that a person wrote in the tags, with brackets, is escaped.
pub fn read_tags<'a>(
    estate: &str,
    tag: impl Fn(&str) -> Option<&'a str>,
) -> Result<Ownership, Error> {
    match tag(ESTATE_TAG) {
        None | Some("") => Ok(Ownership::Foreign),
        Some(other) if other != estate => Ok(Ownership::OtherEstate(other.to_owned())),
        Some(_) => {
            let joined = join_marker(&tag)?.ok_or(Error::MissingTag(ADDRESS_TAGS[0]))?;
            let marker = escape_address(&joined).into_owned();
            check_well_formed(&marker)?;
            let slot = tag(SLOT_TAG).map(|slot| parse_slot(slot).ok_or(Error::InvalidSlot));
            Ok(Ownership::Ours { marker, slot: slot.transpose()? })
        }
    }
}

/// Cuts a well-formed marker into as many [`ADDRESS_TAGS`] as it needs, and refuses any other.
///
/// ```
/// let marker = format!("t.n:{}", "é".repeat(253));
/// assert_eq!(gabion_marker::split_marker(&marker).unwrap()[1], ("tofu-address-2", "é"));
/// ```
pub fn split_marker(marker: &str) -> Result<Vec<(&'static str, &str)>, Error> {
    check_well_formed(marker)?;
    let mut tags = Vec::new();
    let mut rest = marker;
    for name in ADDRESS_TAGS {
        let cut = rest.char_indices().nth(MAX_TAG_CHARS);
        let Some((chunk, after)) = cut.and_then(|(at, _)| rest.split_at_checked(at)) else {
            tags.push((name, rest));
            break;
        };
        tags.push((name, chunk));
        rest = after;
    }
    Ok(tags)
}

/// Joins the [`ADDRESS_TAGS`] that `tag` finds, without judging the result; `None` if there are
/// none. A tag that follows an absent one is [`Error::MissingTag`].
pub fn join_marker<'a>(tag: impl Fn(&str) -> Option<&'a str>) -> Result<Option<String>, Error> {
    let mut joined: Option<String> = None;
    let mut missing = None;
    for name in ADDRESS_TAGS {
        match (tag(name), missing) {
            (Some(_), Some(missing)) => return Err(Error::MissingTag(missing)),
            (Some(chunk), None) => joined.get_or_insert_default().push_str(chunk),
            (None, _) => missing = missing.or(Some(name)),
        }
    }
    Ok(joined)
}

/// Whether `name` is `[a-z][a-z0-9-]{0,127}`.
pub fn is_valid_estate(name: &str) -> bool {
    name.len() <= MAX_ESTATE_CHARS
        && name.bytes().next().is_some_and(|first| first.is_ascii_lowercase())
        && name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
}

/// Reads the value of [`SLOT_TAG`]: ASCII digits, with no sign and no leading zero.
pub fn parse_slot(value: &str) -> Option<u32> {
    canonical_number(value)?.try_into().ok()
}
