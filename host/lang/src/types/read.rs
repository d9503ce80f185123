//! From the syntax of an `inputs` block or of a type to declarations and types.

use std::collections::HashMap;
use std::sync::Arc;

use super::{Declaration, DefaultValue, Modifiers, Type};
use crate::diagnostic::Diagnostic;
use crate::source::{SourceFile, Span};
use crate::syntax::ast::{Call, Expr, ExprKind, Key, KeyForm, Pair};
use crate::value::{self, Brief, Map};
use crate::{eval, inputs, syntax};

/// Reads the pairs of an `inputs` block and reports every fault in them. A faulty declaration is
/// kept, with an unknown type where need be, so that references to it raise no second error.
pub fn read_declarations(
    file: &Arc<SourceFile>,
    pairs: &[Pair],
    diagnostics: &mut Vec<Diagnostic>,
) -> Vec<Declaration> {
    Reader { file, diagnostics, for_provider: false }.declarations(pairs, Place::Input)
}

impl Type {
    /// Reads a type from a provider's schema. Providers also have `bytes` and `duration`, and
    /// may quote the name of an object's field or mark it `@sensitive`.
    pub fn parse(text: &str) -> Result<Type, String> {
        let file = SourceFile::new("type", text);
        let mut diagnostics = Vec::new();
        let ty = match syntax::parse_expression(&file) {
            Ok(expr) => {
                Reader { file: &file, diagnostics: &mut diagnostics, for_provider: true }.ty(&expr)
            }
            Err(errors) => {
                diagnostics = errors;
                Type::Unknown
            }
        };
        diagnostics.first().map_or(Ok(ty), |first| Err(first.to_string()))
    }
}

const BAD_TYPE: &str = "gabion.declaration.type";
const BAD_SHAPE: &str = "gabion.declaration.shape";
const BAD_MODIFIER: &str = "gabion.declaration.modifier";
const BAD_DEFAULT: &str = "gabion.declaration.default";

const WORDS: [&str; 5] = ["string", "integer", "number", "boolean", "opaque"];
const CONSTRUCTORS: [(&str, &str); 7] = [
    ("list", "list(string)"),
    ("map", "map(string)"),
    ("optional", "optional(string)"),
    ("tuple", "tuple(string, integer)"),
    ("object", "object({ name: string })"),
    ("open", "open(object({ name: string }))"),
    ("library-config", "library-config('gabion:aws')"),
];

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Input,
    /// In the object type that starts here.
    Field(Span),
}

struct Reader<'a> {
    file: &'a Arc<SourceFile>,
    diagnostics: &'a mut Vec<Diagnostic>,
    for_provider: bool,
}

impl Reader<'_> {
    fn declarations(&mut self, pairs: &[Pair], place: Place) -> Vec<Declaration> {
        let mut declarations = Vec::new();
        for (key, expr) in self.distinct(pairs) {
            if key.form != KeyForm::Plain && !(self.for_provider && key.form == KeyForm::Quoted) {
                let message =
                    "a declared name must be a plain name: not quoted, dotted or with `@`";
                self.report(Diagnostic::error(BAD_SHAPE, message), key.span);
                continue;
            }
            let mut declaration = Declaration::new(key.name.clone(), Type::Unknown);
            declaration.span = key.span;
            match (expr.kind(), place) {
                (ExprKind::Object(keys), _) => self.fill(&mut declaration, keys, place),
                (ExprKind::Error, _) => {}
                (_, Place::Field(_)) => declaration.ty = self.ty(expr),
                (_, Place::Input) => self.report(
                    Diagnostic::error(BAD_SHAPE, "an input is declared by an object with a `type`")
                        .with_hint(format!("write `{}: {{ type: string }}`", key.name)),
                    expr.span(),
                ),
            }
            declarations.push(declaration);
        }
        declarations
    }

    /// The ordinary pairs, each key only once.
    fn distinct<'p>(&mut self, pairs: &'p [Pair]) -> Vec<(&'p Key, &'p Expr)> {
        let mut seen = HashMap::new();
        let mut kept = Vec::new();
        for pair in pairs {
            let Some(key) = pair.key() else {
                let error = Diagnostic::error(BAD_SHAPE, "expected `name: value` here");
                self.report(error, pair.head.span());
                continue;
            };
            let first = *seen.entry(&key.name).or_insert(key.span);
            if first == key.span {
                kept.push((key, &pair.value));
            } else {
                let message = format!("the key `{}` is given twice", spelling(key));
                let error = Diagnostic::error(BAD_SHAPE, message);
                self.report(error.with_related(self.file, first, "first given here"), key.span);
            }
        }
        kept
    }

    fn fill(&mut self, declaration: &mut Declaration, pairs: &[Pair], place: Place) {
        let pairs = self.distinct(pairs);
        let find = |name| pairs.iter().find(|(key, _)| spelling(key) == name).map(|pair| pair.1);
        match find("type") {
            Some(expr) => {
                let config = library_config(expr).filter(|_| place == Place::Input);
                declaration.ty = config.unwrap_or_else(|| self.ty(expr));
            }
            None => {
                let error =
                    Diagnostic::error(BAD_SHAPE, format!("`{}` has no `type`", declaration.name));
                match place {
                    Place::Input => self.report(
                        error.with_hint("add one, such as `type: string`"),
                        declaration.span,
                    ),
                    // Braces without a `type` are neither a type nor a declaration, so the object is malformed.
                    Place::Field(object) => {
                        let error = error
                            .with_related(self.file, declaration.span, "this field")
                            .with_hint("add one, such as `type: string`, or write `object({ … })` for a nested object");
                        self.report(error, object);
                    }
                }
            }
        }
        for (key, expr) in &pairs {
            if !matches!(expr.kind(), ExprKind::Error)
                && let Err(error) = self.apply(declaration, key, expr, place)
            {
                self.report(error, key.span.to(expr.span()));
            }
        }
        // The default comes last, because it has to meet the modifiers.
        if let Some(expr) = find("default") {
            self.default(declaration, expr);
        }
    }

    fn apply(
        &self,
        declaration: &mut Declaration,
        key: &Key,
        expr: &Expr,
        place: Place,
    ) -> Result<(), Diagnostic> {
        let refuse = |message: &str| Err(Diagnostic::error(BAD_SHAPE, message));
        match (&*spelling(key), expr.kind()) {
            ("type" | "default", _) => {}
            ("description", ExprKind::String { value, .. }) => {
                declaration.description = value.to_string();
            }
            ("description", _) => return refuse("`description` takes a string literal"),
            ("@sensitive", _) if place != Place::Input && !self.for_provider => {
                return refuse(
                    "`@sensitive` applies to a whole input, and not to one of its fields",
                );
            }
            ("@sensitive", ExprKind::Bool(sensitive)) => declaration.sensitive = *sensitive,
            ("@sensitive", _) => return refuse("`@sensitive` takes `true` or `false`"),
            (name, _) if Modifiers::keys().any(|known| known == name) => declaration
                .modifiers
                .add(name, expr, &declaration.ty)
                .map_err(|message| Diagnostic::error(BAD_MODIFIER, message))?,
            (name, _) => {
                let own = ["type", "default", "description", "@sensitive"];
                let keys: Vec<_> = own.into_iter().chain(Modifiers::keys()).collect();
                let message = format!("a declaration has no key `{name}`");
                return Err(Diagnostic::error(BAD_SHAPE, message)
                    .with_hint(format!("the keys are {}", keys.join(", ")))
                    .suggesting(name, keys));
            }
        }
        Ok(())
    }

    fn default(&mut self, declaration: &mut Declaration, expr: &Expr) {
        let faults = eval::constant_faults(self.file, expr);
        if !faults.is_empty() || !eval::is_literal(expr) {
            self.diagnostics.extend(faults);
            let (file, expr) = (self.file.clone(), expr.clone());
            declaration.default = Some(DefaultValue::Computed { file, expr });
            return;
        }
        match eval::constant(self.file, expr) {
            Ok(value) => declaration.default = Some(DefaultValue::Literal(value)),
            Err(error) => return self.diagnostics.push(error),
        }
        if let Err(errors) = inputs::resolve(std::slice::from_ref(declaration), &Map::new()) {
            for error in errors {
                let message = format!("the default does not fit: {error}");
                let mut diagnostic = Diagnostic::error(BAD_DEFAULT, message);
                diagnostic.hint = error.hint;
                self.report(diagnostic, expr.span());
            }
            // An enclosing default would report the same fault again.
            declaration.ty = Type::Unknown;
            declaration.modifiers = Modifiers::default();
        }
    }

    fn ty(&mut self, expr: &Expr) -> Type {
        let ty = match (expr.kind(), expr.as_word().map(|word| &**word)) {
            (ExprKind::Null, _) => Some(Type::Null),
            (ExprKind::Error, _) => Some(Type::Unknown),
            (ExprKind::Call(call), _) => self.constructed(call),
            (_, Some("string")) => Some(Type::String),
            (_, Some("integer")) => Some(Type::Integer),
            (_, Some("number")) => Some(Type::Number),
            (_, Some("boolean")) => Some(Type::Boolean),
            (_, Some("opaque")) => Some(Type::Opaque),
            (_, Some("bytes")) if self.for_provider => Some(Type::Bytes),
            (_, Some("duration")) if self.for_provider => Some(Type::Duration),
            _ => None,
        };
        ty.unwrap_or_else(|| {
            self.report(not_a_type(expr), expr.span());
            Type::Unknown
        })
    }

    fn constructed(&mut self, call: &Call) -> Option<Type> {
        Some(match (constructor(call)?, call.arguments.as_slice()) {
            ("list", [element]) => Type::list(self.ty(element)),
            ("map", [element]) => Type::map(self.ty(element)),
            ("optional", [inner]) => Type::optional(self.ty(inner)),
            ("tuple", members @ [_, _, ..]) => {
                Type::Tuple(members.iter().map(|member| self.ty(member)).collect())
            }
            ("object", [fields]) => self.object(fields, false)?,
            ("open", [object]) => self.object(argument_of("object", object)?, true)?,
            _ => return None,
        })
    }

    fn object(&mut self, literal: &Expr, open: bool) -> Option<Type> {
        let fields = self.declarations(literal.as_object()?, Place::Field(literal.span()));
        Some(Type::Object { fields: fields.into(), open })
    }

    fn report(&mut self, diagnostic: Diagnostic, span: Span) {
        self.diagnostics.push(diagnostic.at(self.file, span));
    }
}

/// A key as written, so that a quoted key never passes for a keyword.
fn spelling(key: &Key) -> String {
    if key.form == KeyForm::Quoted {
        Brief(value::Quoted(&key.name)).to_string()
    } else {
        key.name.to_string()
    }
}

fn constructor(call: &Call) -> Option<&str> {
    call.qualifier.is_none().then_some(&call.function.name)
}

/// The argument of `expr` if it is `name(argument)`.
fn argument_of<'e>(name: &str, expr: &'e Expr) -> Option<&'e Expr> {
    match expr.kind() {
        ExprKind::Call(call) if constructor(call) == Some(name) && call.arguments.len() == 1 => {
            call.arguments.first()
        }
        _ => None,
    }
}

fn library_config(expr: &Expr) -> Option<Type> {
    argument_of("library-config", expr)?.as_string().cloned().map(Type::LibraryConfig)
}

fn not_a_type(expr: &Expr) -> Diagnostic {
    let error = |message: String| Diagnostic::error(BAD_TYPE, message);
    if library_config(expr).is_some() {
        return error("`library-config` is allowed only as the whole type of an input".into());
    }
    let name = match expr.kind() {
        ExprKind::Call(call) => constructor(call),
        _ => expr.as_word().map(|word| &**word),
    };
    if let Some((name, example)) = CONSTRUCTORS.iter().find(|(known, _)| Some(*known) == name) {
        return error(format!("`{name}` is written like `{example}`"));
    }
    let known: Vec<_> = WORDS.into_iter().chain(CONSTRUCTORS.map(|(name, _)| name)).collect();
    let hint = format!("the types are {}", known.join(", "));
    match name {
        Some(name) if WORDS.contains(&name) => error(format!("`{name}` takes no arguments")),
        Some("any") => error("`any` is not a type".into()).with_hint("`opaque` takes any value"),
        Some(name) => {
            error(format!("`{name}` is not a type")).with_hint(hint).suggesting(name, known)
        }
        None if expr.as_string().is_some() => {
            error("expected a type".into()).with_hint("a type is written without quotes")
        }
        None => error("expected a type".into()).with_hint(hint),
    }
}
