//! All that a server needs of a project to plan one of its stacks.

use std::path::Path;

use gabion_contract::component::MAX_COMPONENT_SIZE;
use gabion_driver::{Error, GivenInputs, Result, stack_name, written_grants};
use gabion_lang::LibrarySource;
use gabion_lang::inputs::{Document, Sources};
use gabion_lang::source::MAX_SOURCE_BYTES;
use gabion_lang::stack::Stack;
use gabion_project::{Project, read_file};
use gabion_state::StackId;

use crate::archive;
use crate::protocol::{NAME_RULE, is_name};

pub struct Upload {
    pub name: StackId,
    pub archive: Vec<u8>,
    /// The archive's directory that is the project's root.
    pub root: String,
    /// From that root.
    pub stack_file: String,
    pub input_files: Vec<Document>,
}

impl Upload {
    /// Loads the factory to learn what it reads, so that nothing else leaves this machine.
    pub fn of(project: &Project, named: Option<&Path>, inputs: &GivenInputs) -> Result<Self> {
        let (driver, stack_file) = (&project.driver, project.find_stack(named)?);
        let written = driver.written_stack(&stack_file)?;
        let name = hosted_name(&written)?;
        let (engine, mut bundle) = project.record_factory(&name.factory)?;
        let factory = &engine.program().root.body;
        let (input_files, _) = driver.input_documents(factory, inputs)?;
        let sources = Sources {
            assignments: &inputs.assignments,
            documents: &input_files,
            stack: Some(&written),
            variables: &driver.site.input_variables()?,
            ..Sources::default()
        };
        // The server would plan with the default in its place.
        if let Some(variable) = sources.deciding_variables(factory).first() {
            let message = format!("{variable} is set, and no variable is sent to a server");
            return Err(Error::new("gabion.inputs.variable", message)
                .with_hint("pass the value with `--input` or `--inputs`, or unset the variable"));
        }

        let path = project.root().join(&stack_file);
        let unreadable = |error| Error::io("read the stack file", &path, &error);
        bundle.add_file(&stack_file, &read_file(&path, MAX_SOURCE_BYTES).map_err(unreadable)?);
        // A component that is no longer imported may still have objects to delete.
        let grants = written_grants(&written)?;
        for library in grants.libraries() {
            if let Some(file) =
                LibrarySource::of(library).path().filter(|file| bundle.file(file).is_none())
                && let Ok(bytes) = driver.sources.read(file, MAX_COMPONENT_SIZE)
            {
                bundle.add_file(file, &bytes);
            }
        }

        let used = bundle.paths().chain(bundle.infos.keys().map(String::as_str));
        let climb = |path: &str| path.split('/').take_while(|part| *part == "..").count();
        let root = last_directories(project.root(), used.map(climb).max().unwrap_or_default());
        let archive = archive::pack(&bundle, &root)
            .map_err(|error| Error::io("pack", project.root(), &error))?;
        Ok(Self { name, archive, root, stack_file, input_files })
    }
}

fn last_directories(root: &Path, count: usize) -> String {
    let names: Vec<_> = root.iter().skip(1).map(|name| name.to_string_lossy()).collect();
    names[names.len().saturating_sub(count)..].join("/")
}

/// What a stack is called on a server.
pub fn hosted_name(written: &Stack) -> Result<StackId> {
    const CODE: &str = "gabion.stack.factory-name";
    let file = written.file.name();
    let factory = written.factory_name.clone().ok_or_else(|| {
        Error::new(CODE, "the factory needs a name, because a server keeps many")
            .with_hint(format!("name it in {file}: factory: {{ name: 'my-app' }}"))
    })?;
    let stack = stack_name(written);
    if let Some(unfit) = [&factory, &stack].into_iter().find(|name| !is_name(name)) {
        let message = format!("a server takes no factory or stack that is called '{unfit}'");
        return Err(Error::new(CODE, message).with_hint(NAME_RULE));
    }
    Ok(StackId::new(factory, stack)?)
}
