//! The `process` import: runs a program on the host, under the `exec` grant.

mod output;
mod slot;
mod watcher;

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::pin::pin;
use std::process::Stdio;
use std::time::Duration;

use gabion_contract::Access;
use gabion_contract::grants::Grant;
use gabion_contract::guard::{Denial, PLANNING, PURE, Reason, quote};
use tokio::io::AsyncWriteExt;
use tokio::process::Child;

use self::output::Output;
use crate::assets::Shelf;
use crate::bindings::process::{self, Command, Outcome};
use crate::bindings::types::Failure;
use crate::instance::variables::is_always_inherited;
use crate::instance::{Host, Policy, invalid};

pub(crate) use self::slot::ChildSlot;

/// How long output is awaited after the program has ended. A daemon that it started may hold the pipes.
const TIME_TO_DRAIN: Duration = Duration::from_secs(1);
/// Where programs are looked for when the host has no `PATH`.
const DEFAULT_PATH: &str = "/usr/bin:/bin";

impl process::Host for Host {
    async fn run(&mut self, mut command: Command) -> Result<Outcome, Failure> {
        check_shape(&command)?;
        let child = self.start(&mut command)?;
        self.conduct.note_action();
        let outcome = supervise(child, &self.step.child, &command).await;
        self.recent.forget();
        outcome.map_err(|error| Failure::Failed(format!("lost track of the program: {error}")))
    }
}

impl Host {
    fn start(&mut self, command: &mut Command) -> Result<Child, Failure> {
        let lender = self.policy.lender.upgrade();
        let lender = lender.ok_or_else(|| Failure::Failed("the run has ended".to_owned()))?;
        // A process that started while a script was being written would hold it open, and Linux would
        // then refuse to run it. So the shelf stays locked until the program has started.
        let mut shelf = lender.lock();
        let directory = match authorize(&self.policy, self.access, command, &shelf) {
            Ok(directory) => directory,
            Err(denial) => return Err(self.conduct.deny(denial).into()),
        };
        let program = quote(&command.argv[0]);
        place_assets(&mut shelf, command, directory)
            .and_then(|directory| prepare(&self.policy, command, &directory))
            .and_then(|prepared| self.step.child.spawn(prepared))
            .map_err(|error| invalid(format!("cannot start {program}: {error}")))
    }
}

/// A program sees the host's own files, so each asset's path becomes a real one. Gives the directory.
fn place_assets(
    shelf: &mut Shelf,
    command: &mut Command,
    directory: PathBuf,
) -> io::Result<PathBuf> {
    let values = command.environment.iter_mut().map(|(_, value)| value);
    for text in command.argv.iter_mut().chain(values) {
        *text = shelf.for_program(text)?;
    }
    directory.to_str().map_or(Ok(directory.clone()), |text| Ok(shelf.for_program(text)?.into()))
}

/// Afterwards, `argv` has a first element.
fn check_shape(command: &Command) -> Result<(), Failure> {
    if command.argv.first().is_none_or(String::is_empty) {
        return Err(invalid("the command names no program".to_owned()));
    }
    match command.environment.iter().find(|(name, _)| name.is_empty() || name.contains('=')) {
        Some((name, _)) => Err(invalid(format!("{} is not the name of a variable", quote(name)))),
        None => Ok(()),
    }
}

/// Gives the working directory, or all that the command lacks at once.
fn authorize(
    policy: &Policy,
    access: Access,
    command: &Command,
    shelf: &Shelf,
) -> Result<PathBuf, Denial> {
    let argv = shelf.spelling(&command.argv, &policy.grant);
    let (grant, program) = (&policy.grant, &argv[0]);
    // Arguments are left out, because they may hold secrets.
    let deny = |detail: &str, reason| Denial {
        attempt: format!("run {}{detail}", quote(program)),
        is_change: true,
        reason,
    };
    match access {
        Access::Pure => return Err(deny("", Reason::Never(PURE))),
        Access::ReadOnly => return Err(deny("", Reason::Never(PLANNING))),
        Access::Full => {}
    }

    let is_free = grant.may_run_freely(&argv);
    let mut needed = Grant::default();
    let mut detail = String::new();
    if !grant.may_run(&argv) {
        needed.exec.push(vec![program.clone()]);
        if grant.exec.iter().chain(&grant.exec_freely).any(|it| it.first() == Some(program)) {
            detail.push_str(" with these arguments");
        }
    }
    for (name, _) in &command.environment {
        if policy.settings.hidden.variables.contains(name) {
            let reason = Reason::Never("that variable is kept for the state's key");
            return Err(deny(&format!(" with {} set", quote(name)), reason));
        }
        if !is_free && !grant.exec_env.contains(name) {
            needed.exec_env.push(name.clone());
        }
    }
    if !needed.exec_env.is_empty() {
        let names: Vec<_> = needed.exec_env.iter().map(|name| quote(name)).collect();
        detail.push_str(&format!(" with {} set", names.join(", ")));
    }
    let asked = command.working_directory.as_deref().unwrap_or(".");
    let directory = match shelf.sources(asked).is_empty() {
        true => policy.files.working_directory(asked, is_free),
        false => Ok(asked.into()),
    };
    match directory {
        Ok(directory) if needed.is_empty() => return Ok(directory),
        Ok(_) => {}
        Err(reason) => {
            detail.push_str(&format!(" in {}", quote(asked)));
            let Reason::Needs(more) = reason else { return Err(deny(&detail, reason)) };
            needed.merge(*more);
        }
    }
    Err(deny(&detail, Reason::Needs(Box::new(needed))))
}

fn prepare(
    policy: &Policy,
    command: &Command,
    directory: &Path,
) -> io::Result<std::process::Command> {
    if !directory.is_dir() {
        return Err(io::Error::other(format!("there is no directory {}", directory.display())));
    }
    let is_inherited = |name: &OsString| {
        let name = name.to_string_lossy();
        policy.grant.may_see(&name) || is_always_inherited(&name)
    };
    let inherited = policy.settings.environment.iter().filter(|(name, _)| is_inherited(name));

    let mut prepared = std::process::Command::new(find_program(policy, &command.argv[0])?);
    prepared
        .arg0(&command.argv[0])
        .args(&command.argv[1..])
        .env_clear()
        .envs(inherited)
        .envs(command.environment.iter().cloned())
        .current_dir(directory)
        .stdin(if command.stdin.is_empty() { Stdio::null() } else { Stdio::piped() })
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    Ok(prepared)
}

/// A granted name means the same program whatever directory and `PATH` the guest chose.
fn find_program(policy: &Policy, name: &str) -> io::Result<PathBuf> {
    if name.contains('/') {
        return Ok(policy.settings.root.join(name));
    }
    std::env::split_paths(policy.settings.variable("PATH").unwrap_or(OsStr::new(DEFAULT_PATH)))
        .filter(|directory| directory.is_absolute())
        .map(|directory| directory.join(name))
        .find(|file| {
            file.is_file() && rustix::fs::access(file, rustix::fs::Access::EXEC_OK).is_ok()
        })
        .ok_or_else(|| io::Error::other("there is no such program on the PATH"))
}

async fn supervise(mut child: Child, slot: &ChildSlot, command: &Command) -> io::Result<Outcome> {
    let _guard = slot::KillOnDrop(slot);
    let (input, output, errors) = (child.stdin.take(), child.stdout.take(), child.stderr.take());
    let (mut stdout, mut stderr) = (Output::default(), Output::default());
    let (status, timed_out) = {
        let feed = async {
            if let Some(mut input) = input {
                // A program need not read its input.
                let _ = input.write_all(&command.stdin).await;
            }
        };
        let mut pipes =
            pin!(async { tokio::join!(feed, stdout.collect(output), stderr.collect(errors)) });
        let mut exit = pin!(async {
            let limit = command.timeout_ms.map_or(Duration::MAX, Duration::from_millis);
            let timed_out = tokio::time::timeout(limit, child.wait()).await.is_err();
            if timed_out {
                slot.kill();
            }
            let status = child.wait().await;
            slot.release();
            (status, timed_out)
        });
        tokio::select! {
            _ = &mut pipes => exit.await,
            end = &mut exit => {
                let _ = tokio::time::timeout(TIME_TO_DRAIN, pipes).await;
                end
            }
        }
    };
    let exit_code = status?.code().unwrap_or(-1);
    let [stdout, stderr] = [stdout, stderr].map(|it| it.into_bytes(exit_code != 0));
    Ok(Outcome { exit_code, timed_out, stdout, stderr })
}
