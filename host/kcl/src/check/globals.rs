//! The names of a package, which are declared before any statement is checked.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::members::SchemaType;
use super::scope::Variable;
use super::types::{Kind, SchemaId, Ty};
use super::{Checker, misnamed, mistyped};
use crate::error::{ErrorKind, Fault};
use crate::syntax::ast::{Assignment, ExpressionKind, Lambda, Name, Statement, StatementKind};
use crate::syntax::{FileId, Span};

#[derive(Default)]
pub(super) struct Globals<'a> {
    pub is_checked: bool,
    /// Schemas and aliases too. One without a declared type is `any` until it is assigned.
    pub variables: FxHashMap<Rc<str>, Variable>,
    /// The public names whose assignments have been checked so far.
    pub settled: FxHashMap<Rc<str>, Span>,
    /// By the places of their names.
    pub schemas: FxHashMap<Span, SchemaId>,
    /// A lambda may be called above its assignment, and its arguments are checked there too.
    pub lambdas: FxHashMap<Rc<str>, &'a Lambda>,
}

impl<'a> Checker<'a> {
    pub(super) fn package_globals(&self) -> &Globals<'a> {
        &self.globals[self.program.file(self.file).package.0]
    }

    pub(super) fn package_globals_mut(&mut self) -> &mut Globals<'a> {
        &mut self.globals[self.program.file(self.file).package.0]
    }

    pub(super) fn declare_package(&mut self, files: &[FileId]) {
        let first_schema = self.types.schemas.len();
        self.declare_each(files, Self::declare_schema);
        // From here on, the schemas of imported packages may follow these.
        let schemas = first_schema..self.types.schemas.len();
        self.declare_each(files, Self::declare_alias);
        self.declare_each(files, Self::declare_variables);
        self.resolve_schemas(schemas);
    }

    fn declare_each(&mut self, files: &[FileId], declare: fn(&mut Self, &'a Statement)) {
        for &file in files {
            self.file = file;
            for statement in &self.program.file(file).body {
                declare(self, statement);
            }
        }
    }

    fn declare_schema(&mut self, statement: &'a Statement) {
        let StatementKind::Schema(tree) = &statement.kind else { return };
        let (id, name) = (SchemaId(self.types.schemas.len()), &tree.name);
        self.types.schemas.push(SchemaType::new(tree.clone()));
        self.package_globals_mut().schemas.insert(name.span, id);
        self.refuse_reserved(name);
        if !self.is_taken(name) {
            let ty = self.types.intern(Kind::Schema(id));
            self.bind(&name.text, ty, name.span);
        }
    }

    fn declare_alias(&mut self, statement: &'a Statement) {
        let StatementKind::TypeAlias { name, ty } = &statement.kind else { return };
        let ty = self.alias(name, ty);
        let earlier = self.own_variable(&name.text);
        let is_schema =
            earlier.is_some_and(|it| self.package_globals().schemas.contains_key(&it.span));
        if !(is_schema && self.is_taken(name)) {
            self.bind(&name.text, ty, name.span);
        }
    }

    /// Reports a name that the package has already.
    fn is_taken(&mut self, name: &Name) -> bool {
        let Some(earlier) = self.own_variable(&name.text) else { return false };
        let fault = misnamed(name.span, format!("`{}` is declared twice", name.text));
        self.report(fault.related(earlier.span, "this is the other declaration"));
        true
    }

    fn declare_variables(&mut self, statement: &'a Statement) {
        match &statement.kind {
            StatementKind::Assign(Assignment { targets, ty, value, .. }) => {
                let declared = ty.as_ref().map(|ty| self.annotation(ty));
                for target in targets {
                    self.declare_variable(
                        &target.name,
                        declared.filter(|_| target.path.is_empty()),
                    );
                    if let (ExpressionKind::Lambda(lambda), []) = (&value.kind, &target.path[..]) {
                        self.package_globals_mut().lambdas.insert(target.name.text.clone(), lambda);
                    }
                }
            }
            StatementKind::Unify { name, schema, .. } => {
                let ty = self.named_type(schema);
                self.bind(&name.text, ty, name.span);
            }
            StatementKind::If(it) if self.may_descend(statement.span) => {
                it.then.iter().chain(&it.otherwise).for_each(|it| self.declare_variables(it));
            }
            _ => {}
        }
    }

    fn declare_variable(&mut self, name: &Name, declared: Option<Ty>) {
        if self.program.file(self.file).import(&name.text).is_some() {
            let message =
                format!("`{}` is an imported package, which cannot be changed", name.text);
            return self.report(Fault::new(ErrorKind::Immutable, message).at(name.span));
        }
        let Some(earlier) = self.own_variable(&name.text) else {
            return self.bind(&name.text, declared.unwrap_or(Ty::ANY), name.span);
        };
        if !name.text.starts_with('_') {
            self.immutable(name, earlier.span);
        } else if let Some(declared) = declared {
            self.redeclare(name, declared, earlier);
        }
    }

    /// A later annotation may narrow a variable's type, and nothing else.
    pub(super) fn redeclare(&mut self, name: &Name, declared: Ty, earlier: Variable) {
        if self.types.is_subtype(declared, earlier.ty) {
            return self.bind(&name.text, declared, name.span);
        }
        let (from, to) = (self.types.describe(earlier.ty), self.types.describe(declared));
        let message = format!("the type of `{}` cannot change from `{from}` to `{to}`", name.text);
        let fault = mistyped(name.span, message);
        self.report(fault.related(earlier.span, "this is the other declaration"));
    }

    pub(super) fn immutable(&mut self, name: &Name, declared: Span) {
        let fault = Fault::new(
            ErrorKind::Immutable,
            format!("`{}` cannot be changed once it is set", name.text),
        );
        let hint = format!(
            "only a name that starts with `_`, such as `_{}`, can be assigned again",
            name.text
        );
        self.report(fault.at(name.span).related(declared, "it is set here").hint(hint));
    }
}
