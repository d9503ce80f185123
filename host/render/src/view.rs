//! A recorded value as text, as JSON, or as the part of it that was selected.

use gabion_lang::diagnostic::Diagnostic;
use gabion_select::{ErrorKind, Format, Syntax, Value};
use serde::{Deserialize, Serialize};

use super::json::MASK;

pub const NO_SUCH_FIELD: &str = "gabion.select.no-such-field";

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Form {
    Text,
    #[default]
    Json,
    Yaml,
    Raw,
}

#[derive(Clone, Copy)]
pub struct View<'a> {
    pub form: Form,
    pub selectors: &'a [String],
    pub reveal: bool,
}

impl View<'_> {
    /// The format of the bare value that is shown, unless the command's whole result is.
    pub fn bare_format(&self) -> Option<Format> {
        match self.form {
            Form::Yaml => Some(Format::Yaml),
            Form::Raw => Some(Format::Raw),
            Form::Text | Form::Json => (!self.selectors.is_empty()).then_some(Format::Json),
        }
    }

    /// The whole result, or what is selected from its JSON, or from the member `field` of that.
    pub fn render(
        &self,
        field: Option<&str>,
        text: impl FnOnce() -> String,
        json: impl FnOnce() -> String,
    ) -> Result<String, Diagnostic> {
        let Some(format) = self.bare_format() else {
            return Ok(if self.form == Form::Text { text() } else { json() });
        };
        let document =
            gabion_select::select(&json(), Syntax::Json, field.as_slice()).map_err(fault)?;
        let is_masked =
            |value: &Value| !self.reveal && matches!(value, Value::String(text) if text == MASK);
        let masked = || {
            Diagnostic::error("gabion.select.sensitive", "the value is sensitive")
                .with_hint("`--reveal` prints it")
        };
        let selected = document.select(self.selectors).map_err(|error| {
            let ends_at_mask = error.reached().is_some_and(|path| {
                is_masked(&document) || document.select(&[path]).is_ok_and(|it| is_masked(&it))
            });
            if ends_at_mask { masked() } else { fault(error) }
        })?;
        if format == Format::Raw && is_masked(&selected) {
            return Err(masked());
        }
        selected.render(format).map_err(fault)
    }
}

pub fn fault(error: gabion_select::Error) -> Diagnostic {
    let code = match error.kind() {
        ErrorKind::NoSuchField => NO_SUCH_FIELD,
        ErrorKind::MalformedSelector => "gabion.select.malformed",
        ErrorKind::NotScalar => "gabion.select.not-scalar",
        _ => "gabion.select.unreadable",
    };
    Diagnostic::error(code, error.to_string())
}
