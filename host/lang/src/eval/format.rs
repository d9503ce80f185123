//! The text of a slot, with the formats of Go's `fmt`: `%[flags][width][.precision]verb`.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

use super::budget::{Budget, check_size};
use super::text::{fixed, general, scientific, text_form};
use super::{code, wrong_kind};
use crate::diagnostic::Diagnostic;
use crate::value::number::widen;
use crate::value::{Data, Value};

/// The text that a slot inserts; `None` if the value is unknown.
pub(super) fn slot<'v>(
    value: &'v Value,
    format: Option<&str>,
    budget: &mut Budget,
) -> Result<Option<Cow<'v, str>>, Diagnostic> {
    let format = format.map(Format::parse).transpose()?;
    if value.is_unknown() {
        return Ok(None);
    }
    let plain = text_form(value).ok_or_else(|| {
        wrong_kind("the value in a slot", "a string, a number or a boolean", value).with_hint(
            if value.is_null() { "give a fallback with `??`" } else { "try `@core.to-json`" },
        )
    })?;
    let Some(format) = format else { return Ok(Some(plain)) };
    budget.scan(value.size() + format.precision.unwrap_or(0))?;
    Ok(Some([&*format.before, &format.apply(value, &plain)?, &format.after].concat().into()))
}

const MAX_WIDTH: usize = 1_000_000;

/// One directive, and the text around it.
struct Format {
    before: String,
    after: String,
    plus: bool,
    blank: bool,
    left: bool,
    zeros: bool,
    alternate: bool,
    width: usize,
    precision: Option<usize>,
    verb: char,
}

impl Format {
    fn parse(text: &str) -> Result<Format, Diagnostic> {
        let (before, rest) = plain_text(text);
        let mut rest = rest.ok_or_else(|| malformed("the format has no directive"))?;
        let flags = take(&mut rest, |c| "+-#0 ".contains(c));
        let width = count(&mut rest)?;
        let precision = match rest.strip_prefix('.') {
            Some(digits) => {
                rest = digits;
                Some(count(&mut rest)?)
            }
            None => None,
        };
        let mut characters = rest.chars();
        let verb = characters.next().ok_or_else(|| malformed("the format has no verb"))?;
        if !"vdboxXcfFeEgGsqt".contains(verb) {
            return Err(malformed(&format!("`{}` is not a format verb", verb.escape_debug())));
        }
        let (after, None) = plain_text(characters.as_str()) else {
            return Err(malformed("the format has more than one directive"));
        };
        Ok(Format {
            before,
            after,
            // In Go, `%+v` asks for the names of fields and not for a sign.
            plus: flags.contains('+') && verb != 'v',
            blank: flags.contains(' '),
            left: flags.contains('-'),
            zeros: flags.contains('0') && !flags.contains('-'),
            alternate: flags.contains('#'),
            width,
            precision,
            verb,
        })
    }
}

/// The text before the next directive, and what follows that directive's `%`.
fn plain_text(mut rest: &str) -> (String, Option<&str>) {
    let mut text = String::new();
    while let Some((plain, after)) = rest.split_once('%') {
        text += plain;
        let Some(after) = after.strip_prefix('%') else { return (text, Some(after)) };
        text.push('%');
        rest = after;
    }
    (text + rest, None)
}

fn take<'t>(rest: &mut &'t str, accept: impl Fn(char) -> bool) -> &'t str {
    let (taken, after) = rest.split_at(rest.find(|c| !accept(c)).unwrap_or(rest.len()));
    *rest = after;
    taken
}

fn count(rest: &mut &str) -> Result<usize, Diagnostic> {
    let digits = take(rest, |c| c.is_ascii_digit());
    let count = if digits.is_empty() { Some(0) } else { digits.parse().ok() };
    count.filter(|count| *count <= MAX_WIDTH).ok_or_else(|| {
        let message = format!("a width or precision is over the limit of {MAX_WIDTH}");
        Diagnostic::error(code::LIMIT, message)
    })
}

fn malformed(message: &str) -> Diagnostic {
    Diagnostic::error(code::FORMAT, message)
        .with_hint("a format has one directive, such as `%03d` or `%.2f`; `%%` is a percent sign")
}

impl Format {
    fn apply(&self, value: &Value, plain: &str) -> Result<String, Diagnostic> {
        Ok(match (value.data(), self.verb) {
            (Data::Integer(number), 'v' | 'd' | 'b' | 'o' | 'x' | 'X') => self.integer(*number),
            (Data::Integer(number), 'c') => {
                let character = u32::try_from(*number).ok().and_then(char::from_u32);
                let message = || format!("`%c` needs a Unicode code point, and {value} is none");
                self.pad(
                    character.ok_or_else(|| Diagnostic::error(code::FORMAT, message()))?.into(),
                )
            }
            (Data::Integer(number), 'f' | 'F' | 'e' | 'E' | 'g' | 'G') => {
                // `%f` prints the float's binary value, and the others its shortest digits.
                let is_exact = |float: &f64| *float as i128 == i128::from(*number);
                self.float(widen(*number).filter(is_exact).ok_or_else(|| {
                    let message =
                        format!("`%{}` would change the digits of an integer this long", self.verb);
                    Diagnostic::error(code::FORMAT, message).with_hint("use `%d`")
                })?)
            }
            (Data::Float(number), 'v' | 'f' | 'F' | 'e' | 'E' | 'g' | 'G') => self.float(*number),
            (Data::String(text), 'v') if self.alternate => self.pad(self.quote(text)?),
            (Data::String(text), 'q') => self.pad(self.quote(text)?),
            (Data::String(text), 'v' | 's') => self.pad(self.truncate(text).into()),
            (Data::String(text), 'x' | 'X') => self.pad(self.hex(text)?),
            (Data::Bool(_), 'v' | 't') => self.pad(plain.into()),
            (data, verb) => {
                let fitting = match data {
                    Data::Integer(_) => "d, b, o, x, X, c, f, e, E, g, G and v",
                    Data::Float(_) => "f, e, E, g, G and v",
                    Data::String(_) => "s, q, x, X and v",
                    _ => "t and v",
                };
                let kind = value.kind_phrase();
                return Err(Diagnostic::error(
                    code::FORMAT,
                    format!("`%{verb}` cannot format {kind}"),
                )
                .with_hint(format!("the verbs for {kind} are {fitting}")));
            }
        })
    }

    fn integer(&self, number: i64) -> String {
        if number == 0 && self.precision == Some(0) {
            return " ".repeat(self.width);
        }
        let (sign, magnitude) = (self.sign(number < 0), number.unsigned_abs());
        let (prefix, digits) = match self.verb {
            'b' => ("0b", format!("{magnitude:b}")),
            'o' => ("0", format!("{magnitude:o}")),
            'x' | 'X' => ("0x", format!("{magnitude:x}")),
            _ => ("", magnitude.to_string()),
        };
        let zero_width = if self.zeros { self.width.saturating_sub(sign.len()) } else { 0 };
        let digits = pad_start(digits, "0", self.precision.unwrap_or(zero_width));
        let prefixed = self.alternate && !(self.verb == 'o' && digits.starts_with('0'));
        self.align(self.cased([sign, if prefixed { prefix } else { "" }, &digits].concat()))
    }

    fn float(&self, number: f64) -> String {
        let (sign, magnitude) = (self.sign(number.is_sign_negative()), number.abs());
        let mut text = match self.verb {
            'f' | 'F' => fixed(magnitude, self.precision.unwrap_or(6)),
            'e' | 'E' => scientific(magnitude, self.precision.unwrap_or(6)),
            _ => general(magnitude, self.precision),
        };
        if self.alternate && self.verb != 'v' {
            text = self.with_point(&text);
        }
        if self.zeros {
            text = pad_start(text, "0", self.width.saturating_sub(sign.len()));
        }
        self.align(self.cased([sign, &text].concat()))
    }

    /// The alternate form of a float: always a point, and for `g` its trailing zeros.
    fn with_point(&self, text: &str) -> String {
        let (mantissa, exponent) = text.split_at(text.find('e').unwrap_or(text.len()));
        let wanted = if matches!(self.verb, 'g' | 'G') { self.precision.unwrap_or(6) } else { 0 };
        let significant = mantissa.trim_start_matches(['0', '.']).replace('.', "").len().max(1);
        let point = if mantissa.contains('.') { "" } else { "." };
        [mantissa, point, &"0".repeat(wanted.saturating_sub(significant)), exponent].concat()
    }

    fn hex(&self, text: &str) -> Result<String, Diagnostic> {
        let bytes = &text.as_bytes()[..text.len().min(self.precision.unwrap_or(usize::MAX))];
        let mut out = String::new();
        for group in bytes.chunks(if self.blank { 1 } else { bytes.len().max(1) }) {
            check_size(out.len() + 2 * group.len())?;
            out += if out.is_empty() { "" } else { " " };
            out += if self.alternate { "0x" } else { "" };
            out += &hex::encode(group);
        }
        Ok(self.cased(out))
    }

    fn quote(&self, text: &str) -> Result<String, Diagnostic> {
        let text = self.truncate(text);
        let needs_escape =
            |c: char| c == '`' || c == '\u{feff}' || c.is_ascii_control() && c != '\t';
        if self.verb == 'q' && self.alternate && !text.contains(needs_escape) {
            return Ok(format!("`{text}`"));
        }
        let mut out = String::from('"');
        for character in text.chars() {
            check_size(out.len())?;
            let code = u32::from(character);
            match character {
                '"' | '\\' => out.extend(['\\', character]),
                '\x07'..='\r' => out.extend(['\\', char::from(b"abtnvfr"[code as usize - 7])]),
                ' '..='~' => out.push(character),
                '\0'..='\x7f' => out += &format!("\\x{code:02x}"),
                _ if !self.plus && is_printable(character) => out.push(character),
                '\0'..='\u{ffff}' => out += &format!("\\u{code:04x}"),
                _ => out += &format!("\\U{code:08x}"),
            }
        }
        Ok(out + "\"")
    }

    fn truncate<'t>(&self, text: &'t str) -> &'t str {
        let cut = self.precision.and_then(|count| text.char_indices().nth(count));
        cut.map_or(text, |(at, _)| &text[..at])
    }

    fn sign(&self, negative: bool) -> &'static str {
        match (negative, self.plus, self.blank) {
            (true, ..) => "-",
            (_, true, _) => "+",
            (.., true) => " ",
            _ => "",
        }
    }

    fn cased(&self, mut text: String) -> String {
        if self.verb.is_ascii_uppercase() {
            text.make_ascii_uppercase();
        }
        text
    }

    fn pad(&self, text: String) -> String {
        if self.zeros { pad_start(text, "0", self.width) } else { self.align(text) }
    }

    fn align(&self, text: String) -> String {
        if self.left {
            let missing = self.width.saturating_sub(text.chars().count());
            text + &" ".repeat(missing)
        } else {
            pad_start(text, " ", self.width)
        }
    }
}

fn pad_start(text: String, filler: &str, width: usize) -> String {
    filler.repeat(width.saturating_sub(text.chars().count())) + &text
}

fn is_printable(character: char) -> bool {
    static PRINTABLE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"[\pL\pM\pN\pP\pS]").expect("the pattern is a valid constant")
    });
    PRINTABLE.is_match(character.encode_utf8(&mut [0; 4]))
}
