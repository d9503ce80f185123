//! What the actions that run a program share.

use std::collections::BTreeMap;
use std::time::Duration;

use gabion_sdk::process::Command;
use gabion_sdk::{Error, Result, Shape, clock};

use crate::tolerance::Tolerance;

/// What the host keeps of a stream. One that is longer has been cut, and has a line that says so.
const MAX_STREAM_SIZE: usize = 8 << 20;
/// Of each stream of a program that failed, in bytes.
const MAX_QUOTED_SIZE: usize = 4096;

#[derive(Debug, Shape)]
pub(crate) struct Finished {
    /// Standard output, with U+FFFD for what is not UTF-8.
    pub(crate) stdout: String,
    /// Standard error, with U+FFFD for what is not UTF-8.
    pub(crate) stderr: String,
    /// The exit code, or -1 if a signal ended the program.
    exit_code: i32,
    /// How long it ran, in nanoseconds.
    duration: Duration,
}

/// A program that has ended in time, as the host tells of it.
#[derive(Default)]
pub(crate) struct Ended {
    pub(crate) exit_code: i32,
    stdout: Vec<u8>,
    stderr: Vec<u8>,
    duration: Duration,
}

impl Ended {
    pub(crate) fn judge(self, tolerance: Tolerance) -> Result<Finished> {
        let Self { exit_code, duration, .. } = self;
        if exit_code != 0 && !tolerance.takes_failure {
            return Err(Error::Failed(format!("the program {}", self.ending())));
        }
        let text = |stream, bytes: &[u8]| {
            let what = format!("the program ran to its end, but its {stream}");
            tolerance.text(&what, bytes, bytes.len() > MAX_STREAM_SIZE)
        };
        let stdout = text("standard output", &self.stdout)?;
        Ok(Finished { stdout, stderr: text("standard error", &self.stderr)?, exit_code, duration })
    }

    /// How the program ended and the last that it said. Many tools give the cause on standard output.
    pub(crate) fn ending(&self) -> String {
        let ending = match self.exit_code {
            -1 => "was ended by a signal".to_owned(),
            code => format!("exited with code {code}"),
        };
        let said = [&self.stderr, &self.stdout].map(|it| tail(String::from_utf8_lossy(it).trim()));
        match said.each_ref().map(String::as_str) {
            ["", ""] => ending,
            ["", said] | [said, ""] => format!("{ending}:\n{said}"),
            [errors, output] => format!("{ending}:\n{errors}\nIts output:\n{output}"),
        }
    }
}

/// Whole lines only, since the host would not know half of a secret to mask it.
fn tail(text: &str) -> String {
    let Some(excess) = text.len().checked_sub(MAX_QUOTED_SIZE) else { return text.to_owned() };
    let start = text.ceil_char_boundary(excess);
    let kept = text[start..].find('\n').map_or("", |end| &text[start + end..]);
    format!("[{} bytes left out]{kept}", text.len() - kept.len())
}

pub(crate) fn check_argv(argv: &[String]) -> Result<()> {
    if argv.first().is_none_or(String::is_empty) {
        return Err(Error::invalid("argv", "the first element must name a program"));
    }
    argv.iter().try_for_each(|argument| check_text("argv", argument))
}

pub(crate) fn check_setting(
    environment: Option<&BTreeMap<String, String>>,
    working_dir: Option<&str>,
) -> Result<()> {
    for (name, value) in environment.into_iter().flatten() {
        if name.is_empty() || name.contains(['=', '\0']) {
            return Err(Error::invalid("environment", format!("{name:?} cannot name a variable")));
        }
        check_text("environment", value)?;
    }
    check_text("working-dir", working_dir.unwrap_or_default())
}

pub(crate) fn check_text(field: &str, text: &str) -> Result<()> {
    match text.contains('\0') {
        true => Err(Error::invalid(field, "a program cannot be given a NUL character")),
        false => Ok(()),
    }
}

pub(crate) fn command(
    argv: &[String],
    environment: Option<&BTreeMap<String, String>>,
    working_dir: Option<&str>,
) -> Command {
    let mut command = Command::new(argv);
    command.environment = environment.cloned().into_iter().flatten().collect();
    command.working_directory = working_dir.filter(|path| !path.is_empty()).map(str::to_owned);
    command
}

pub(crate) fn run(command: Command, tolerance: Tolerance) -> Result<Finished> {
    attempt(command)?
        .ok_or_else(|| Error::failed("the program ran out of time; raise the step's `@timeout`"))?
        .judge(tolerance)
}

/// `None` if the program ran out of time.
pub(crate) fn attempt(command: Command) -> Result<Option<Ended>> {
    let start = clock::monotonic();
    let outcome = command.run()?;
    Ok((!outcome.timed_out).then(|| Ended {
        duration: clock::monotonic().saturating_sub(start),
        stdout: outcome.stdout,
        stderr: outcome.stderr,
        exit_code: outcome.exit_code,
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_no_program_could_be_started_with_is_refused() {
        for argv in [vec![], vec![String::new()]] {
            let error = check_argv(&argv).unwrap_err();
            assert_eq!(error.to_string(), "argv: the first element must name a program");
        }
        assert!(check_argv(&["echo".into(), "a\0".into()]).is_err());
        let variable = |name: &str, value: &str| {
            check_setting(Some(&[(name.into(), value.into())].into()), None).is_ok()
        };
        assert!(variable("A", "b=c") && variable("A", ""));
        assert!(!variable("", "a") && !variable("A=B", "c") && !variable("A", "\0"));
        assert!(check_setting(None, Some("a\0")).is_err());
    }

    #[test]
    fn an_exit_code_fails_the_step_unless_that_is_turned_off() {
        let judge = |fail_on_error, exit_code, stdout: &str, stderr: &str| {
            let (stdout, stderr) = (stdout.into(), stderr.into());
            let ended = Ended { stdout, stderr, exit_code, ..Default::default() };
            let finished = ended.judge(Tolerance::new(fail_on_error, None));
            finished.map(|it| it.exit_code).map_err(|error| error.to_string())
        };
        assert_eq!(judge(Some(false), -1, "", ""), Ok(-1));
        assert_eq!(judge(None, 0, "", "a warning"), Ok(0));
        let message = "the program exited with code 3:\nno such branch";
        assert_eq!(judge(None, 3, "", "no such branch\n").unwrap_err(), message);
        let message = "the program was ended by a signal:\na warning\nIts output:\n1 test failed";
        assert_eq!(judge(Some(true), -1, "1 test failed\n", "a warning").unwrap_err(), message);
    }

    #[test]
    fn an_error_quotes_only_the_last_whole_lines() {
        let long = "é".repeat(3000);
        assert_eq!(tail(&format!("{long}\nthe cause")), "[6000 bytes left out]\nthe cause");
        assert_eq!(tail(&long), "[6000 bytes left out]");
    }
}
