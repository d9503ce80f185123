//! The resource `ssm-parameter`.

use gabion_sdk::{Advice, Error, Found, Page, Prior, Resource, Result, Shape};
use serde_json::{Value, json};

use super::{Type, call, get};
use crate::client::{Absent, Failure};
use crate::config::Config;
use crate::json::{self, Members};
use crate::tags::{self, Tags};
use crate::wait;

const DEFAULT_KEY: &str = "alias/aws/ssm";

/// A value in Parameter Store.
#[derive(Shape)]
#[gabion(exactly_one_of(value, insecure_value))]
pub(crate) struct SsmParameter {
    #[gabion(replace, identity)]
    name: String,
    #[gabion(rename = "type")]
    value_type: Type,
    #[gabion(sensitive)]
    value: Option<String>,
    /// A value that plans may show. Not for a `SecureString`.
    insecure_value: Option<String>,
    description: Option<String>,
    /// The KMS key of a `SecureString`. By default, the one that AWS keeps.
    key_id: Option<String>,
    /// `Standard`, `Advanced` or `Intelligent-Tiering`. By default, the account's.
    tier: Option<String>,
    /// `text`, `aws:ec2:image` or `aws:ssm:integration`.
    #[gabion(replace, default = "text")]
    data_type: String,
    #[gabion(marker)]
    tags: Option<Tags>,
}

#[derive(Shape)]
pub(crate) struct Outputs {
    #[gabion(stable)]
    arn: String,
    version: u32,
    #[gabion(stable)]
    name: String,
}

/// What SSM says of a parameter in three answers.
struct Live {
    parameter: Value,
    details: Value,
    tags: Option<Tags>,
}

impl Resource for SsmParameter {
    type Config = Config;
    type Outputs = Outputs;

    fn validate(&self, _: &Config) -> Result<()> {
        match (self.value_type == Type::Secure, &self.insecure_value, &self.key_id) {
            (true, Some(_), _) => {
                Err(Error::invalid(Self::INSECURE_VALUE, "is not for a SecureString"))
            }
            (false, _, Some(_)) => Err(Error::invalid(Self::KEY_ID, "is only for a SecureString")),
            _ => Ok(()),
        }
    }

    fn normalize(self, _: &Config) -> Result<Self> {
        Ok(Self {
            description: self.description.filter(|text| !text.is_empty()),
            key_id: self.key_id.filter(|key| key != DEFAULT_KEY),
            tags: tags::normal(self.tags),
            ..self
        })
    }

    /// SSM refuses another type, and an advanced parameter cannot become a standard one.
    fn advise(&self, _: &Config, prior: &Prior<Self>) -> Result<Advice<Self>> {
        if prior.changed(Self::VALUE_TYPE) {
            return Ok(Advice::new().replace(Self::VALUE_TYPE));
        }
        let observed = prior.observed.as_ref().and_then(|found| found.inputs.get(Self::TIER));
        let live = observed.unwrap_or_else(|| prior.inputs.tier.clone());
        let lowered =
            live.as_deref() == Some("Advanced") && self.tier.as_deref() == Some("Standard");
        Ok(if lowered { Advice::new().replace(Self::TIER) } else { Advice::new() })
    }

    fn create(&self, config: &Config) -> Result<Outputs> {
        let mut body = self.to_json();
        body["Tags"] = json!(tags::normal(self.tags.clone()).as_ref().map(json::tag_list));
        let put = call(config, "PutParameter", body).map_err(Failure::refused)?;
        self.await_version(config, put.number("Version"))
    }

    fn read(&self, config: &Config, _: Option<Outputs>) -> Result<Option<Found<Self>>> {
        let Some(live) = Live::of(config, &self.name, true)? else { return Ok(None) };
        // A value that has become a secret must not be shown as the drift of a plain one.
        let secret = Type::of(&live.parameter) == Type::Secure;
        let mut found = match (&self.insecure_value, live.parameter.text("Value")) {
            (Some(_), value) => {
                live.found()?.with_input(Self::INSECURE_VALUE, value.filter(|_| !secret))
            }
            (None, value) => live.found()?.with_input(Self::VALUE, value),
        };
        // With any other tier, SSM chooses.
        if matches!(self.tier.as_deref(), Some("Standard" | "Advanced")) {
            found = found.with_input(Self::TIER, live.details.text("Tier").or(self.tier.clone()));
        }
        Ok(Some(found))
    }

    fn update(&self, config: &Config, prior: Prior<Self>) -> Result<Outputs> {
        let mut version = None;
        if prior.changed(Self::VALUE)
            || prior.changed(Self::INSECURE_VALUE)
            || prior.changed(Self::DESCRIPTION)
            || prior.changed(Self::KEY_ID)
            || prior.changed(Self::TIER)
        {
            let mut body = self.to_json();
            body["Overwrite"] = json!(true);
            // Left out, the old description would stay.
            body["Description"] = json!(self.description.as_deref().unwrap_or_default());
            version = call(config, "PutParameter", body)?.number("Version");
        }
        let change = tags::Change::of(Self::TAGS, &self.tags, &prior);
        let about = |member: &str, value| json!({ "ResourceType": "Parameter", "ResourceId": self.name, member: value });
        if !change.remove.is_empty() {
            call(config, "RemoveTagsFromResource", about("TagKeys", json!(change.remove)))?;
        }
        if !change.set.is_empty() {
            call(config, "AddTagsToResource", about("Tags", json::tag_list(&change.set)))?;
        }
        self.await_version(config, version)
    }

    fn delete(&self, config: &Config, _: Outputs) -> Result<()> {
        let delete = call(config, "DeleteParameter", json!({ "Name": self.name }));
        delete.absent_on(&["ParameterNotFound"]).map_err(Failure::refused)?;
        wait::gone(&self.name, || get(config, &self.name, false))
    }

    fn find(config: &Config, wanted: &Tags, cursor: Option<&str>) -> Result<Page<Self>> {
        let filter = |(key, value)| json!({ "Key": format!("tag:{key}"), "Values": [value] });
        let filters: Vec<_> = wanted.iter().map(filter).collect();
        let body = json!({ "ParameterFilters": filters, "MaxResults": 50, "NextToken": cursor });
        let page = call(config, "DescribeParameters", body)?;
        let mut objects = Vec::new();
        for details in page.list("Parameters") {
            let live = Live::of(config, &details.required("Name")?, false)?;
            if let Some(live) = live.filter(|live| tags::carries(&live.tags, wanted)) {
                objects.push(live.found()?);
            }
        }
        Ok(Page::new(objects, page.text("NextToken")))
    }

    /// By name.
    fn lookup(config: &Config, name: &str) -> Result<Option<Found<Self>>> {
        Live::of(config, name, false)?.map(|live| live.found()).transpose()
    }
}

impl SsmParameter {
    fn to_json(&self) -> Value {
        json!({
            "Name": self.name,
            "Type": self.value_type.name(),
            "Value": self.value.as_ref().or(self.insecure_value.as_ref()),
            "Description": self.description,
            "KeyId": self.key_id,
            "Tier": self.tier,
            "DataType": self.data_type,
        })
    }

    /// Reads may lag, and SSM checks an `aws:ec2:image` only after it has answered.
    fn await_version(&self, config: &Config, version: Option<u32>) -> Result<Outputs> {
        let current = |parameter: &Value| parameter.number("Version") >= version;
        outputs(&wait::visible(&self.name, || Ok(get(config, &self.name, false)?.filter(current)))?)
    }
}

impl Live {
    fn of(config: &Config, name: &str, decrypt: bool) -> Result<Option<Self>> {
        let Some(parameter) = get(config, name, decrypt)? else { return Ok(None) };
        let about = json!({ "ResourceType": "Parameter", "ResourceId": name });
        let tags = call(config, "ListTagsForResource", about)?;
        // A page may be empty though a later one is not, and the list lags behind the values.
        let details = wait::visible(&format!("the description of {name}"), || {
            let filters = json!([{ "Key": "Name", "Option": "Equals", "Values": [name] }]);
            let listed = json::all_pages("Parameters", "NextToken", |token| {
                let body =
                    json!({ "ParameterFilters": filters, "MaxResults": 50, "NextToken": token });
                call(config, "DescribeParameters", body)
            })?;
            Ok(listed.into_iter().find(|it| it.number("Version") >= parameter.number("Version")))
        })?;
        Ok(Some(Self { parameter, details, tags: json::tags_of_list(tags.list("TagList")) }))
    }

    /// Without the value and the tier, since only the source says in which form it gives them.
    fn found(&self) -> Result<Found<SsmParameter>> {
        let kind = Type::of(&self.parameter);
        let key =
            self.details.text("KeyId").filter(|key| kind == Type::Secure && key != DEFAULT_KEY);
        let data_type = self.parameter.text("DataType").unwrap_or("text".into());
        Ok(Found::new(outputs(&self.parameter)?)
            .with_input(SsmParameter::NAME, self.parameter.required("Name")?)
            .with_input(SsmParameter::VALUE_TYPE, kind)
            .with_input(SsmParameter::DESCRIPTION, self.details.text("Description"))
            .with_input(SsmParameter::KEY_ID, key)
            .with_input(SsmParameter::DATA_TYPE, data_type)
            .with_input(SsmParameter::TAGS, self.tags.clone()))
    }
}

fn outputs(parameter: &Value) -> Result<Outputs> {
    Ok(Outputs {
        arn: parameter.required("ARN")?,
        version: parameter.number("Version").unwrap_or_default(),
        name: parameter.required("Name")?,
    })
}
