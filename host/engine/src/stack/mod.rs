//! The rules that tie a stack file to a factory, wherever the two are kept.

use gabion_lang::LibraryPath;
use gabion_lang::diagnostic::Diagnostic;
use gabion_lang::program::{FACTORY_FILE, Program};
use gabion_lang::stack::{PinnedVersion, Selection, Stack};

use crate::grants::Grants;
use crate::state::{Backend, FactoryInfo};

/// What a factory is called when no stack file names it.
pub const DEFAULT_NAME: &str = "factory";
/// A factory that runs from its source has no version but its content revision.
pub const SOURCE_VERSION: &str = "source";
/// The `.ub` files of a root that are not stack files.
pub const RESERVED_FILES: [&str; 3] = [FACTORY_FILE, "project.ub", "project-lock.ub"];

/// The contents are not looked at, so that a typing error in one stack file never selects another.
pub fn is_stack_file(name: &str) -> bool {
    name.ends_with(".ub") && !name.starts_with('.') && !RESERVED_FILES.contains(&name)
}

/// The store and the encrypter.
pub fn backends(stack: &Stack) -> Result<(Backend, Backend), Diagnostic> {
    let state = stack.state.as_ref().ok_or_else(|| {
        let message = format!("{} does not say where state is kept", stack.file.name());
        Diagnostic::error("gabion.stack.no-state", message)
            .with_hint("add to its `stack` block: state: local { path: '.gabion/state' }")
    })?;
    let backend = |it: &Selection| Backend::new(&*it.name, it.fields.clone());
    Ok((backend(state), backend(&stack.encryption)))
}

/// The name is part of the state's location, so it never comes from a directory, which may be renamed.
/// It may be left out only where no other factory can share the store: in a directory that `is_inside`
/// the root.
pub fn factory_name(stack: &Stack, is_inside: impl Fn(&str) -> bool) -> Result<String, Diagnostic> {
    let is_own = |state: &Selection| {
        &*state.name == "local"
            && state.fields.get("path").and_then(|it| it.as_str()).is_some_and(&is_inside)
    };
    match (&stack.factory_name, &stack.state) {
        (Some(name), _) => Ok(name.clone()),
        (None, Some(state)) if !is_own(state) => {
            let message = "the factory needs a name, because its state is kept outside the project";
            Err(Diagnostic::error("gabion.stack.factory-name", message)
                .at(&stack.file, state.span)
                .with_label("other factories may keep their state here too")
                .with_hint("name it in the stack file: factory: { name: 'my-app' }"))
        }
        (None, _) => Ok(DEFAULT_NAME.to_owned()),
    }
}

pub fn grants(stack: &Stack) -> Result<Grants, Vec<Diagnostic>> {
    let Some((block, span)) = &stack.grants else { return Ok(Grants::default()) };
    Grants::from_value(block).map_err(|errors| {
        let diagnostics = errors.into_iter().map(|error| {
            let mut diagnostic = Diagnostic::error("gabion.stack.grants", error.to_string());
            diagnostic.hint = error.hint;
            diagnostic.at(&stack.file, *span)
        });
        diagnostics.collect()
    })
}

/// A factory that runs from source has no version, so its content revision alone must be listed.
pub fn check_pin(stack: &Stack, factory: &FactoryInfo) -> Result<(), Diagnostic> {
    let Some(pin) = &stack.pin else { return Ok(()) };
    let (revision, listed) = (&factory.content_revision, &pin.supported_versions);
    let is_own = |pinned: &PinnedVersion| {
        pinned.content_revision == *revision
            && [SOURCE_VERSION, &pinned.version].contains(&factory.version.as_str())
    };
    if listed.is_empty() || listed.iter().any(is_own) {
        return Ok(());
    }
    let message = format!(
        "the pin does not list this factory: {} with content revision {revision}",
        factory.version
    );
    Err(Diagnostic::error("gabion.stack.pin", message)
        .at(&stack.file, pin.span)
        .with_hint("run `pin` to list it, or pass `--allow-version-mismatch`"))
}

pub fn unused_grants(grants: &Grants, program: &Program, stack: &Stack) -> Vec<Diagnostic> {
    let Some((_, span)) = stack.grants else { return Vec::new() };
    let imported = || program.libraries().map(LibraryPath::as_str);
    let warning = |library: &str| {
        let message = format!("'{library}' has a grant, but nothing imports it");
        Diagnostic::warning("gabion.stack.unused-grant", message)
            .at(&stack.file, span)
            .with_hint("remove the grant, unless state still holds objects of this provider")
            .suggesting(library, imported())
    };
    grants.libraries().filter(|library| imported().all(|it| it != *library)).map(warning).collect()
}
