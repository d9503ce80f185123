//! Adds a version to a stack file's pin, and keeps the rest of the file as it was written.

use std::path::Path;
use std::sync::Arc;

use gabion_driver::{Error, Result};
use gabion_lang::format::format;
use gabion_lang::source::SourceFile;
use gabion_lang::stack::Stack;
use gabion_lang::syntax;
use gabion_lang::syntax::ast::Expr;
use gabion_lang::value::Value;

use crate::formatting;
use crate::project::Project;

pub struct Pinned {
    /// From the root.
    pub file: String,
    pub version: String,
    pub content_revision: String,
    pub was_there: bool,
}

impl Project {
    /// Pins this factory, but for what `version` and `content_revision` override.
    pub fn pin(
        &self,
        named: Option<&Path>,
        version: Option<String>,
        content_revision: Option<String>,
    ) -> Result<Pinned> {
        let (version, content_revision) = match (version, content_revision) {
            (Some(version), Some(revision)) => (version, revision),
            (version, revision) => {
                let own = self.driver.engine_alone(self.driver.own_name())?.factory().clone();
                (version.unwrap_or(own.version), revision.unwrap_or(own.content_revision))
            }
        };
        // The store is not looked at: the pin may be what gives the factory its name.
        let path = self.find_stack(named)?;
        let stack = self.driver.written_stack(&path)?;
        let source = stack.file.clone();

        let mut listed = stack.pin.iter().flat_map(|pin| &pin.supported_versions);
        let mut edited = source.clone();
        if !listed.any(|it| it.version == version && it.content_revision == content_revision) {
            let [version, revision] =
                [&version, &content_revision].map(|text| Value::from(text.as_str()));
            edited = insert(
                &edited,
                "supported-versions",
                &format!("{{ version: {version}, content-revision: {revision} }}"),
                true,
            )?;
        }
        if let Some(own) = self.driver.library_path()
            && stack.pin.is_none_or(|pin| pin.library_path.is_none())
        {
            edited = insert(&edited, "library-path", &Value::from(own).to_string(), false)?;
        }
        let was_there = edited.text() == source.text();
        if !was_there {
            Stack::read(&edited)?;
            let was_canonical = format(&source)? == source.text();
            let text = if was_canonical { format(&edited)? } else { edited.text().to_owned() };
            formatting::rewrite(self.root(), path.as_ref(), &text)?;
        }
        Ok(Pinned { file: source.name().to_owned(), version, content_revision, was_there })
    }
}

/// Puts `text` at `stack.factory.pin.KEY`, as the value or as an item of it, and makes what is missing.
fn insert(
    source: &Arc<SourceFile>,
    key: &str,
    text: &str,
    as_item: bool,
) -> Result<Arc<SourceFile>> {
    let tree = syntax::parse(source).into_result()?;
    let (mut keys, mut pairs) = (&["stack", "factory", "pin", key][..], &tree.pairs[..]);
    let mut parent: Option<&Expr> = None;
    while let [next, rest @ ..] = keys
        && let Some(pair) =
            pairs.iter().find(|pair| pair.key().is_some_and(|key| *key.name == **next))
    {
        (keys, parent, pairs) =
            (rest, Some(&pair.value), pair.value.as_object().unwrap_or_default());
    }
    let is_literal = |it: &&Expr| {
        if keys.is_empty() { it.as_list().is_some() } else { it.as_object().is_some() }
    };
    let parent = parent.filter(is_literal).ok_or_else(|| {
        Error::new(
            "gabion.stack.pin",
            format!("the pin in {} is not written out, so it cannot be edited", source.name()),
        )
        .with_hint(format!("add this to `{key}` by hand: {text}"))
    })?;

    let mut addition =
        if as_item && !keys.is_empty() { format!("[\n{text},\n]") } else { text.to_owned() };
    for (position, key) in keys.iter().enumerate().rev() {
        addition = if position == 0 {
            format!("{key}: {addition}")
        } else {
            format!("{{\n{key}: {addition}\n}}")
        };
    }
    // First in its list or object, it needs to know nothing of the commas and comments after it.
    let (before, after) = source.text().split_at(parent.span().start as usize + 1);
    Ok(SourceFile::new(source.name(), format!("{before}\n{addition},{after}")).as_private())
}
