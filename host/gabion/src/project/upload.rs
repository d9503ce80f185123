//! All that a server needs of a project to plan one of its stacks.

use std::path::Path;

use gabion_engine::stack as rules;
use gabion_lang::LibraryPath;
use gabion_lang::inputs::{Document, Sources};
use gabion_lang::source::MAX_SOURCE_BYTES;
use gabion_lang::stack::Stack;
use gabion_sandbox::MAX_COMPONENT_SIZE;

use super::{Error, GivenInputs, Project, Result, read_file};
use crate::protocol::{NAME_RULE, is_name};

/// What a stack is called on a server.
pub(crate) struct StackName {
    pub factory: String,
    pub stack: String,
}

pub(crate) struct Upload {
    pub name: StackName,
    pub archive: Vec<u8>,
    /// The archive's directory that is the project's root.
    pub root: String,
    /// From that root.
    pub stack_file: String,
    pub input_files: Vec<Document>,
}

impl Project {
    pub(crate) fn stack_name(&self, named: Option<&Path>) -> Result<StackName> {
        StackName::of(&self.read_written(&self.find_stack(named)?)?)
    }

    /// Loads the factory to learn what it reads, so that nothing else leaves this machine.
    pub(crate) fn upload(&self, named: Option<&Path>, inputs: &GivenInputs) -> Result<Upload> {
        let path = self.find_stack(named)?;
        let written = self.read_written(&path)?;
        let (name, stack_file) = (StackName::of(&written)?, written.file.name().to_owned());
        let (engine, mut bundle) = self.record_factory(&name.factory)?;
        let factory = &engine.program().root.body;
        let (input_files, _) = self.input_documents(factory, inputs)?;
        let sources = Sources {
            assignments: &inputs.assignments,
            documents: &input_files,
            stack: Some(&written),
            variables: &self.surroundings.input_variables()?,
            ..Sources::default()
        };
        // The server would plan with the default in its place.
        if let Some(variable) = sources.deciding_variables(factory).first() {
            let message = format!("{variable} is set, and no variable is sent to a server");
            return Err(Error::new("gabion.inputs.variable", message)
                .with_hint("pass the value with `--input` or `--inputs`, or unset the variable"));
        }

        let unreadable = |error| Error::io("read the stack file", &path, &error);
        bundle.add_file(&stack_file, &read_file(&path, MAX_SOURCE_BYTES).map_err(unreadable)?);
        // A component that is no longer imported may still have objects to delete.
        let grants = rules::grants(&written)?;
        for library in grants.libraries().filter_map(|key| key.parse::<LibraryPath>().ok()) {
            if let Some(file) = library.file().filter(|file| bundle.file(file).is_none())
                && let Ok(bytes) = read_file(&self.root.join(file), MAX_COMPONENT_SIZE)
            {
                bundle.add_file(file, &bytes);
            }
        }

        let used = bundle.paths().chain(bundle.infos().map(|(path, _)| path));
        let climb = |path: &str| path.split('/').take_while(|part| *part == "..").count();
        let root = self.last_directories(used.map(climb).max().unwrap_or_default());
        let archive = bundle.pack(&root).map_err(|error| Error::io("pack", &self.root, &error))?;
        Ok(Upload { name, archive, root, stack_file, input_files })
    }

    fn last_directories(&self, count: usize) -> String {
        let names: Vec<_> = self.root.iter().skip(1).map(|name| name.to_string_lossy()).collect();
        names[names.len().saturating_sub(count)..].join("/")
    }
}

impl StackName {
    fn of(written: &Stack) -> Result<Self> {
        const CODE: &str = "gabion.stack.factory-name";
        let file = written.file.name();
        let factory = written.factory_name.clone().ok_or_else(|| {
            Error::new(CODE, "the factory needs a name, because a server keeps many")
                .with_hint(format!("name it in {file}: factory: {{ name: 'my-app' }}"))
        })?;
        let stack = Path::new(file).file_stem().unwrap_or_default().to_string_lossy().into_owned();
        if let Some(unfit) = [&factory, &stack].into_iter().find(|name| !is_name(name)) {
            let message = format!("a server takes no factory or stack that is called '{unfit}'");
            return Err(Error::new(CODE, message).with_hint(NAME_RULE));
        }
        Ok(Self { factory, stack })
    }
}
