//! Finds where a composite's call is used as a whole. The names of its outputs are then part of a value,
//! and renaming one could replace an object or run an action without any fault to show for it.

use std::collections::{HashMap, HashSet};

use gabion_lang::program::{Analysis, Module, Place, SourceKind};
use gabion_lang::source::Span;
use gabion_lang::syntax::ast::{BinaryOperator, Expr, ExprKind};
use gabion_lang::types::{Declaration, Type};

/// The first such place among the bodies of `analysis`, for a composite with these outputs.
pub(super) fn find(analysis: &Analysis, outputs: &[Declaration]) -> Option<Place> {
    let mut shape =
        Shape { names: outputs.iter().map(|it| &*it.name).collect(), known: HashMap::new() };
    let mut carriers = HashMap::<_, Carriers>::new();
    for mention in analysis.mentions().iter().filter(|it| shape.is_in(&it.ty)) {
        let is_bare = matches!(mention.ty.required(), Type::Object { fields, .. } if fields.iter().all(|it| outputs.iter().any(|output| output.name == it.name)));
        carriers
            .entry(mention.place.file.name())
            .or_default()
            .0
            .insert(mention.place.span, is_bare);
    }
    analysis.modules.iter().find_map(|module| {
        let file = module.body.file.clone();
        let is_published = analysis.kind == Some(SourceKind::Factory)
            && analysis.factory().is_some_and(|root| root.body.file == file);
        let span = carriers.get(file.name())?.in_body(module, is_published)?;
        Some(Place { file, span })
    })
}

/// The type of a call, which is known only by the names of its fields.
struct Shape<'a> {
    names: HashSet<&'a str>,
    /// Types share their parts, and can be exponentially larger than their source.
    known: HashMap<*const Type, bool>,
}

impl Shape<'_> {
    fn is_in(&mut self, ty: &Type) -> bool {
        if let Some(known) = self.known.get(&std::ptr::from_ref(ty)) {
            return *known;
        }
        let found = match ty {
            Type::List(inner) | Type::Map(inner) | Type::Optional(inner) => self.is_in(inner),
            Type::Tuple(members) => members.iter().any(|it| self.is_in(it)),
            Type::Object { fields, .. } => {
                fields.len() == self.names.len()
                    && fields.iter().all(|it| self.names.contains(&*it.name))
                    || fields.iter().any(|it| self.is_in(&it.ty))
            }
            _ => false,
        };
        self.known.insert(ty, found);
        found
    }
}

/// The expressions of one file whose values hold a call, each with whether it is one and no more.
#[derive(Default)]
struct Carriers(HashMap<Span, bool>);

impl Carriers {
    fn in_body(&self, module: &Module, is_published: bool) -> Option<Span> {
        let body = &module.body;
        let arguments = body.nodes.iter().flat_map(|it| it.instance_expressions().chain(&it.when));
        let leaving = arguments.chain(body.configs.iter().map(|it| &it.value)).map(|it| (it, true));
        let mut values = (leaving.chain(body.locals.iter().map(|it| (&it.value, false))))
            .chain(body.outputs.iter().map(|it| (&it.value, is_published)));
        let mut sources = body.nodes.iter().flat_map(|it| &it.for_each);
        values
            .find_map(|(expr, leaves)| self.in_value(expr, leaves))
            .or_else(|| sources.find_map(|it| self.in_source(it)))
    }

    /// Going through a call itself gives the names of its outputs.
    fn in_source(&self, source: &Expr) -> Option<Span> {
        let is_bare = self.0.get(&source.span()) == Some(&true);
        is_bare.then_some(source.span()).or_else(|| self.in_value(source, false))
    }

    /// `leaves` says that the value goes where no type follows it.
    fn in_value(&self, expr: &Expr, leaves: bool) -> Option<Span> {
        let carries = self.0.contains_key(&expr.span());
        let passes_on = match expr.kind() {
            ExprKind::Path(_) | ExprKind::Steps { .. } | ExprKind::Call(_) if leaves && carries => {
                return Some(expr.span());
            }
            ExprKind::Comprehension(it) => {
                return (self.in_source(&it.source))
                    .or_else(|| it.scoped().find_map(|it| self.in_value(it, leaves)));
            }
            ExprKind::Call(call) => {
                !(carries || call.is_core() && &*call.function.name == "length")
            }
            ExprKind::Binary { rest, .. } => leaves && rest[0].operator == BinaryOperator::Coalesce,
            ExprKind::Path(_) | ExprKind::Steps { .. } => false,
            _ => leaves,
        };
        let mut found = None;
        expr.kind()
            .for_each_child(|child| found = found.or_else(|| self.in_value(child, passes_on)));
        found
    }
}
