//! Programs that run on the host, outside the sandbox. Needs an `exec` grant.
//!
//! A native build runs the program itself, with no grants and the test's own environment.

mod native;

use std::time::Duration;

use crate::bindings::process as host;
use crate::{Result, fs};

/// A program to run. There is no shell.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Command {
    /// The program and its arguments.
    pub argv: Vec<String>,
    /// Variables to add. The `exec-env` grant must name each.
    pub environment: Vec<(String, String)>,
    /// A directory inside a `read` or `write` grant; the project's root when `None`.
    pub working_directory: Option<String>,
    pub stdin: Vec<u8>,
    /// The step's deadline applies as well.
    pub timeout: Option<Duration>,
}

/// How a program ended.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// -1 when a signal ended it.
    pub exit_code: i32,
    pub timed_out: bool,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

impl Command {
    pub fn new(argv: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { argv: argv.into_iter().map(Into::into).collect(), ..Self::default() }
    }

    /// Runs the program to its end. An exit code other than zero is an outcome, not an error.
    pub fn run(self) -> Result<Outcome> {
        if !crate::IN_SANDBOX {
            return native::run(self);
        }
        let host::Outcome { exit_code, timed_out, stdout, stderr } = host::run(&host::Command {
            argv: self.argv,
            environment: self.environment,
            working_directory: self.working_directory.as_deref().map(fs::absolute).transpose()?,
            stdin: self.stdin,
            timeout_ms: self.timeout.map(|limit| limit.as_millis().try_into().unwrap_or(u64::MAX)),
        })?;
        Ok(Outcome { exit_code, timed_out, stdout, stderr })
    }
}
