//! What a name means where it is read.

use std::rc::Rc;

use super::Evaluator;
use super::instance::Building;
use super::locals::LocalKind;
use crate::error::Result;
use crate::program::PackageId;
use crate::syntax::ast::Name;
use crate::syntax::{FileId, Span};
use crate::value::{Captured, Function, Value, is_same_name};

/// One run of a file, of a schema's body or of a lambda.
#[derive(Clone, Copy)]
pub(super) struct Frame<'a> {
    pub kind: FrameKind,
    pub file: FileId,
    pub package: PackageId,
    /// Where its own locals start.
    pub start: usize,
    /// The innermost instance that is being built, or the one that made the lambda.
    pub this: Option<&'a Rc<Building>>,
    pub captured: Option<&'a Rc<Captured>>,
    /// What the entries of a dict are here.
    pub entries: LocalKind,
    /// The last statement of a lambda, unless a schema may run after it, and so read the locals.
    pub last: Option<Span>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum FrameKind {
    File,
    Schema,
    Lambda,
    /// A lambda that an instance has made. It sees the attributes as they are so far.
    Method,
}

/// Where a name's value is kept.
pub(super) enum Binding<'a> {
    Local(usize),
    Captured(&'a Value),
    Attribute(&'a Rc<Building>, usize),
    Global(PackageId, usize),
    Elsewhere,
}

impl<'a> Frame<'a> {
    fn captured(&self, name: &str) -> Option<&'a Value> {
        self.captured?.iter().find(|(it, _)| is_same_name(it, name)).map(|(_, value)| value)
    }
}

impl Evaluator<'_> {
    pub(super) fn frame<'a>(&self, kind: FrameKind, file: FileId) -> Frame<'a> {
        let (package, start) = (self.program.file(file).package, self.locals.borrow().len());
        Frame {
            kind,
            file,
            package,
            start,
            this: None,
            captured: None,
            entries: LocalKind::Entry,
            last: None,
        }
    }

    /// Runs `work`, and drops the locals that it has added.
    pub(super) fn scoped<R>(&self, work: impl FnOnce() -> R) -> R {
        let length = self.locals.borrow().len();
        let outer = self.lent.replace(Some(Vec::new()));
        let result = work();
        let mut lent = self.lent.replace(outer).unwrap_or_default();
        while let Some((id, position, value)) = lent.pop() {
            self.packages[id.0].variables.borrow_mut().slot(position).value = value;
        }
        self.locals.borrow_mut().truncate(length);
        result
    }

    /// Adds a local, which hides any other of its name.
    pub(super) fn declare(&self, package: PackageId, name: &Name, kind: LocalKind, value: Value) {
        self.locals.borrow_mut().push(package, &name.text, kind, value);
    }

    /// Gives `name` a value among the locals from `start` on.
    pub(super) fn bind(
        &self,
        frame: &Frame,
        start: usize,
        name: &Rc<str>,
        kind: LocalKind,
        value: Value,
    ) {
        let mut locals = self.locals.borrow_mut();
        match locals.find(name, start).map(|index| &mut locals.stack[index]) {
            Some(local) => (local.kind, local.value) = (kind, value),
            None => locals.push(frame.package, name, kind, value),
        }
    }

    pub(super) fn binding<'a>(&self, frame: &Frame<'a>, name: &str) -> Binding<'a> {
        let locals = self.locals.borrow();
        let local =
            locals.named(name, locals.floor).find(|it| locals.stack[*it].package == frame.package);
        if let Some(index) = local
            && match frame.kind {
                FrameKind::Schema => locals.hides_attribute(name, locals.floor),
                _ => index >= frame.start,
            }
        {
            return Binding::Local(index);
        }
        if let Some(value) = frame.captured(name) {
            return Binding::Captured(value);
        }
        if let Some(this) = frame.this
            && let Some(position) = this.layout.declarations.position(name)
        {
            return Binding::Attribute(this, position);
        }
        let globals = &self.packages[frame.package.0].declarations;
        let global = || Some(Binding::Global(frame.package, globals.position(name)?));
        local.map(Binding::Local).or_else(global).unwrap_or(Binding::Elsewhere)
    }

    pub(super) fn read(&self, frame: &Frame, name: &str) -> Result<Value> {
        let binding = self.binding(frame, name);
        if matches!(binding, Binding::Global(..) | Binding::Elsewhere)
            && let Some(value) = frame.this.and_then(|this| this.undeclared(name))
        {
            return Ok(value);
        }
        match binding {
            Binding::Local(index) => Ok(self.locals.borrow().stack[index].value.clone()),
            Binding::Captured(value) => Ok(value.clone()),
            Binding::Attribute(this, position) if frame.kind == FrameKind::Method => {
                let (value, locals) =
                    (this.variables.borrow().current(position), self.locals.borrow());
                // An attribute that has no value lets a caller's local show through.
                let behind =
                    locals.find(name, locals.floor).filter(|_| matches!(value, Value::Undefined));
                Ok(behind.map_or(value, |index| locals.stack[index].value.clone()))
            }
            Binding::Attribute(this, position) => self.read_attribute(this, position, name),
            Binding::Global(id, position) => self.read_global(frame, id, position, name),
            Binding::Elsewhere => {
                let builtin =
                    || self.builtins.get(name).map(|native| Function::Native(native).into());
                Ok(self.schema_named(frame.package, name)?.or_else(builtin).unwrap_or_default())
            }
        }
    }

    /// Whether a local hides the import of this name.
    pub(super) fn hides_import(&self, frame: &Frame, name: &str) -> bool {
        let locals = self.locals.borrow();
        let mut own = locals.named(name, frame.start);
        own.any(|index| {
            !matches!(locals.stack[index].kind, LocalKind::Entry | LocalKind::Configuration)
        }) || frame.captured(name).is_some()
    }

    /// Whether reading `name` asks for the value that its running assignment is about to replace.
    pub(super) fn is_own_target(&self, name: &str, ahead: usize, setters: usize) -> bool {
        (ahead == 0 || setters <= 1)
            && self.target.borrow().as_ref().is_some_and(|it| is_same_name(it, name))
    }

    pub(super) fn with_target<R>(&self, name: &Rc<str>, work: impl FnOnce() -> R) -> R {
        let before = self.target.replace(Some(name.clone()));
        let result = work();
        self.target.replace(before);
        result
    }
}
