//! The `state` and `encryption` blocks of a stack file.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::time::Duration;

use gabion_lang::duration;
use gabion_lang::value::json::Plain;
use gabion_state::{Backend, ErrorKind, Noop, StateError};
use serde::Deserialize;
use serde::de::DeserializeOwned;

pub(crate) enum StoreSettings {
    Local { directory: PathBuf },
    S3(Box<S3Settings>),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct S3Settings {
    pub bucket: String,
    pub prefix: Option<String>,
    /// For the server's own encryption, on top of the stack's.
    pub kms_key_id: Option<String>,
    pub use_path_style: Option<bool>,
    lease: Option<String>,
    pub aws: Option<gabion_aws::Settings>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct KmsSettings {
    pub key_id: String,
    pub aws: Option<gabion_aws::Settings>,
}

const DEFAULT_LEASE: Duration = Duration::from_secs(30);
const LEASES: RangeInclusive<Duration> = Duration::from_secs(1)..=Duration::from_secs(3600);

impl S3Settings {
    pub fn lease(&self) -> Duration {
        self.lease.as_deref().and_then(|it| duration::parse(it).ok()).unwrap_or(DEFAULT_LEASE)
    }

    fn check(&self) -> Result<(), String> {
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-._".contains(&byte);
        if !self.bucket.starts_with(|it: char| it.is_ascii_alphanumeric())
            || !self.bucket.bytes().all(is_plain)
        {
            return Err(
                "`bucket` must be the bucket's name alone, with any path in `prefix`".into()
            );
        }
        let prefix =
            self.prefix.as_deref().map(|it| it.trim_matches('/')).filter(|it| !it.is_empty());
        let is_odd =
            |part: &str| matches!(part, "" | "." | "..") || part.contains(char::is_control);
        if prefix.is_some_and(|it| it.split('/').any(is_odd)) {
            return Err("`prefix` must be a path such as 'team/state'".into());
        }
        if self.kms_key_id.as_ref().is_some_and(|it| !it.bytes().all(|it| it.is_ascii_graphic())) {
            return Err("`kms-key-id` must be a key's id, ARN or alias".into());
        }
        if self
            .lease
            .as_deref()
            .is_some_and(|it| !duration::parse(it).is_ok_and(|it| LEASES.contains(&it)))
        {
            return Err("`lease` must be a duration from '1s' to '1h'".into());
        }
        self.aws.iter().try_for_each(gabion_aws::Settings::check)
    }
}

pub(crate) enum EncrypterSettings<'a> {
    KeyFile { path: Option<&'a str> },
    EnvKey { variable: &'a str },
    Kms(Box<KmsSettings>),
    Noop,
}

impl StoreSettings {
    pub fn read(backend: &Backend, root: &Path) -> Result<Self, StateError> {
        let block =
            Block { backend, role: "store", example: "state: local { path: '.gabion/state' }" };
        match backend.name.as_str() {
            "local" => {
                let path =
                    block.only_field("path")?.ok_or_else(|| block.error("needs a `path`"))?;
                Ok(Self::Local { directory: resolve(root, block.path(path)?) })
            }
            "s3" => {
                let example = "state: s3 { bucket: 'my-state', aws: { region: 'us-east-1' } }";
                Block { example, ..block }.read(S3Settings::check).map(Self::S3)
            }
            "gcs" => Err(block.error("is not supported: Gabion keeps no state in Google Cloud")),
            _ => Err(block.error("does not exist; there are `local` and `s3`")),
        }
    }
}

impl<'a> EncrypterSettings<'a> {
    pub fn read(backend: &'a Backend) -> Result<Self, StateError> {
        let block = Block { backend, role: "encrypter", example: "encryption: key-file {}" };
        match backend.name.as_str() {
            "key-file" => {
                let path = block.only_field("path")?.map(|path| block.path(path)).transpose()?;
                Ok(Self::KeyFile { path })
            }
            "env-key" => {
                let example = "encryption: env-key { env-var: 'GABION_STATE_KEY' }";
                let block = Block { example, ..block };
                match block.only_field("env-var")? {
                    None => Err(block.error("needs an `env-var`")),
                    // The text is not shown, since a base64 key pasted here ends in `=`.
                    Some(name) if name.contains(|c: char| c == '=' || c.is_control()) => {
                        Err(block.error("needs the name of a variable in `env-var`, not its value"))
                    }
                    Some(variable) => Ok(Self::EnvKey { variable }),
                }
            }
            Noop::NAME => {
                Block { example: "encryption: noop {}", ..block }.allow_only(None)?;
                Ok(Self::Noop)
            }
            "kms" => {
                let example =
                    "encryption: kms { key-id: 'alias/state', aws: { region: 'us-east-1' } }";
                let check =
                    |it: &KmsSettings| it.aws.iter().try_for_each(gabion_aws::Settings::check);
                Block { example, ..block }.read(check).map(Self::Kms)
            }
            "gcp-kms" => Err(block.error("is not supported: Gabion keeps no keys in Google Cloud")),
            _ => {
                Err(block
                    .error("does not exist; there are `key-file`, `env-key`, `kms` and `noop`"))
            }
        }
    }
}

/// Refuses a path that counts on a shell. Taken as it stands, it would put state or a key in a
/// directory named `~` or `$HOME` in the project.
pub fn check_path(path: &str) -> Result<(), String> {
    match path.chars().next() {
        Some(sign @ ('~' | '$' | '%')) => {
            Err(format!("does not expand `{sign}`; give a full path, or one that starts with `./`"))
        }
        _ => Ok(()),
    }
}

/// `path` from `root`, without the `.` components that would clutter messages.
pub(crate) fn resolve(root: &Path, path: &str) -> PathBuf {
    root.join(path).components().collect()
}

/// Serde quotes the text that it refuses, and any value of a stack file may be a secret.
fn without_value(
    error: &serde_path_to_error::Error<serde_json::Error>,
    fields: &serde_json::Value,
) -> String {
    let pointer: String = error.path().iter().map(|step| format!("/{step}")).collect();
    let text = fields.pointer(&pointer).and_then(|it| it.as_str()).unwrap_or_default();
    error
        .to_string()
        .replace(&format!(" {text:?}"), "")
        .replace(&format!("variant `{text}`"), "variant")
}

#[derive(Clone, Copy)]
struct Block<'a> {
    backend: &'a Backend,
    role: &'static str,
    example: &'static str,
}

impl<'a> Block<'a> {
    fn read<T: DeserializeOwned>(
        &self,
        check: impl Fn(&T) -> Result<(), String>,
    ) -> Result<Box<T>, StateError> {
        let fields =
            serde_json::to_value(Plain(&self.backend.fields)).map_err(|error| error.to_string());
        let settings = fields.and_then(|it| {
            serde_path_to_error::deserialize(&it).map_err(|error| without_value(&error, &it))
        });
        let settings = settings.and_then(|it| check(&it).map(|()| Box::new(it)));
        settings.map_err(|reason| self.error(&format!("cannot be used: {reason}")))
    }

    /// The text of the one field that this block may have. Null is the same as absent.
    fn only_field(&self, name: &str) -> Result<Option<&'a str>, StateError> {
        self.allow_only(Some(name))?;
        let value = self.backend.fields.as_map().and_then(|fields| fields.get(name));
        let Some(value) = value.filter(|value| !value.is_null()) else { return Ok(None) };
        match value.as_str() {
            Some("") => Err(self.error(&format!("has an empty `{name}`"))),
            Some(text) => Ok(Some(text)),
            None => {
                Err(self.error(&format!("needs a string in `{name}`, not {}", value.kind_phrase())))
            }
        }
    }

    fn allow_only(&self, allowed: Option<&str>) -> Result<(), StateError> {
        let fields = self.backend.fields.as_map().ok_or_else(|| self.error("needs a map"))?;
        let Some(stray) = fields.keys().find(|key| Some(key.as_ref()) != allowed) else {
            return Ok(());
        };
        let known = allowed.map_or("no fields".to_owned(), |name| format!("only `{name}`"));
        Err(self.error(&format!("has no field `{}`; it takes {known}", stray.escape_debug())))
    }

    fn path(&self, path: &'a str) -> Result<&'a str, StateError> {
        check_path(path).map_err(|problem| self.error(&problem))?;
        Ok(path)
    }

    fn error(&self, problem: &str) -> StateError {
        let message = format!("the {} `{}` {problem}", self.role, self.backend.name.escape_debug());
        StateError::new(ErrorKind::Configuration, message)
            .with_hint(format!("in the stack file, write for example: {}", self.example))
    }
}
