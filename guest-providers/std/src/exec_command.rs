use std::collections::BTreeMap;

use gabion_sdk::{Action, Result, Shape};

use crate::program::{self, Finished};

/// Runs a program on the host, with no shell and no standard input. Needs an `exec` grant; the sandbox
/// does not confine the program.
#[derive(Shape)]
pub(crate) struct ExecCommand {
    /// The program and its arguments.
    argv: Vec<String>,
    /// Variables to set, beside `PATH`, `HOME`, the locale and those of the `env` grant. The `exec-env`
    /// grant must name each.
    environment: Option<BTreeMap<String, String>>,
    /// Where to run: a directory inside a `read` or `write` grant. By default the project's root.
    working_dir: Option<String>,
    /// Fail the step unless the exit code is 0. By default any code is a success.
    fail_on_error: Option<bool>,
}

impl Action for ExecCommand {
    type Config = ();
    type Outputs = Finished;

    fn run(&self, _: &()) -> Result<Finished> {
        let command =
            program::command(&self.argv, self.environment.as_ref(), self.working_dir.as_deref());
        program::run(command)?.judge(self.fail_on_error)
    }

    fn validate(&self, _: &()) -> Result<()> {
        program::check_argv(&self.argv)
    }
}
