//! The types of references, and of the steps after them.

use super::Checker;
use super::convert::Role;
use super::report::code;
use super::table::{Kind, Ty, field};
use crate::diagnostic::{Diagnostic, Fix};
use crate::references::{ROOTS, Target};
use crate::source::Span;
use crate::syntax::MAX_NESTING;
use crate::syntax::ast::{Expr, ExprKind, Path, Step, StepKind};
use crate::value::{Brief, Key};

const ASSET_ATTRIBUTES: [(&str, Ty); 4] = [
    ("content", Ty::CONTENT),
    ("content-sha256", Ty::STRING),
    ("mode", Ty::STRING),
    ("path", Ty::ASSET_PATH),
];

impl<'a> Checker<'a> {
    pub(super) fn path(&mut self, path: &'a Path) -> Ty {
        self.note_path(path);
        if self.mistaken_attribute(path) {
            return Ty::FAULTY;
        }
        let (ty, taken) = self.narrowed(path).unwrap_or_else(|| self.root(path));
        self.steps(path.root.span, ty, &path.steps, taken)
    }

    /// The type after all `steps` from `root`, where the first `taken` of them have given `ty`.
    pub(super) fn steps(&mut self, root: Span, mut ty: Ty, steps: &'a [Step], taken: usize) -> Ty {
        // Whether the path can end early with null: since the last splat, and before each splat.
        let mut nullable = false;
        let mut splats = Vec::new();
        for (position, step) in steps.iter().enumerate().skip(taken) {
            let index = match &step.kind {
                StepKind::Index(index) => Some((index, self.infer(index))),
                _ => None,
            };
            if ty.is_unknown() {
                continue;
            }
            let before = steps[..position].last().map_or(root, |last| root.to(last.span));
            nullable |= self.table.is_optional(ty);
            ty = self.step(before, ty, step, index);
            self.note_type(step.name_span(), ty, None);
            if matches!(step.kind, StepKind::Splat) {
                splats.push(std::mem::take(&mut nullable));
            }
        }
        loop {
            if nullable {
                ty = self.table.optional(ty);
            }
            let Some(outer) = splats.pop() else { return ty };
            (ty, nullable) = (self.table.list(ty), outer);
        }
    }

    pub(super) fn binding(&self, name: &str) -> Option<usize> {
        self.bindings.iter().rposition(|(bound, _)| &*bound.name == name)
    }

    /// The name that facts know a path by, and where it ends after the root and each named step.
    pub(super) fn named_prefixes(&self, path: &Path) -> (String, Vec<usize>) {
        // A binding goes by its position, because it may hide a root that has facts.
        let binding = self.binding(&path.root.name);
        let mut name = binding.map_or_else(|| path.root.name.to_string(), |at| at.to_string());
        let mut ends = vec![name.len()];
        // No type is deeper than this, so no longer path can gain from a fact.
        for (position, step) in path.steps.iter().enumerate().take(MAX_NESTING + 1) {
            let declares = position == 0 && binding.is_none() && ROOTS.contains(&&*path.root.name);
            let named = declares || !matches!(step.kind, StepKind::Index(_));
            let Some(key) = step.name().filter(|_| named) else { break };
            name.push('.');
            name.push_str(key);
            ends.push(name.len());
        }
        (name, ends)
    }

    /// The type of the longest start of the path that has a fact, and its number of steps.
    fn narrowed(&self, path: &Path) -> Option<(Ty, usize)> {
        if self.facts.is_empty() {
            return None;
        }
        let (name, ends) = self.named_prefixes(path);
        (0..ends.len()).rev().find_map(|steps| Some((self.facts.get(&name[..ends[steps]])?, steps)))
    }

    /// The type that a path starts with, and the number of steps that this takes. The check of
    /// names reports whatever is not found.
    fn root(&mut self, path: &Path) -> (Ty, usize) {
        if let Some(position) = self.binding(&path.root.name) {
            return (self.bindings[position].1, 0);
        }
        let first = path.steps.first();
        let ty = match Target::of(path) {
            Some(Target::Asset(name)) if self.body.asset_index(&name).is_some() => {
                return self.asset(path);
            }
            Some(target) => self.declared(&target),
            None => match (&*path.root.name, first.and_then(Step::name).map(|name| &**name)) {
                ("@each", Some("key")) => self.each.map(|(key, _)| key),
                ("@each", Some("value")) => self.each.map(|(_, value)| value),
                _ => None,
            },
        };
        ty.map_or((Ty::FAULTY, 0), |ty| (ty, 1))
    }

    pub(super) fn declared(&mut self, target: &Target) -> Option<Ty> {
        let body = self.body;
        Some(match target {
            Target::Input(name) => {
                let input = &body.inputs[body.input_index(name)?];
                self.import_field(input, Role::Value)
            }
            Target::Local(name) => self.locals[body.local_index(name)?],
            Target::Node(category, name) => self.nodes[body.node_index(*category, name)?],
            Target::Asset(name) => body.asset_index(name).map(|_| self.whole_asset())?,
        })
    }

    fn whole_asset(&mut self) -> Ty {
        self.table.object(ASSET_ATTRIBUTES.map(|(name, ty)| (name.into(), ty)).into(), false)
    }

    /// A reference of any other form is reported with the assets.
    fn asset(&mut self, path: &Path) -> (Ty, usize) {
        let has_entry = matches!(path.steps.get(1), Some(Step { kind: StepKind::Index(_), .. }));
        let ty = match &path.steps[1 + usize::from(has_entry)..] {
            [] => self.whole_asset(),
            [Step { kind: StepKind::Field(name), .. }] => (ASSET_ATTRIBUTES.iter())
                .find(|(attribute, _)| *attribute == &**name)
                .map_or(Ty::FAULTY, |(_, ty)| *ty),
            _ => Ty::FAULTY,
        };
        (ty, path.steps.len())
    }

    /// One step from a value of type `ty`, which the source at `before` gives.
    fn step(&mut self, before: Span, ty: Ty, step: &Step, index: Option<(&Expr, Ty)>) -> Ty {
        let inner = self.table.required(ty);
        let guarded = matches!(step.kind, StepKind::OptionalField(_));
        if inner != ty && !guarded && !self.lenient {
            let hint = match &step.kind {
                StepKind::Field(name) => {
                    format!("write `?.{name}`, or test it with `!= null` first")
                }
                _ => "test it with `!= null` first, or give it a fallback with `??` in a local"
                    .into(),
            };
            self.bad_step(code::PATH, before, ty, step, "may be null", hint);
            self.reader.offer(matches!(step.kind, StepKind::Field(_)).then_some(Fix::Prefix("?")));
            return Ty::FAULTY;
        }
        let kind = self.table.kind(inner);
        if guarded
            && !self.is_guarded
            && inner == ty
            && matches!(kind, Kind::Object { .. } | Kind::Map(_))
        {
            let hint = "write `.` in place of `?.`".to_owned();
            self.bad_step(code::NEVER_NULL, before, ty, step, "is never null here", hint);
            self.reader.offer([Fix::replace("?.", ".")]);
            return Ty::FAULTY;
        }
        let is_list = matches!(kind, Kind::List(_) | Kind::Tuple(_));
        let is_map = matches!(kind, Kind::Map(_) | Kind::Object { .. });
        if let Some((index, found)) = index.filter(|_| is_list || is_map) {
            let wanted = if is_list { Ty::INTEGER } else { Ty::STRING };
            if !self.table.is_assignable(found, wanted) {
                let subject = format!("an index into `{}`", self.source(before));
                self.require(code::PATH, index.span(), &subject, found, wanted);
                return Ty::FAULTY;
            }
        }
        match (kind, &step.kind) {
            (Kind::List(element), StepKind::Index(_) | StepKind::Splat) => element,
            (Kind::Tuple(members), StepKind::Index(index)) => {
                let ExprKind::Integer(at) = index.kind() else {
                    return self.table.any_member(inner);
                };
                let member = usize::try_from(*at).ok().and_then(|at| members.get(at).copied());
                member.unwrap_or_else(|| {
                    let hint = format!("its indexes are 0 to {}", members.len().saturating_sub(1));
                    self.bad_step(code::PATH, before, ty, step, "has no such member", hint)
                })
            }
            (_, StepKind::Splat) => {
                let hint = "use a comprehension for a map or a tuple: `[for x in xs : x.name]`";
                self.bad_step(code::PATH, before, ty, step, "is not a list", hint.to_owned())
            }
            (Kind::Map(element), _) => element,
            (Kind::Object { fields, open }, _) => {
                let Some(name) = step.name() else { return Ty::UNKNOWN };
                field(&fields, name).unwrap_or_else(|| {
                    let message =
                        format!("`{}` has no field `{}`", self.source(before), Brief(Key(name)));
                    let mut diagnostic = Diagnostic::error(code::UNKNOWN_FIELD, message);
                    diagnostic.hint =
                        open.then(|| "an open object's field must be declared to be read".into());
                    let known = fields.iter().map(|(name, _)| name);
                    self.reader.unknown(step.span, diagnostic, name, known);
                    Ty::FAULTY
                })
            }
            _ => {
                let hint = match step.name().map(|name| &**name) {
                    Some("length") => Some("write `@core.length(…)`".to_owned()),
                    Some(name) if is_list => Some(format!(
                        "read one element with `[0].{name}`, or all with `[*].{name}`"
                    )),
                    _ => self.advice(inner, Ty::UNKNOWN),
                };
                let hint = hint.unwrap_or_else(|| "remove this step".to_owned());
                let problem = if index.is_some() { "cannot be indexed" } else { "has no fields" };
                self.bad_step(code::PATH, before, ty, step, problem, hint)
            }
        }
    }

    fn bad_step(
        &mut self,
        code: &'static str,
        before: Span,
        ty: Ty,
        step: &Step,
        problem: &str,
        hint: String,
    ) -> Ty {
        let message = format!("`{}` {problem}: it is {}", self.source(before), self.table.show(ty));
        self.fail(step.span, Diagnostic::error(code, message).with_hint(hint))
    }

    /// `resource.web.id` reads like an attribute, but on an iterated node it names an instance.
    fn mistaken_attribute(&mut self, path: &Path) -> bool {
        let Some(Step { kind: StepKind::Field(name), span }) = path.steps.get(1) else {
            return false;
        };
        let Some(Target::Node(category, node)) = Target::of(path) else { return false };
        let instances = self.body.node_index(category, &node).map(|index| self.nodes[index]);
        let Some(Kind::Map(instance)) = instances.map(|ty| self.table.kind(ty)) else {
            return false;
        };
        let Kind::Object { fields, .. } = self.table.kind(instance) else { return false };
        // `resource.web.name.id` is the `id` of the instance whose key is `name`.
        let next = path.steps.get(2).and_then(Step::name);
        if self.binding(&path.root.name).is_some()
            || field(&fields, name).is_none()
            || next.is_some_and(|next| field(&fields, next).is_some())
        {
            return false;
        }
        let node = format!("{category}.{node}");
        self.reader.error(
            code::PATH,
            *span,
            format!("`{node}` has `@for-each`, so it is a map of instances and has no `{name}`"),
            format!(
                "read one with `{node}['key'].{name}`, or all with `[for x in {node} : x.{name}]`"
            ),
        );
        true
    }

    fn source(&self, span: Span) -> String {
        Brief(self.body.file.slice(span)).to_string().replace(char::is_control, " ")
    }
}
