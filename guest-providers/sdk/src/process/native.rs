//! Runs a program where there is no host, for unit tests.

use std::io::{self, Read, Write};
use std::process::{self, Stdio};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use super::{Command, Outcome};
use crate::{Error, Result};

/// The standard library cannot wait for a child with a timeout.
const POLL: Duration = Duration::from_millis(2);

pub(super) fn run(command: Command) -> Result<Outcome> {
    let Command { argv, environment, working_directory, stdin, timeout } = command;
    let [program, arguments @ ..] = &argv[..] else {
        return Err(Error::invalid("argv", "the first element must name a program"));
    };
    let failed = |error: io::Error| Error::failed(format!("cannot run '{program}': {error}"));
    let mut builder = process::Command::new(program);
    builder.args(arguments).envs(environment);
    builder.current_dir(working_directory.as_deref().unwrap_or("."));
    builder.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = builder.spawn().map_err(failed)?;

    let input = child.stdin.take();
    // A program need not read its input, so a broken pipe is no failure.
    thread::spawn(move || input.map(|mut input| input.write_all(&stdin)));
    let (stdout, stderr) = (Capture::of(child.stdout.take()), Capture::of(child.stderr.take()));
    let start = Instant::now();
    let mut timed_out = false;
    while !timed_out {
        if child.try_wait().map_err(failed)?.is_some() && stdout.ended() && stderr.ended() {
            break;
        }
        thread::sleep(POLL);
        timed_out = timeout.is_some_and(|limit| start.elapsed() >= limit);
    }
    if timed_out {
        child.kill().map_err(failed)?;
    }
    let exit_code = child.wait().map_err(failed)?.code().unwrap_or(-1);
    Ok(Outcome { exit_code, timed_out, stdout: stdout.so_far(), stderr: stderr.so_far() })
}

/// A pipe's content, which can be taken while a grandchild still holds the pipe open.
struct Capture {
    bytes: Arc<Mutex<Vec<u8>>>,
    reader: JoinHandle<()>,
}

impl Capture {
    fn of(pipe: Option<impl Read + Send + 'static>) -> Self {
        let bytes = Arc::<Mutex<Vec<u8>>>::default();
        let sink = bytes.clone();
        let reader = thread::spawn(move || {
            let Some(mut pipe) = pipe else { return };
            let mut chunk = [0; 8192];
            while let Ok(length @ 1..) = pipe.read(&mut chunk) {
                sink.lock().unwrap_or_else(PoisonError::into_inner).extend(&chunk[..length]);
            }
        });
        Self { bytes, reader }
    }

    fn ended(&self) -> bool {
        self.reader.is_finished()
    }

    fn so_far(self) -> Vec<u8> {
        std::mem::take(&mut self.bytes.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn input_output_and_the_exit_code_pass_through() {
        let mut command = Command::new(["sh", "-c", "cat; echo $WORD >&2; exit 3"]);
        command.stdin = vec![b'x'; 200_000];
        command.environment = vec![("WORD".to_owned(), "oops".to_owned())];
        let Outcome { exit_code, timed_out, stdout, stderr } = command.run().unwrap();
        assert_eq!((exit_code, timed_out, stdout.len()), (3, false, 200_000));
        assert_eq!(stderr, b"oops\n");
    }

    #[test]
    fn a_timeout_ends_the_program() {
        let mut command = Command::new(["sleep", "600"]);
        command.timeout = Some(Duration::from_millis(10));
        let outcome = command.run().unwrap();
        assert_eq!((outcome.exit_code, outcome.timed_out), (-1, true));
    }
}
