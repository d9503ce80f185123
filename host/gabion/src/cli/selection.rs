//! `-S` and the formats that print a bare value.

use std::borrow::Cow;

use clap::builder::{EnumValueParser, PossibleValuesParser, TypedValueParser};
use clap::{ArgMatches, Args, ValueEnum};
use gabion_select::{ErrorKind, Syntax, Value};

use super::flags::{Format, UNOBIN_FORMAT};
use super::session::Session;
use crate::project::{Error, Result};
use crate::render::json::{self, MASK};
use crate::render::text::replace_unsafe;

pub(super) const NO_SUCH_FIELD: &str = "gabion.select.no-such-field";

/// The flags of the commands that print a document.
#[derive(Args)]
pub(super) struct DocumentFlags {
    /// Print only the value at PATH, such as a.0.b or a["x.y"]; may be repeated
    #[arg(short = 'S', long = "select", value_name = "PATH")]
    pub selectors: Vec<String>,

    /// How to print the result
    #[arg(long, default_value = "json", value_parser = format_parser())]
    pub format: gabion_select::Format,
}

fn format_parser() -> impl TypedValueParser<Value = gabion_select::Format> {
    PossibleValuesParser::new(gabion_select::Format::ALL.iter().map(|format| format.name()))
        .try_map(|name| name.parse::<gabion_select::Format>())
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum View {
    Text,
    Json,
    Yaml,
    Raw,
    #[value(hide = true)]
    Unobin,
}

/// The flags of the commands that print recorded values.
#[derive(Args)]
pub(super) struct ViewFlags {
    /// Print only the value at PATH, such as a.0.b or a["x.y"]; may be repeated
    #[arg(short = 'S', long = "select", value_name = "PATH")]
    selectors: Vec<String>,

    /// How to print the result; with -S, text means json
    #[arg(long, default_value = "text", value_parser = view_parser())]
    format: View,

    /// Print sensitive values too
    #[arg(long)]
    pub reveal: bool,
}

fn view_parser() -> impl TypedValueParser<Value = View> {
    EnumValueParser::<View>::new()
        .try_map(|view| if view == View::Unobin { Err(UNOBIN_FORMAT) } else { Ok(view) })
}

/// The session's format, if the command has [`ViewFlags`]. Where a bare value is expected, an error
/// must not take its place on standard output.
pub(super) fn session_format(matches: &ArgMatches) -> Option<Format> {
    let view: View = *matches.try_get_one("format").ok()??;
    let is_envelope = view == View::Json && !matches.contains_id("selectors");
    Some(if is_envelope { Format::Json } else { Format::Text })
}

impl ViewFlags {
    /// Prints the whole result, or what was selected from its JSON, or from the member `field` of that.
    pub(super) fn answer(
        &self,
        session: &Session,
        field: Option<&str>,
        text: impl FnOnce() -> String,
        json: impl FnOnce() -> String,
    ) -> Result<()> {
        let format = match self.format {
            View::Yaml => gabion_select::Format::Yaml,
            View::Raw => gabion_select::Format::Raw,
            _ if self.selectors.is_empty() => {
                session.answer(text, json);
                return Ok(());
            }
            _ => gabion_select::Format::Json,
        };
        let document = gabion_select::select(&json(), Syntax::Json, field.as_slice())?;
        let is_masked =
            |value: &Value| !self.reveal && matches!(value, Value::String(text) if text == MASK);
        let masked = || {
            Error::new("gabion.select.sensitive", "the value is sensitive")
                .with_hint("`--reveal` prints it")
        };
        let selected = document.select(&self.selectors).map_err(|error| {
            let ends_at_mask = error.reached().is_some_and(|path| {
                is_masked(&document) || document.select(&[path]).is_ok_and(|it| is_masked(&it))
            });
            if ends_at_mask { masked() } else { error.into() }
        })?;
        if format == gabion_select::Format::Raw && is_masked(&selected) {
            return Err(masked());
        }
        print(session, &selected, format)
    }
}

pub(super) fn print(session: &Session, value: &Value, format: gabion_select::Format) -> Result<()> {
    print_rendered(session, &value.render(format)?, format);
    Ok(())
}

/// A pipe gets the exact bytes, and a terminal nothing that it would act on.
pub(super) fn print_rendered(session: &Session, text: &str, format: gabion_select::Format) {
    let terminal = &session.terminal;
    match format {
        _ if !terminal.results_are_seen() => terminal.print(text),
        gabion_select::Format::Json => terminal.print(&json::terminal_safe(text)),
        _ => terminal.print(&terminal_safe(text)),
    }
}

pub(super) fn terminal_safe(text: &str) -> Cow<'_, str> {
    replace_unsafe(text, |character| match character {
        '\n' | '\t' => character.to_string(),
        _ => character.escape_default().to_string(),
    })
}

impl From<gabion_select::Error> for Error {
    fn from(error: gabion_select::Error) -> Self {
        let code = match error.kind() {
            ErrorKind::NoSuchField => NO_SUCH_FIELD,
            ErrorKind::MalformedSelector => "gabion.select.malformed",
            ErrorKind::NotScalar => "gabion.select.not-scalar",
            _ => "gabion.select.unreadable",
        };
        Self::new(code, error.to_string())
    }
}
