use std::collections::BTreeMap;

use gabion_sdk::{Action, Error, Result, Shape};

use crate::program::{self, Finished};
use crate::tolerance::Tolerance;

/// Runs `SHELL -c SCRIPT` on the host, with no standard input. Needs an `exec` grant for the shell,
/// which lets a script do all that you can: the sandbox does not confine it.
#[derive(Shape)]
pub(crate) struct ExecScript {
    /// The script. Pass values to it through `environment`, so that the shell never reads them as code.
    script: String,
    /// The program that runs the script, such as `bash` or `python3`.
    #[gabion(default = "sh")]
    shell: String,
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

impl Action for ExecScript {
    type Config = ();
    type Outputs = Finished;

    fn run(&self, _: &()) -> Result<Finished> {
        let argv = [self.shell.clone(), "-c".to_owned(), self.script.clone()];
        let command =
            program::command(&argv, self.environment.as_ref(), self.working_dir.as_deref());
        program::run(command, Tolerance::new(self.fail_on_error, self.cut_output))
    }

    fn validate(&self, _: &()) -> Result<()> {
        if self.script.is_empty() {
            return Err(Error::invalid("script", "it is empty"));
        }
        if self.shell.is_empty() {
            return Err(Error::invalid("shell", "it is empty; leave it out to use `sh`"));
        }
        program::check_text("script", &self.script)?;
        program::check_text("shell", &self.shell)?;
        program::check_setting(self.environment.as_ref(), self.working_dir.as_deref())
    }
}
