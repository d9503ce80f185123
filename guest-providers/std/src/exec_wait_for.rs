use std::collections::BTreeMap;
use std::time::Duration;

use gabion_sdk::{Action, Error, Result, Shape, clock};

use crate::program;
use crate::tolerance::Tolerance;

/// Runs a program again and again until it exits with 0, and fails the step if `timeout` passes first.
/// A program that cannot be started fails it at once. Needs an `exec` grant.
#[derive(Shape)]
pub(crate) struct ExecWaitFor {
    /// The program and its arguments. There is no shell and no standard input.
    argv: Vec<String>,
    /// The pause between tries, such as `'500ms'`, or in nanoseconds.
    #[gabion(default = "1s")]
    interval: Duration,
    /// When to give up, such as `'10m'`, or in nanoseconds. It also ends a running try. With 0, only the
    /// step's `@timeout` applies; that is 30 minutes unless you set it.
    #[gabion(default = "5m")]
    timeout: Duration,
    /// Variables to set, beside `PATH`, `HOME`, the locale and those of the `env` grant. The `exec-env`
    /// grant must name each.
    environment: Option<BTreeMap<String, String>>,
    /// Where to run: a directory inside a `read` or `write` grant. By default the project's root.
    working_dir: Option<String>,
    /// With `true`, a stream of over 8 MiB is cut, and a line says where. Otherwise it fails the step.
    cut_output: Option<bool>,
}

#[derive(Shape)]
pub(crate) struct Waited {
    /// How many times the program ran.
    attempts: u64,
    /// How long the whole wait took, in nanoseconds.
    duration: Duration,
    /// The last try's standard output.
    stdout: String,
    /// The last try's standard error.
    stderr: String,
}

impl Action for ExecWaitFor {
    type Config = ();
    type Outputs = Waited;

    fn run(&self, _: &()) -> Result<Waited> {
        let start = clock::monotonic();
        let elapsed = || clock::monotonic().saturating_sub(start);
        let left = || (!self.timeout.is_zero()).then(|| self.timeout.saturating_sub(elapsed()));
        let mut command =
            program::command(&self.argv, self.environment.as_ref(), self.working_dir.as_deref());
        let (mut attempts, mut last) = (0, None);
        loop {
            attempts += 1;
            command.timeout = left();
            let Some(finished) = program::attempt(command.clone())? else { break };
            if finished.exit_code == 0 {
                let tolerance = Tolerance::new(None, self.cut_output);
                let program::Finished { stdout, stderr, .. } = finished.judge(tolerance)?;
                return Ok(Waited { attempts, duration: elapsed(), stdout, stderr });
            }
            last = Some(finished);
            clock::sleep(left().map_or(self.interval, |left| left.min(self.interval)));
            if left() == Some(Duration::ZERO) {
                break;
            }
        }
        let detail = match last {
            Some(last) => format!("the last one to finish {}", last.ending()),
            None => "it was still running".to_owned(),
        };
        let (timeout, tries) = (self.timeout, if attempts == 1 { "try" } else { "tries" });
        Err(Error::Failed(format!(
            "the program did not succeed within the `timeout` of {timeout:?}, in {attempts} {tries}; {detail}"
        )))
    }

    fn validate(&self, _: &()) -> Result<()> {
        program::check_argv(&self.argv)?;
        program::check_setting(self.environment.as_ref(), self.working_dir.as_deref())
    }
}
