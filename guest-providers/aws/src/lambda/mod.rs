//! `lambda-function`.

mod code;

use std::collections::BTreeMap;

use gabion_sdk::{Advice, Error, Found, Page, Prior, Resource, Result, Shape, step};
use serde_json::{Value, json};

use self::code::Code;
use crate::client::{Absent, Failure, Reply};
use crate::config::Config;
use crate::json::{self, Members};
use crate::rest::Call;
use crate::tags::{self, Tags};
use crate::wait;

const GONE: &[&str] = &["ResourceNotFoundException"];

/// A function.
#[derive(Shape)]
pub(crate) struct LambdaFunction {
    #[gabion(replace, identity)]
    function_name: String,
    /// The ARN of the role that it runs as.
    role: String,
    code: Code,
    /// `Zip` or `Image`.
    #[gabion(replace, default = "Zip")]
    package_type: String,
    /// What is called, such as `index.handler`. A zip archive needs it.
    handler: Option<String>,
    /// Such as `python3.13`. A zip archive needs it.
    runtime: Option<String>,
    /// In megabytes.
    #[gabion(default = 128, minimum = 128)]
    memory_size: u32,
    /// In seconds.
    #[gabion(default = 3, minimum = 1, maximum = 900)]
    timeout: u32,
    environment: Option<Environment>,
    /// Whether each change of the code or the settings is published as a version.
    #[gabion(default)]
    publish: bool,
    #[gabion(marker)]
    tags: Option<Tags>,
}

#[derive(Shape)]
struct Environment {
    variables: BTreeMap<String, String>,
}

#[derive(Shape)]
pub(crate) struct Outputs {
    #[gabion(stable)]
    arn: String,
    /// The ARN of `version`.
    qualified_arn: String,
    /// The newest published version, or `$LATEST`.
    version: String,
    /// What API Gateway calls.
    #[gabion(stable)]
    invoke_arn: String,
    /// Of the archive, in Base64.
    code_sha256: String,
}

impl Resource for LambdaFunction {
    type Config = Config;
    type Outputs = Outputs;

    fn validate(&self, _: &Config) -> Result<()> {
        let allowed = |c: char| c.is_ascii_alphanumeric() || "-_".contains(c);
        if !(1..=64).contains(&self.function_name.len()) || !self.function_name.chars().all(allowed)
        {
            let rule = "must be 1 to 64 letters, digits, hyphens and underscores";
            return Err(Error::invalid(Self::FUNCTION_NAME, rule));
        }
        let zip = self.code.image_uri.is_none();
        let package = if zip { "Zip" } else { "Image" };
        if self.package_type != package {
            return Err(Error::invalid(
                Self::PACKAGE_TYPE,
                format!("must be {package} for this code"),
            ));
        }
        for (field, value) in [(Self::HANDLER, &self.handler), (Self::RUNTIME, &self.runtime)] {
            if value.is_some() != zip {
                return Err(Error::invalid(
                    field,
                    "must be set for a zip archive, and not for an image",
                ));
            }
        }
        Ok(())
    }

    fn normalize(self, _: &Config) -> Result<Self> {
        let environment = self.environment.filter(|it| !it.variables.is_empty());
        Ok(Self { environment, tags: tags::normal(self.tags), ..self })
    }

    fn advise(&self, _: &Config, prior: &Prior<Self>) -> Result<Advice<Self>> {
        // A file that cannot be read yet may be written by the same apply.
        let stale = self.has_other_code(prior).unwrap_or(true);
        Ok(if stale { Advice::new().recompute(Outputs::CODE_SHA256) } else { Advice::new() })
    }

    fn create(&self, config: &Config) -> Result<Outputs> {
        let mut body = self.settings();
        body["FunctionName"] = json!(self.function_name);
        body["PackageType"] = json!(self.package_type);
        body["Code"] = self.code.to_json()?;
        body["Tags"] = json!(tags::normal(self.tags.clone()));
        let create = on_functions(config, "CreateFunction", "POST", &[]).json_body(body);
        let created = wait::retrying(role_is_new, || create.json()).map_err(Failure::refused)?;
        step::checkpoint(&outputs(config, &created, None)?)?;
        self.finish(config)
    }

    fn read(&self, config: &Config, _: Option<Outputs>) -> Result<Option<Found<Self>>> {
        Self::lookup(config, &self.function_name)
    }

    fn update(&self, config: &Config, prior: Prior<Self>) -> Result<Outputs> {
        let code = if self.has_other_code(&prior)? || prior.changed(Self::CODE) {
            Some(self.code.to_json()?)
        } else {
            None
        };
        let change = tags::Change::of(Self::TAGS, &self.tags, &prior);
        if !change.remove.is_empty() {
            let untag = on_tags(config, "UntagResource", "DELETE", &prior.outputs.arn);
            change.remove.iter().fold(untag, |call, key| call.query("tagKeys", &**key)).send()?;
        }
        if !change.set.is_empty() {
            let tag = on_tags(config, "TagResource", "POST", &prior.outputs.arn);
            tag.json_body(json!({ "Tags": change.set })).send()?;
        }

        if prior.changed(Self::ROLE)
            || prior.changed(Self::HANDLER)
            || prior.changed(Self::RUNTIME)
            || prior.changed(Self::MEMORY_SIZE)
            || prior.changed(Self::TIMEOUT)
            || prior.changed(Self::ENVIRONMENT)
        {
            self.change(
                config,
                "UpdateFunctionConfiguration",
                "PUT",
                "configuration",
                self.settings(),
            )?;
        }
        if let Some(code) = code {
            self.change(config, "UpdateFunctionCode", "PUT", "code", code)?;
        }
        self.finish(config)
    }

    fn delete(&self, config: &Config, _: Outputs) -> Result<()> {
        let delete = on_functions(config, "DeleteFunction", "DELETE", &[&self.function_name]);
        wait::retrying(is_busy, || delete.send()).absent_on(GONE).map_err(Failure::refused)?;
        wait::gone(&self.function_name, || get(config, &self.function_name))
    }

    fn find(config: &Config, wanted: &Tags, cursor: Option<&str>) -> Result<Page<Self>> {
        let page =
            on_functions(config, "ListFunctions", "GET", &[]).query("Marker", cursor).json()?;
        let mut objects = Vec::new();
        for function in page.list("Functions") {
            let live = tags_of(config, &unqualified(function)?).absent_on(GONE)?;
            if live.is_some_and(|live| tags::carries(&live, wanted)) {
                objects.extend(Self::lookup(config, &function.required("FunctionName")?)?);
            }
        }
        Ok(Page::new(objects, page.text("NextMarker")))
    }

    /// By name.
    fn lookup(config: &Config, name: &str) -> Result<Option<Found<Self>>> {
        let Some(function) = get(config, name)? else { return Ok(None) };
        Ok(describe(config, &function).absent_on(GONE)?)
    }
}

impl LambdaFunction {
    fn settings(&self) -> Value {
        let variables = self.environment.as_ref().map(|it| it.variables.clone());
        json!({
            "Role": self.role,
            "Handler": self.handler,
            "Runtime": self.runtime,
            "MemorySize": self.memory_size,
            "Timeout": self.timeout,
            "Environment": { "Variables": variables.unwrap_or_default() },
        })
    }

    /// Code is not read back, so its checksum tells whether the archive or the function changed.
    fn has_other_code(&self, prior: &Prior<Self>) -> Result<bool> {
        let recorded = &prior.outputs.code_sha256;
        let live = prior.observed.as_ref().map_or(recorded, |found| &found.outputs.code_sha256);
        Ok(self.code.differs_from(live)?.unwrap_or(live != recorded))
    }

    fn change(
        &self,
        config: &Config,
        operation: &str,
        method: &str,
        part: &str,
        body: Value,
    ) -> Result<Value> {
        let call =
            on_functions(config, operation, method, &[&self.function_name, part]).json_body(body);
        wait::retrying(|failure| is_busy(failure) || role_is_new(failure), || call.send())?;
        self.ready(config)
    }

    fn finish(&self, config: &Config) -> Result<Outputs> {
        let mut function = self.ready(config)?;
        if self.publish {
            // Lambda makes no version if nothing changed since the last.
            function = self.change(config, "PublishVersion", "POST", "versions", json!({}))?;
        }
        outputs(config, &function, newest_version(config, &self.function_name)?)
    }

    /// The settings, once the last change has taken effect.
    fn ready(&self, config: &Config) -> Result<Value> {
        let name = &self.function_name;
        wait::until(&format!("{name} to be ready"), || {
            let function = wait::visible(name, || get(config, name))?;
            for status in ["State", "LastUpdateStatus"] {
                match function[status].as_str() {
                    Some("Pending" | "InProgress") => return Ok(None),
                    Some("Failed") => {
                        let reason = function.text(&format!("{status}Reason")).unwrap_or_default();
                        return Err(Error::failed(format!(
                            "Lambda cannot deploy {name}: {reason}"
                        )));
                    }
                    _ => {}
                }
            }
            Ok(Some(function))
        })
    }
}

fn on_functions<'a>(config: &'a Config, operation: &str, method: &str, rest: &[&str]) -> Call<'a> {
    Call::new(config, "lambda", operation, method, [&["2015-03-31", "functions"], rest].concat())
}

fn on_tags<'a>(config: &'a Config, operation: &str, method: &str, arn: &str) -> Call<'a> {
    Call::new(config, "lambda", operation, method, ["2017-03-31", "tags", arn])
}

/// IAM takes some seconds to tell Lambda of a role and its policies.
fn role_is_new(failure: &Failure) -> bool {
    ["cannot be assumed", "execution role does not have permissions", "KMS key is invalid"]
        .iter()
        .any(|text| failure.says("InvalidParameterValueException", text))
}

fn is_busy(failure: &Failure) -> bool {
    failure.is(&["ResourceConflictException"])
}

fn get(config: &Config, name: &str) -> Result<Option<Value>> {
    let answer = on_functions(config, "GetFunction", "GET", &[name]).json().absent_on(GONE)?;
    Ok(answer.map(|answer| answer["Configuration"].clone()))
}

/// GetFunction has tags too, but leaves them out where this is denied.
fn tags_of(config: &Config, arn: &str) -> Reply<Option<Tags>> {
    Ok(tags::live(on_tags(config, "ListTags", "GET", arn).json()?.pairs("Tags")))
}

fn newest_version(config: &Config, name: &str) -> Reply<Option<u32>> {
    let versions = json::all_pages("Versions", "NextMarker", |marker| {
        let list = on_functions(config, "ListVersionsByFunction", "GET", &[name, "versions"]);
        list.query("Marker", marker.as_deref()).json()
    })?;
    Ok(versions.iter().filter_map(|version| version.number("Version")).max())
}

fn describe(config: &Config, function: &Value) -> Reply<Found<LambdaFunction>> {
    type Function = LambdaFunction;
    let name = function.required("FunctionName")?;
    let outputs = outputs(config, function, newest_version(config, &name)?)?;
    let tags = tags_of(config, &outputs.arn)?;
    let found = Found::new(outputs)
        .with_input(Function::FUNCTION_NAME, name)
        .with_input(Function::ROLE, function.required("Role")?)
        .with_input(Function::PACKAGE_TYPE, function.text("PackageType").unwrap_or("Zip".into()))
        .with_input(Function::HANDLER, function.text("Handler"))
        .with_input(Function::RUNTIME, function.text("Runtime"))
        .with_input(Function::MEMORY_SIZE, function.number("MemorySize").unwrap_or(128))
        .with_input(Function::TIMEOUT, function.number("Timeout").unwrap_or(3))
        .with_input(Function::TAGS, tags);
    // Variables that cannot be decrypted are unknown, not absent.
    if !function["Environment"]["Error"].is_null() {
        return Ok(found);
    }
    let variables = function["Environment"].pairs("Variables");
    let environment = (!variables.is_empty()).then_some(Environment { variables });
    Ok(found.with_input(Function::ENVIRONMENT, environment))
}

fn unqualified(function: &Value) -> Result<String> {
    Ok(function.required("FunctionArn")?.split(':').take(7).collect::<Vec<_>>().join(":"))
}

fn outputs(config: &Config, function: &Value, version: Option<u32>) -> Result<Outputs> {
    let arn = unqualified(function)?;
    let version = version.map_or("$LATEST".to_owned(), |number| number.to_string());
    let path = format!("path/2015-03-31/functions/{arn}/invocations");
    Ok(Outputs {
        qualified_arn: format!("{arn}:{version}"),
        invoke_arn: config.arn("apigateway", "lambda", &path)?,
        code_sha256: function.text("CodeSha256").unwrap_or_default(),
        version,
        arn,
    })
}
