//! The JSON that commands print. Scripts rely on these shapes: within one format version, fields are
//! only ever added.

pub mod apply;
mod object;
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

use self::object::{Object, object, written};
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

impl Subject {
    fn fields(&self) -> Object {
        object().with("factory", &self.factory).with("stack", &self.stack)
    }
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
    let first = problems.first().map(|problem| &problem.diagnostic);
    let fields = object()
        .with("command", command)
        .with("code", first.map(|diagnostic| diagnostic.code))
        .with("message", first.map(|diagnostic| &diagnostic.message))
        // The files that were changed before the failure. No command leaves any.
        .with("files", [(); 0]);
    result("command-error", fields, problems)
}

pub fn version(program: &str, factory: Option<&Factory>, warnings: &[Problem]) -> String {
    let fields = object().with("gabion-version", program).with("factory", factory);
    result("factory-version", fields, warnings)
}

pub fn init(paths: &[String]) -> String {
    let files = paths.iter().map(|path| file(path, "created"));
    result("init-result", object().with_list("files", files), &[])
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
    result(kind, Joined { first: subject, then: fields }, problems)
}

/// The one line that a command answers with.
pub fn result(kind: &'static str, fields: impl Serialize, problems: &[Problem]) -> String {
    let diagnostics = problems.iter().map(|it| diagnostic(it.address.as_ref(), &it.diagnostic));
    line(kind, Joined { first: fields, then: object().with_list("diagnostics", diagnostics) })
}

fn line(kind: &'static str, fields: impl Serialize) -> String {
    let first = object().with("kind", kind).with("format-version", FORMAT_VERSION);
    terminal_safe(written(Joined { first, then: fields }).get()) + "\n"
}

/// The members of two objects, as one.
#[derive(Serialize)]
struct Joined<A, B> {
    #[serde(flatten)]
    first: A,
    #[serde(flatten)]
    then: B,
}

fn file(path: &str, action: &str) -> Object {
    object().with("path", path).with("action", action)
}

fn binding(Binding { library, alias, kind }: &Binding) -> Object {
    object().with("library-path", library).with("alias", alias).with("export", kind)
}

fn diagnostic(address: Option<&Address>, diagnostic: &Diagnostic) -> Object {
    let severity = match diagnostic.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
    };
    let file = diagnostic.file.as_deref();
    let related = diagnostic.related.iter().map(|related| {
        object()
            .with("message", &related.message)
            .with("path", related.file.name())
            .with("span", span(&related.file, related.span))
    });
    object()
        .with("code", diagnostic.code)
        .with("severity", severity)
        .with("message", &diagnostic.message)
        .with_some("address", address)
        .with_some("hint", diagnostic.hint.as_ref())
        .with_some("path", file.map(SourceFile::name))
        .with_some("span", file.zip(diagnostic.span).map(|(file, place)| span(file, place)))
        .with_some("label", diagnostic.label.as_ref())
        .with_some("related", Some(related.collect::<Vec<_>>()).filter(|it| !it.is_empty()))
}

fn span(file: &SourceFile, span: Span) -> Object {
    let position = |offset| {
        let (line, column) = file.line_column(offset);
        object().with("line", line).with("column", column).with("offset", offset)
    };
    object().with("start", position(span.start)).with("end", position(span.end))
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
