//! From a name to its declaration, and from that to its uses.

use std::collections::HashSet;

use gabion_lang::program::{Detail, FACTORY_FILE, Place, SourceKind};
use gabion_lang::source::Span;
use itertools::Itertools;

use crate::expected::Position;
use crate::sources::Editor;
use crate::tree::touches;
use crate::{hover, stack_names};

/// What a provider declares has no place.
pub fn definition(editor: &Editor, path: &str, offset: usize) -> Option<Place> {
    if let Some((_, definition)) = name_at(editor, path, offset) {
        return Some(definition);
    }
    let file = editor.file(path)?;
    let position = Position::new(editor, &file, offset);
    let word = position.context.word.clone();
    let library = || {
        let module = position.module.as_ref()?;
        let import = module.body.imports.iter().find(|it| touches(it.path_span, offset))?;
        let bodies = module.composites.get(&import.alias)?.exports.values().map(|it| &it.body);
        let first = bodies.min_by_key(|it| (it.file.name(), it.span))?;
        Some(Place { file: first.file.clone(), span: first.span })
    };
    // On the `local` of `local.name`.
    let after_root = || {
        let is_root =
            file.text()[word.end..].starts_with('.') && !file.text()[..word.start].ends_with('.');
        Some(name_at(editor, path, word.end + 1).filter(|_| is_root)?.1)
    };
    hover::written(&position).and_then(|it| it.definition).or_else(library).or_else(after_root)
}

/// The declaration is the first. Those of a composite's names are sought in all files under the root.
pub fn references(editor: &Editor, path: &str, offset: usize) -> Vec<Place> {
    let Some((_, definition)) = name_at(editor, path, offset) else { return Vec::new() };
    uses(editor, &definition, &searched_files(editor, &definition))
}

/// The name at a place, and the one that declares it.
pub(crate) fn name_at(editor: &Editor, path: &str, offset: usize) -> Option<(Span, Place)> {
    let analysis = editor.best_guess(path, Detail::Mentions);
    if analysis.kind == Some(SourceKind::Stack) {
        let mentions = stack_names::mentions(editor, &editor.file(path)?);
        return mentions.into_iter().find(|(span, _)| touches(*span, offset));
    }
    let mention = analysis.mention_at(path, offset.try_into().ok()?)?;
    Some((mention.place.span, mention.definition.clone()?))
}

/// Files which, with all that they import, hold every use of what `definition` declares.
pub(crate) fn searched_files(editor: &Editor, definition: &Place) -> Vec<String> {
    let own = definition.file.name();
    let analysis = editor.analysis(own, Detail::Mentions);
    let is_public = analysis.module_at(own, definition.span.start).is_some_and(|module| {
        let (inputs, outputs) = (module.body.inputs.iter(), module.body.outputs.iter());
        let mut public = inputs.map(|it| it.span).chain(outputs.map(|it| it.span));
        module.body.span == definition.span || public.contains(&definition.span)
    });
    let mut files = if is_public { editor.all_sources() } else { Vec::new() };
    // A factory covers the libraries that it imports.
    files.sort_by_key(|path| !path.ends_with(FACTORY_FILE));
    files.push(own.to_owned());
    let mut covered = HashSet::new();
    files.retain(|path| {
        let is_new = covered.insert(path.clone());
        let analysis = is_new.then(|| editor.analysis(path, Detail::Mentions));
        let modules = analysis.iter().flat_map(|it| &it.modules);
        covered.extend(modules.map(|it| it.body.file.name().to_owned()));
        is_new
    });
    files
}

pub(crate) fn uses(editor: &Editor, definition: &Place, files: &[String]) -> Vec<Place> {
    let mut places = Vec::new();
    for path in files {
        let analysis = editor.best_guess(path, Detail::Mentions);
        places.extend(analysis.references(definition).map(|it| it.place.clone()));
        if let Some(file) = editor.file(path).filter(|_| analysis.kind == Some(SourceKind::Stack)) {
            let mentions = stack_names::mentions(editor, &file).into_iter();
            let spans =
                mentions.filter(|(_, declared)| declared == definition).map(|(span, _)| span);
            places.extend(spans.map(|span| Place { file: file.clone(), span }));
        }
    }
    places.sort_by_cached_key(|it| (it != definition, it.file.name().to_owned(), it.span));
    places.dedup();
    places
}
