//! From values to the documents of `gabion_select`.

use gabion_select::Value as Node;

use super::Value;
use crate::error::{Fault, Result};

/// What a document leaves out, besides Undefined, functions and schemas, and how it orders keys.
#[derive(Clone, Copy, Default)]
pub(crate) struct Export {
    pub sort_keys: bool,
    pub ignore_private: bool,
    pub ignore_none: bool,
}

impl Value {
    /// The value as a program's result has it.
    pub fn to_document(&self) -> Result<Node> {
        self.export(Export { ignore_private: true, ..Export::default() })
    }

    pub fn export(&self, options: Export) -> Result<Node> {
        let is_kept = |value: &Self| match value {
            Self::Undefined | Self::Function(_) | Self::Schema(_) => false,
            Self::None => !options.ignore_none,
            _ => true,
        };
        let number = |text: String| {
            text.parse().map(Node::Number).map_err(|error| Fault::evaluation(format!("{error}")))
        };
        match self {
            Self::Bool(truth) => Ok(Node::Bool(*truth)),
            Self::Int(integer) => Ok(Node::Number((*integer).into())),
            Self::Float(float) if float.is_finite() => number(float_text(*float)),
            Self::Unit(unit) => number(float_text(unit.amount())),
            Self::Str(text) => Ok(Node::String(String::from(&**text))),
            Self::List(list) => {
                let mut items = Vec::with_capacity(list.len());
                for item in list.iter().filter(|item| is_kept(item)) {
                    items.push(item.export(options)?);
                }
                Ok(Node::List(items))
            }
            Self::Dict(dict) => {
                let is_hidden = |key: &str| options.ignore_private && key.starts_with('_');
                let mut members = Vec::with_capacity(dict.len());
                for (key, value) in dict.iter().filter(|(key, it)| is_kept(it) && !is_hidden(key)) {
                    members.push((String::from(&**key), value.export(options)?));
                }
                if options.sort_keys {
                    members.sort_by(|(a, _), (b, _)| a.cmp(b));
                }
                Ok(Node::Object(members.into_iter().collect()))
            }
            Self::Undefined | Self::None | Self::Float(_) | Self::Function(_) | Self::Schema(_) => {
                Ok(Node::Null)
            }
        }
    }
}

/// The shortest text that reads back as the same float, and never as an integer.
fn float_text(number: f64) -> String {
    if number == 0.0 || (1e-5..1e16).contains(&number.abs()) {
        return Value::Float(number).to_string();
    }
    let text = format!("{number:e}");
    if number.abs() < 1.0 { text } else { text.replace('e', "e+") }
}
