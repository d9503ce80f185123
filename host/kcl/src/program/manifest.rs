//! What imports need from a `kcl.mod`: the module's name, and where its dependencies are.

use std::collections::BTreeMap;
use std::io;

use toml::de::{DeTable, DeValue};

use super::paths;
use crate::Host;
use crate::error::{ErrorKind, Fault, Result};

/// Names are as imports spell them.
#[derive(Default)]
pub(super) struct Manifest {
    pub name: Option<String>,
    /// A dependency without a path is in a registry or a repository.
    pub dependencies: BTreeMap<String, Option<String>>,
}

impl Manifest {
    /// A directory without a `kcl.mod` has an empty one.
    pub fn read(directory: &str, host: &dyn Host) -> Result<Self> {
        let path = paths::join(directory, "kcl.mod");
        let fault =
            |reason: &str| Fault::new(ErrorKind::Import, format!("cannot read `{path}`: {reason}"));
        let bytes = match host.read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Self::default()),
            other => other.map_err(|error| fault(&error.to_string()))?,
        };
        let text = gabion_select::decode(&bytes).map_err(|error| fault(&error.to_string()))?;
        let table = DeTable::parse(&text).map_err(|error| {
            let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            fault(&format!("line {}: {}", before.matches('\n').count() + 1, error.message()))
        })?;
        let section = |name: &str| table.get_ref().get(name).map(|value| value.get_ref());
        let dependencies =
            section("dependencies").and_then(DeValue::as_table).into_iter().flatten();
        let dependencies = dependencies.map(|(name, source)| {
            let path = string(source.get_ref(), "path").map(|path| paths::join(directory, path));
            (import_name(name.get_ref()), path)
        });
        let name = section("package").and_then(|package| string(package, "name")).map(import_name);
        Ok(Self { name, dependencies: dependencies.collect() })
    }
}

fn string<'a>(table: &'a DeValue, key: &str) -> Option<&'a str> {
    table.get(key)?.get_ref().as_str()
}

pub(super) fn import_name(name: &str) -> String {
    name.replace('-', "_")
}
