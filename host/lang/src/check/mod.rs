//! Static typing of one body.
//!
//! Names, the presence of arguments and the form of asset references are checked elsewhere.
//! Whatever those checks refuse has a type here that passes everything, so one fault gives one error.

mod branches;
mod calls;
mod convert;
mod expect;
mod expression;
mod facts;
mod items;
mod mentions;
mod operators;
mod paths;
mod relations;
mod report;
mod results;
mod table;

use std::rc::Rc;

use convert::Conversions;
use facts::Facts;
use items::Signature;
use itertools::Itertools;
use table::{Table, Ty};
use typed_arena::Arena;

use crate::body::Body;
use crate::graph::Item;
use crate::module::Module;
use crate::shape::Reader;
use crate::syntax::ast::{Expr, Ident};
use crate::types::{Declaration, Type};
pub use mentions::{Mention, Place};

/// The members that the types of any body may build and compare, and how many more each byte of
/// its file allows. Work and memory thus stay linear in the source.
const BASE_ALLOWANCE: usize = 2_000_000;
const ALLOWANCE_PER_BYTE: usize = 8;

/// Reports every fault of type, and gives the body's outputs with their types.
pub(crate) fn check_module(
    reader: &mut Reader,
    module: &Module,
    mentions: Option<&mut Vec<Mention>>,
) -> Vec<Declaration> {
    let body = &module.body;
    let casts = Arena::new();
    let mut checker = Checker::new(reader, module, mentions, &casts);
    let kinds = checker.type_declarations();
    checker.defaults(&body.inputs);
    body.configs.iter().for_each(|config| checker.config(config));
    for (node, kind) in body.nodes.iter().zip(&kinds) {
        checker.node(node, kind.as_deref());
    }
    for predicate in body.constraints.iter().filter_map(|constraint| constraint.predicate()) {
        checker.predicate(predicate);
    }
    let outputs: Vec<_> = body.outputs.iter().map(|output| checker.output(output)).collect();
    checker.note_declarations(&outputs);
    outputs
}

impl Module {
    /// The types that `exprs` would have as arguments of the node at this position, or else as locals.
    /// They may come from any text, and a step into what may be null passes.
    pub fn types_of(&self, node: Option<usize>, exprs: &[Expr]) -> Vec<Type> {
        let (mut reader, casts) = (Reader::new(&self.body.file), Arena::new());
        let mut checker = Checker::new(&mut reader, self, None, &casts);
        checker.type_declarations();
        let source = node.and_then(|index| self.body.nodes.get(index)?.for_each.as_ref());
        // The checker lets any value of an object pass, but what they share is worth offering.
        checker.each = source.map(|source| {
            let collection = checker.infer(source);
            (
                Ty::STRING,
                checker.table.iteration(collection).map_or(Ty::UNKNOWN, |(_, value)| value),
            )
        });
        (checker.lenient, checker.is_guarded) = (true, true);
        checker.infer_all(exprs).into_iter().map(|ty| checker.export(ty)).collect()
    }
}

impl<'a> Checker<'a> {
    fn new(
        reader: &'a mut Reader,
        module: &'a Module,
        mentions: Option<&'a mut Vec<Mention>>,
        casts: &'a Arena<Type>,
    ) -> Self {
        let body = &module.body;
        Checker {
            reader,
            module,
            body,
            mentions,
            table: Table::new(BASE_ALLOWANCE + ALLOWANCE_PER_BYTE * body.file.text().len()),
            conversions: Conversions::default(),
            casts,
            locals: vec![Ty::FAULTY; body.locals.len()],
            nodes: Vec::new(),
            bindings: Vec::new(),
            each: None,
            facts: Facts::default(),
            lenient: false,
            is_guarded: false,
        }
    }

    /// Types the nodes and the locals, and gives the signature of each node.
    fn type_declarations(&mut self) -> Vec<Option<Rc<Signature<'a>>>> {
        // A node's type comes from its kind alone, so only locals need an order.
        let kinds = self.type_nodes();
        let ordered = self.module.graph.order().iter().copied();
        // The order leaves out what a cycle holds up, which may have faults of its own.
        for item in ordered.chain((0..self.body.locals.len()).map(Item::Local)).unique() {
            if let Item::Local(index) = item {
                self.local(index);
            }
        }
        kinds
    }
}

struct Checker<'a> {
    reader: &'a mut Reader,
    module: &'a Module,
    body: &'a Body,
    /// `None` if nobody wants them.
    mentions: Option<&'a mut Vec<Mention>>,
    table: Table,
    conversions: Conversions<'a>,
    /// Owns the types that casts name, which conversions borrow.
    casts: &'a Arena<Type>,
    /// By position in the body.
    locals: Vec<Ty>,
    nodes: Vec<Ty>,
    /// The names that enclosing comprehensions bind, the innermost last.
    bindings: Vec<(&'a Ident, Ty)>,
    /// The types of `@each.key` and `@each.value`.
    each: Option<(Ty, Ty)>,
    facts: Facts,
    /// Whether a step into null gives null, as it does in a constraint.
    lenient: bool,
    /// In a node with `@when`, which may be all that keeps a value from being null.
    is_guarded: bool,
}
