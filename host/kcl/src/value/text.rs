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
                    let quote = if matches!(value, Self::Str(_)) { "'" } else { "" };
                    write!(f, "{}'{key}': {quote}{value}{quote}", separator(index))?;
                }
                f.write_str("}")
            }
            Self::Function(_) | Self::Schema(_) => f.write_str("function"),
        }
    }
}

fn separator(index: usize) -> &'static str {
    if index == 0 { "" } else { ", " }
}
