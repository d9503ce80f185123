//! Built-in functions, the methods of strings and lists, and the system modules.

use std::rc::Rc;

use crate::Host;
use crate::budget::Budget;
use crate::error::Result;
use crate::syntax::ast::Encoding;
use crate::value::{Arguments, Value};

/// A function that is written in Rust.
pub(crate) struct Native {
    pub name: &'static str,
    /// A method's receiver is not among them.
    pub parameters: &'static [Parameter],
    /// Whether it takes arguments beyond its parameters.
    pub is_variadic: bool,
    /// A KCL type.
    pub returns: &'static str,
}

pub(crate) struct Parameter {
    pub name: &'static str,
    /// A KCL type.
    pub ty: &'static str,
    pub is_required: bool,
}

pub(crate) struct Module {
    pub name: &'static str,
    pub functions: &'static [Native],
    pub constants: &'static [(&'static str, fn() -> Value)],
}

/// What the library needs from the evaluator.
pub(crate) trait Runtime {
    fn host(&self) -> &dyn Host;
    fn budget(&self) -> &Budget;
    fn call(&self, function: &Value, arguments: Arguments) -> Result<Value>;
    /// The text that the request binds to an option.
    fn option(&self, name: &str) -> Option<&str>;
    /// Makes these documents the program's result.
    fn set_stream(&self, documents: Vec<gabion_select::Value>);
    /// The host's path of the file that makes the call.
    fn current_file(&self) -> String;
    /// The host's path of the entry's module.
    fn module_root(&self) -> &str;
    /// The package of an instance's schema, or `__main__`.
    fn package_name(&self, schema: crate::value::SchemaId) -> Rc<str>;
}

impl Native {
    pub fn call(
        &self,
        _runtime: &dyn Runtime,
        _receiver: Option<&Value>,
        _arguments: Arguments,
    ) -> Result<Value> {
        unimplemented!()
    }
}

impl Module {
    pub fn member(&'static self, _name: &str) -> Option<Value> {
        None
    }
}

pub(crate) static BUILTINS: &[Native] = &[];
pub(crate) static STRING_METHODS: &[Native] = &[];
pub(crate) static LIST_METHODS: &[Native] = &[];
pub(crate) static MODULES: &[Module] = &[];

/// What `${value: #json}` and `${value: #yaml}` give.
pub(crate) fn encode(_value: &Value, _encoding: Encoding) -> Result<String> {
    unimplemented!()
}
