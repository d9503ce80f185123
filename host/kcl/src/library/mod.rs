//! Built-in functions, the methods of strings and lists, and the system modules.

mod builtins;
mod call;
mod codecs;
mod datetime;
mod file;
mod format;
mod gabion;
mod json;
mod math;
mod net;
mod numbers;
mod option;
mod regex;
mod runtime;
mod strings;
mod template;
mod yaml;
mod yaml_read;
mod yaml_write;

use std::rc::Rc;

pub(crate) use builtins::BUILTINS;
use call::Call;
pub(crate) use regex::Patterns;
pub(crate) use strings::STRING_METHODS;

use crate::Host;
use crate::budget::Budget;
use crate::error::Result;
use crate::syntax::ast::Encoding;
use crate::value::{Arguments, Export, Function, Value};

/// A function that is written in Rust.
pub(crate) struct Native {
    pub name: &'static str,
    /// A method's receiver is not among them.
    pub parameters: &'static [Parameter],
    /// Whether it takes arguments beyond its parameters.
    pub is_variadic: bool,
    /// A KCL type.
    pub returns: &'static str,
    reads_keywords: bool,
    run: fn(&Call) -> Result<Value>,
}

pub(crate) struct Parameter {
    pub name: &'static str,
    /// A KCL type.
    pub ty: &'static str,
    pub is_required: bool,
}

type Constant = (&'static str, fn() -> Value);

pub(crate) struct Module {
    pub name: &'static str,
    pub functions: &'static [Native],
    pub constants: &'static [Constant],
}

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
    fn package_name(&self, schema: crate::value::SchemaId) -> Rc<str>;
}

const fn native(
    name: &'static str,
    parameters: &'static [Parameter],
    returns: &'static str,
    run: fn(&Call) -> Result<Value>,
) -> Native {
    Native { name, parameters, is_variadic: false, returns, reads_keywords: true, run }
}

const fn required(name: &'static str, ty: &'static str) -> Parameter {
    Parameter { name, ty, is_required: true }
}

const fn optional(name: &'static str, ty: &'static str) -> Parameter {
    Parameter { name, ty, is_required: false }
}

const NUMBER: &str = "int | float";

impl Native {
    const fn variadic(self) -> Self {
        Self { is_variadic: true, ..self }
    }

    /// KCL accepts the keywords of some functions, and then takes no notice of them.
    const fn ignoring_keywords(self) -> Self {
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

impl Module {
    pub fn member(&'static self, name: &str) -> Option<Value> {
        let function = self.functions.iter().find(|it| it.name == name);
        let constant = || self.constants.iter().find(|it| it.0 == name).map(|it| it.1());
        function.map(|it| Function::Native(it).into()).or_else(constant)
    }
}

/// KCL's lists have none.
pub(crate) static LIST_METHODS: &[Native] = &[];
pub(crate) static MODULES: &[Module] = &[
    codecs::BASE_32,
    codecs::BASE_64,
    codecs::CRYPTO,
    datetime::MODULE,
    file::MODULE,
    gabion::MODULE,
    json::MODULE,
    math::MODULE,
    math::UNITS,
    net::MODULE,
    regex::MODULE,
    runtime::COLLECTION,
    runtime::MODULE,
    template::MODULE,
    yaml::MANIFESTS,
    yaml::MODULE,
];

/// What `${value: #json}` and `${value: #yaml}` give.
pub(crate) fn encode(value: &Value, encoding: Encoding) -> Result<String> {
    let document = value.export(Export::default())?;
    match encoding {
        Encoding::Json => json::write(&document, 0),
        Encoding::Yaml => yaml_write::write(&document),
    }
}
