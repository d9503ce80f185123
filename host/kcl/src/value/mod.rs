//! Values. They are cheap to clone, and a change copies what is shared.

mod call;
mod collection;
mod export;
mod extent;
mod keys;
mod native;
mod text;

use std::any::Any;
use std::cmp::Ordering;
use std::rc::Rc;

pub(crate) use call::{Call, Text, refuse_writing};
pub(crate) use collection::{Dict, Instance, List, Slot};
pub(crate) use export::Export;
pub(crate) use extent::{Extent, Sorts};
pub(crate) use keys::{Keys, is_same_name};
pub(crate) use native::{Native, Parameter, Runtime, native, optional, required};

use crate::error::Fault;
use crate::syntax::ast::{Lambda, Literal};

#[derive(Clone, Default, derive_more::From)]
pub(crate) enum Value {
    #[default]
    Undefined,
    None,
    Bool(bool),
    Int(i64),
    Float(f64),
    Unit(Rc<Unit>),
    #[from(&str, String)]
    Str(Rc<str>),
    List(Rc<List>),
    /// A dict, or an instance of a schema.
    #[from(Dict)]
    Dict(Rc<Dict>),
    #[from(Function)]
    Function(Rc<Function>),
    /// A schema itself.
    Schema(SchemaId),
}

/// A number with a suffix, such as `10Mi`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Unit {
    pub count: i64,
    pub suffix: &'static str,
}

pub(crate) enum Function {
    Lambda(Closure),
    Native(&'static Native),
    Method(&'static Native, Rc<str>),
    /// `Schema.instances`
    Instances(SchemaId),
}

pub(crate) struct Closure {
    pub lambda: Rc<Lambda>,
    pub captured: Rc<Captured>,
    /// The instance that made it, in a form that only the evaluator knows.
    pub this: Option<Rc<dyn Any>>,
    /// How deep the values that it holds are nested, itself included.
    pub depth: u32,
}

/// The locals around a lambda when it was made.
pub(crate) type Captured = Vec<(Rc<str>, Value)>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct SchemaId(pub usize);

#[derive(Clone, Default)]
pub(crate) struct Arguments {
    pub positional: Vec<Value>,
    pub named: Vec<(Rc<str>, Value)>,
}

impl Unit {
    pub const FACTORS: [(&str, f64); 14] = [
        ("n", 1e-9),
        ("u", 1e-6),
        ("m", 1e-3),
        ("k", 1e3),
        ("K", 1e3),
        ("M", 1e6),
        ("G", 1e9),
        ("T", 1e12),
        ("P", 1e15),
        ("Ki", (1_u64 << 10) as f64),
        ("Mi", (1_u64 << 20) as f64),
        ("Gi", (1_u64 << 30) as f64),
        ("Ti", (1_u64 << 40) as f64),
        ("Pi", (1_u64 << 50) as f64),
    ];

    pub fn amount(self) -> f64 {
        let factor = Self::FACTORS.iter().find(|(suffix, _)| *suffix == self.suffix);
        self.count as f64 * factor.map_or(1.0, |(_, factor)| *factor)
    }
}

impl Value {
    /// `None` or `Undefined`.
    pub fn is_absent(&self) -> bool {
        matches!(self, Self::None | Self::Undefined)
    }

    pub fn as_number(&self) -> Option<f64> {
        match self {
            Self::Int(number) => Some(*number as f64),
            Self::Float(number) => Some(*number),
            _ => None,
        }
    }

    pub fn is_truthy(&self) -> bool {
        match self {
            Self::Undefined | Self::None => false,
            Self::Bool(truth) => *truth,
            Self::Int(number) => *number != 0,
            Self::Float(number) => *number != 0.0,
            Self::Unit(unit) => unit.count != 0,
            Self::Str(text) => !text.is_empty(),
            Self::List(list) => !list.is_empty(),
            Self::Dict(dict) => !dict.is_empty(),
            Self::Function(_) | Self::Schema(_) => true,
        }
    }

    /// What `typeof` gives.
    pub fn type_name(&self) -> &str {
        match self {
            Self::Undefined => "UndefinedType",
            Self::None => "NoneType",
            Self::Bool(_) => "bool",
            Self::Int(_) => "int",
            Self::Float(_) => "float",
            Self::Unit(_) => "number_multiplier",
            Self::Str(_) => "str",
            Self::List(_) => "list",
            Self::Dict(dict) => dict.instance.as_ref().map_or("dict", |instance| &instance.name),
            Self::Function(_) => "function",
            Self::Schema(_) => "type",
        }
    }

    /// The fault of a value whose type does not do. The type's name ends the `message`.
    pub fn unfit(&self, message: &str) -> Fault {
        Fault::evaluation(format!("{message} {}", self.type_name()))
    }

    /// The start of the value's text, for a message.
    pub fn summary(&self) -> String {
        const LONGEST: usize = 300;
        let text =
            if let Self::Str(text) = self { format!("\"{text}\"") } else { self.to_string() };
        match text.char_indices().nth(LONGEST) {
            Some((end, _)) => format!("{}…", &text[..end]),
            None => text,
        }
    }

    /// Whether both are the very same collection.
    pub fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::List(a), Self::List(b)) => Rc::ptr_eq(a, b),
            (Self::Dict(a), Self::Dict(b)) => Rc::ptr_eq(a, b),
            _ => false,
        }
    }

    /// `None` if the types have no order, and `Some(None)` for a NaN.
    pub fn order(&self, other: &Self) -> Option<Option<Ordering>> {
        let amount = |value: &Self| match value {
            Self::Bool(truth) => Some(f64::from(*truth)),
            _ => value.as_number(),
        };
        match (self, other) {
            (Self::Int(a), Self::Int(b)) => Some(Some(a.cmp(b))),
            (Self::Str(a), Self::Str(b)) => Some(Some(a.cmp(b))),
            (Self::List(a), Self::List(b)) => {
                match a.iter().zip(b.iter()).find(|(a, b)| !a.equals(b)) {
                    Some((a, b)) => a.order(b),
                    None => Some(Some(a.len().cmp(&b.len()))),
                }
            }
            _ => Some(amount(self)?.partial_cmp(&amount(other)?)),
        }
    }

    /// `==`
    pub fn equals(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Undefined, Self::Undefined) | (Self::None, Self::None) => true,
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::Int(a), Self::Int(b)) => a == b,
            (Self::Float(a), Self::Float(b)) => a == b,
            (Self::Int(a), Self::Float(b)) | (Self::Float(b), Self::Int(a)) => *a as f64 == *b,
            (Self::Str(a), Self::Str(b)) => a == b,
            (Self::List(a), Self::List(b)) => {
                a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| a.equals(b))
            }
            (Self::Dict(a), Self::Dict(b)) => {
                let is_in_b =
                    |(key, a): (&Rc<str>, &Value)| b.get(key).is_some_and(|b| a.equals(b));
                a.instance.is_some() == b.instance.is_some()
                    && a.len() == b.len()
                    && a.iter().all(is_in_b)
            }
            (Self::Function(a), Self::Function(b)) => match (&**a, &**b) {
                (Function::Lambda(a), Function::Lambda(b)) => Rc::ptr_eq(&a.lambda, &b.lambda),
                _ => Rc::ptr_eq(a, b),
            },
            (Self::Schema(a), Self::Schema(b)) => a == b,
            _ => false,
        }
    }
}

impl From<&Literal> for Value {
    fn from(literal: &Literal) -> Self {
        match *literal {
            Literal::Undefined => Self::Undefined,
            Literal::None => Self::None,
            Literal::Bool(truth) => Self::Bool(truth),
            Literal::Int(number) => Self::Int(number),
            Literal::Float(number) => Self::Float(number),
            Literal::Unit(count, suffix) => Self::Unit(Rc::new(Unit { count, suffix })),
            Literal::Str(ref text) => Self::Str(text.clone()),
        }
    }
}
