//! The form of a reference: `asset.name`, then at most one `['entry']`, then at most one attribute.

use strum::{Display, EnumIter, EnumString, VariantNames};

use super::Asset;
use crate::diagnostic::Diagnostic;
use crate::shape::Reader;
use crate::source::Span;
use crate::syntax::ast::{Step, StepKind};

#[derive(Clone, Copy, Display, EnumString, EnumIter, VariantNames)]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum Attribute {
    Path,
    Content,
    ContentSha256,
    Mode,
}

/// What the steps after an asset's name choose.
#[derive(Default)]
pub(crate) struct Selection<'a> {
    entry: Option<(&'a str, Span)>,
    pub attribute: Option<Attribute>,
}

impl<'a> Selection<'a> {
    pub fn read(steps: &'a [Step]) -> Result<Selection<'a>, (Span, Diagnostic)> {
        let mut selection = Selection::default();
        for step in steps {
            selection.take(step).map_err(|fault| (step.span, fault))?;
        }
        Ok(selection)
    }

    /// The entry's path, which is empty for the asset itself.
    pub fn path(&self) -> &'a str {
        self.entry.map_or("", |(path, _)| path)
    }

    pub fn check_entry(&self, reader: &mut Reader, asset: &Asset) {
        let Some((path, span)) = self.entry.filter(|(path, _)| asset.entry(path).is_none()) else {
            return;
        };
        let fault = asset.no_such_entry(path);
        if asset.entry("").is_some_and(|top| top.bytes().is_some()) {
            reader.report(span, fault.with_hint("it is a file, and only a directory has entries"));
        } else {
            reader.unknown(span, fault, path, asset.beneath("").map(|(path, _)| path));
        }
    }

    fn take(&mut self, step: &'a Step) -> Result<(), Diagnostic> {
        if let Some(attribute) = self.attribute {
            let message = format!("nothing can follow an asset's `{attribute}`");
            return Err(misuse(message, "a reference is `asset.name['entry'].attribute`"));
        }
        match &step.kind {
            StepKind::OptionalField(_) => {
                return Err(misuse("an asset is never null, so it takes no `?.`", "write `.`"));
            }
            StepKind::Splat => {
                return Err(misuse("an asset is not a list", "name one entry, as in `['a/b']`"));
            }
            StepKind::Index(_) if self.entry.is_some() => {
                let hint = "write the whole path at once, as in `['a/b']`";
                return Err(misuse("a reference can choose only one entry of an asset", hint));
            }
            StepKind::Index(index) => {
                let path = index.as_string().ok_or_else(|| {
                    let hint = "to choose at run time, put the candidates in an object in `locals`";
                    misuse("an asset's entry must be named by a string literal", hint)
                })?;
                let is_odd = |part| matches!(part, "" | "." | "..");
                if path.contains('\\') || path.split('/').any(is_odd) {
                    let message = "an entry's path can have no `\\` and no empty, `.` or `..` part";
                    return Err(misuse(message, "write it from the asset's top, as in `['a/b']`"));
                }
                self.entry = Some((path, index.span()));
            }
            StepKind::Field(name) => {
                self.attribute = Some(name.parse().map_err(|_| {
                    let hint = format!(
                        "it has `path`, `content`, `content-sha256` and `mode`; for an entry, write `['{name}']`"
                    );
                    misuse(format!("an asset has no attribute `{name}`"), hint)
                        .suggesting(name, Attribute::VARIANTS)
                })?);
            }
        }
        Ok(())
    }
}

fn misuse(message: impl Into<String>, hint: impl Into<String>) -> Diagnostic {
    Diagnostic::error("gabion.asset.reference", message).with_hint(hint)
}
