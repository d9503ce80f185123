//! Parameter Store: `ssm-parameter`, as a resource and as a data source.

mod parameter;
mod source;

use gabion_sdk::{Result, Shape};
use serde_json::{Value, json};

pub(crate) use self::parameter::SsmParameter;
pub(crate) use self::source::SsmParameterSource;
use crate::client::{Absent, Reply};
use crate::config::Config;
use crate::json;

#[derive(Shape, Clone, Copy, PartialEq)]
enum Type {
    #[gabion(rename = "String")]
    Text,
    #[gabion(rename = "StringList")]
    List,
    #[gabion(rename = "SecureString")]
    Secure,
}

impl Type {
    /// A type that is not known is treated as a secret.
    fn of(parameter: &Value) -> Self {
        let known = [Self::Text, Self::List].into_iter().find(|it| parameter["Type"] == it.name());
        known.unwrap_or(Self::Secure)
    }

    fn name(self) -> &'static str {
        match self {
            Self::Text => "String",
            Self::List => "StringList",
            Self::Secure => "SecureString",
        }
    }
}

fn call(config: &Config, operation: &str, body: Value) -> Reply<Value> {
    json::call(config, "ssm", operation, body)
}

fn get(config: &Config, name: &str, decrypt: bool) -> Result<Option<Value>> {
    let answer = call(config, "GetParameter", json!({ "Name": name, "WithDecryption": decrypt }));
    Ok(answer.absent_on(&["ParameterNotFound"])?.map(|answer| answer["Parameter"].clone()))
}
