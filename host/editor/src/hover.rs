//! What there is to say about the name or the expression at a place.

use std::ops::Range;

use gabion_lang::program::{Detail, Mention};
use gabion_lang::source::Span;
use gabion_lang::syntax::context::{Frame, Opener, Spot};

use crate::candidate::{Candidate, Sort, about_kind, brief};
use crate::completion::candidates;
use crate::expected::{Position, Want};
use crate::scope::{Scope, declared};
use crate::sources::Editor;
use crate::vocabulary::{Form, Reach};

#[derive(Debug)]
pub struct Hover {
    pub span: Span,
    /// Source text, such as `path: string`.
    pub heading: String,
    /// Markdown, which may be empty. Providers write some of it, so it may hold anything.
    pub about: String,
}

pub fn hover(editor: &Editor, path: &str, offset: usize) -> Option<Hover> {
    let file = editor.file(path)?;
    let analysis = editor.best_guess(path, Detail::Mentions);
    let position = Position::new(editor, &file, offset);
    let (span, candidate) = match written(&position) {
        Some(candidate) => (position.context.word.clone().into(), candidate),
        None => {
            let mention = analysis.mention_at(path, offset.try_into().ok()?)?;
            (mention.place.span, mentioned(&position, mention)?)
        }
    };
    Some(Hover { span, heading: candidate.heading(), about: candidate.about })
}

/// The function whose parentheses hold a place.
#[derive(Debug)]
pub struct Call {
    /// Such as `@core.split(text: string, separator: string) -> list(string)`.
    pub heading: String,
    pub about: String,
    /// Where each is in the heading.
    pub parameters: Vec<Range<usize>>,
    /// The one that the place gives.
    pub active: usize,
}

pub fn call(editor: &Editor, path: &str, offset: usize) -> Option<Call> {
    let file = editor.file(path)?;
    let position = Position::new(editor, &file, offset);
    let is_call = |it: &&Frame<'_>| it.opener == Opener::Parenthesis && it.head.is_some();
    let frame = position.context.frames.iter().rfind(is_call)?;
    let (alias, name) = frame.head?.split_once('.')?;
    let functions = Scope::new(&position, Reach::Everything).members(alias).into_iter();
    let function =
        functions.filter(|it| it.sort == Sort::Function).find(|it| it.label == name)?.under(alias);
    let (heading, mut parameters, mut depth, mut start) = (function.heading(), Vec::new(), 0, 0);
    for (at, character) in heading.char_indices() {
        depth += i32::from(character == '(') - i32::from(character == ')');
        match (character, depth) {
            ('(', 1) if start == 0 => start = at + 1,
            (',', 1) => parameters.push(std::mem::replace(&mut start, at + 2)..at),
            (')', 0) => {
                parameters
                    .extend(Some(start..at).filter(|it| heading.get(it.clone()) != Some("…")));
                break;
            }
            _ => {}
        }
    }
    let active = frame.commas.min(parameters.len().saturating_sub(1));
    Some(Call { heading, about: function.about, parameters, active })
}

/// Of all that could stand at the place, the one that does.
pub(crate) fn written(position: &Position<'_>) -> Option<Candidate> {
    let word = &position.file.text()[position.context.word.clone()];
    let says_something = |it: &Candidate| !(it.detail.is_empty() && it.about.is_empty());
    let found =
        candidates(position).into_iter().find(|it| it.label == word).filter(says_something)?;
    let Spot::Member(base) = position.context.spot else { return Some(found) };
    Some(match position.value() {
        Want::Form(Form::Node(category)) => {
            let kind = position.kind(category, &format!("{base}.{word}"))?;
            Candidate { about: about_kind(&kind), ..found.under(base) }
        }
        _ if found.sort == Sort::Field => found,
        _ => found.under(base),
    })
}

fn mentioned(position: &Position<'_>, mention: &Mention) -> Option<Candidate> {
    let (module, text) = (position.module.as_ref()?, position.file.slice(mention.place.span));
    let Some(definition) = &mention.definition else {
        // A line of a block string, or the space in a large object, is nothing to ask about.
        let is_meant = !text.contains('\n') && !position.context.word.is_empty();
        let ty = Some(brief(&mention.ty)).filter(|it| is_meant && !it.is_empty())?;
        return Some(Candidate::new(Sort::Value, ty, &mention.description));
    };
    let body = &module.body;
    let is_here = |span| definition.file == body.file && definition.span == span;
    if let Some(target) = body.targets().find(|it| body.declaration(it).is_some_and(is_here)) {
        let found = declared(module, &target).under(target.root());
        return Some(if found.detail.is_empty() { found.typed(&mention.ty) } else { found });
    }
    if let Some(import) = body.imports.iter().find(|it| is_here(it.span)) {
        let about = module.provider(&import.alias).map_or("", |it| &it.schema.description);
        let detail = body.file.slice(import.path_span).to_owned();
        return Some(Candidate { detail, ..Candidate::new(Sort::Library, text, about) });
    }
    Some(Candidate::new(Sort::Variable, text, &mention.description).typed(&mention.ty))
}
