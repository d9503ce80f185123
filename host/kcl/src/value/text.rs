//! A value as `str()`, `print` and `${…}` write it.

use std::fmt;

use itertools::Itertools;

use super::Value;

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Undefined => f.write_str("Undefined"),
            Self::None => f.write_str("None"),
            Self::Bool(truth) => f.write_str(if *truth { "True" } else { "False" }),
            Self::Int(number) => write!(f, "{number}"),
            Self::Float(number) if number.is_finite() && number.fract() != 0.0 => {
                write!(f, "{number}")
            }
            Self::Float(number) => write!(f, "{number}.0"),
            Self::Unit(unit) => write!(f, "{}{}", unit.count, unit.suffix),
            Self::Str(text) => f.write_str(text),
            Self::List(list) => write!(f, "[{}]", list.iter().format(", ")),
            Self::Dict(dict) => {
                let members = dict.iter().format_with(", ", |(key, value), add| match value {
                    Self::Str(text) => add(&format_args!("{}: {}", Quoted(key), Quoted(text))),
                    _ => add(&format_args!("{}: {value}", Quoted(key))),
                });
                write!(f, "{{{members}}}")
            }
            Self::Function(_) | Self::Schema(_) => f.write_str("function"),
        }
    }
}

struct Quoted<'a>(&'a str);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.0.contains('"'), self.0.contains('\'')) {
            (true, true) => write!(f, "\"{}\"", self.0.replace('"', "\\\"")),
            (true, false) => write!(f, "\"{}\"", self.0),
            (false, _) => write!(f, "'{}'", self.0),
        }
    }
}
