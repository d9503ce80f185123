//! Reads the `grants` block of a stack file.

use gabion_lang::LibraryPath;
use gabion_lang::diagnostic::{Fix, did_you_mean};
use gabion_lang::value::{Entries, Value};

use super::grant::{MEMORY_UNITS, quote};
use super::{AWS_SERVICES, AwsGrant, Grant, Grants, Origin, is_aws_region};

const KEYS: [&str; 9] =
    ["read", "write", "exec", "exec-env", "net", "net-query", "env", "aws", "memory"];
const AWS_KEYS: [&str; 5] = ["services", "regions", "profiles", "roles", "endpoint"];

/// One mistake in a `grants` block.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{path}: {message}")]
pub struct GrantError {
    /// Such as `grants['gabion:std'].write[0]`.
    pub path: String,
    pub message: String,
    pub hint: Option<String>,
    /// In quotes, the key at `path` that is the mistake, if one is.
    pub key: Option<String>,
    pub fix: Option<Fix>,
}

impl Grants {
    /// Reads the value of a `grants` block, and reports every mistake in it.
    pub fn from_value(value: &Value) -> Result<Grants, Vec<GrantError>> {
        let mut reader = Reader::default();
        let mut grants = Grants::default();
        let example = "for example: grants: { 'gabion:std': { write: ['out'] } }";
        for (key, value) in reader.object("grants", value, example).into_iter().flatten() {
            let path = format!("grants[{}]", quote(key));
            let grant = reader.grant(&path, value);
            match library(key) {
                Ok(library) => grants.allow(&library, grant),
                Err(message) => {
                    let hint = format!("the key is the provider's import path; {example}");
                    reader.refuse(&path, message, &hint);
                }
            }
        }
        if reader.errors.is_empty() { Ok(grants) } else { Err(reader.errors) }
    }
}

impl Grant {
    /// Reads one provider's part of a `grants` block. Errors call it `path`.
    pub fn from_value(path: &str, value: &Value) -> Result<Grant, Vec<GrantError>> {
        let mut reader = Reader::default();
        let grant = reader.grant(path, value);
        if reader.errors.is_empty() { Ok(grant) } else { Err(reader.errors) }
    }
}

fn library(key: &str) -> Result<LibraryPath, String> {
    LibraryPath::of_unobin(key).map_or_else(|| key.parse().map_err(|error| format!("{error}")), Ok)
}

#[derive(Default)]
struct Reader {
    errors: Vec<GrantError>,
}

impl Reader {
    fn grant(&mut self, path: &str, value: &Value) -> Grant {
        let mut grant = Grant::default();
        let fields = self.object(path, value, "for example: { write: ['out'] }");
        for (key, value) in fields.into_iter().flatten() {
            let at = &format!("{path}.{key}");
            match &**key {
                "read" => grant.read = self.list(at, value, "['templates']", directory),
                "write" => grant.write = self.list(at, value, "['out']", directory),
                "exec" => grant.exec = self.list(at, value, "['cat', ['git', 'describe']]", argv),
                "exec-env" => grant.exec_env = self.list(at, value, "['STAGE']", variable),
                "env" => grant.env = self.list(at, value, "['EXAMPLE_TOKEN']", variable),
                "net" => grant.net = self.list(at, value, "['https://example.com']", origin),
                "net-query" => {
                    grant.net_query = self.list(at, value, "['https://example.com']", origin);
                }
                "aws" => grant.aws = Some(self.aws(at, value)),
                "memory" => grant.memory = self.accept(at, size(value), "'512MiB'"),
                _ => self.refuse_key(path, key, "grant", &KEYS),
            }
        }
        grant
    }

    fn aws(&mut self, path: &str, value: &Value) -> AwsGrant {
        let mut grant = AwsGrant::default();
        let example = "for example: { services: ['sqs', 's3'] }";
        let Some(fields) = self.object(path, value, example) else { return grant };
        let is_empty = |value: &Value| value.as_list().is_some_and(<[_]>::is_empty);
        if fields.get("services").is_none_or(is_empty) {
            self.refuse(path, "the grant names no service".to_owned(), example);
        }
        for (key, value) in fields.iter() {
            let at = &format!("{path}.{key}");
            match &**key {
                "services" => grant.services = self.list(at, value, "['sqs', 's3']", service),
                "regions" if is_empty(value) => {
                    let hint = "name a region, or leave the field out to allow them all";
                    self.refuse(at, "the list is empty".to_owned(), hint);
                }
                "regions" => grant.regions = self.list(at, value, "['us-east-1']", region),
                "profiles" => grant.profiles = self.list(at, value, "['staging']", exact_name),
                "roles" => {
                    let example = "['arn:aws:iam::123456789012:role/deploy']";
                    grant.roles = self.list(at, value, example, exact_name);
                }
                "endpoint" => {
                    grant.endpoint = self.accept(at, endpoint(value), "'http://localhost:4566'")
                }
                _ => self.refuse_key(path, key, "field", &AWS_KEYS),
            }
        }
        grant
    }

    fn list<T>(
        &mut self,
        path: &str,
        value: &Value,
        example: &str,
        read: fn(&Value) -> Result<T, String>,
    ) -> Vec<T> {
        let items = value.as_list().ok_or_else(|| expected("a list", value));
        let items = self.accept(path, items, example).unwrap_or_default().iter().enumerate();
        let entry = |(index, item)| self.accept(&format!("{path}[{index}]"), read(item), example);
        items.filter_map(entry).collect()
    }

    fn object<'v>(&mut self, path: &str, value: &'v Value, hint: &str) -> Option<&'v Entries> {
        if value.as_map().is_none() {
            self.refuse(path, expected("an object", value), hint);
        }
        value.as_map()
    }

    fn accept<T>(&mut self, path: &str, read: Result<T, String>, example: &str) -> Option<T> {
        read.map_err(|message| self.refuse(path, message, &format!("for example: {example}"))).ok()
    }

    fn refuse(&mut self, path: &str, message: String, hint: &str) {
        self.errors.push(GrantError {
            path: path.to_owned(),
            message,
            hint: Some(hint.to_owned()),
            key: None,
            fix: None,
        });
    }

    fn refuse_key(&mut self, path: &str, key: &str, what: &str, known: &[&str]) {
        let meant = did_you_mean(key, known);
        self.errors.push(GrantError {
            path: path.to_owned(),
            message: format!("there is no {what} {}", quote(key)),
            hint: Some(match meant {
                Some(meant) => format!("did you mean `{meant}`?"),
                None => format!("the {what}s are {}", known.join(", ")),
            }),
            key: Some(quote(key)),
            fix: meant.map(|meant| Fix::replace(key, *meant)),
        });
    }
}

fn expected(what: &str, found: &Value) -> String {
    format!("expected {what}, found {}", found.kind_name())
}

fn text(value: &Value) -> Result<&str, String> {
    match value.as_str() {
        Some(text) if text.contains('\0') => Err("a grant cannot hold a NUL character".to_owned()),
        Some(text) => Ok(text),
        None => Err(expected("a string", value)),
    }
}

// No message below quotes its value, which may hold a password. The error's path says which is meant.

fn directory(value: &Value) -> Result<String, String> {
    match text(value)? {
        "" => Err("the directory is empty; the project's root is '.'".to_owned()),
        path if path.contains('*') => {
            Err("it looks like a pattern; name a directory, which covers all that is beneath it"
                .to_owned())
        }
        path if path == "~" || path.starts_with("~/") => {
            Err("`~` is not expanded; write the absolute path".to_owned())
        }
        path => Ok(path.to_owned()),
    }
}

fn argv(value: &Value) -> Result<Vec<String>, String> {
    let words = value.as_list().unwrap_or(std::slice::from_ref(value));
    let argv: Vec<String> =
        words.iter().map(|word| text(word).map(str::to_owned)).collect::<Result<_, _>>()?;
    match argv.first() {
        Some(program) if !program.is_empty() => Ok(argv),
        _ => Err("the program's name is missing".to_owned()),
    }
}

/// The text of `value`, unless `is_fit` refuses it for the given reason.
fn text_if(value: &Value, is_fit: fn(&str) -> bool, reason: &str) -> Result<String, String> {
    Some(text(value)?).filter(|text| is_fit(text)).map(str::to_owned).ok_or_else(|| reason.into())
}

fn variable(value: &Value) -> Result<String, String> {
    let is_name = |name: &str| !name.is_empty() && !name.contains(['=', '*']);
    text_if(value, is_name, "it is not the name of a variable")
}

fn origin(value: &Value) -> Result<String, String> {
    match text(value)?.parse::<Origin>() {
        Ok(origin) => Ok(origin.to_string()),
        Err(reason) => Err(format!("it is not an origin: {reason}")),
    }
}

fn service(value: &Value) -> Result<String, String> {
    let reason = format!("it is not one of the services {}", AWS_SERVICES.join(", "));
    text_if(value, |name| AWS_SERVICES.contains(&name), &reason)
}

fn region(value: &Value) -> Result<String, String> {
    text_if(value, is_aws_region, "it is not a region")
}

fn exact_name(value: &Value) -> Result<String, String> {
    text_if(value, |name| !name.is_empty() && !name.contains('*'), "it is not a full name")
}

fn endpoint(value: &Value) -> Result<String, String> {
    let url = text(value)?.trim_end_matches('/');
    let path = url.match_indices('/').nth(2).map_or(url.len(), |(at, _)| at);
    let is_fit = url[..path].parse::<Origin>().is_ok_and(|origin| !origin.is_pattern())
        && url.bytes().all(|it| it.is_ascii_graphic() && !b"?#".contains(&it));
    match is_fit {
        true => Ok(url.to_owned()),
        false => Err("an endpoint is an http:// or https:// URL, with no user or query".to_owned()),
    }
}

/// Bytes, from a text such as `512MiB`.
pub fn size(value: &Value) -> Result<u64, String> {
    let text = text(value)?;
    MEMORY_UNITS
        .into_iter()
        .find_map(|(unit, size)| {
            text.strip_suffix(unit)?.trim().parse::<u64>().ok()?.checked_mul(size)
        })
        .filter(|bytes| *bytes > 0)
        .ok_or_else(|| "it is not a positive whole number of KiB, MiB or GiB".to_owned())
}
