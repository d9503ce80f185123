//! Functions that are written in Rust, and what they may ask of an evaluation.

use std::cell::RefCell;
use std::rc::Rc;

use fancy_regex::Regex;
use rustc_hash::FxHashMap;

use super::{Arguments, Call, SchemaId, Value};
use crate::Host;
use crate::budget::Budget;
use crate::error::Result;

/// A function that is written in Rust.
pub(crate) struct Native {
    pub name: &'static str,
    /// A method's receiver is not among them.
    pub parameters: &'static [Parameter],
    /// Whether it takes arguments beyond its parameters.
    pub is_variadic: bool,
    /// A KCL type.
    pub returns: &'static str,
    pub(super) reads_keywords: bool,
    run: fn(&Call) -> Result<Value>,
}

pub(crate) struct Parameter {
    pub name: &'static str,
    /// A KCL type.
    pub ty: &'static str,
    pub is_required: bool,
}

/// The patterns of one evaluation. A `check` uses the same ones for every instance.
#[derive(Default)]
pub(crate) struct Patterns(pub RefCell<FxHashMap<(String, usize), Rc<Regex>>>);

/// What the library needs from the evaluator.
pub(crate) trait Runtime {
    fn host(&self) -> &dyn Host;
    fn budget(&self) -> &Budget;
    fn patterns(&self) -> &Patterns;
    fn call(&self, function: &Value, arguments: Arguments) -> Result<Value>;
    /// A value that shares no collection with another.
    fn copy(&self, value: Value) -> Result<Value>;
    /// Tells that this call gives what `kcl-lib` gives, but hardly what the program means.
    fn warn(&self, message: String, hint: &str);
    /// The text that the request binds to an option.
    fn option(&self, name: &str) -> Option<&str>;
    /// Makes these documents the program's result.
    fn set_stream(&self, documents: Vec<gabion_select::Value>);
    /// The host's path of the file that makes the call.
    fn current_file(&self) -> String;
    /// The host's path of the entry's module.
    fn module_root(&self) -> &str;
    /// The package of an instance's schema, or `__main__`.
    fn package_name(&self, schema: SchemaId) -> Rc<str>;
}

pub(crate) const fn native(
    name: &'static str,
    parameters: &'static [Parameter],
    returns: &'static str,
    run: fn(&Call) -> Result<Value>,
) -> Native {
    Native { name, parameters, is_variadic: false, returns, reads_keywords: true, run }
}

pub(crate) const fn required(name: &'static str, ty: &'static str) -> Parameter {
    Parameter { name, ty, is_required: true }
}

pub(crate) const fn optional(name: &'static str, ty: &'static str) -> Parameter {
    Parameter { name, ty, is_required: false }
}

impl Native {
    pub const fn variadic(self) -> Self {
        Self { is_variadic: true, ..self }
    }

    /// KCL accepts the keywords of some functions, and then takes no notice of them.
    pub const fn ignoring_keywords(self) -> Self {
        Self { reads_keywords: false, ..self }
    }

    pub fn call(
        &self,
        runtime: &dyn Runtime,
        receiver: Option<&Value>,
        arguments: Arguments,
    ) -> Result<Value> {
        let call = Call::new(self, runtime, receiver, arguments)?;
        let result = (self.run)(&call)?;
        if let Some((keyword, _)) = call.arguments.named.first().filter(|_| !self.reads_keywords) {
            call.warn(format!("takes no notice of `{keyword}=`"), "pass it without its name");
        }
        call.pay_for(&result).map(|()| result)
    }
}
