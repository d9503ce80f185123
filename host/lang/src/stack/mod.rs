//! The stack file: the inputs, state, encryption and grants of one deployment.

mod links;
mod selection;
mod written;

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::sync::Arc;

use gabion_marker::is_valid_estate;
use links::{LinkedInput, Scope};
use written::Written;

use crate::Name;
use crate::body::{Assignment, Body};
use crate::diagnostic::Diagnostic;
use crate::eval::{Evaluator, without_values};
use crate::references::{Reference, Target, references};
use crate::shape::{Lost, Reader, Spans};
use crate::source::{SourceFile, Span};
use crate::syntax::ast::{Expr, ExprKind, Pair};
use crate::syntax::parse_expression;
use crate::value::{Map, Value};

pub use links::{Link, Outputs, UPSTREAM};
pub use selection::Selection;

/// A stack file, checked and evaluated.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Stack {
    pub file: Arc<SourceFile>,
    /// `factory.name`, else the last part of `pin.library-path`. It is a single path segment.
    pub factory_name: Option<String>,
    pub pin: Option<Pin>,
    pub links: Vec<Link>,
    /// What comes from a link is unknown until [`Stack::take_outputs`].
    pub inputs: Map,
    /// Where each input's key is written.
    pub input_spans: BTreeMap<Name, Span>,
    pub state: Option<Selection>,
    pub encryption: Selection,
    pub parallelism: Option<NonZeroUsize>,
    pub estate: Option<String>,
    /// A map from import paths to grants, whose contents are for the sandbox to judge.
    pub grants: Option<(Value, Span)>,
    pub(crate) lost: Lost,
    pub(crate) linked: BTreeMap<Name, LinkedInput>,
    locals: Arc<Body>,
    written_grants: Option<Expr>,
}

/// The factory that a stack may be used with.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Pin {
    pub span: Span,
    pub library_path: Option<String>,
    pub supported_versions: Vec<PinnedVersion>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PinnedVersion {
    pub version: String,
    pub content_revision: String,
}

impl Stack {
    /// Runs the static checks alone, which evaluate nothing and accept any store or encrypter.
    pub fn check(file: &Arc<SourceFile>) -> Result<(), Vec<Diagnostic>> {
        let (mut reader, pairs) = Reader::parse(&file.as_private());
        Written::read(&mut reader, &pairs);
        Some(reader.take()).filter(|faults| !faults.is_empty()).map_or(Ok(()), Err)
    }

    pub fn read(file: &Arc<SourceFile>) -> Result<Stack, Vec<Diagnostic>> {
        faultless(Stack::analyze(file))
    }

    /// Evaluates only what it takes to open the stack's state, and leaves the rest empty.
    pub fn read_location(file: &Arc<SourceFile>) -> Result<Stack, Vec<Diagnostic>> {
        faultless(Stack::analyze_part(file, |written| written.keep_location()))
    }

    /// What can be made of the file, and all its faults. With any, the stack is good only for finding more.
    pub fn analyze(file: &Arc<SourceFile>) -> (Option<Stack>, Vec<Diagnostic>) {
        Stack::analyze_part(file, |_| {})
    }

    fn analyze_part(
        file: &Arc<SourceFile>,
        narrow: fn(&mut Written<'_>),
    ) -> (Option<Stack>, Vec<Diagnostic>) {
        let (mut reader, pairs) = Reader::parse(&file.as_private());
        let mut written =
            Written::read(&mut reader, &pairs).filter(|_| !reader.doubts(Span::default()));
        written.iter_mut().for_each(narrow);
        (written.map(|written| Stack::evaluate(&mut reader, &written, &pairs)), reader.take())
    }

    fn evaluate(reader: &mut Reader, written: &Written, pairs: &[Pair]) -> Stack {
        let file = reader.file.clone();
        let faults: Spans = reader.diagnostics.iter().filter_map(|it| it.span).collect();
        let whole = Span::from(0..file.text().len());
        let refused = if reader.doubts(whole) { vec![whole] } else { refused(pairs, &faults) };
        let lost = Lost::among(refused.iter().map(|it| &file.text()[it.range()]));
        let mut values = Values { reader, evaluator: Evaluator::new(), written, lost, faults };
        let factory_name = values.factory_name();
        let links = written.links.iter().filter_map(|link| link.evaluate(&mut values)).collect();
        let (mut inputs, mut input_spans, mut linked) =
            (Map::new(), BTreeMap::new(), BTreeMap::new());
        for Assignment { name, span, value: expr } in &written.inputs {
            let value = values.of(expr);
            let waiting = value.as_ref().and_then(|value| LinkedInput::new(expr, value));
            linked.extend(waiting.map(|input| (name.clone(), input)));
            inputs.insert(name.clone(), value.unwrap_or_else(|| Value::unknown("a faulty value")));
            input_spans.insert(name.clone(), *span);
        }
        let state =
            written.state.as_ref().and_then(|state| selection::STORES.select(&mut values, state));
        let encryption = written
            .encryption
            .as_ref()
            .and_then(|it| selection::ENCRYPTERS.select(&mut values, it));
        let parallelism = written.value("parallelism").and_then(|expr| {
            values.checked(expr, "`parallelism` must be a positive integer", |value| {
                NonZeroUsize::new(value.as_integer()?.try_into().ok()?)
            })
        });
        let estate = written.value("estate").and_then(|expr| {
            let rule = "`estate` must be a lowercase letter, then at most 127 lowercase letters, digits and hyphens";
            values.checked(expr, rule, |value| value.as_str().filter(|name| is_valid_estate(name)).map(str::to_owned))
        });
        let grants = written.value("grants").and_then(|expr| {
            let rule = "`grants` must be an object, such as `{ 'gabion:std': { write: ['out'] } }`";
            values.checked(expr, rule, |value| value.as_map().map(|_| (value.clone(), expr.span())))
        });
        Stack {
            file,
            factory_name,
            pin: written.pin.clone(),
            links,
            inputs,
            input_spans,
            state,
            encryption: encryption.unwrap_or_default(),
            parallelism,
            estate,
            grants,
            lost: values.lost,
            linked,
            locals: written.locals.clone(),
            written_grants: written.value("grants").cloned(),
        }
    }

    /// The key or the item that a path such as `grants['gabion:std'].write[0]` leads to, as far as
    /// the file spells it out.
    pub fn grant_span(&self, path: &str) -> Span {
        let Some(mut value) = self.written_grants.as_ref() else { return Span::default() };
        let mut span = value.span();
        let path = parse_expression(&SourceFile::new("", path));
        let Ok(ExprKind::Path(path)) = path.as_ref().map(Expr::kind) else { return span };
        for step in &path.steps {
            let member = match (value.kind(), step.index().map(Expr::kind)) {
                (ExprKind::List(items), Some(&ExprKind::Integer(at))) => {
                    items.get(at as usize).map(|item| (item.span(), item))
                }
                (ExprKind::Object(pairs), _) => (pairs.iter())
                    .find(|pair| Some(pair.head.name()) == step.name())
                    .map(|pair| (pair.head.span(), &pair.value)),
                _ => None,
            };
            let Some(member) = member else { break };
            (span, value) = member;
        }
        span
    }
}

fn faultless((stack, faults): (Option<Stack>, Vec<Diagnostic>)) -> Result<Stack, Vec<Diagnostic>> {
    stack.filter(|_| faults.is_empty()).ok_or(faults)
}

/// Evaluates a stack's expressions and collects their faults.
struct Values<'a> {
    reader: &'a mut Reader,
    evaluator: Evaluator,
    written: &'a Written<'a>,
    lost: Lost,
    /// The static ones.
    faults: Spans,
}

/// The pairs, at any depth, whose key has a fault.
fn refused(pairs: &[Pair], faults: &Spans) -> Vec<Span> {
    let of_pair = |pair: &Pair| match faults
        .touching(Span { end: pair.value.span().start.saturating_sub(1), ..pair.span })
    {
        [] => refused(pair.value.as_object().unwrap_or_default(), faults),
        _ => vec![pair.span],
    };
    pairs.iter().flat_map(of_pair).collect()
}

impl Values<'_> {
    fn may_meet_static_fault(&self, expr: &Expr) -> bool {
        let body = &self.written.locals;
        let is_absent = |it: &Reference| matches!(&it.target, Target::Local(name) if body.local_index(name).is_none());
        let is_faulty = |span, expr| {
            !self.faults.touching(span).is_empty() || references(expr).iter().any(is_absent)
        };
        is_faulty(expr.span(), expr)
            || body.locals.iter().any(|it| is_faulty(it.span.to(it.value.span()), &it.value))
    }

    fn of(&mut self, expr: &Expr) -> Option<Value> {
        let none = Outputs::new();
        let scope = Scope::new(&self.written.locals, &none);
        let failure = match self.evaluator.evaluate(&scope, expr, None) {
            Ok(value) => return Some(value).filter(|_| !self.reader.doubts(expr.span())),
            Err(_) if self.may_meet_static_fault(expr) => return None,
            Err(failure) => without_values(failure),
        };
        // A local that fails does so for each of its users.
        if self.reader.diagnostics.last() != Some(&failure) {
            self.reader.diagnostics.push(failure);
        }
        None
    }

    /// Evaluates `expr`, and reports `rule` if `convert` refuses the value.
    fn checked<T>(
        &mut self,
        expr: &Expr,
        rule: &str,
        convert: impl FnOnce(&Value) -> Option<T>,
    ) -> Option<T> {
        let value = self.of(expr)?;
        if value.has_unknown() {
            let hint = "what another stack records must not choose this one's state, key or grants";
            self.reader.error(UPSTREAM, expr.span(), "only an input can read `upstream`", hint);
            return None;
        }
        let converted = convert(&value);
        if converted.is_none() {
            self.reader.report(expr.span(), Diagnostic::error("gabion.stack.value", rule));
        }
        converted
    }

    fn factory_name(&mut self) -> Option<String> {
        if let Some(expr) = self.written.value("name") {
            let rule = "the factory's `name` must be a string that can name a directory: not empty, `.` or `..`, and without slashes";
            return self.checked(expr, rule, |value| {
                value.as_str().filter(|name| is_segment(name)).map(str::to_owned)
            });
        }
        let pin = self.written.pin.as_ref()?;
        let last = pin.library_path.as_ref()?.rsplit('/').find(|part| !part.is_empty())?;
        if !is_segment(last) {
            let message = "the last part of `library-path` cannot be the factory's name";
            self.reader.error(
                "gabion.stack.value",
                pin.span,
                message,
                "add `name: '…'` beside `pin`",
            );
        }
        Some(last.to_owned())
    }
}

fn is_segment(name: &str) -> bool {
    !matches!(name, "" | "." | "..")
        && !name.contains(|c: char| c == '/' || c == '\\' || c.is_control())
}
