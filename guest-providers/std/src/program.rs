//! What the actions that run a program share.

use std::collections::BTreeMap;
use std::time::Duration;

use gabion_sdk::process::Command;
use gabion_sdk::{Error, Result, Shape, clock};

/// The host keeps 8 MiB of a stream, which as JSON could take six times that and overflow the reply.
const MAX_ENCODED_SIZE: usize = 20 << 20;
/// Of what a failed program said, in bytes.
const MAX_QUOTED_SIZE: usize = 4096;

#[derive(Debug, Default, Shape)]
pub(crate) struct Finished {
    /// Standard output, cut off after 8 MiB, with U+FFFD for what is not UTF-8.
    pub(crate) stdout: String,
    /// Standard error, cut off after 8 MiB, with U+FFFD for what is not UTF-8.
    pub(crate) stderr: String,
    /// The exit code, or -1 if a signal ended the program.
    pub(crate) exit_code: i32,
    /// How long it ran, in nanoseconds.
    pub(crate) duration: Duration,
}

impl Finished {
    /// Fails for an exit code other than 0, if the action's `fail-on-error` asks for that.
    pub(crate) fn judge(self, fail_on_error: Option<bool>) -> Result<Self> {
        if self.exit_code == 0 || fail_on_error != Some(true) {
            return Ok(self);
        }
        Err(Error::Failed(format!("the program {}", self.ending())))
    }

    /// How the program ended and the last that it said.
    pub(crate) fn ending(&self) -> String {
        let ending = match self.exit_code {
            -1 => "was ended by a signal".to_owned(),
            code => format!("exited with code {code}"),
        };
        match [&self.stderr, &self.stdout].map(|text| text.trim()) {
            ["", ""] => ending,
            ["", said] | [said, _] => format!("{ending}: {}", tail(said)),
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
    Ok(())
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

pub(crate) fn run(command: Command) -> Result<Finished> {
    attempt(command)?
        .ok_or_else(|| Error::failed("the program ran out of time; raise the step's `@timeout`"))
}

/// `None` if the program ran out of time.
pub(crate) fn attempt(command: Command) -> Result<Option<Finished>> {
    let start = clock::monotonic();
    let outcome = command.run()?;
    Ok((!outcome.timed_out).then(|| Finished {
        duration: clock::monotonic().saturating_sub(start),
        stdout: text(&outcome.stdout),
        stderr: text(&outcome.stderr),
        exit_code: outcome.exit_code,
    }))
}

/// Cut so that, with JSON's escapes, it still fits a reply.
pub(crate) fn text(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(bytes);
    let mut encoded_size = 0;
    let overflow = text.char_indices().find(|(_, character)| {
        encoded_size += match character {
            '\n' | '\r' | '\t' | '"' | '\\' => 2,
            '\0'..' ' => 6,
            other => other.len_utf8(),
        };
        encoded_size > MAX_ENCODED_SIZE
    });
    match overflow {
        Some((end, _)) => format!("{}\n[cut off: too long for a reply]\n", &text[..end]),
        None => text.into_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_program_must_be_named() {
        for argv in [vec![], vec![String::new()]] {
            let error = check_argv(&argv).unwrap_err();
            assert_eq!(error.to_string(), "argv: the first element must name a program");
        }
    }

    #[test]
    fn an_exit_code_fails_the_step_only_on_request() {
        let judge = |fail_on_error, exit_code, stderr: &str| {
            let (stdout, stderr) = ("1 test failed\n".to_owned(), stderr.to_owned());
            let finished = Finished { stdout, stderr, exit_code, ..Default::default() };
            finished.judge(fail_on_error).map(|it| it.exit_code).map_err(|error| error.to_string())
        };
        assert_eq!(judge(None, 3, ""), Ok(3));
        assert_eq!(judge(Some(false), -1, ""), Ok(-1));
        assert_eq!(judge(Some(true), 0, "a warning"), Ok(0));
        let message = "the program exited with code 3: no such branch";
        assert_eq!(judge(Some(true), 3, "no such branch\n").unwrap_err(), message);
        let message = "the program was ended by a signal: 1 test failed";
        assert_eq!(judge(Some(true), -1, "").unwrap_err(), message);
    }

    #[test]
    fn an_error_quotes_only_the_last_whole_lines() {
        let long = "é".repeat(3000);
        assert_eq!(tail(&format!("{long}\nthe cause")), "[6000 bytes left out]\nthe cause");
        assert_eq!(tail(&long), "[6000 bytes left out]");
    }

    #[test]
    fn binary_output_is_cut_to_fit_a_reply() {
        assert_eq!(text(b"a\xff\0"), "a\u{fffd}\0");
        let cut = text(&vec![0; 4 << 20]);
        assert_eq!(cut.find('\n'), Some(MAX_ENCODED_SIZE / 6));
    }
}
