//! The requests that the server answers.

use std::sync::Arc;

use gabion_editor::{self as editor, Candidate, Sort, Symbol};
use gabion_lang::source::SourceFile;
use gen_lsp_types as lsp;
use lsp_server::{ErrorCode, Request, Response};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use similar::{DiffTag, TextDiff};

use crate::positions::Positions;
use crate::publishing::translate;
use crate::workspace::Workspace;

/// A selection may hold thousands of faults, and a menu cannot.
const MOST_FIXED: usize = 20;

pub(crate) fn capabilities() -> Value {
    json!({
        "textDocumentSync": { "openClose": true, "change": lsp::TextDocumentSyncKind::Full, "save": true },
        "completionProvider": { "triggerCharacters": [".", "@", "'", "/"] },
        "hoverProvider": true,
        "signatureHelpProvider": { "triggerCharacters": ["(", ","] },
        "definitionProvider": true,
        "referencesProvider": true,
        "documentSymbolProvider": true,
        "documentFormattingProvider": true,
        "codeActionProvider": { "codeActionKinds": [lsp::CodeActionKind::QuickFix] },
        "renameProvider": { "prepareProvider": true },
    })
}

/// What any of the requests has.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Params {
    text_document: lsp::TextDocumentIdentifier,
    #[serde(default)]
    position: lsp::Position,
    #[serde(default)]
    range: lsp::Range,
    #[serde(default)]
    new_name: String,
    #[serde(default)]
    context: Value,
}

struct Question<'a> {
    positions: Positions<'a>,
    file: Arc<SourceFile>,
    offset: usize,
    params: Params,
    takes_snippets: bool,
}

/// An error is the reason for a refusal, which the editor shows.
type Answer = Result<Value, String>;

pub(crate) fn answer(workspace: &Workspace, request: Request, takes_snippets: bool) -> Response {
    let Request { id, method, params } = request;
    let (respond, is_wide): (fn(&Question<'_>) -> Answer, _) = match &*method {
        "textDocument/completion" => (completion, false),
        "textDocument/hover" => (hover, false),
        "textDocument/signatureHelp" => (signature, false),
        "textDocument/definition" => (definition, false),
        "textDocument/references" => (references, true),
        "textDocument/documentSymbol" => (symbols, false),
        "textDocument/formatting" => (formatting, false),
        "textDocument/codeAction" => (quick_fixes, false),
        "textDocument/prepareRename" => (prepare_rename, false),
        "textDocument/rename" => (rename, true),
        _ => {
            return Response::new_err(
                id,
                ErrorCode::MethodNotFound as i32,
                format!("there is no {method}"),
            );
        }
    };
    let params: Params = match serde_json::from_value(params) {
        Ok(params) => params,
        Err(error) => {
            return Response::new_err(id, ErrorCode::InvalidParams as i32, error.to_string());
        }
    };
    let uri = &params.text_document.uri;
    let view = if is_wide { workspace.wide_view(uri) } else { workspace.view(uri) };
    let Some((file, view)) = view.and_then(|it| Some((it.editor.file(&it.path)?, it))) else {
        return Response::new_ok(id, ());
    };
    let positions = Positions::new(view);
    let offset = positions.offset(&file, params.position);
    match respond(&Question { positions, file, offset, params, takes_snippets }) {
        Ok(value) => Response { id, response_result: Ok(value) },
        Err(reason) => Response::new_err(id, ErrorCode::RequestFailed as i32, reason),
    }
}

impl Question<'_> {
    fn ask<T>(&self, question: impl FnOnce(&editor::Editor, &str, usize) -> T) -> T {
        let view = &self.positions.view;
        question(&view.editor, &view.path, self.offset)
    }

    fn range(&self, span: impl Into<gabion_lang::source::Span>) -> lsp::Range {
        self.positions.range(&self.file, span.into())
    }
}

fn reply(value: impl Serialize) -> Answer {
    serde_json::to_value(value).map_err(|error| error.to_string())
}

/// A provider's text must not make the editor fetch an image, and `<name>` is no tag.
fn markdown(heading: Option<&str>, about: &str) -> lsp::MarkupContent {
    let spans = about.split('`').zip([false, true].into_iter().cycle());
    let spans =
        spans.map(|(text, is_code)| if is_code { text.into() } else { text.replace('<', "\\<") });
    let about = Vec::from_iter(spans).join("`").replace("![", "!\\[");
    let heading = heading.map(|it| format!("```gabion\n{}\n```\n", it.replace(['\r', '\n'], " ")));
    lsp::MarkupContent {
        kind: lsp::MarkupKind::Markdown,
        value: heading.unwrap_or_default() + &about,
    }
}

fn completion(question: &Question<'_>) -> Answer {
    let completions = question.ask(editor::complete);
    let range = question.range(completions.span);
    let guard = completions
        .guard
        .map(|it| lsp::TextEdit { range: question.range(it.place.span), new_text: it.text });
    let item = |(rank, it): (usize, Candidate)| {
        let snippet = it.snippet.filter(|_| question.takes_snippets);
        lsp::CompletionItem {
            label: it.label,
            kind: Some(match it.sort {
                Sort::Keyword => lsp::CompletionItemKind::Keyword,
                Sort::Field => lsp::CompletionItemKind::Field,
                Sort::Kind => lsp::CompletionItemKind::Class,
                Sort::Variable => lsp::CompletionItemKind::Variable,
                Sort::Function => lsp::CompletionItemKind::Function,
                Sort::Type => lsp::CompletionItemKind::TypeParameter,
                Sort::Value => lsp::CompletionItemKind::Value,
                Sort::Library => lsp::CompletionItemKind::Module,
            }),
            detail: Some(it.detail).filter(|it| !it.is_empty()),
            documentation: (!it.about.is_empty()).then(|| markdown(None, &it.about).into()),
            sort_text: Some(format!("{rank:06}")),
            insert_text_format: snippet.as_ref().map(|_| lsp::InsertTextFormat::Snippet),
            text_edit: Some(lsp::TextEdit { range, new_text: snippet.unwrap_or(it.text) }.into()),
            additional_text_edits: guard.clone().map(|it| vec![it]),
            ..lsp::CompletionItem::default()
        }
    };
    let items = completions.candidates.into_iter().enumerate().map(item).collect();
    reply(lsp::CompletionList {
        is_incomplete: completions.is_partial,
        items,
        ..Default::default()
    })
}

fn hover(question: &Question<'_>) -> Answer {
    reply(question.ask(editor::hover).map(|it| lsp::Hover {
        contents: markdown(Some(&it.heading), &it.about).into(),
        range: Some(question.range(it.span)),
    }))
}

fn signature(question: &Question<'_>) -> Answer {
    reply(question.ask(editor::call).map(|call| {
        let parameters = call.parameters.iter().map(|it| json!({ "label": call.heading.get(it.clone()) }));
        let signature = json!({ "label": call.heading, "documentation": markdown(None, &call.about), "parameters": Vec::from_iter(parameters) });
        json!({ "signatures": [signature], "activeSignature": 0, "activeParameter": call.active })
    }))
}

fn definition(question: &Question<'_>) -> Answer {
    reply(question.ask(editor::definition).and_then(|it| question.positions.location(&it)))
}

fn references(question: &Question<'_>) -> Answer {
    let skipped = usize::from(question.params.context["includeDeclaration"] == false);
    let places = question.ask(editor::references);
    reply(Vec::from_iter(
        places.iter().skip(skipped).filter_map(|it| question.positions.location(it)),
    ))
}

fn symbols(question: &Question<'_>) -> Answer {
    fn translate(question: &Question<'_>, symbols: Vec<Symbol>) -> Vec<Value> {
        let symbol = |it: Symbol| {
            let kind = match it.sort {
                Sort::Keyword => lsp::SymbolKind::Namespace,
                Sort::Kind => lsp::SymbolKind::Class,
                Sort::Library => lsp::SymbolKind::Module,
                Sort::Variable => lsp::SymbolKind::Variable,
                _ => lsp::SymbolKind::Field,
            };
            let mut symbol = json!({
                "name": it.name,
                "detail": it.detail.unwrap_or_default(),
                "kind": kind,
                "range": question.range(it.extent),
                "selectionRange": question.range(it.name_span),
            });
            symbol["children"] = translate(question, it.children).into();
            symbol
        };
        symbols.into_iter().map(symbol).collect()
    }
    Ok(translate(question, editor::symbols(&question.file)).into())
}

/// Only the lines that change are sent, so that cursors and marks stay. Text that does not parse is left
/// alone, and its diagnostics say why.
fn formatting(question: &Question<'_>) -> Answer {
    let Ok(formatted) = gabion_lang::format::format(&question.file) else { return reply(()) };
    let [old, new] =
        [question.file.text(), &formatted].map(|it| Vec::from_iter(it.split_inclusive('\n')));
    let limit = std::time::Duration::from_millis(200);
    let diff = TextDiff::configure().timeout(limit).diff_slices(&old, &new);
    let ends = old.iter().scan(0, |end, line| Some(*end + line.len()).inspect(|it| *end = *it));
    let starts = Vec::from_iter([0].into_iter().chain(ends));
    let edits = diff.ops().iter().filter(|it| it.tag() != DiffTag::Equal).map(|it| lsp::TextEdit {
        range: question.range(starts[it.old_range().start]..starts[it.old_range().end]),
        new_text: new[it.new_range()].concat(),
    });
    reply(Vec::from_iter(edits))
}

fn quick_fixes(question: &Question<'_>) -> Answer {
    let (positions, asked) = (&question.positions, question.params.range);
    let faults = question.ask(|editor, path, _| editor::diagnostics(editor, path));
    let is_meant = |it: &&gabion_lang::diagnostic::Diagnostic| {
        let range = it
            .span
            .filter(|_| it.file.as_ref().is_some_and(|it| it.name() == question.file.name()));
        let range = range.map(|span| question.range(span));
        range.is_some_and(|it| it.start.line <= asked.end.line && asked.start.line <= it.end.line)
    };
    let actions = faults.iter().filter(is_meant).take(MOST_FIXED).flat_map(|fault| {
        editor::quick_fixes(&positions.view.editor, fault).into_iter().enumerate().map(
            |(rank, fix)| lsp::CodeAction {
                title: fix.title,
                kind: Some(lsp::CodeActionKind::QuickFix),
                diagnostics: Some(vec![translate(positions, fault)]),
                is_preferred: Some(rank == 0),
                edit: positions.workspace_edit(vec![fix.edit]),
                ..lsp::CodeAction::default()
            },
        )
    });
    reply(Vec::from_iter(actions))
}

fn prepare_rename(question: &Question<'_>) -> Answer {
    reply(question.range(question.ask(editor::renamed_span)?))
}

fn rename(question: &Question<'_>) -> Answer {
    let new_name = question.params.new_name.trim();
    let edits =
        question.ask(|editor, path, offset| editor::rename(editor, path, offset, new_name))?;
    reply(question.positions.workspace_edit(edits))
}
