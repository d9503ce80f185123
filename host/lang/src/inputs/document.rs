//! A JSON or YAML file of input values.

use gabion_select::{Syntax, Value as Parsed};

use crate::diagnostic::Diagnostic;
use crate::value::{Map, Value, json};

/// One argument of `--inputs`.
#[derive(Clone)]
pub struct Document {
    /// Its extension chooses the syntax; with any other, the content does.
    pub name: String,
    /// For a `.k` file, the JSON that it evaluates to.
    pub bytes: Vec<u8>,
}

impl Document {
    /// The parser's own words can quote the text, so with `has_secrets` only the place is given.
    pub(super) fn values(&self, has_secrets: bool) -> Result<Map, Diagnostic> {
        let refuse = |reason: &str| {
            let message = format!("cannot take inputs from {}: {reason}", self.name);
            Diagnostic::error("gabion.inputs.file", message)
        };
        let extension = self.name.rsplit_once('.').map(|(_, it)| it.to_ascii_lowercase());
        let syntax = match extension.as_deref() {
            Some("json" | "k") => Syntax::Json,
            Some("yaml" | "yml") => Syntax::Yaml,
            Some("ub") => {
                return Err(refuse("`--inputs` reads JSON, YAML and KCL")
                    .with_hint("a stack file is named with `-c`"));
            }
            _ => Syntax::Detect,
        };
        let parsed = gabion_select::decode(&self.bytes)
            .and_then(|text| gabion_select::parse(&text, syntax))
            .map_err(|error| match error.position().filter(|_| has_secrets) {
                Some(at) => {
                    refuse(&format!("it is malformed at line {}, column {}", at.line, at.column))
                        .with_hint("the text is not quoted here, because some inputs are sensitive")
                }
                None => refuse(&error.to_string()),
            })?;
        let value =
            convert(&parsed).ok_or_else(|| refuse("it holds a number that is too large"))?;
        value.as_map().cloned().ok_or_else(|| {
            refuse(&format!("it holds {}", value.kind_phrase()))
                .with_hint("write one document: an object with a key for each input")
        })
    }
}

/// The parser has bounded the depth.
fn convert(parsed: &Parsed) -> Option<Value> {
    Some(match parsed {
        Parsed::Null => Value::NULL,
        Parsed::Bool(truth) => (*truth).into(),
        Parsed::Number(number) => json::parse(number.as_str()).ok()?,
        Parsed::String(text) => text.as_str().into(),
        Parsed::List(items) => items.iter().map(convert).collect::<Option<Vec<_>>>()?.into(),
        Parsed::Object(members) => (members.iter())
            .map(|(key, member)| Some((key.into(), convert(member)?)))
            .collect::<Option<Map>>()?
            .into(),
    })
}
