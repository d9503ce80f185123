//! What a name stands for.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::types::{Kind, Ty};
use super::{Checker, misnamed};
use crate::library::BUILTINS;
use crate::program::Imported;
use crate::syntax::Span;
use crate::syntax::ast::SchemaKind;

#[derive(Clone, Copy)]
pub(super) struct Variable {
    pub ty: Ty,
    pub span: Span,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ScopeKind {
    Schema,
    Lambda,
    Loop,
    /// The entries of a configuration, which later ones may use by name.
    Config,
}

pub(super) struct Scope {
    pub kind: ScopeKind,
    pub variables: FxHashMap<Rc<str>, Variable>,
}

impl Checker<'_> {
    pub(super) fn scoped<T>(&mut self, kind: ScopeKind, check: impl FnOnce(&mut Self) -> T) -> T {
        self.scopes.push(Scope { kind, variables: FxHashMap::default() });
        let result = check(self);
        self.scopes.pop();
        result
    }

    /// Gives a name its type in the innermost scope, or else in the package.
    pub(super) fn bind(&mut self, name: &Rc<str>, ty: Ty, span: Span) {
        let variables = match self.scopes.last_mut() {
            Some(scope) => &mut scope.variables,
            None => &mut self.globals[self.program.file(self.file).package.0].variables,
        };
        variables.insert(name.clone(), Variable { ty, span });
    }

    /// The variable that an assignment here would change.
    pub(super) fn own_variable(&self, name: &str) -> Option<Variable> {
        match self.scopes.last() {
            Some(scope) => self.variable_of(scope, name),
            None => self.package_globals().variables.get(name).copied(),
        }
    }

    pub(super) fn local(&self, name: &str) -> Option<Variable> {
        self.scopes.iter().rev().find_map(|scope| self.variable_of(scope, name))
    }

    fn variable_of(&self, scope: &Scope, name: &str) -> Option<Variable> {
        scope.variables.get(name).copied().or_else(|| {
            let schema = self.schema.filter(|_| scope.kind == ScopeKind::Schema)?;
            self.types.attribute(schema, name).map(|it| Variable { ty: it.ty, span: it.span })
        })
    }

    pub(super) fn is_loop_variable(&self, name: &str) -> bool {
        self.scopes
            .iter()
            .any(|scope| scope.kind == ScopeKind::Loop && scope.variables.contains_key(name))
    }

    pub(super) fn find(&mut self, name: &str) -> Option<Ty> {
        if let Some(variable) = self.local(name) {
            return Some(variable.ty);
        }
        let file = self.program.file(self.file);
        if let Some(imported) = file.import(name) {
            return Some(self.imported(imported));
        }
        if let Some(global) = self.package_globals().variables.get(name) {
            return Some(global.ty);
        }
        if let Some(builtin) = BUILTINS.iter().find(|it| it.name == name) {
            return Some(self.native(builtin));
        }
        self.types.pay(self.program.package(file.package).files.len());
        let imported = self.program.import_for_type(file, name)?;
        Some(self.imported(imported))
    }

    fn imported(&mut self, imported: Imported) -> Ty {
        match imported {
            Imported::Package(package) => {
                self.package(package);
                self.types.intern(Kind::Package(package))
            }
            Imported::System(module) => self.types.intern(Kind::Module(module.name)),
        }
    }

    /// The type of a name in an expression.
    pub(super) fn name(&mut self, name: &str, span: Span) -> Ty {
        self.find(name).unwrap_or_else(|| {
            // Mixins and rules use the attributes of schemas that they do not know.
            let kind = self.schema.map(|it| self.types.schema(it).kind);
            if !matches!(kind, Some(SchemaKind::Mixin | SchemaKind::Rule)) {
                self.undefined(name, span);
            }
            Ty::ANY
        })
    }

    pub(super) fn undefined(&mut self, name: &str, span: Span) {
        if self.is_stopped {
            return;
        }
        let scopes =
            self.scopes.iter().map(|it| &it.variables).chain([&self.package_globals().variables]);
        let imports = self.program.file(self.file).imports.iter().map(|(name, _)| name);
        let known: Vec<_> = (scopes.flat_map(|it| it.keys()).chain(imports).map(|it| &**it))
            .chain(self.schema.into_iter().flat_map(|it| self.types.attribute_names(it)))
            .chain(BUILTINS.iter().map(|it| it.name))
            .collect();
        let fault = misnamed(span, format!("`{name}` is not defined"));
        let fault = if crate::library::MODULES.iter().any(|it| it.name == name) {
            fault.hint(format!("add `import {name}` at the top of the file"))
        } else if matches!(name, "true" | "false" | "null" | "nil" | "none") {
            fault.hint("KCL's constants are `True`, `False` and `None`")
        } else {
            fault.suggest(name, known)
        };
        self.report(fault);
    }
}
