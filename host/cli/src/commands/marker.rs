use std::borrow::Cow;
use std::ffi::{OsStr, OsString};

use clap::{Args, Subcommand};
use gabion_driver::{Error, Result};
use gabion_marker as codec;
use gabion_render::text::escape;
use serde_json::{Map, Value};

use crate::session::Session;

#[derive(Subcommand)]
pub(crate) enum Marker {
    /// Write an instance key in the characters that AWS allows in a tag
    Encode(Key),
    /// Turn what `encode` printed back into the key
    Decode {
        /// An encoded key
        #[arg(allow_hyphen_values = true)]
        text: OsString,
    },
    /// Say whether an instance key can become part of a marker
    Check(Key),
    /// Turn an address into its marker or its tags, or a marker back into an address
    Address(Address),
}

#[derive(Args)]
pub(crate) struct Key {
    /// An instance key; put `--` first if it could be a flag, such as `-h`
    #[arg(allow_hyphen_values = true)]
    key: OsString,
}

#[derive(Args)]
pub(crate) struct Address {
    /// An address such as `resource.page['en']` or `aws_subnet.net["a.b"]`, or a marker
    address: OsString,

    /// Print the address that a marker names
    #[arg(long, conflicts_with_all = ["tags", "estate", "slot"])]
    reverse: bool,

    /// Print the tags that hold the marker, as a JSON object
    #[arg(long)]
    tags: bool,

    /// Add the tag that names the owner
    #[arg(long, value_name = "NAME", requires = "tags")]
    estate: Option<String>,

    /// Add the slot tag of a counted instance
    #[arg(long, value_name = "NUMBER", requires = "estate", value_parser = slot)]
    slot: Option<u32>,
}

impl Marker {
    pub(super) fn run(self, session: &Session) -> Result<()> {
        let line = match &self {
            Self::Encode(key) => codec::encode(key.checked()?),
            Self::Decode { text } => codec::decode(utf8(text)?),
            Self::Check(key) => verdict(key.checked()?).into(),
            Self::Address(address) => address.convert()?.into(),
        };
        // A script needs the exact key, but a terminal would obey its control characters.
        let seen = session.terminal.results_are_seen();
        let line = if seen { escape(&line) } else { Cow::Borrowed(&*line) };
        session.terminal.print(&format!("{line}\n"));
        Ok(())
    }
}

impl Key {
    fn checked(&self) -> Result<&str> {
        let key = utf8(&self.key)?;
        codec::check_key(key).map_err(refusal)?;
        Ok(key)
    }
}

impl Address {
    fn convert(&self) -> Result<String> {
        let text = utf8(&self.address)?;
        if self.reverse {
            return address_of(text);
        }
        let marker = codec::marker_for(text).map_err(refusal)?;
        if !self.tags {
            return Ok(marker);
        }
        let tags = match &self.estate {
            Some(estate) => codec::write_tags(estate, &marker, self.slot).map(json_object),
            None => codec::split_marker(&marker).map(json_object),
        };
        tags.map_err(refusal)
    }
}

fn address_of(marker: &str) -> Result<String> {
    // Splitting says why a marker is not well-formed.
    codec::split_marker(marker).map_err(refusal)?;
    codec::unescape_address(marker).ok_or_else(|| {
        Error::new("gabion.marker", "the marker does not name a resource")
            .with_hint("a resource's marker is any `module.NAME` pairs, then a type and a name")
    })
}

fn verdict(key: &str) -> String {
    match codec::first_encode_char(key) {
        Some(first) => format!("valid; needs encoding, first for {}", codec::describe_char(first)),
        None => "valid".to_owned(),
    }
}

fn json_object(tags: Vec<(&str, impl Into<Value>)>) -> String {
    let members = tags.into_iter().map(|(name, value)| (name.to_owned(), value.into()));
    Value::Object(Map::from_iter(members)).to_string()
}

fn slot(text: &str) -> Result<u32, codec::Error> {
    codec::parse_slot(text).ok_or(codec::Error::InvalidSlot)
}

fn utf8(argument: &OsStr) -> Result<&str> {
    argument.to_str().ok_or_else(|| {
        Error::new("gabion.marker", "the argument is not valid UTF-8")
            .with_hint("convert it first, for example with `iconv -t UTF-8`")
    })
}

fn refusal(error: codec::Error) -> Error {
    let refusal = Error::new("gabion.marker", error.to_string());
    refusal.with_hint(match error {
        codec::Error::EmptyKey | codec::Error::InvalidChar(_) => {
            r#"a key is one or more printable characters of Unicode 15.0, except " \ $ % [ ]"#
        }
        codec::Error::MalformedAddress => {
            r#"only a resource has a marker; quote its address, or the shell removes its quotes: 'aws_subnet.net["a.b"]'"#
        }
        codec::Error::TooLong(_) => "shorten the keys; an encoded character counts as seven",
        codec::Error::InvalidEstate => "use a name such as `prod-eu`",
        _ => "`aws_subnet.net:a@db` is the marker of `aws_subnet.net[\"a.b\"]`",
    })
}
