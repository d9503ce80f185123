//! The JSON that commands print. Scripts rely on these shapes: within one format version, fields are
//! only ever added.

pub mod apply;
pub mod plan;
pub mod provider;
pub mod source;
pub mod state;
mod values;

use gabion_engine::Problem;
use gabion_lang::diagnostic::{Diagnostic, Severity};
use gabion_lang::source::{SourceFile, Span};
use gabion_lang::value::json::Plain;
use gabion_lang::value::{Data, Value};
use gabion_state::{Address, Binding, FactoryInfo};
use serde::{Serialize, Serializer};

use super::text::replace_unsafe;

const FORMAT_VERSION: u32 = 1;
/// What stands in place of a secret.
pub const MASK: &str = "<sensitive>";

/// The factory and the stack that a result is about.
#[derive(Serialize)]
pub struct Subject {
    pub factory: Factory,
    pub stack: String,
}

#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct Factory {
    name: String,
    version: Option<String>,
    content_revision: Option<String>,
    library_path: Option<String>,
}

impl Factory {
    /// `info` is `None` when neither the source nor any state was there to ask.
    pub fn new(name: &str, info: Option<&FactoryInfo>, library_path: Option<&str>) -> Self {
        Self {
            name: name.to_owned(),
            version: info.map(|info| info.version.clone()),
            content_revision: info.map(|info| info.content_revision.clone()),
            library_path: library_path.map(str::to_owned),
        }
    }
}

pub fn command_error(command: &str, problems: &[Problem]) -> String {
    #[derive(Serialize)]
    struct Fields<'a> {
        command: &'a str,
        code: Option<&'static str>,
        message: Option<&'a str>,
        /// The files that were changed before the failure. No command leaves any.
        files: [File<'a>; 0],
    }
    let first = problems.first().map(|problem| &problem.diagnostic);
    let fields = Fields {
        command,
        code: first.map(|diagnostic| diagnostic.code),
        message: first.map(|diagnostic| diagnostic.message.as_str()),
        files: [],
    };
    result("command-error", fields, problems)
}

pub fn version(program: &str, factory: Option<&Factory>, warnings: &[Problem]) -> String {
    #[derive(Serialize)]
    #[serde(rename_all = "kebab-case")]
    struct Fields<'a> {
        gabion_version: &'a str,
        factory: Option<&'a Factory>,
    }
    result("factory-version", Fields { gabion_version: program, factory }, warnings)
}

pub fn init(paths: &[String]) -> String {
    #[derive(Serialize)]
    struct Fields<'a> {
        files: Vec<File<'a>>,
    }
    let files = paths.iter().map(|path| File { path, action: "created" }).collect();
    result("init-result", Fields { files }, &[])
}

/// Escapes the unsafe characters that JSON lets stand. The document keeps its meaning, because they can
/// occur only inside its strings.
pub fn terminal_safe(document: &str) -> String {
    let spell = |character: char| match character {
        '\n' => "\n".to_owned(),
        _ => format!("\\u{:04x}", u32::from(character)),
    };
    replace_unsafe(document, spell).into_owned()
}

/// A result about one stack, whose own fields are few and plain.
pub fn about(
    kind: &'static str,
    subject: &Subject,
    fields: serde_json::Value,
    problems: &[Problem],
) -> String {
    #[derive(Serialize)]
    struct Fields<'a> {
        #[serde(flatten)]
        subject: &'a Subject,
        #[serde(flatten)]
        fields: serde_json::Value,
    }
    result(kind, Fields { subject, fields }, problems)
}

/// The one line that a command answers with.
pub fn result(kind: &'static str, fields: impl Serialize, problems: &[Problem]) -> String {
    #[derive(Serialize)]
    struct Fields<'a, T> {
        #[serde(flatten)]
        fields: T,
        diagnostics: Vec<DiagnosticJson<'a>>,
    }
    let diagnostics = problems
        .iter()
        .map(|problem| DiagnosticJson::new(problem.address.as_ref(), &problem.diagnostic))
        .collect();
    line(kind, Fields { fields, diagnostics })
}

fn line(kind: &'static str, fields: impl Serialize) -> String {
    #[derive(Serialize)]
    #[serde(rename_all = "kebab-case")]
    struct Line<T> {
        kind: &'static str,
        format_version: u32,
        #[serde(flatten)]
        fields: T,
    }
    let text = serde_json::to_string(&Line { kind, format_version: FORMAT_VERSION, fields })
        .expect("every key is a string, and `Masked` leaves nothing that JSON cannot hold");
    terminal_safe(&text) + "\n"
}

#[derive(Serialize)]
struct File<'a> {
    path: &'a str,
    action: &'static str,
}

#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
struct BindingJson<'a> {
    library_path: &'a str,
    alias: &'a str,
    export: &'a str,
}

impl<'a> From<&'a Binding> for BindingJson<'a> {
    fn from(binding: &'a Binding) -> Self {
        Self {
            library_path: binding.library.as_str(),
            alias: &binding.alias,
            export: &binding.kind,
        }
    }
}

#[derive(Serialize)]
struct DiagnosticJson<'a> {
    code: &'static str,
    severity: &'static str,
    message: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    address: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    hint: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    path: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    span: Option<SpanJson>,
    #[serde(skip_serializing_if = "Option::is_none")]
    label: Option<&'a str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    related: Vec<RelatedJson<'a>>,
}

#[derive(Serialize)]
struct RelatedJson<'a> {
    message: &'a str,
    path: &'a str,
    span: SpanJson,
}

#[derive(Serialize)]
struct SpanJson {
    start: Position,
    end: Position,
}

#[derive(Serialize)]
struct Position {
    line: usize,
    column: usize,
    offset: u32,
}

impl SpanJson {
    fn new(file: &SourceFile, span: Span) -> Self {
        let [start, end] = [span.start, span.end].map(|offset| {
            let (line, column) = file.line_column(offset);
            Position { line, column, offset }
        });
        Self { start, end }
    }
}

impl<'a> DiagnosticJson<'a> {
    fn new(address: Option<&Address>, diagnostic: &'a Diagnostic) -> Self {
        let span = diagnostic
            .file
            .as_ref()
            .zip(diagnostic.span)
            .map(|(file, span)| SpanJson::new(file, span));
        let related = diagnostic.related.iter().map(|related| RelatedJson {
            message: &related.message,
            path: related.file.name(),
            span: SpanJson::new(&related.file, related.span),
        });
        Self {
            code: diagnostic.code,
            severity: match diagnostic.severity {
                Severity::Error => "error",
                Severity::Warning => "warning",
            },
            message: &diagnostic.message,
            address: address.map(ToString::to_string),
            hint: diagnostic.hint.as_deref(),
            path: diagnostic.file.as_ref().map(|file| file.name()),
            span,
            label: diagnostic.label.as_deref(),
            related: related.collect(),
        }
    }
}

/// As [`Masked`] writes it.
pub fn masked(value: &Value) -> serde_json::Value {
    serde_json::to_value(Masked(value)).unwrap_or_default()
}

/// A value with `"<sensitive>"` in place of each secret, and null in place of each unknown.
struct Masked<'a>(&'a Value);

impl Serialize for Masked<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0.data() {
            _ if self.0.is_sensitive() => serializer.serialize_str(MASK),
            Data::Unknown(_) => serializer.serialize_unit(),
            Data::List(items) => serializer.collect_seq(items.iter().map(Masked)),
            Data::Map(members) => {
                serializer.collect_map(members.iter().map(|(key, member)| (key, Masked(member))))
            }
            _ => Plain(self.0).serialize(serializer),
        }
    }
}
