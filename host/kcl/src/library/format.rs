//! `"…".format(…)`: Python's mini-language, as far as KCL has it.

use crate::error::{Fault, Result};
use crate::value::{Call, Text, Value};

/// Rust's own formatting takes no more.
const MAX_PRECISION: usize = 60_000;

pub(super) fn format(call: &Call) -> Result<Value> {
    let (mut out, mut rest, mut automatic) = (Text::default(), call.text, 0..);
    while let Some(at) = rest.find(['{', '}']) {
        out.add(&rest[..at])?;
        let (brace, after) = rest[at..].split_at(1);
        if let Some(after) = after.strip_prefix(brace) {
            out.add(brace)?;
            rest = after;
            continue;
        }
        let field;
        (field, rest) = after.split_once('}').filter(|_| brace == "{").ok_or_else(|| {
            call.fail(format!("finds a lone `{brace}`"))
                .hint("write a brace twice to keep it as text")
        })?;
        let (path, spec) = field.split_once(':').unwrap_or((field, ""));
        let path = path.split_once('!').map_or(path, |it| it.0);
        let value = look_up(call, path, &mut automatic)
            .ok_or_else(|| call.fail(format!("has no argument for `{{{field}}}`")))?;
        call.walk(value)?;
        let invalid = || call.fail(format!("cannot write {} as `{{:{spec}}}`", value.type_name()));
        Spec::parse(spec).ok_or_else(invalid)?.write(&mut out, value, invalid)?;
    }
    out.add(rest).map(|()| out.0.into())
}

/// Follows a field such as `0`, `name.key` or `[1]`.
fn look_up<'a>(
    call: &'a Call,
    path: &str,
    automatic: &mut impl Iterator<Item = usize>,
) -> Option<&'a Value> {
    let name_end = |text: &str| text.find(['.', '[']).unwrap_or(text.len());
    let (name, mut rest) = path.split_at(name_end(path));
    let mut value = match name.parse::<usize>() {
        Ok(index) => call.arguments.positional.get(index)?,
        Err(_) if name.is_empty() => call.arguments.positional.get(automatic.next()?)?,
        Err(_) => call.arguments.keyword(name)?,
    };
    while !rest.is_empty() {
        let key;
        (key, rest) = match rest.strip_prefix('.') {
            Some(after) => after.split_at(name_end(after)),
            None => rest.strip_prefix('[')?.split_once(']')?,
        };
        value = match value {
            Value::Dict(dict) => dict.get(key)?,
            Value::List(list) => list.get(key.parse::<usize>().ok()?)?,
            _ => return None,
        };
    }
    Some(value)
}

#[derive(Default)]
struct Spec {
    fill: Option<char>,
    align: Option<char>,
    sign: Option<char>,
    has_prefix: bool,
    width: usize,
    grouping: Option<char>,
    precision: Option<usize>,
    style: Option<char>,
}

fn take(rest: &mut &str, choices: &str) -> Option<char> {
    let character = rest.chars().next().filter(|it| choices.contains(*it))?;
    *rest = &rest[character.len_utf8()..];
    Some(character)
}

fn take_number(rest: &mut &str) -> Option<usize> {
    let digits;
    (digits, *rest) =
        rest.split_at(rest.find(|it: char| !it.is_ascii_digit()).unwrap_or(rest.len()));
    (!digits.is_empty()).then(|| digits.parse().unwrap_or(usize::MAX))
}

impl Spec {
    fn parse(mut rest: &str) -> Option<Self> {
        const ALIGNMENTS: &str = "<>^=";
        let (mut spec, mut characters) = (Self::default(), rest.chars());
        if let Some(fill) = characters.next()
            && characters.as_str().starts_with(|it| ALIGNMENTS.contains(it))
        {
            (spec.fill, rest) = (Some(fill), characters.as_str());
        }
        spec.align = take(&mut rest, ALIGNMENTS);
        spec.sign = take(&mut rest, "+- ");
        spec.has_prefix = take(&mut rest, "#").is_some();
        if take(&mut rest, "0").is_some() && spec.fill.is_none() {
            (spec.fill, spec.align) = (Some('0'), spec.align.or(Some('=')));
        }
        spec.width = take_number(&mut rest).unwrap_or(0);
        spec.grouping = take(&mut rest, ",_");
        if take(&mut rest, ".").is_some() {
            spec.precision = Some(take_number(&mut rest).filter(|it| *it <= MAX_PRECISION)?);
        }
        spec.style = take(&mut rest, "sbcdoxXneEfFgG%");
        rest.is_empty().then_some(spec)
    }

    fn write(&self, out: &mut Text, value: &Value, invalid: impl Fn() -> Fault) -> Result<()> {
        let (is_negative, digits) = match value {
            // KCL writes the sign and the separators of these twice.
            Value::Int(number)
                if self.style.is_some_and(|it| "fFeE%".contains(it))
                    && (*number < 0
                        || matches!(self.sign, Some('+' | ' '))
                        || self.grouping.is_some()) =>
            {
                return Err(invalid().hint("convert it with `float()` first"));
            }
            Value::Int(number) => (*number < 0, self.integer(number.unsigned_abs())),
            Value::Float(number) => {
                (number.is_sign_negative() && !number.is_nan(), self.float(number.abs()))
            }
            Value::Str(text)
                if matches!(self.style, None | Some('s'))
                    && self.sign.is_none()
                    && !self.has_prefix =>
            {
                let end = self.precision.and_then(|it| text.char_indices().nth(it));
                return self.pad(out, "", end.map_or(text, |(end, _)| &text[..end]), '<');
            }
            Value::Str(_) => return Err(invalid()),
            _ => return out.add(value),
        };
        let sign = match self.sign {
            _ if is_negative => "-",
            Some('+') => "+",
            Some(' ') => " ",
            _ => "",
        };
        self.pad(out, sign, &digits.ok_or_else(invalid)?, '>')
    }

    fn pad(&self, out: &mut Text, sign: &str, body: &str, default: char) -> Result<()> {
        let (fill, align) = (self.fill.unwrap_or(' '), self.align.unwrap_or(default));
        let room = self.width.saturating_sub(sign.len() + body.chars().count());
        let before = match align {
            '<' => 0,
            '^' => room / 2,
            _ => room,
        };
        let (outer, inner) = if align == '=' { (sign, "") } else { ("", sign) };
        out.add(outer)?;
        out.repeat(fill, before)?;
        out.add(format_args!("{inner}{body}"))?;
        out.repeat(fill, room - before)
    }

    fn integer(&self, number: u64) -> Option<String> {
        let (prefix, digits) = match self.style {
            None | Some('d' | 'n') => ("", number.to_string()),
            Some('b') => ("0b", format!("{number:b}")),
            Some('o') => ("0o", format!("{number:o}")),
            Some('x') => ("0x", format!("{number:x}")),
            Some('X') => ("0x", format!("{number:X}")),
            Some('f' | 'F' | 'e' | 'E' | '%') => return self.float(number as f64),
            _ => return None,
        };
        let digits = self.group(&digits, if prefix.is_empty() { 3 } else { 4 });
        Some(if self.has_prefix { format!("{prefix}{digits}") } else { digits })
    }

    fn float(&self, number: f64) -> Option<String> {
        let precision = self.precision.unwrap_or(6);
        let text = match self.style.map(|it| it.to_ascii_lowercase()) {
            Some('s' | 'b' | 'c' | 'd' | 'o' | 'x' | 'n') => return None,
            style if !number.is_finite() => {
                number.to_string().to_lowercase() + if style == Some('%') { "%" } else { "" }
            }
            Some('f') => format!("{number:.precision$}"),
            Some('%') => format!("{:.precision$}%", number * 100.0),
            Some('e') => two_digit_exponent(&format!("{number:.precision$e}"))?,
            Some(_) => general(number, precision.max(1))?,
            None if number == 0.0 || (1e-4..1e16).contains(&number) => {
                Value::Float(number).to_string()
            }
            None => two_digit_exponent(&format!("{number:e}"))?,
        };
        let is_fixed = matches!(self.style, None | Some('f' | 'F')) && !text.contains('e');
        if self.grouping.is_some() && !is_fixed {
            return None;
        }
        let (whole, rest) =
            text.split_at(text.find(|it: char| !it.is_ascii_digit()).unwrap_or(text.len()));
        let text = self.group(whole, 3) + rest;
        Some(if self.style.is_some_and(char::is_uppercase) { text.to_uppercase() } else { text })
    }

    fn group(&self, digits: &str, size: usize) -> String {
        let mut text = String::new();
        for (index, digit) in digits.char_indices() {
            text.extend(
                self.grouping.filter(|_| index > 0 && (digits.len() - index).is_multiple_of(size)),
            );
            text.push(digit);
        }
        text
    }
}

fn two_digit_exponent(text: &str) -> Option<String> {
    let (mantissa, exponent) = text.split_once('e')?;
    Some(format!("{mantissa}e{:+03}", exponent.parse::<i32>().ok()?))
}

/// The style `g`, with so many significant digits.
fn general(number: f64, digits: usize) -> Option<String> {
    let trim = |text: &str| {
        if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.') } else { text }
            .to_owned()
    };
    let scientific = format!("{number:.*e}", digits - 1);
    let (mantissa, exponent) = scientific.split_once('e')?;
    let exponent: i32 = exponent.parse().ok()?;
    Some(if (-4..digits as i32).contains(&exponent) {
        trim(&format!("{number:.*}", (digits as i32 - 1 - exponent) as usize))
    } else {
        format!("{}e{exponent:+03}", trim(mantissa))
    })
}
