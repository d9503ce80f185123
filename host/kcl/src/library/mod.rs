//! Built-in functions, the methods of strings and lists, and the system modules.

mod builtins;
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

pub(crate) use builtins::BUILTINS;
pub(crate) use strings::STRING_METHODS;

use crate::error::Result;
use crate::syntax::ast::Encoding;
use crate::value::{Export, Function, Native, Value};

type Constant = (&'static str, fn() -> Value);

pub(crate) struct Module {
    pub name: &'static str,
    pub functions: &'static [Native],
    pub constants: &'static [Constant],
}

const NUMBER: &str = "int | float";

impl Module {
    const fn new(name: &'static str, functions: &'static [Native]) -> Self {
        Self { name, functions, constants: &[] }
    }

    pub fn member(&'static self, name: &str) -> Option<Value> {
        let function = self.functions.iter().find(|it| it.name == name);
        let constant = || self.constants.iter().find(|it| it.0 == name).map(|it| it.1());
        function.map(|it| Function::Native(it).into()).or_else(constant)
    }
}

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
