//! Checks the open files one at a time, and tells the editor of each file whose faults have changed.

use std::collections::{BTreeMap, VecDeque};
use std::path::{Path, PathBuf};

use gabion_editor::Place;
use gabion_lang::diagnostic::{Diagnostic, Severity};
use gen_lsp_types as lsp;
use lsp_server::Notification;
use url::Url;

use crate::positions::Positions;
use crate::workspace::Workspace;

/// By the real path of the file that they are in.
type Faults = BTreeMap<PathBuf, (Url, Vec<lsp::Diagnostic>)>;

#[derive(Default)]
pub(crate) struct Publisher {
    waiting: VecDeque<PathBuf>,
    /// What the check of each open file found, in itself and in what it imports.
    found: BTreeMap<PathBuf, Faults>,
    published: Faults,
}

impl Publisher {
    /// Any file may import the one that has changed, which comes first.
    pub fn restart(&mut self, workspace: &Workspace, changed: Option<&Path>) {
        let others = workspace.documents.keys().filter(|it| Some(it.as_path()) != changed);
        self.waiting = changed.map(Path::to_owned).into_iter().chain(others.cloned()).collect();
        self.found.retain(|path, _| workspace.documents.contains_key(path));
        if let Some(changed) = changed {
            self.found.values_mut().for_each(|faults| _ = faults.remove(changed));
        }
    }

    /// Checks the next file, if one waits. That one is always published, so its version is known to be checked.
    pub fn advance(&mut self, workspace: &Workspace) -> Option<Vec<Notification>> {
        let checked = self.waiting.pop_front()?;
        if let Some(document) = workspace.documents.get(&checked) {
            self.found.insert(checked.clone(), check(workspace, &checked, &document.uri));
        }
        let mut all = Faults::new();
        for (path, (uri, faults)) in self.found.values().flatten() {
            let (_, merged) = all.entry(path.clone()).or_insert_with(|| (uri.clone(), Vec::new()));
            let earlier = merged.len();
            for fault in faults {
                if !merged[..earlier].contains(fault) {
                    merged.push(fault.clone());
                }
            }
        }
        let gone = self.published.iter().filter(|(path, _)| !all.contains_key(*path));
        let cleared = gone.map(|(_, (uri, _))| notification(uri, None, Vec::new()));
        let is_news = |(path, faults): &(&PathBuf, _)| {
            **path == checked || self.published.get(*path) != Some(*faults)
        };
        let news = all.iter().filter(is_news).map(|(path, (uri, faults))| {
            notification(uri, workspace.documents.get(path).map(|it| it.version), faults.clone())
        });
        let notifications = cleared.chain(news).collect();
        self.published = all;
        Some(notifications)
    }
}

fn notification(
    uri: &Url,
    version: Option<i32>,
    diagnostics: Vec<lsp::Diagnostic>,
) -> Notification {
    let params = lsp::PublishDiagnosticsParams { uri: uri.clone(), version, diagnostics };
    Notification::new("textDocument/publishDiagnostics".into(), params)
}

/// A fault that has no place is shown at the top of the file that was checked.
fn check(workspace: &Workspace, path: &Path, uri: &Url) -> Faults {
    let own = (path.to_owned(), (uri.clone(), Vec::new()));
    let Some(positions) = workspace.view(uri).map(Positions::new) else {
        return Faults::from([own]);
    };
    let (view, mut by_name) = (&positions.view, BTreeMap::<_, Vec<_>>::new());
    for fault in gabion_editor::diagnostics(&view.editor, &view.path) {
        let name = fault.file.as_ref().map_or(&*view.path, |it| it.name());
        by_name.entry(name.to_owned()).or_default().push(translate(&positions, &fault));
    }
    let placed =
        |(name, faults): (String, _)| Some((view.locate(&name)?, (view.uri(&name)?, faults)));
    [own].into_iter().chain(by_name.into_iter().filter_map(placed)).collect()
}

pub(crate) fn translate(positions: &Positions<'_>, fault: &Diagnostic) -> lsp::Diagnostic {
    let place = fault.file.as_ref().zip(fault.span);
    let lines = [Some(&fault.message), fault.label.as_ref(), fault.hint.as_ref()];
    let related = fault.related.iter().filter_map(|it| {
        let location = positions.location(&Place { file: it.file.clone(), span: it.span })?;
        Some(lsp::DiagnosticRelatedInformation { location, message: it.message.clone() })
    });
    lsp::Diagnostic {
        range: place.map(|(file, span)| positions.range(file, span)).unwrap_or_default(),
        severity: Some(match fault.severity {
            Severity::Error => lsp::DiagnosticSeverity::Error,
            Severity::Warning => lsp::DiagnosticSeverity::Warning,
        }),
        code: Some(lsp::Code::String(fault.code.to_owned())),
        code_description: None,
        source: Some("gabion".to_owned()),
        message: lsp::Message::String(
            Vec::from_iter(lines.into_iter().flatten().cloned()).join("\n"),
        ),
        tags: None,
        related_information: Some(Vec::from_iter(related)).filter(|it| !it.is_empty()),
        data: None,
    }
}
