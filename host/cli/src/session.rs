//! What every command starts from. This is where the process's environment enters the library.

use std::path::PathBuf;
use std::rc::Rc;
use std::{env, io};

use gabion_driver::{Error, Recorded, Result, Stack};
use gabion_project::{Bundle, Project, Surroundings};

use super::flags::{Format, StackFlag};
use super::terminal::Terminal;

pub(super) struct Session {
    /// Its full name, such as `state show`.
    pub command: String,
    /// The argument of `-C`.
    directory: Option<PathBuf>,
    /// The argument of `--asset-cache-dir`.
    asset_directory: Option<PathBuf>,
    /// The argument of `-c`.
    stack_file: Option<PathBuf>,
    pub format: Format,
    pub terminal: Rc<Terminal>,
}

impl Session {
    pub(super) fn new(
        command: String,
        directory: Option<PathBuf>,
        asset_directory: Option<PathBuf>,
        stack_file: Option<PathBuf>,
        format: Format,
        terminal: Rc<Terminal>,
    ) -> Self {
        Self { command, directory, asset_directory, stack_file, format, terminal }
    }

    /// Where the files named on the command line start.
    pub(super) fn working_directory(&self) -> Result<PathBuf> {
        let directory = self.directory.clone().unwrap_or_else(|| ".".into());
        // The dot makes the path fail for anything but a directory.
        let resolved = directory.join(".").canonicalize();
        resolved.map_err(|error| Error::io("enter", &directory, &error))
    }

    pub(super) fn project(&self) -> Result<Project> {
        let directory = self.working_directory()?;
        match own_bundle()? {
            Some(bundle) => Project::compiled(
                Rc::new(bundle),
                &directory,
                self.stack_file.as_deref(),
                self.surroundings().into(),
            ),
            None => Project::discover(&directory, self.surroundings().into()),
        }
    }

    pub(super) fn stack(&self, flag: &StackFlag) -> Result<(Project, Stack)> {
        let project = self.project()?;
        let stack = project.stack(flag.config.as_deref())?;
        Ok((project, stack))
    }

    pub(super) async fn recorded(&self, flag: &StackFlag) -> Result<Recorded> {
        let (project, stack) = self.stack(flag)?;
        project.driver.recorded(&stack).await
    }

    pub(super) fn mention_absence(&self, recorded: &Recorded) {
        recorded.absence().iter().for_each(|note| self.terminal.note(note));
    }

    /// For commands that only name the factory, and so work in a project with no usable stack file.
    pub(super) fn stack_if_any(&self, flag: &StackFlag) -> Result<(Project, Option<Stack>)> {
        let project = self.project()?;
        let stack = project.stack(flag.config.as_deref());
        Ok((project, if flag.config.is_some() { Some(stack?) } else { stack.ok() }))
    }

    /// Prints a command's result in the format that was asked for.
    pub(super) fn answer(&self, text: impl FnOnce() -> String, json: impl FnOnce() -> String) {
        self.terminal.print(&match self.format {
            Format::Text => text(),
            Format::Json => json(),
        });
    }

    pub(super) fn surroundings(&self) -> Surroundings {
        Surroundings {
            asset_directory: (self.asset_directory.as_ref())
                .and_then(|directory| Some(self.working_directory().ok()?.join(directory))),
            program: env::current_exe().ok(),
            ..Surroundings::new(env::vars_os().collect(), self.terminal.clone())
        }
    }
}

/// On Linux, a path that stays right even if the file is replaced while it runs.
pub(super) fn this_program() -> io::Result<PathBuf> {
    Some(PathBuf::from("/proc/self/exe"))
        .filter(|path| path.exists())
        .map_or_else(env::current_exe, Ok)
}

/// `gabion`, or the name under which a compiled factory was started.
pub(super) fn program_name() -> String {
    let started_as =
        || Some(PathBuf::from(env::args_os().next()?).file_name()?.to_str()?.to_owned());
    let own = own_bundle().ok().flatten().and_then(|_| started_as());
    own.unwrap_or_else(|| "gabion".to_owned())
}

fn own_bundle() -> Result<Option<Bundle>> {
    match this_program().and_then(|path| Bundle::of_executable(&path)) {
        // A program that may be run but not read cannot be carrying a factory of any use.
        Err(error)
            if matches!(
                error.kind(),
                io::ErrorKind::PermissionDenied | io::ErrorKind::NotFound
            ) =>
        {
            Ok(None)
        }
        outcome => outcome.map_err(|error| {
            Error::new("gabion.start", format!("cannot read this program: {error}"))
                .with_hint("compile it again")
        }),
    }
}
