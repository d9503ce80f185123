//! Work on a large value that many instances share is done once, and known again by the value's address.

use std::cell::RefCell;
use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::{Data, Value};

/// From this [`Value::size`], a look-up costs less than a walk.
const LARGE: usize = 1024;

/// Tells one value from every other that is alive.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Allocation {
    address: usize,
    is_path: bool,
    sensitive: bool,
}

impl Value {
    pub fn is_large(&self) -> bool {
        self.size() >= LARGE
    }

    fn allocation(&self) -> Option<Allocation> {
        let address = match &self.data {
            Data::String(text) | Data::AssetPath(text) => text.as_ptr().addr(),
            Data::Bytes(bytes) => bytes.as_ptr().addr(),
            Data::List(items) => items.as_ptr().addr(),
            Data::Map(entries) => entries.0.as_ptr().addr(),
            _ => return None,
        };
        let is_path = matches!(self.data, Data::AssetPath(_));
        self.is_large().then_some(Allocation { address, is_path, sensitive: self.sensitive })
    }

    /// Whether both are one large value, and not only equal.
    pub(super) fn shares_all_with(&self, other: &Value) -> bool {
        self.allocation().is_some_and(|own| Some(own) == other.allocation())
    }

    /// Whether no expression can tell the two apart, as far as that is quick to see. Large values that were
    /// made apart count as different. So do unknowns, since `==` compares only what they wait for.
    pub fn is_surely(&self, other: &Value) -> bool {
        if self.is_large() || self.sensitive != other.sensitive || self.size != other.size {
            return self.shares_all_with(other);
        }
        match (&self.data, &other.data) {
            (Data::Float(a), Data::Float(b)) => a.to_bits() == b.to_bits(),
            (Data::Unknown(a), Data::Unknown(b)) => a.is(b),
            (Data::List(a), Data::List(b)) => {
                a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| a.is_surely(b))
            }
            (Data::Map(a), Data::Map(b)) => {
                a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.0 == b.0 && a.1.is_surely(b.1))
            }
            (a, b) => a == b,
        }
    }
}

/// An answer for each large value and question `Q`. It keeps those values, so that no other gets their address.
pub struct Answers<T, Q = ()>(RefCell<FxHashMap<(Allocation, Q), (Value, T)>>);

impl<T, Q> Default for Answers<T, Q> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<T: Clone, Q: Eq + Hash> Answers<T, Q> {
    pub fn get(&self, value: &Value, question: Q) -> Option<T> {
        let key = (value.allocation()?, question);
        self.0.borrow().get(&key).map(|(_, answer)| answer.clone())
    }

    /// A small value's is not kept.
    pub fn keep(&self, value: &Value, question: Q, answer: &T) {
        if let Some(allocation) = value.allocation() {
            self.0.borrow_mut().insert((allocation, question), (value.clone(), answer.clone()));
        }
    }
}

impl<T: Clone> Answers<T> {
    /// `work` may ask about other values.
    pub fn or_work_out(&self, value: &Value, work: impl FnOnce() -> T) -> T {
        self.get(value, ()).unwrap_or_else(|| {
            let answer = work();
            self.keep(value, (), &answer);
            answer
        })
    }
}

/// Compares values of which both sides share large parts, each pair of those only once.
#[derive(Default)]
pub struct Equalities(Answers<Value>);

impl Equalities {
    pub fn hold(&self, a: &Value, b: &Value) -> bool {
        if !a.is_large() || a.size != b.size || a.sensitive != b.sensitive {
            return a == b;
        }
        if a.shares_all_with(b) || self.0.get(a, ()).is_some_and(|twin| twin.shares_all_with(b)) {
            return true;
        }
        let are_equal = match (&a.data, &b.data) {
            (Data::List(a), Data::List(b)) => {
                a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| self.hold(a, b))
            }
            (Data::Map(a), Data::Map(b)) => {
                a.len() == b.len()
                    && a.iter().zip(b).all(|(a, b)| a.0 == b.0 && self.hold(a.1, b.1))
            }
            (a, b) => a == b,
        };
        if are_equal {
            self.0.keep(a, (), b);
        }
        are_equal
    }
}
