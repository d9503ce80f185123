//! The five kinds of `.ub` file, and the way from bytes to text.

use std::sync::Arc;

use crate::Category;
use crate::diagnostic::Diagnostic;
use crate::source::{SourceFile, Span};
use crate::syntax::{self, ast::Pair, check_size};

pub const FACTORY_FILE: &str = "factory.ub";

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum SourceKind {
    Factory,
    Library,
    Stack,
    Project,
    #[strum(serialize = "project-lock")]
    Lock,
}

impl SourceKind {
    pub fn as_str(self) -> &'static str {
        self.into()
    }

    /// The kind that the last component of `path` is reserved for.
    pub(crate) fn reserving(path: &str) -> Option<SourceKind> {
        match path.rsplit('/').next()? {
            FACTORY_FILE => Some(SourceKind::Factory),
            "project.ub" => Some(SourceKind::Project),
            "project-lock.ub" => Some(SourceKind::Lock),
            _ => None,
        }
    }

    pub(crate) fn is_factory(file: &SourceFile) -> bool {
        SourceKind::reserving(file.name()) == Some(SourceKind::Factory)
    }

    /// The kind of a file whose name is not reserved.
    pub(crate) fn declared_by(pairs: &[Pair]) -> SourceKind {
        let is_stack = pairs.iter().filter_map(Pair::key).any(|key| &*key.name == "stack");
        if is_stack { SourceKind::Stack } else { SourceKind::Library }
    }
}

/// It looks at words and not at a tree, since the files that draw errors are those that do not parse.
fn may_be_stack(name: &str, text: &str) -> bool {
    let starts_export = |line: &str| {
        let after_name = line.split_once(':').map(|(_, rest)| syntax::first_word(rest));
        after_name.is_some_and(|word| word.parse::<Category>().is_ok()) && line.contains('{')
    };
    match syntax::first_word(text) {
        "stack" => true,
        _ if SourceKind::reserving(name).is_some() => false,
        // Under another `.ub` name, `factory` is a stack's block that has lost its surroundings.
        "factory" | "project" | "project-lock" => name.ends_with(".ub"),
        _ => !text.lines().any(starts_export),
    }
}

impl SourceFile {
    /// Reads UTF-8, with or without a byte-order mark, or UTF-16 with one.
    pub fn decode(
        name: impl Into<String>,
        bytes: impl AsRef<[u8]>,
    ) -> Result<Arc<SourceFile>, Diagnostic> {
        let (name, bytes) = (name.into(), bytes.as_ref());
        check_size(&name, bytes.len())?;
        let refuse = |cause: &str| {
            let message = format!("{name} is not valid UTF-8 or UTF-16 text{cause}");
            Diagnostic::error("gabion.source.encoding", message)
        };
        if let [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] = bytes {
            let text =
                gabion_select::decode(bytes).map_err(|error| refuse(&format!(": {error}")))?;
            return Ok(SourceFile::of_any_kind(name, text.into()));
        }
        let bytes = bytes.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(bytes);
        let text = str::from_utf8(bytes).map_err(|error| {
            let readable = String::from_utf8_lossy(&bytes[..=error.valid_up_to()]);
            let span = Span::from(error.valid_up_to()..readable.len());
            refuse("")
                .at(&SourceFile::of_any_kind(name.clone(), readable.into()), span)
                .with_hint("save the file as UTF-8")
        })?;
        Ok(SourceFile::of_any_kind(name, text.into()))
    }

    /// A `.ub` file, which is [private](Self::is_private) unless it is plainly no stack file.
    fn of_any_kind(name: String, text: String) -> Arc<SourceFile> {
        let is_private = may_be_stack(&name, &text);
        SourceFile::with_privacy(name, text, is_private)
    }
}
