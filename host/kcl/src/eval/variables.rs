//! The variables of a package or of an instance, with the statements that set each.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use crate::syntax::Span;
use crate::syntax::ast::{Statement, StatementKind};
use crate::value::{Dict, Keys, Slot, Value};

/// The names that some statements set, in the order in which they first appear.
#[derive(Default)]
pub(super) struct Declarations {
    names: Keys,
    setters: Vec<Vec<Setter>>,
    /// The setters that build on the value that they replace.
    increments: FxHashSet<Span>,
}

#[derive(Clone, Copy)]
pub(super) struct Setter {
    /// The file of a package, or the body of a schema.
    pub unit: usize,
    /// The outermost statement that holds it.
    pub statement: usize,
    /// Which side of that statement it is on, if that is an `if`.
    pub branch: Option<bool>,
    pub span: Span,
}

impl Declarations {
    pub fn add(&mut self, unit: usize, body: &[Statement]) {
        for (index, statement) in body.iter().enumerate() {
            self.add_one(
                statement,
                Setter { unit, statement: index, branch: None, span: statement.span },
            );
        }
    }

    fn add_one(&mut self, statement: &Statement, outer: Setter) {
        let setter = Setter { span: statement.span, ..outer };
        let incremented = match &statement.kind {
            StatementKind::Update { target, .. } => Some(target),
            StatementKind::Assign(it) if it.mentions_target => it.targets.last(),
            _ => None,
        };
        if incremented.is_some_and(|target| target.path.is_empty()) {
            self.increments.insert(statement.span);
        }
        match &statement.kind {
            StatementKind::Attribute(attribute) => self.declare(&attribute.name.text, setter),
            StatementKind::If(branches) => {
                for (side, body) in [(true, &branches.then), (false, &branches.otherwise)] {
                    let outer = Setter { branch: outer.branch.or(Some(side)), ..outer };
                    body.iter().for_each(|inner| self.add_one(inner, outer));
                }
            }
            other => other.assigned().iter().for_each(|name| self.declare(&name.text, setter)),
        }
    }

    fn declare(&mut self, name: &Rc<str>, setter: Setter) {
        let position = self.names.insert(name);
        match self.setters.get_mut(position) {
            Some(setters) => setters.push(setter),
            None => self.setters.push(vec![setter]),
        }
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        self.names.position(name)
    }

    pub fn name(&self, position: usize) -> Option<&str> {
        self.names.get(position).map(|name| &**name)
    }

    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.names.iter().map(|name| &**name)
    }

    pub fn is_increment(&self, span: Span) -> bool {
        self.increments.contains(&span)
    }

    /// Never empty.
    pub fn setters(&self, position: usize) -> &[Setter] {
        &self.setters[position]
    }

    pub fn variables(&self, readers: usize) -> Variables {
        let progress = (0..readers * self.setters.len()).map(|_| Progress::default()).collect();
        Variables {
            values: Dict::blank(&self.names),
            reader: 0,
            declared: self.setters.len(),
            progress,
        }
    }
}

pub(super) struct Variables {
    /// Starts with the declared names, by their positions.
    pub values: Dict,
    /// The body of a schema whose turn it is. Each works out for itself what it reads.
    pub reader: usize,
    declared: usize,
    /// By reader, and then by position.
    progress: Vec<Progress>,
}

#[derive(Clone, Default)]
pub(super) struct Progress {
    /// What readers get, once it is known.
    pub settled: Option<Value>,
    /// How many of its setters, from the last, are running ahead of their turn.
    pub ahead: usize,
    /// How many setters have run in their turn.
    runs: usize,
    /// Whether `+=` or the like has settled it, so that the next such setter settles it anew.
    pub is_provisional: bool,
}

impl Variables {
    pub fn progress(&mut self, position: usize) -> &mut Progress {
        &mut self.progress[self.reader * self.declared + position]
    }

    /// A mixin starts from what its host knows.
    pub fn begin_reader(&mut self, reader: usize, host: Option<usize>) {
        self.reader = reader;
        let Some(host) = host else { return };
        for position in 0..self.declared {
            *self.progress(position) = self.progress[host * self.declared + position].clone();
        }
    }

    pub fn current(&self, position: usize) -> Value {
        self.values.slots()[position].value.clone()
    }

    /// What readers have been given, or else the value so far.
    pub fn visible(&mut self, position: usize) -> Value {
        self.progress(position).settled.clone().unwrap_or_else(|| self.current(position))
    }

    pub fn slot(&mut self, position: usize) -> &mut Slot {
        &mut self.values.slots_mut()[position]
    }

    /// Notes that a setter has run. `latest` is the statement that began last.
    pub fn note_set(&mut self, position: usize, setters: &[Setter], latest: Option<Span>) {
        let progress = self.progress(position);
        progress.runs += usize::from(progress.ahead == 0);
        let is_final = (progress.ahead == 0 && progress.runs >= setters.len())
            || setters.last().is_some_and(|last| Some(last.span) == latest);
        if is_final && progress.settled.is_none() {
            self.progress(position).settled = Some(self.current(position));
        }
    }

    pub fn settle(&mut self, position: usize) -> Value {
        let value = self.current(position);
        self.progress(position).settled = Some(value.clone());
        value
    }

    /// Drops every value, to break a cycle of references.
    pub fn clear(&mut self) {
        self.values = Dict::default();
        self.progress.clear();
    }
}
