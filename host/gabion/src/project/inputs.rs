//! Gathers input values from the command line, files and the environment.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use gabion_engine::Problem;
use gabion_lang::body::Body;
use gabion_lang::inputs::{Document, Need, Sources, VARIABLE_PREFIX, has_secrets};
use gabion_lang::program::Module;
use gabion_lang::source::MAX_SOURCE_BYTES;
use gabion_lang::value::Map;
use gabion_select::{Format, Value as Parsed};

use super::kcl::{self, Evaluated, Evaluation};
use super::{Error, Project, Result, Stack, Surroundings, paths};

/// What the command line, or a program that embeds Gabion, says about inputs.
#[derive(Clone, Default)]
pub(crate) struct GivenInputs {
    /// Each `NAME=VALUE`.
    pub assignments: Vec<String>,
    /// Files that a server's client has read.
    pub documents: Vec<Document>,
    /// From the working directory.
    pub files: Vec<PathBuf>,
    /// They count as one more file.
    pub values: serde_json::Map<String, serde_json::Value>,
}

/// The inputs of a factory, checked and with defaults filled in.
pub(super) struct Inputs {
    pub values: Map,
    /// The files that they came from, and all that KCL read for them, from the root.
    pub files: Vec<String>,
    pub warnings: Vec<Problem>,
}

impl Project {
    pub(super) fn inputs(
        &self,
        factory: &Module,
        stack: &Stack,
        given: &GivenInputs,
        need: Need,
    ) -> Result<Inputs> {
        let (documents, read) = self.input_documents(&factory.body, given)?;
        let given_variables = self.surroundings.input_variables()?;
        let (imposed, variables) = match self.hosting {
            Some(_) => (&*given_variables, &[][..]),
            None => (&[][..], &*given_variables),
        };
        let sources = Sources {
            imposed,
            assignments: &given.assignments,
            documents: &documents,
            stack: Some(&stack.written),
            variables,
        };
        let from_root = |path: &PathBuf| {
            paths::from_root(&self.root, path)
                .map_err(|error| Error::io("read the inputs file", path, &error))
        };
        let files = read.iter().map(from_root).collect::<Result<_>>()?;
        let (values, warnings) = sources.resolve(factory, need)?;
        Ok(Inputs { values, files, warnings: warnings.into_iter().map(Problem::from).collect() })
    }

    /// With the files that were read for them.
    pub(super) fn input_documents(
        &self,
        factory: &Body,
        given: &GivenInputs,
    ) -> Result<(Vec<Document>, Vec<PathBuf>)> {
        let (mut documents, mut read) = (given.documents.clone(), Vec::new());
        for name in &given.files {
            let path = self.working_directory.join(name);
            let unreadable = |error| unreadable_file(name, &error);
            let bytes = if path.extension().is_some_and(|it| it.eq_ignore_ascii_case("k")) {
                let directory =
                    path.parent().unwrap_or(&path).canonicalize().map_err(unreadable)?;
                let evaluated = self.evaluate_inputs(&directory, &path, has_secrets(factory))?;
                read.extend(evaluated.sources);
                let value = evaluated.document.into_value();
                if matches!(&value, Parsed::Object(members) if members.is_empty()) {
                    return Err(no_inputs(name));
                }
                value.render(Format::Json)?.into_bytes()
            } else {
                read_stream(&path).map_err(unreadable)?
            };
            documents.push(Document { name: name.display().to_string(), bytes });
            // A pipe is left out, since nothing of it outlasts the run.
            read.extend(path.is_file().then_some(path));
        }
        if !given.values.is_empty() {
            let bytes = serde_json::Value::from(given.values.clone()).to_string().into_bytes();
            documents.push(Document { name: "inputs.json".into(), bytes });
        }
        Ok((documents, read))
    }

    /// A file outside the project has the root that `gabion eval` would find from its `directory`.
    fn evaluate_inputs(
        &self,
        directory: &Path,
        entry: &Path,
        has_secrets: bool,
    ) -> Result<Evaluated> {
        let root =
            if directory.starts_with(&self.root) { &self.root } else { kcl::root(directory) };
        let (options, packages) = Default::default();
        Evaluation { root, entry, options, packages, has_secrets, refuses_surprises: true }.run(
            |text| {
                if !has_secrets {
                    self.surroundings.observer.notice(text.strip_suffix('\n').unwrap_or(text));
                }
            },
        )
    }
}

impl Surroundings {
    pub(super) fn input_variables(&self) -> Result<Vec<(String, String)>> {
        let variables = self.variables.iter().filter(|(name, _)| is_input_variable(name));
        variables
            .map(|(name, value)| {
                let name = name.to_string_lossy().into_owned();
                let text = value.to_str().ok_or_else(|| {
                    Error::new("gabion.inputs.variable", format!("{name} is not UTF-8 text"))
                })?;
                Ok((name, text.to_owned()))
            })
            .collect()
    }
}

/// Such a variable may hold a secret, which a provider gets only as an argument.
pub(super) fn is_input_variable(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(VARIABLE_PREFIX.as_bytes())
}

/// A file that was cut short looks like this, and the defaults must not step in.
fn no_inputs(name: &Path) -> Error {
    let message = format!("cannot take inputs from {}: it gives no value", name.display());
    Error::new("gabion.inputs.file", message)
        .with_hint("each input is a top-level variable with no `_` before its name; for none, leave out `--inputs`")
}

fn unreadable_file(name: &Path, error: &io::Error) -> Error {
    let text = name.to_string_lossy();
    let hint = match &*text {
        "-" => "standard input is `/dev/stdin`",
        _ if text.starts_with('~') => "the shell did not expand `~`; write `$HOME` in its place",
        _ if text.contains('=') => {
            // It is not quoted, since its value may be a secret.
            let message = format!("cannot read an inputs file with `=` in its name: {error}");
            return Error::new("gabion.io", message)
                .with_hint("one value is set with `--input NAME=VALUE`");
        }
        _ => return Error::io("read the inputs file", name, error),
    };
    Error::io("read the inputs file", name, error).with_hint(hint)
}

/// Takes a pipe too, so that decrypted values need never touch the disk.
fn read_stream(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_SOURCE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > MAX_SOURCE_BYTES {
        let message = format!("it is over the limit of {} MiB", MAX_SOURCE_BYTES >> 20);
        return Err(io::Error::other(message));
    }
    Ok(bytes)
}
