//! Ends a program, and all that it has started, even when the host is killed.
//!
//! Otherwise the next run would start the action again while its first copy still runs. A host that gets
//! SIGKILL can do nothing, so a second process waits for the end of a pipe that only the host holds. It then
//! kills the program's group and, where there is a `/proc`, each process that inherited the program's
//! [`MARK`], or is a child or in the session of one that it kills. It is a shell, because an embedder's
//! executable cannot be asked to do this.

use std::hash::{BuildHasher, RandomState};
use std::io::{self, PipeWriter, Write};
use std::process::Stdio;
use std::time::{Duration, Instant};

use tokio::process::{Child, Command};

/// The variable whose value is one program's own.
const MARK: &str = "GABION_PROCESS";
const SHELL: &str = "/bin/sh";
/// The watcher goes on after this, but nobody waits for it.
const TIME_TO_STRIKE: Duration = Duration::from_secs(2);

pub(super) struct Watcher {
    shell: Child,
    lifeline: PipeWriter,
}

impl Watcher {
    /// Watches the process that `program` is about to start, and has it lead a group. A system with no
    /// shell gets no watcher.
    pub(super) fn start(program: &mut Command) -> io::Result<Option<Self>> {
        let mark = format!("{:016x}", RandomState::new().hash_one(std::process::id()));
        let (input, mut lifeline) = io::pipe()?;
        writeln!(lifeline, "{MARK}={mark}")?;

        let mut shell = Command::new(SHELL);
        shell.args(["-c", include_str!("watcher.sh")]).current_dir("/");
        // With no `PATH`, a shell looks where its own system keeps the standard tools.
        shell.env_clear().stdin(input).stdout(Stdio::null()).stderr(Stdio::null());
        // In a group of its own, it outlives a signal to the host's group or to the program's.
        let shell = match shell.process_group(0).spawn() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                program.process_group(0);
                return Ok(None);
            }
            shell => shell?,
        };
        announce(program.env(MARK, mark), lifeline.try_clone()?);
        Ok(Some(Self { shell, lifeline }))
    }

    /// Has it do now what it would do at the host's death.
    pub(super) fn strike(self) {
        let (Self { mut shell, lifeline }, start) = (self, Instant::now());
        drop(lifeline);
        while matches!(shell.try_wait(), Ok(None)) && start.elapsed() < TIME_TO_STRIKE {
            std::thread::sleep(Duration::from_millis(1));
        }
    }

    pub(super) fn dismiss(mut self) {
        let _ = self.shell.start_kill();
    }
}

/// Has the new process start a session and write its id before it becomes the program.
#[expect(unsafe_code, reason = "the host could be killed between a start and a write of its own")]
fn announce(program: &mut Command, lifeline: PipeWriter) {
    // SAFETY: between fork and exec this only calls `setsid`, `getpid` and `write`. It neither allocates nor locks.
    unsafe {
        program.pre_exec(move || {
            rustix::process::setsid()?;
            writeln!(&lifeline, "{}", std::process::id())
        });
    }
}
