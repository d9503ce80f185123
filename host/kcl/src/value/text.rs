//! A value as `str()`, `print` and `${…}` write it.

use std::fmt;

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
            Self::List(list) => {
                f.write_str("[")?;
                for (index, item) in list.iter().enumerate() {
                    write!(f, "{}{item}", separator(index))?;
                }
                f.write_str("]")
            }
            Self::Dict(dict) => {
                f.write_str("{")?;
                for (index, (key, value)) in dict.iter().enumerate() {
                    write!(f, "{}{}: ", separator(index), Quoted(key))?;
                    match value {
                        Self::Str(text) => Quoted(text).fmt(f)?,
                        _ => value.fmt(f)?,
                    }
                }
                f.write_str("}")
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

fn separator(index: usize) -> &'static str {
    if index == 0 { "" } else { ", " }
}
