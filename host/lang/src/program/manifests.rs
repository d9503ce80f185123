//! The shape of project and lock files. Nothing that they name is resolved.

use crate::diagnostic::Diagnostic;
use crate::shape::{Entry, Reader, Seen};
use crate::syntax::ast::{ExprKind, KeyForm, Pair};

const CODE: &str = "gabion.shape.dependency";

pub(super) fn check_project(reader: &mut Reader, pairs: &[Pair]) {
    let Some(project) = reader.declaration(pairs, "project") else { return };
    let pairs = reader.block(project);
    for field in reader.fields(pairs, "a project", &["unobin-version", "requires", "replace"]) {
        match &**field.name {
            "requires" => each_dependency(reader, field, check_requirement),
            "replace" => each_dependency(reader, field, check_text),
            _ => check_text(reader, field),
        }
    }
}

pub(super) fn check_lock(reader: &mut Reader, pairs: &[Pair]) {
    let Some(lock) = reader.declaration(pairs, "project-lock") else { return };
    let fields = reader.record(lock.value(), "a lock", ["version", "toolchain", "deps"], &[]);
    let Some(([version, toolchain, deps], _)) = fields else { return };
    if !matches!(version.value().kind(), ExprKind::Integer(1)) {
        let diagnostic =
            Diagnostic::error("gabion.shape.lock-version", "a lock's `version` must be 1");
        reader.report(version.value().span(), diagnostic);
    }
    if let Some(([version], _)) =
        reader.record(toolchain.value(), "`toolchain`", ["unobin-version"], &[])
    {
        check_text(reader, version);
    }
    each_dependency(reader, deps, check_locked);
}

/// Runs `check` on each `'host/repo': value` of a block.
fn each_dependency(reader: &mut Reader, block: Entry<'_>, check: fn(&mut Reader, Entry<'_>)) {
    let mut seen = Seen::default();
    for pair in reader.block(block) {
        let Some(key) = pair.key() else {
            reader.stray_selector(pair);
            continue;
        };
        if key.form != KeyForm::Quoted || !is_dependency_id(&key.name) {
            let message = format!("`{}` does not name a dependency", key.name.escape_debug());
            reader.error(
                CODE,
                key.span,
                message,
                "write 'host/repo' or 'host/repo//subdir', in quotes",
            );
        }
        if seen.is_first(reader, &key.name, key.span) {
            check(reader, Entry { name: &key.name, span: key.span, pair });
        }
    }
}

fn is_dependency_id(text: &str) -> bool {
    let (repository, directory) = text.split_once("//").map_or((text, None), |(a, b)| (a, Some(b)));
    let is_component = |part: &str| {
        !matches!(part, "" | "." | "..")
            && part.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte))
    };
    repository.contains('/')
        && directory
            .into_iter()
            .chain([repository])
            .flat_map(|path| path.split('/'))
            .all(is_component)
}

fn check_text(reader: &mut Reader, entry: Entry<'_>) {
    reader.string(entry);
}

fn check_requirement(reader: &mut Reader, entry: Entry<'_>) {
    if let Some(([version], rest)) =
        reader.record(entry.value(), "a requirement", ["version"], &["indirect"])
    {
        check_text(reader, version);
        for indirect in rest {
            reader.boolean(indirect);
        }
    }
}

fn check_locked(reader: &mut Reader, entry: Entry<'_>) {
    let fields =
        reader.record(entry.value(), "a dependency", ["kind", "version", "commit"], &["hash"]);
    let Some(([kind, version, commit], rest)) = fields else { return };
    check_text(reader, version);
    check_text(reader, commit);
    match (kind.value().as_word().map(|word| &**word), rest.first()) {
        (Some("go"), None) => {}
        (Some("go"), Some(hash)) => {
            reader.error(CODE, hash.span, "a `go` dependency has no `hash`", "remove it")
        }
        (Some("ub"), None) => {
            reader.error(
                CODE,
                entry.span,
                "a `ub` dependency needs `hash`",
                "add `hash: 'sha256:…'`",
            );
        }
        (Some("ub"), Some(&hash)) => {
            let is_digest = |text: &str| {
                text.split_once(':').is_some_and(|(a, b)| !a.is_empty() && !b.is_empty())
            };
            if reader.string(hash).is_some_and(|text| !is_digest(&text)) {
                let message = "`hash` needs an algorithm and a digest";
                reader.error(CODE, hash.value().span(), message, "write 'sha256:…'");
            }
        }
        _ => reader.error(
            CODE,
            kind.value().span(),
            "`kind` must be `go` or `ub`",
            "write the word without quotes",
        ),
    }
}
