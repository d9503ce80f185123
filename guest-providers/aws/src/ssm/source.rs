//! The data source `ssm-parameter`.

use gabion_sdk::{DataSource, Error, Footprint, Partial, Result, Shape};

use super::{SsmParameter, Type, get};
use crate::arn::Arn;
use crate::config::Config;
use crate::json::Members;

/// A value in Parameter Store.
#[derive(Shape)]
pub(crate) struct SsmParameterSource {
    /// A name or an ARN, perhaps with `:VERSION` or `:LABEL`.
    name: String,
    /// Whether a `SecureString` is decrypted.
    #[gabion(default = true)]
    with_decryption: bool,
}

#[derive(Shape)]
pub(crate) struct Outputs {
    #[gabion(public)]
    arn: String,
    name: String,
    #[gabion(rename = "type", public)]
    kind: Type,
    #[gabion(public)]
    version: u32,
    #[gabion(sensitive)]
    value: String,
    /// The value unmasked, unless it is a `SecureString`.
    insecure_value: Option<String>,
}

impl DataSource for SsmParameterSource {
    const KIND: &'static str = "ssm-parameter";
    type Config = Config;
    type Outputs = Outputs;

    /// With and without a first slash, a name has the same ARN.
    fn footprint(config: &Config, known: &Partial<Self>) -> Result<Footprint> {
        let Some(text) = known.get(Self::NAME) else { return Ok(Footprint::new()) };
        let of_arn = Arn::parse(&text).and_then(|arn| arn.resource.strip_prefix("parameter"));
        let selector = of_arn.unwrap_or(&text).trim().trim_start_matches('/');
        let name = selector.split_once(':').map_or(selector, |(name, _version)| name);
        [format!("/{name}"), name.to_owned()].into_iter().try_fold(Footprint::new(), |all, name| {
            all.copies(config, &Partial::new().with(SsmParameter::NAME, name))
        })
    }

    fn read(&self, config: &Config) -> Result<Outputs> {
        let parameter = get(config, &self.name, self.with_decryption)?.ok_or_else(|| {
            Error::invalid(Self::NAME, format!("there is no parameter {}", self.name))
        })?;
        let (kind, value) = (Type::of(&parameter), parameter.required("Value")?);
        Ok(Outputs {
            arn: parameter.required("ARN")?,
            name: parameter.required("Name")?,
            kind,
            version: parameter.number("Version").unwrap_or_default(),
            insecure_value: (kind != Type::Secure).then(|| value.clone()),
            value,
        })
    }
}
