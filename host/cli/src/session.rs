//! What every command starts from. This is where the process's environment enters the library.

use std::env;
use std::io::ErrorKind::{NotFound, PermissionDenied};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use clap::ArgMatches;
use gabion_driver::{Error, Result, Stack};
use gabion_engine::Problem;
use gabion_project::{Bundle, Project, Surroundings};
use gabion_render::json;

use super::flags::{Format, MARKDOWN};
use super::terminal::Terminal;
use super::watch::Watch;
use super::{Arguments, Exit};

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
    /// Whether a plan is printed as markdown. The format of all else is then text.
    pub is_markdown: bool,
    pub terminal: Rc<Terminal>,
    pub watch: Rc<Watch>,
}

impl Session {
    pub(super) fn new(arguments: &Arguments, mut matches: &ArgMatches) -> Self {
        let mut names = Vec::new();
        while let Some((name, inner)) = matches.subcommand() {
            names.push(name);
            matches = inner;
        }
        let ascii = matches.try_get_one("ascii").ok().flatten().copied().unwrap_or(false);
        let terminal = Rc::new(Terminal::new(ascii));
        Self {
            command: names.join(" "),
            directory: arguments.directory.clone(),
            asset_directory: arguments.asset_cache_dir.clone(),
            stack_file: matches.try_get_one("config").ok().flatten().cloned(),
            format: format_of(matches),
            is_markdown: asks_for(matches, MARKDOWN),
            watch: Rc::new(Watch::new(terminal.clone())),
            terminal,
        }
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
        let surroundings = self.surroundings().into();
        match own_bundle()? {
            Some(bundle) => {
                Project::compiled(Rc::new(bundle), &directory, self.stack_file(), surroundings)
            }
            None => Project::discover(&directory, surroundings),
        }
    }

    pub(super) fn stack_file(&self) -> Option<&Path> {
        self.stack_file.as_deref()
    }

    pub(super) fn stack(&self) -> Result<Stack> {
        self.project()?.stack(self.stack_file())
    }

    /// For commands that only name the factory, and so work in a project with no usable stack file.
    pub(super) fn stack_if_any(&self) -> Result<(Project, Option<Stack>)> {
        let project = self.project()?;
        let stack = project.stack(self.stack_file());
        Ok((project, if self.stack_file.is_some() { Some(stack?) } else { stack.ok() }))
    }

    /// For problems that a result in JSON holds itself.
    pub(super) fn report_as_text(&self, problems: &[Problem]) {
        if self.format == Format::Text {
            self.terminal.report(problems);
        }
    }

    /// Prints an error in the format that was asked for.
    pub(super) fn fail(&self, error: &Error) -> Exit {
        let problems = error.problems();
        self.watch.tell(|page| page.refuse(problems));
        match self.format {
            _ if problems.is_empty() => {}
            Format::Text => self.terminal.report(problems),
            Format::Json => self.terminal.print(&json::command_error(&self.command, problems)),
        }
        Exit::of_faults(problems.iter().map(|problem| problem.diagnostic.code))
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
            ..Surroundings::new(env::vars_os().collect(), self.watch.clone())
        }
    }
}

/// That of results and errors. Where a bare value is expected, an error must not take its place on
/// standard output.
fn format_of(matches: &ArgMatches) -> Format {
    let is_bare = matches.try_contains_id("selectors").unwrap_or(false)
        || matches.try_get_one::<gabion_select::Format>("format").is_ok();
    if asks_for(matches, "json") && !is_bare { Format::Json } else { Format::Text }
}

pub(super) fn asks_for(matches: &ArgMatches, format: &str) -> bool {
    matches.try_get_raw("format").into_iter().flatten().flatten().any(|it| it == format)
}

/// On Linux, a path that stays right even if the file is replaced while it runs.
pub(super) fn this_program() -> Result<PathBuf> {
    let own = Some(PathBuf::from("/proc/self/exe")).filter(|path| path.exists());
    own.map_or_else(env::current_exe, Ok)
        .map_err(|error| Error::new("gabion.start", format!("cannot find this program: {error}")))
}

/// `gabion`, or the name under which a compiled factory was started.
pub(super) fn program_name() -> String {
    let started_as =
        || Some(PathBuf::from(env::args_os().next()?).file_name()?.to_str()?.to_owned());
    let own = own_bundle().ok().flatten().and_then(|_| started_as());
    own.unwrap_or_else(|| "gabion".to_owned())
}

fn own_bundle() -> Result<Option<Bundle>> {
    let Ok(program) = this_program() else { return Ok(None) };
    match Bundle::of_executable(&program) {
        // A program that may be run but not read cannot be carrying a factory of any use.
        Err(error) if matches!(error.kind(), PermissionDenied | NotFound) => Ok(None),
        outcome => outcome.map_err(|error| {
            Error::new("gabion.start", format!("cannot read this program: {error}"))
                .with_hint("compile it again")
        }),
    }
}
