//! What can be written at a place.

use gabion_lang::Category;
use gabion_lang::program::{FileKind, Implementation, Module, Place};
use gabion_lang::source::Span;
use gabion_lang::syntax::context::Spot;
use gabion_lang::syntax::is_name;
use gabion_lang::types::Type;
use gabion_lang::value::{Key, Quoted};
use itertools::Itertools;
use relative_path::RelativePath;

use crate::candidate::{Candidate, Field, Sort, description_of};
use crate::expected::{Entry, Position, Want};
use crate::insertion::Edit;
use crate::scope::Scope;
use crate::sources::Editor;
use crate::stack_names;
use crate::vocabulary::{self, Form, Word};

/// Thousands would take an editor longer to read than to ask again.
const MOST_CANDIDATES: usize = 300;

const BLOCK: &str = "{\n\t${1}\n}";

#[derive(Debug, Default)]
pub struct Completions {
    /// The word that a candidate replaces. Choosing among them by that word is left to the editor.
    pub span: Span,
    /// The likeliest first.
    pub candidates: Vec<Candidate>,
    /// What choosing any of them also needs, before the word.
    pub guard: Option<Edit>,
    /// There were too many, and these fit what has been typed. Ask again when that changes.
    pub is_partial: bool,
}

pub fn complete(editor: &Editor, path: &str, offset: usize) -> Completions {
    let Some(file) = editor.file(path) else { return Completions::default() };
    let position = Position::new(editor, &file, offset);
    let context = &position.context;
    let mut candidates = candidates(&position);
    if let (Spot::Key | Spot::QuotedKey, Some(frame)) = (context.spot, context.frames.last()) {
        let own = &file.text()[context.word.clone()];
        candidates.retain(|it| it.label == own || !frame.keys.contains(&&*it.label));
    }
    let is_partial = candidates.len() > MOST_CANDIDATES;
    if is_partial {
        let typed =
            file.text().get(context.word.start..offset).unwrap_or_default().to_ascii_lowercase();
        candidates.retain(|it| distance(&typed, &it.label).is_some());
        candidates.sort_by_cached_key(|it| distance(&typed, &it.label));
        candidates.truncate(MOST_CANDIDATES);
    }
    // The colon, the arguments or the block are there already.
    if file.text()[context.word.end..].trim_start_matches(' ').starts_with([':', '(', '{']) {
        for candidate in &mut candidates {
            candidate.snippet = None;
            candidate.text.truncate(candidate.text.trim_end_matches(": ").len());
        }
    }
    let span = Span::from(context.word.clone());
    Completions { span, candidates, guard: missing_guard(&position), is_partial }
}

/// Editors show a label that holds the typed letters in order. Less is closer.
fn distance(typed: &str, label: &str) -> Option<u8> {
    let label = label.to_ascii_lowercase();
    let (name, mut letters) = (label.rsplit('.').next()?, label.chars());
    let is_shown = typed.chars().all(|wanted| letters.any(|it| it == wanted));
    is_shown.then(|| {
        u8::from(name != typed)
            + u8::from(!name.starts_with(typed))
            + u8::from(!label.contains(typed))
    })
}

/// A dot after what may be null needs a `?` before it.
fn missing_guard(position: &Position<'_>) -> Option<Edit> {
    let Spot::Member(base) = position.context.spot else { return None };
    let dot = position.context.word.start.checked_sub(1)?;
    let scope = Scope::new(position, position.reach(&position.value())?);
    let is_missing = !position.file.text()[..dot].ends_with('?') && scope.may_be_null(base);
    is_missing.then(|| Edit::new(position.file, dot..dot, "?"))
}

pub(crate) fn candidates(position: &Position<'_>) -> Vec<Candidate> {
    let want = position.value();
    let scope = position.reach(&want).map(|reach| Scope::new(position, reach));
    match (position.context.spot, &want) {
        (Spot::Nothing, _) => Vec::new(),
        (Spot::Key, _) => position.entries().into_iter().map(key).collect(),
        (Spot::QuotedKey, _) => {
            position.entries().into_iter().map(|it| it.candidate).map(in_string).collect()
        }
        (Spot::Text, _) => strings(position, &want).into_iter().map(in_string).collect(),
        (Spot::Member(alias), Want::Form(Form::Node(category))) => {
            kinds(position, *category, alias)
        }
        (Spot::Member(base), _) => scope.map(|it| it.members(base)).unwrap_or_default(),
        (Spot::Value, Want::Form(Form::Selection(words))) => words.iter().map(selection).collect(),
        (Spot::Value, _) => {
            let quote = |it: Candidate| {
                let quoted = Quoted(&it.label).to_string();
                Candidate { label: quoted.clone(), text: quoted, ..it }
            };
            let strings = strings(position, &want).into_iter().map(quote);
            strings
                .chain(words(position, &want))
                .chain(scope.iter().flat_map(Scope::names))
                .collect()
        }
    }
}

fn key(Entry { candidate, want }: Entry) -> Candidate {
    let is_plain = is_name(candidate.label.trim_start_matches('@'));
    let name = if is_plain { candidate.label.clone() } else { Key(&candidate.label).to_string() };
    let value = match &want {
        Want::Form(
            Form::Keys(_) | Form::Named(_) | Form::Configs | Form::StackInputs | Form::Grants,
        ) => Some(BLOCK),
        Want::Form(Form::List(_)) => Some("[${1}]"),
        Want::Form(Form::Text | Form::Strings(_) | Form::Path) => Some("'${1}'"),
        // Any expression may follow, so no quotes or brackets are put in its way.
        _ => None,
    };
    let snippet = value.filter(|_| !name.contains(['$', '\\', '{', '}', '#']));
    Candidate {
        snippet: snippet.map(|it| format!("{name}: {it}")),
        text: format!("{name}: "),
        ..candidate
    }
}

fn in_string(candidate: Candidate) -> Candidate {
    let quoted = Quoted(&candidate.label).to_string();
    Candidate { text: quoted[1..quoted.len() - 1].to_owned(), ..candidate }
}

fn selection(word: &Word) -> Candidate {
    let snippet = Some(format!("{} {BLOCK}", word.name));
    Candidate { snippet, ..Candidate::new(Sort::Kind, word.name, word.about) }
}

/// The strings that a place takes, without their quotes.
fn strings(position: &Position<'_>, want: &Want) -> Vec<Candidate> {
    let value = |text: &str| Candidate::new(Sort::Value, text, "");
    match want {
        Want::Form(Form::Strings(choices)) => choices.iter().copied().map(value).collect(),
        Want::Form(Form::ImportPath) => import_paths(position),
        Want::Form(Form::Path) => paths(position, ""),
        Want::Form(Form::ArgumentName) => {
            let node = position.module.as_ref().zip(position.node);
            let kind = node.and_then(|(module, index)| module.implementations[index].as_ref());
            kind.into_iter().flat_map(Field::arguments_of).map(|it| it.candidate()).collect()
        }
        Want::Value(field) => {
            let choices = field.declaration.modifiers.choices().iter();
            choices.filter_map(|it| it.as_str()).map(value).collect()
        }
        _ => Vec::new(),
    }
}

/// What a place takes without quotes, apart from references.
fn words(position: &Position<'_>, want: &Want) -> Vec<Candidate> {
    let booleans = || ["true", "false"].map(|it| Candidate::new(Sort::Value, it, "")).into();
    match want {
        Want::Form(Form::Words(words)) => {
            words.iter().map(|it| Candidate::new(Sort::Value, it.name, it.about)).collect()
        }
        Want::Form(Form::Type) => {
            Vec::from(vocabulary::TYPES.map(|(name, rest, about)| Candidate {
                snippet: (!rest.is_empty()).then(|| format!("{name}{rest}")),
                ..Candidate::new(Sort::Type, name, about)
            }))
        }
        Want::Form(Form::Node(category)) => {
            let imports = position.module.iter().flat_map(|it| &it.body.imports);
            let of = |alias| {
                kinds(position, *category, alias).into_iter().map(move |it| it.under(alias))
            };
            imports.flat_map(|import| of(&import.alias)).collect()
        }
        Want::Form(Form::Boolean) => booleans(),
        Want::Value(field) if matches!(field.declaration.ty.required(), Type::Boolean) => {
            booleans()
        }
        Want::Value(field) => {
            let choices = field.declaration.modifiers.choices().iter();
            let unquoted = choices.filter(|it| it.as_str().is_none());
            unquoted.map(|it| Candidate::new(Sort::Value, it.to_string(), "")).collect()
        }
        _ => Vec::new(),
    }
}

fn kind_names<'a>(module: &'a Module, alias: &str) -> Vec<(Category, &'a str)> {
    let exports = module.composites.get(alias).into_iter().flat_map(|it| it.exports.keys());
    let provided = module.provider(alias).into_iter().flat_map(|it| it.kind_names());
    exports.map(|(category, name)| (*category, &**name)).chain(provided).collect()
}

fn kinds(position: &Position<'_>, category: Category, alias: &str) -> Vec<Candidate> {
    let candidate = |name: &str| {
        let kind = position.kind(category, &format!("{alias}.{name}"))?;
        let required = kind.inputs().iter().filter(|it| it.is_required() && is_name(&it.name));
        let lines =
            required.zip(1..).map(|(it, stop)| format!("\t{}: ${{{stop}}}\n", it.name)).join("");
        let block = if lines.is_empty() { BLOCK.to_owned() } else { format!("{{\n{lines}}}") };
        let definition = match &kind {
            Implementation::Composite { module, .. } => {
                Some(Place { file: module.body.file.clone(), span: module.body.span })
            }
            Implementation::Leaf { .. } => None,
        };
        let (snippet, detail) = (Some(format!("{name} {block}")), category.to_string());
        Some(Candidate {
            snippet,
            detail,
            definition,
            ..Candidate::new(Sort::Kind, name, description_of(&kind))
        })
    };
    let names = position.module.iter().flat_map(|module| kind_names(module, alias));
    let names = names.filter(|(other, name)| *other == category && is_name(name));
    names.filter_map(|(_, name)| candidate(name)).collect()
}

fn import_paths(position: &Position<'_>) -> Vec<Candidate> {
    let built_in = [
        ("gabion:std", "Files, programs, HTTP, archives and random values."),
        ("gabion:aws", "Resources of AWS."),
    ];
    let built_in = built_in.map(|(path, about)| Candidate::new(Sort::Library, path, about));
    built_in.into_iter().chain(paths(position, ".wasm")).collect()
}

/// The directories, and the files with this ending, in the directory that has been typed.
fn paths(position: &Position<'_>, ending: &str) -> Vec<Candidate> {
    let (editor, file) = (position.editor, position.file);
    let typed = &file.text()[position.context.word.clone()];
    let start = typed.rfind('/').map_or("./", |slash| &typed[..=slash]);
    let base = match position.is_stack {
        true => stack_names::root_of(editor, file),
        false => format!("{}/..", file.name()),
    };
    let directory = RelativePath::new(&base).join(start).normalize();
    let is_directory =
        |name| editor.kind_of(directory.join(name).as_str()) == Some(FileKind::Directory);
    let names = editor.list(directory.as_str());
    let names = names.iter().filter(|name| name.ends_with(ending) || is_directory(*name));
    names.map(|name| Candidate::new(Sort::Library, format!("{start}{name}"), "")).collect()
}
