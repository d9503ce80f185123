//! Gathers input values from the command line, files and the environment.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use gabion_lang::body::Body;
use gabion_lang::inputs::{Document, Sources, VARIABLE_PREFIX};
use gabion_lang::source::MAX_SOURCE_BYTES;
use gabion_lang::value::Map;

use super::{Error, Project, Result, Stack, Surroundings, paths};

/// What the command line, or a program that embeds Gabion, says about inputs.
#[derive(Clone, Default)]
pub(crate) struct GivenInputs {
    /// Each `NAME=VALUE`.
    pub assignments: Vec<String>,
    /// From the working directory.
    pub files: Vec<PathBuf>,
    /// They count as one more file.
    pub values: serde_json::Map<String, serde_json::Value>,
}

impl Project {
    /// The inputs of `factory`, checked and with defaults filled in.
    pub(super) fn inputs(&self, factory: &Body, stack: &Stack, given: &GivenInputs) -> Result<Map> {
        let document = |path: &PathBuf| {
            let bytes = read_stream(&self.working_directory.join(path))
                .map_err(|error| Error::io("read the inputs file", path, &error))?;
            Ok(Document { name: path.display().to_string(), bytes })
        };
        let mut documents = given.files.iter().map(document).collect::<Result<Vec<_>>>()?;
        if !given.values.is_empty() {
            let bytes = serde_json::Value::from(given.values.clone()).to_string().into_bytes();
            documents.push(Document { name: "inputs.json".into(), bytes });
        }
        let sources = Sources {
            assignments: &given.assignments,
            documents: &documents,
            stack: Some(&stack.written),
            variables: &self.surroundings.input_variables()?,
        };
        Ok(sources.resolve(factory)?)
    }

    /// The inputs files, from the root. A pipe is left out, since nothing of it outlasts the run.
    pub(super) fn input_files(&self, given: &GivenInputs) -> Result<Vec<String>> {
        let files = given.files.iter().map(|path| self.working_directory.join(path));
        files
            .filter(|path| path.is_file())
            .map(|path| {
                paths::from_root(&self.root, &path)
                    .map_err(|error| Error::io("read the inputs file", &path, &error))
            })
            .collect()
    }
}

impl Surroundings {
    fn input_variables(&self) -> Result<Vec<(String, String)>> {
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
