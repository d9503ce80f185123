use derive_more::Display;
use gabion_lang::LibraryPath;
use gabion_lang::value::Value;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{AwsGrant, Origin};

/// The bytes of memory that a call may use when the grant does not say.
pub const DEFAULT_MEMORY: u64 = 256 << 20;

pub(super) const MEMORY_UNITS: [(&str, u64); 3] =
    [("GiB", 1 << 30), ("MiB", 1 << 20), ("KiB", 1 << 10)];

/// What one provider may touch. Directories are absolute, or start at the project's root.
///
/// It displays as one line for each kind of grant that it holds.
#[derive(Debug, Clone, Default, PartialEq, Eq, Display, Serialize, Deserialize)]
#[display("{}", self.lines().join("\n"))]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Grant {
    /// `--allow-all`: every other grant but `memory`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub all: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub read: Vec<String>,
    /// Implies `read`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub write: Vec<String>,
    /// Each entry is a prefix of the argv that it allows.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub exec: Vec<Vec<String>>,
    /// `--allow-exec`: like `exec`, but with any variables and in any directory.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub exec_freely: Vec<Vec<String>>,
    /// Variables that the provider may set for a program.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub exec_env: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub net: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub net_query: Vec<String>,
    /// Variables of the host that the provider and its programs see.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub env: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub aws: Option<AwsGrant>,
    /// In bytes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub memory: Option<u64>,
}

impl Grant {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn merge(&mut self, other: Grant) {
        self.all |= other.all;
        add(&mut self.read, other.read);
        add(&mut self.write, other.write);
        add(&mut self.exec, other.exec);
        add(&mut self.exec_freely, other.exec_freely);
        add(&mut self.exec_env, other.exec_env);
        add(&mut self.net, other.net);
        add(&mut self.net_query, other.net_query);
        add(&mut self.env, other.env);
        if let Some(aws) = other.aws {
            self.aws.get_or_insert_default().merge(aws);
        }
        self.memory = self.memory.max(other.memory);
    }

    pub fn memory_limit(&self) -> u64 {
        self.memory.unwrap_or(DEFAULT_MEMORY)
    }

    /// Whether the provider and its programs get the host's variable `name`.
    pub fn may_see(&self, name: &str) -> bool {
        self.all || self.env.iter().any(|granted| granted == name)
    }

    pub fn may_run(&self, argv: &[String]) -> bool {
        self.may_run_freely(argv) || has_prefix_of(&self.exec, argv)
    }

    /// Whether `argv` may run with any variables and in any directory.
    pub fn may_run_freely(&self, argv: &[String]) -> bool {
        self.all || has_prefix_of(&self.exec_freely, argv)
    }

    /// What this grant holds and `other` does not cover, each as the stack file or a flag spells it.
    pub fn missing_from(&self, other: &Grant) -> Vec<String> {
        let mut missing = if other.all { Grant::default() } else { self.clone() };
        let inside = |granted: &[String], path: &str| granted.iter().any(|it| contains(it, path));
        missing.read.retain(|path| !inside(&other.read, path) && !inside(&other.write, path));
        missing.write.retain(|path| !inside(&other.write, path));
        missing.exec.retain(|argv| !other.may_run(argv));
        missing.exec_freely.retain(|argv| !other.may_run_freely(argv));
        let mut programs = self.exec.iter().peekable();
        let sets_any = programs.peek().is_some() && programs.all(|it| other.may_run_freely(it));
        missing.exec_env.retain(|name| !sets_any && !other.exec_env.contains(name));
        let listed = |granted, text: &str| text.parse().is_ok_and(|it: Origin| it.is_in(granted));
        missing.net.retain(|origin| !listed(&other.net, origin));
        missing.net_query.retain(|origin| !listed(&other.net_query, origin));
        missing.env.retain(|name| !other.env.contains(name));
        // An endpoint says where requests go, so not even `--allow-all` stands in for it.
        missing.aws = self.aws.clone().filter(|aws| {
            let is_covered = other.aws.as_ref().is_some_and(|it| it.covers(aws));
            let endpoint = other.aws.as_ref().and_then(|it| it.endpoint.as_ref());
            let is_elsewhere = aws.endpoint.is_some() && aws.endpoint.as_ref() != endpoint;
            is_elsewhere || !(other.all || is_covered)
        });
        missing.memory = self.memory.filter(|bytes| *bytes > other.memory_limit());
        missing.lines()
    }

    /// The stack file's text that gives this grant to `library`, less what only a flag can give.
    pub fn stack_file_text(&self, library: &LibraryPath) -> String {
        format!("grants: {{ {}: {{ {} }} }}", quote(library.as_str()), self.fields().join(", "))
    }

    /// One line for each kind of grant that is held.
    pub fn lines(&self) -> Vec<String> {
        let mut lines = self.fields();
        lines.extend(self.exec_freely.iter().map(|argv| format!("--allow-exec {}", program(argv))));
        if self.all {
            lines.push("--allow-all".to_owned());
        }
        lines
    }

    fn fields(&self) -> Vec<String> {
        let lists = [
            ("read", quoted(&self.read)),
            ("write", quoted(&self.write)),
            ("exec", self.exec.iter().map(|argv| program(argv)).join(", ")),
            ("exec-env", quoted(&self.exec_env)),
            ("net", quoted(&self.net)),
            ("net-query", quoted(&self.net_query)),
            ("env", quoted(&self.env)),
        ];
        (lists.into_iter().filter_map(list_field))
            .chain(self.aws.as_ref().map(AwsGrant::field))
            .chain(self.memory.map(|bytes| format!("memory: '{}'", memory_text(bytes))))
            .collect()
    }
}

/// A size as the `memory` grant spells it, in the largest unit that is exact.
pub fn memory_text(bytes: u64) -> String {
    let exact = MEMORY_UNITS.into_iter().find(|(_, size)| bytes.is_multiple_of(*size));
    let (unit, size) = exact.unwrap_or(("KiB", 1 << 10));
    format!("{}{unit}", bytes.div_ceil(size))
}

pub(super) fn add<T: PartialEq>(items: &mut Vec<T>, more: Vec<T>) {
    for item in more {
        if !items.contains(&item) {
            items.push(item);
        }
    }
}

fn has_prefix_of(prefixes: &[Vec<String>], argv: &[String]) -> bool {
    prefixes.iter().any(|prefix| !prefix.is_empty() && argv.starts_with(prefix))
}

/// Whether `path` is `directory` or lies beneath it, judging by their text alone.
fn contains(directory: &str, path: &str) -> bool {
    fn components(path: &str) -> Vec<&str> {
        path.split('/').filter(|component| !matches!(*component, "" | ".")).collect()
    }
    let (outer, inner) = (components(directory), components(path));
    if directory.starts_with('/') && outer.is_empty() {
        return true;
    }
    directory.starts_with('/') == path.starts_with('/')
        && inner.strip_prefix(outer.as_slice()).is_some_and(|rest| !rest.contains(&".."))
}

/// The entries of a list, without its brackets.
pub(super) fn quoted(texts: &[String]) -> String {
    texts.iter().map(|text| quote(text)).join(", ")
}

/// `name: [entries]`, unless there are none.
pub(super) fn list_field((name, entries): (&str, String)) -> Option<String> {
    (!entries.is_empty()).then(|| format!("{name}: [{entries}]"))
}

fn program(argv: &[String]) -> String {
    match argv {
        [program] => quote(program),
        _ => format!("[{}]", quoted(argv)),
    }
}

/// Text as a string literal, so that it cannot pass for part of a message.
pub fn quote(text: &str) -> String {
    Value::from(text).to_string()
}
