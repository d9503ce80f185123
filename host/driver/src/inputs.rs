//! Gathers input values from the caller, files, the stack file and variables.

use std::path::PathBuf;

use gabion_lang::body::Body;
use gabion_lang::inputs::{Document, Need, Sources, has_secrets};
use gabion_lang::program::Module;
use gabion_lang::stack::Stack;
use gabion_lang::value::Map;

use crate::Driver;
use crate::error::Result;

/// What the command line, or a program that embeds Gabion, says about inputs.
#[derive(Clone, Default)]
pub struct GivenInputs {
    /// Each `NAME=VALUE`.
    pub assignments: Vec<String>,
    /// Files that a server's client has read.
    pub documents: Vec<Document>,
    /// From the working directory.
    pub files: Vec<PathBuf>,
    /// They count as one more file.
    pub values: serde_json::Map<String, serde_json::Value>,
}

impl Driver {
    /// Checked and with defaults filled in, and with all files that were read for them, from the root.
    pub(crate) fn inputs(
        &self,
        factory: &Module,
        stack: &Stack,
        given: &GivenInputs,
        need: Need,
    ) -> Result<(Map, Vec<String>)> {
        let (documents, files) = self.input_documents(&factory.body, given)?;
        let given_variables = self.site.input_variables()?;
        let (imposed, variables) = match self.policy.imposes_variables() {
            true => (&*given_variables, &[][..]),
            false => (&[][..], &*given_variables),
        };
        let sources = Sources {
            imposed,
            assignments: &given.assignments,
            documents: &documents,
            stack: Some(stack),
            variables,
        };
        Ok((sources.resolve(factory, need)?, files))
    }

    /// With the files that were read for them.
    pub fn input_documents(
        &self,
        factory: &Body,
        given: &GivenInputs,
    ) -> Result<(Vec<Document>, Vec<String>)> {
        let (mut documents, mut read) = (given.documents.clone(), Vec::new());
        for name in &given.files {
            let (bytes, sources) = self.site.input_file(name, has_secrets(factory))?;
            documents.push(Document { name: name.display().to_string(), bytes });
            read.extend(sources);
        }
        if !given.values.is_empty() {
            let bytes = serde_json::Value::from(given.values.clone()).to_string().into_bytes();
            documents.push(Document { name: "inputs.json".into(), bytes });
        }
        Ok((documents, read))
    }
}
