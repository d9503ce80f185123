use std::collections::BTreeMap;

use gabion_sdk::{Action, Result, Shape};

use crate::program::{self, Finished};
use crate::tolerance::Tolerance;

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
    /// An exit code other than 0 fails the step, and shows the program's errors. With `false`, any code
    /// is a success, and `cut-output` is `true` unless it is set.
    fail_on_error: Option<bool>,
    /// With `true`, a stream of over 8 MiB is cut, and a line says where. Otherwise it fails the step.
    cut_output: Option<bool>,
}

impl Action for ExecCommand {
    type Config = ();
    type Outputs = Finished;

    fn run(&self, _: &()) -> Result<Finished> {
        let command =
            program::command(&self.argv, self.environment.as_ref(), self.working_dir.as_deref());
        program::run(command, Tolerance::new(self.fail_on_error, self.cut_output))
    }

    fn validate(&self, _: &()) -> Result<()> {
        program::check_argv(&self.argv)?;
        program::check_setting(self.environment.as_ref(), self.working_dir.as_deref())
    }
}
