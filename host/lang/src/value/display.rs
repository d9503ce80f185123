//! Values as `.ub` literals that are safe to print: no secrets and no control characters.

use std::fmt::{self, Display, Formatter, Write};

use itertools::Itertools;

use super::lent::split_lent_path;
use super::pieces::{Piece, slot};
use super::{Data, Unknown, Value};
use crate::syntax::is_name;
use crate::{Digest, Name};

impl Display for Value {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.sensitive {
            return f.write_str("<sensitive>");
        }
        match &self.data {
            Data::Null => f.write_str("null"),
            Data::Bool(truth) => write!(f, "{truth}"),
            Data::Integer(number) => write!(f, "{number}"),
            Data::Float(number) if number.fract() == 0.0 => write!(f, "{number}.0"),
            Data::Float(number) => write!(f, "{number}"),
            Data::String(text) => Quoted(text).fmt(f),
            Data::AssetPath(path) => match split_lent_path(path) {
                Some((digest, entry)) => write!(f, "<asset {} {}>", Quoted(entry), &digest[..12]),
                None => Quoted(path).fmt(f),
            },
            Data::Bytes(bytes) => {
                // The digest tells apart contents of the same length.
                let digest = Digest::of(bytes).short();
                let unit = if bytes.len() == 1 { "byte" } else { "bytes" };
                write!(f, "<{} {unit} {digest}>", bytes.len())
            }
            Data::List(items) => write!(f, "[{}]", items.iter().format(", ")),
            Data::Map(entries) => braced(entries.iter()).fmt(f),
            Data::Unknown(unknown) if unknown.pieces().is_empty() => write_awaited(f, unknown),
            Data::Unknown(unknown) => write_pieces(f, unknown),
        }
    }
}

fn write_awaited(f: &mut Formatter<'_>, unknown: &Unknown) -> fmt::Result {
    if unknown.waits_for().is_empty() {
        return f.write_str("<unknown>");
    }
    f.write_char('<')?;
    unknown.waits_for().join(", ").chars().try_for_each(|c| write_visible(f, c))?;
    f.write_char('>')
}

/// `$'out/{{ resource.id.hex }}.txt'`
fn write_pieces(f: &mut Formatter<'_>, unknown: &Unknown) -> fmt::Result {
    f.write_str("$'")?;
    for piece in unknown.pieces() {
        match piece {
            Piece::Text(text) => {
                let quoted = Quoted(text).to_string();
                f.write_str(&quoted[1..quoted.len() - 1].replace("{{", "\\{{"))?;
            }
            Piece::Slot(names) => slot(names).chars().try_for_each(|c| write_visible(f, c))?,
            Piece::Cut => {
                f.write_str("…' with ")?;
                return write_awaited(f, unknown);
            }
        }
    }
    f.write_char('\'')
}

/// `{ a: 1, b: 2 }`, written only as far as it is read.
pub(crate) fn braced<'a>(
    entries: impl Iterator<Item = (&'a Name, impl Display)> + Clone,
) -> impl Display {
    fmt::from_fn(move |f| {
        let mut entries = entries.clone().peekable();
        if entries.peek().is_none() {
            return f.write_str("{}");
        }
        let entries =
            entries.format_with(", ", |(key, it), f| f(&format_args!("{}: {it}", Key(key))));
        write!(f, "{{ {entries} }}")
    })
}

/// Anything cut short enough for a message.
pub struct Brief<T>(pub T);

impl<T: Display> Display for Brief<T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        struct Limited(String);

        impl Write for Limited {
            fn write_str(&mut self, text: &str) -> fmt::Result {
                let fits = text.floor_char_boundary(120 - self.0.len());
                self.0.push_str(&text[..fits]);
                if fits == text.len() { Ok(()) } else { Err(fmt::Error) }
            }
        }

        let mut start = Limited(String::new());
        let ending = if write!(start, "{}", self.0).is_ok() { "" } else { "…" };
        write!(f, "{}{ending}", start.0)
    }
}

/// Text as a one-line string literal.
pub struct Quoted<'a>(pub &'a str);

impl Display for Quoted<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_char('\'')?;
        for character in self.0.chars() {
            if matches!(character, '\'' | '\\') {
                f.write_char('\\')?;
            }
            write_visible(f, character)?;
        }
        f.write_char('\'')
    }
}

/// A map key: bare when it is a name, otherwise quoted.
pub struct Key<'a>(pub &'a str);

impl Display for Key<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if is_name(self.0) { f.write_str(self.0) } else { Quoted(self.0).fmt(f) }
    }
}

fn write_visible(f: &mut Formatter<'_>, character: char) -> fmt::Result {
    let moves_text = matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    match character {
        '\n' => f.write_str("\\n"),
        '\t' => f.write_str("\\t"),
        '\r' => f.write_str("\\r"),
        '\0' => f.write_str("\\0"),
        _ if character.is_control() || moves_text => write!(f, "{}", character.escape_unicode()),
        _ => f.write_char(character),
    }
}
