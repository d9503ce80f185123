//! The loop that evaluates an expression, and its stack of unfinished work.

use std::collections::HashSet;
use std::sync::Arc;

use typed_arena::Arena;

use super::budget::{Budget, within_limits};
use super::comprehension::Loop;
use super::invariants::{COSTLY_STEPS, Watch, Watched};
use super::paths::PathFrame;
use super::{Each, Environment, Evaluator, code, format, operators};
use super::{scalar_literal, wrong_kind};
use crate::Name;
use crate::diagnostic::Diagnostic;
use crate::source::{SourceFile, Span};
use crate::syntax::ast::{Comprehension, Expr, ExprKind, KeyForm, Operation, Pair};
use crate::syntax::ast::{TemplatePart, UnaryOperator};
use crate::value::{Brief, Key, Map, Part, Value};

pub(super) fn run(
    evaluator: &Evaluator,
    env: &dyn Environment,
    expr: &Expr,
    scope: Scope<'_>,
) -> Result<Value, Diagnostic> {
    if let Some(value) = scalar_literal(expr) {
        return within_limits(value);
    }
    let (arena, is_repeated) = (Arena::with_capacity(1), scope.each.is_some());
    let mut machine = Machine {
        evaluator,
        env,
        arena: &arena,
        budget: Budget::new(evaluator.limits, evaluator.retained.get()),
        frames: Vec::new(),
        scope,
        open_locals: HashSet::new(),
        span: expr.span(),
        watch: Watch::default(),
        kept: Vec::new(),
    };
    let outcome = machine.evaluate(expr).map_err(|error| machine.fail(error));
    if !is_repeated {
        machine.forget_since(0);
    }
    outcome
}

pub(super) struct Machine<'a> {
    pub evaluator: &'a Evaluator,
    pub env: &'a dyn Environment,
    /// Owns the expressions of locals, so that frames can borrow from them.
    arena: &'a Arena<Expr>,
    pub budget: Budget,
    frames: Vec<(Frame<'a>, Span)>,
    pub scope: Scope<'a>,
    open_locals: HashSet<Name>,
    /// Where an error that is raised now belongs. Each frame remembers its own.
    pub span: Span,
    pub watch: Watch,
    /// The invariant parts that it has had remembered.
    pub kept: Vec<&'a Expr>,
}

/// The names bound around an expression. A local starts with none.
#[derive(Default)]
pub(super) struct Scope<'a> {
    pub each: Option<&'a Each>,
    /// The innermost is last.
    pub bindings: Vec<(&'a str, Value)>,
    /// Whether a path to something absent gives null.
    pub lenient: bool,
    /// Where the expression stands, if not in the environment's file.
    pub file: Option<&'a Arc<SourceFile>>,
}

pub(super) enum Next<'a> {
    Evaluate(&'a Expr),
    /// Hand this to the top frame.
    Give(Value),
}

pub(super) type Outcome<'a> = Result<Next<'a>, Diagnostic>;

/// Work that waits for one value.
pub(super) enum Frame<'a> {
    /// Waits for the next member of a list or an object, or argument of a call, after these.
    Members(&'a ExprKind, Vec<Value>),
    Template(Template<'a>),
    Unary(UnaryOperator),
    /// Waits for the left operand of these operations.
    Left(&'a [Operation]),
    Right {
        left: Value,
        operation: &'a Operation,
        rest: &'a [Operation],
    },
    Condition {
        then: &'a Expr,
        otherwise: &'a Expr,
    },
    MarkSensitive,
    Source(&'a Comprehension),
    Loop(Box<Loop<'a>>),
    Path(PathFrame<'a>),
    Local(Box<OpenLocal<'a>>),
    Watched(Watched<'a>),
}

#[derive(Default)]
pub(super) struct Template<'a> {
    /// The parts after the slot that is being evaluated.
    rest: &'a [TemplatePart],
    format: Option<&'a str>,
    text: String,
    sensitive: bool,
    /// The slots that are not known yet, each with its place in `text`.
    unknown: Vec<(usize, Value)>,
}

impl Template<'_> {
    fn finish(self) -> Value {
        if self.unknown.is_empty() {
            return Value::from(self.text).sensitive_if(self.sensitive);
        }
        let (mut parts, mut start) = (Vec::new(), 0);
        for (end, value) in &self.unknown {
            parts.extend([Part::Known(&self.text[start..*end]), Part::Value(value)]);
            start = *end;
        }
        parts.push(Part::Known(&self.text[start..]));
        Value::unknown_text(&parts, self.sensitive)
    }
}

pub(super) struct OpenLocal<'a> {
    name: Name,
    outer: Scope<'a>,
    /// The memory spent before it began, apart from what locals hold on to.
    spent_before: usize,
    watch: Watch,
    kept: usize,
}

impl<'a> Machine<'a> {
    fn evaluate(&mut self, expr: &'a Expr) -> Result<Value, Diagnostic> {
        let mut next = Next::Evaluate(expr);
        loop {
            next = match next {
                Next::Evaluate(expr) => self.start(expr)?,
                Next::Give(value) => match self.frames.pop() {
                    Some((frame, span)) => {
                        self.span = span;
                        self.resume(frame, value)?
                    }
                    None => {
                        // Values also grow by passing through nodes, where no literal checks them.
                        self.span = expr.span();
                        return within_limits(value);
                    }
                },
            };
        }
    }

    pub fn push(&mut self, frame: Frame<'a>) {
        self.frames.push((frame, self.span));
    }

    /// Evaluates `expr` and then goes on with `frame`.
    pub fn after(&mut self, expr: &'a Expr, frame: Frame<'a>) -> Outcome<'a> {
        self.push(frame);
        Ok(Next::Evaluate(expr))
    }

    fn start(&mut self, expr: &'a Expr) -> Outcome<'a> {
        self.span = expr.span();
        self.budget.step(1)?;
        if let Some(value) = self.recall(expr) {
            return Ok(Next::Give(value));
        }
        match expr.kind() {
            kind @ ExprKind::List(items) => self.gather(kind, Vec::with_capacity(items.len())),
            kind @ ExprKind::Object(pairs) => self.gather(kind, Vec::with_capacity(pairs.len())),
            kind @ ExprKind::Call(_) => self.gather(kind, Vec::new()),
            ExprKind::Template { parts, .. } => {
                self.template(Template { rest: parts, ..Template::default() })
            }
            ExprKind::Path(path) => self.start_path(path),
            ExprKind::Steps { call, steps } => {
                self.after(call, Frame::Path(PathFrame::Target { rest: steps }))
            }
            ExprKind::Unary { operator, operand } => self.after(operand, Frame::Unary(*operator)),
            ExprKind::Binary { first, rest } => self.after(first, Frame::Left(rest)),
            ExprKind::If { condition, then, otherwise } => {
                self.span = condition.span();
                self.after(condition, Frame::Condition { then, otherwise })
            }
            ExprKind::Comprehension(syntax) => self.after(&syntax.source, Frame::Source(syntax)),
            _ => scalar_literal(expr)
                .map(Next::Give)
                .ok_or_else(|| Diagnostic::error(code::TYPE, "this expression has a syntax error")),
        }
    }

    fn resume(&mut self, frame: Frame<'a>, value: Value) -> Outcome<'a> {
        match frame {
            Frame::Members(kind, mut done) => {
                done.push(value);
                self.gather(kind, done)
            }
            Frame::Template(template) => self.fill_slot(template, value),
            Frame::Unary(operator) => operators::unary(operator, &value).map(Next::Give),
            Frame::Left(operations) => self.chain(value, operations),
            Frame::Right { left, operation, rest } => {
                let result =
                    operators::binary(operation.operator, &left, &value, &mut self.budget)?;
                self.chain(result, rest)
            }
            Frame::Condition { then, otherwise } => self.branch(&value, then, otherwise),
            Frame::MarkSensitive => Ok(Next::Give(value.into_sensitive())),
            Frame::Source(syntax) => self.start_loop(syntax, &value),
            Frame::Loop(state) => self.resume_loop(state, value),
            Frame::Path(frame) => self.resume_path(frame, value),
            Frame::Local(local) => Ok(Next::Give(self.close_local(*local, value))),
            Frame::Watched(part) => {
                self.close_watched(part, &value);
                Ok(Next::Give(value))
            }
        }
    }

    /// Starts on the member that follows those that are `done`, or makes the whole of them.
    fn gather(&mut self, kind: &'a ExprKind, done: Vec<Value>) -> Outcome<'a> {
        let whole = match kind {
            ExprKind::List(items) if let Some(item) = items.get(done.len()) => {
                return self.after(item, Frame::Members(kind, done));
            }
            ExprKind::Call(call) if let Some(argument) = call.values().get(done.len()) => {
                return self.after(argument, Frame::Members(kind, done));
            }
            ExprKind::Object(pairs) => match pairs.get(done.len()) {
                Some(pair) => return self.after(&pair.value, Frame::Members(kind, done)),
                None => self.object(pairs, done)?,
            },
            ExprKind::Call(call) => {
                self.budget.step(if call.is_core() { 0 } else { COSTLY_STEPS })?;
                let memo = &mut self.evaluator.common.memo();
                super::call::call(self.env, call, &done, &mut self.budget, memo)?
            }
            _ => self.budget.allocate_list(done.len()).map(|()| done.into())?,
        };
        within_limits(whole).map(Next::Give)
    }

    fn object(&mut self, pairs: &[Pair], done: Vec<Value>) -> Result<Value, Diagnostic> {
        self.budget.allocate(Budget::map_bytes(done.len()))?;
        let mut entries = Map::new();
        for (pair, value) in pairs.iter().zip(done) {
            let message = match pair.key() {
                None => "a selector cannot stand inside a value".into(),
                Some(key) if key.form == KeyForm::Dotted => "a key with a dot needs quotes".into(),
                Some(key) => match entries.insert(key.name.clone(), value) {
                    Some(_) => format!("the key `{}` is given twice", Brief(Key(&key.name))),
                    None => continue,
                },
            };
            self.span = pair.head.span();
            return Err(Diagnostic::error(code::KEY, message));
        }
        Ok(entries.into())
    }

    fn template(&mut self, mut template: Template<'a>) -> Outcome<'a> {
        while let Some((part, rest)) = template.rest.split_first() {
            template.rest = rest;
            match part {
                TemplatePart::Text(text) => self.budget.append(&mut template.text, text)?,
                TemplatePart::Slot(slot) => {
                    template.format = slot.format.as_deref();
                    self.span = slot.span;
                    return self.after(&slot.value, Frame::Template(template));
                }
            }
        }
        let value = template.finish();
        self.budget.allocate(value.piece_bytes())?;
        Ok(Next::Give(value))
    }

    fn fill_slot(&mut self, mut template: Template<'a>, value: Value) -> Outcome<'a> {
        template.sensitive |= value.is_sensitive();
        match format::slot(&value, template.format, &mut self.budget)? {
            Some(text) => self.budget.append(&mut template.text, &text)?,
            // A format may pad, cut or quote the pieces that are known.
            None if template.format.is_some() => {
                template.unknown.push((template.text.len(), Value::unknown_from([&value])));
            }
            None => template.unknown.push((template.text.len(), value.clone())),
        }
        self.template(template)
    }

    fn chain(&mut self, mut left: Value, mut operations: &'a [Operation]) -> Outcome<'a> {
        while let Some((operation, rest)) = operations.split_first() {
            self.span = operation.span;
            match operators::short_circuit(operation.operator, &left)? {
                Some(result) => (left, operations) = (result, rest),
                None => {
                    return self.after(&operation.operand, Frame::Right { left, operation, rest });
                }
            }
        }
        Ok(Next::Give(left))
    }

    fn branch(&mut self, condition: &Value, then: &'a Expr, otherwise: &'a Expr) -> Outcome<'a> {
        if condition.is_unknown() {
            return Ok(Next::Give(Value::unknown_from([condition])));
        }
        let holds =
            condition.as_bool().ok_or_else(|| wrong_kind("a condition", "a boolean", condition))?;
        self.mark_result_if(condition.is_sensitive());
        Ok(Next::Evaluate(if holds { then } else { otherwise }))
    }

    /// Makes the next value that is given sensitive, because a secret chose it.
    pub fn mark_result_if(&mut self, sensitive: bool) {
        if sensitive {
            self.push(Frame::MarkSensitive);
        }
    }

    /// Gives a local's value or starts on it. `None` if there is no such local.
    pub fn local(&mut self, name: &Name) -> Option<Outcome<'a>> {
        if let Some(known) = self.evaluator.locals.borrow().get(name) {
            known.iter().for_each(|(_, reads)| self.watch.reads.include(reads));
            return Some(
                known.as_ref().map(|it| Next::Give(it.0.clone())).map_err(Diagnostic::clone),
            );
        }
        let expr = self.arena.alloc(self.env.local(name)?);
        if !self.open_locals.insert(name.clone()) {
            return Some(Err(Diagnostic::error(
                code::CYCLE,
                format!("local.{name} depends on itself"),
            )));
        }
        let outer = std::mem::take(&mut self.scope);
        let (watch, kept) = (std::mem::take(&mut self.watch), self.kept.len());
        let local =
            OpenLocal { name: name.clone(), outer, spent_before: self.spent(), watch, kept };
        Some(self.after(expr, Frame::Local(Box::new(local))))
    }

    fn close_local(&mut self, local: OpenLocal<'a>, value: Value) -> Value {
        // What it allocated may have been scratch, so its size caps what it can be holding.
        const MOST_BYTES_PER_SIZE: usize = 64;
        let allocated = self.spent().saturating_sub(local.spent_before);
        let held = allocated.min(value.size().saturating_mul(MOST_BYTES_PER_SIZE));
        self.evaluator.retained.update(|retained| retained + held);
        self.scope = local.outer;
        self.open_locals.remove(&local.name);
        let reads = std::mem::replace(&mut self.watch, local.watch).reads;
        self.watch.reads.include(&reads);
        self.forget_since(local.kept);
        self.evaluator.locals.borrow_mut().insert(local.name, Ok((value.clone(), reads)));
        value
    }

    fn spent(&self) -> usize {
        self.budget.memory.saturating_sub(self.evaluator.retained.get())
    }

    /// Places an error, and remembers it for each open local if it would only happen again.
    fn fail(&mut self, mut error: Diagnostic) -> Diagnostic {
        if error.span.is_none() {
            error = error.at(self.scope.file.unwrap_or(self.env.file()), self.span);
        }
        if ![code::LIMIT, code::UNDEFINED].contains(&error.code) {
            let failed = self.open_locals.drain().map(|name| (name, Err(error.clone())));
            self.evaluator.locals.borrow_mut().extend(failed);
        }
        error
    }
}
