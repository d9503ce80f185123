//! The `state` and `encryption` blocks of a stack file.

use std::path::{Path, PathBuf};

use gabion_engine::state::{Backend, ErrorKind, Noop, StateError};

pub(crate) enum StoreSettings {
    Local { directory: PathBuf },
}

pub(crate) enum EncrypterSettings<'a> {
    KeyFile { path: Option<&'a str> },
    EnvKey { variable: &'a str },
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
            "s3" => Err(block.error("is not available yet")),
            "gcs" => Err(block.error("is not supported: Gabion keeps no state in Google Cloud")),
            _ => Err(block.error("does not exist; the only store is `local`")),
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
            "kms" => Err(block.error("is not available yet")),
            "gcp-kms" => Err(block.error("is not supported: Gabion keeps no keys in Google Cloud")),
            _ => Err(block.error("does not exist; there are `key-file`, `env-key` and `noop`")),
        }
    }
}

/// `path` from `root`, without the `.` components that would clutter messages.
pub(crate) fn resolve(root: &Path, path: &str) -> PathBuf {
    root.join(path).components().collect()
}

#[derive(Clone, Copy)]
struct Block<'a> {
    backend: &'a Backend,
    role: &'static str,
    example: &'static str,
}

impl<'a> Block<'a> {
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
        if path == "~" || path.starts_with("~/") {
            // Taken as it stands, it would put state or a key in a directory named `~` in the project.
            return Err(self.error("does not expand `~`; give a path from the root, or a full one"));
        }
        Ok(path)
    }

    fn error(&self, problem: &str) -> StateError {
        let message = format!("the {} `{}` {problem}", self.role, self.backend.name.escape_debug());
        StateError::new(ErrorKind::Configuration, message)
            .with_hint(format!("in the stack file, write for example: {}", self.example))
    }
}
