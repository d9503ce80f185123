//! Values that a plan cannot know yet.

use std::fmt;
use std::sync::Arc;

use itertools::Itertools;

use super::pieces::Piece;
use super::{Data, Value};
use crate::Name;

/// A value known only at apply, with the references that it waits for.
#[derive(Clone, derive_more::Debug)]
#[debug("{:?}", self.waits_for())]
pub struct Unknown(Arc<Awaited>);

struct Awaited {
    waits_for: Vec<Name>,
    /// The value *is* the one reference, so a step into it has a name as well.
    is_reference: bool,
    /// Empty unless it is a string of which a part is known.
    pieces: Vec<Piece>,
}

// The references only explain a plan to its reader, so a few short ones are enough.
const MAX_REFERENCES: usize = 8;
const MAX_REFERENCE_BYTES: usize = 256;

impl Unknown {
    pub(super) fn reference(name: Name) -> Unknown {
        Unknown(Arc::new(Awaited { waits_for: vec![name], is_reference: true, pieces: Vec::new() }))
    }

    pub(super) fn waiting_for(names: impl IntoIterator<Item = Name>) -> Unknown {
        let waits_for = names.into_iter().unique().take(MAX_REFERENCES).collect();
        Unknown(Arc::new(Awaited { waits_for, is_reference: false, pieces: Vec::new() }))
    }

    /// A value that waits for the same, and is no reference.
    pub(super) fn with_pieces(&self, pieces: Vec<Piece>) -> Unknown {
        let waits_for = self.0.waits_for.clone();
        Unknown(Arc::new(Awaited { waits_for, is_reference: false, pieces }))
    }

    pub(super) fn is(&self, other: &Unknown) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub(super) fn pieces(&self) -> &[Piece] {
        &self.0.pieces
    }

    /// The first few references that this value waits for, such as `resource.id.hex`.
    pub fn waits_for(&self) -> &[Name] {
        &self.0.waits_for
    }

    /// The part of this value at `step`, which is written as in a path: `.name` or `[0]`.
    pub(crate) fn step(&self, step: impl fmt::Display) -> Value {
        let part = match self.waits_for() {
            [name] if self.0.is_reference => Some(format!("{name}{step}")),
            _ => None,
        };
        match part.filter(|name| name.len() <= MAX_REFERENCE_BYTES) {
            Some(name) => Value::unknown(name),
            None => Data::Unknown(self.with_pieces(Vec::new())).into(),
        }
    }
}

impl PartialEq for Unknown {
    fn eq(&self, other: &Unknown) -> bool {
        self.waits_for() == other.waits_for()
    }
}

impl Value {
    /// The result of a computation on `operands`, some of which are not known yet. It waits for
    /// what they wait for, and is sensitive if any part of them is.
    pub fn unknown_from<'a>(operands: impl IntoIterator<Item = &'a Value>) -> Value {
        let mut names = Vec::new();
        let mut sensitive = false;
        for operand in operands {
            sensitive |= operand.has_sensitive();
            operand.collect_references(&mut names);
        }
        Value::from(Data::Unknown(Unknown::waiting_for(names))).sensitive_if(sensitive)
    }

    fn collect_references(&self, names: &mut Vec<Name>) {
        if let Data::Unknown(unknown) = &self.data {
            names.extend_from_slice(unknown.waits_for());
        } else if self.has_unknown() {
            for member in self.members() {
                if names.len() >= MAX_REFERENCES {
                    break;
                }
                member.collect_references(names);
            }
        }
    }
}
