use std::hint::black_box;
mod open_file;

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use gabion_sdk::process::Command;
use gabion_sdk::{Error, Result, clock, fs, log, step};
use wasip2::filesystem::preopens;
use wasip2::filesystem::types::{Descriptor, DescriptorFlags, ErrorCode, OpenFlags, PathFlags};
use wasip2::sockets::instance_network::instance_network;
use wasip2::sockets::ip_name_lookup::resolve_addresses;
use wasip2::sockets::network::{self, IpAddressFamily};
use wasip2::sockets::tcp_create_socket::create_tcp_socket;
use wasip2::sockets::udp_create_socket::create_udp_socket;

use crate::{Attempt, Reply};

const MIB: u64 = 1024 * 1024;

/// What an attempt does. The result is empty unless one is named.
#[derive(Clone, Copy, Default, gabion_sdk::Shape)]
pub(crate) enum Operation {
    /// The result is `text`.
    #[default]
    Echo,
    /// The result is how many times this instance has counted.
    Count,
    /// Computes for ever.
    Loop,
    /// Waits for `amount` milliseconds, or else for a year.
    Sleep,
    /// Allocates `amount` bytes, or else until it is refused.
    HogMemory,
    OverflowStack,
    /// Panics with `text`.
    Panic,
    /// Logs `text`.
    Log,
    /// Logs `amount` bytes, or else 16 MiB.
    FloodLog,
    /// The outputs are the JSON in `text`, or else hold a number as `result`.
    IllTyped,
    /// The result is `amount` bytes long, or else 65 MiB.
    HugeReply,
    /// Answers `failed` with `text`.
    Fail,
    /// Answers `retry` with `text`, to be repeated after `amount` milliseconds.
    Retry,
    /// Checkpoints `text` as the result, and answers `failed`.
    CheckpointThenFail,
    /// The result is the idempotency token.
    Token,
    /// The result is the milliseconds until the deadline, if there is one.
    TimeLeft,
    /// The result is the variables that the guest sees, as lines of `NAME=VALUE`.
    Environment,
    /// The result is the variable that `text` names, through the SDK.
    Variable,
    /// The result is the content of `path`.
    Read,
    /// Like `read`, but the host is given `path` as it is spelt, `..` and all.
    ReadVerbatim,
    /// The result is whether `path` exists, with any error taken for "false". A resource that reads
    /// "false" is gone.
    Exists,
    /// The result is the names in the directory `path`, sorted and joined by commas.
    List,
    /// Opens `path` again and again, and closes nothing.
    HogFiles,
    /// Makes `path`, and uses it through descriptors and streams while it moves to `to` and is removed.
    /// The result is its content at the end, with `0` for a zero byte.
    UseOpenFile,
    /// Makes a TCP socket, and connects it to nothing.
    MakeSocket,
    MakeUdpSocket,
    /// Asks for the addresses of `text`.
    LookUp,
    /// Writes `text` to `path`.
    Write,
    /// Writes `text` to `path`, and then to `to`.
    WriteBoth,
    Remove,
    MakeDirectory,
    /// Moves `path` to `to`.
    Rename,
    /// Makes `to` a hard link to `path`.
    Link,
    /// Makes `to` a symbolic link to `path`.
    Symlink,
    /// The result is the mode of `path`, in decimal.
    GetMode,
    /// Sets the mode of `path` to `amount`.
    SetMode,
    /// Runs `argv` in `path` with `environment`, `text` as its input and a timeout of `amount`
    /// milliseconds. The result is its standard output; it fails unless the exit code is 0.
    Run,
}

impl Attempt {
    pub(crate) fn perform(&self) -> Result<Reply> {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let text = self.secret.as_deref().or(self.text.as_deref()).unwrap_or_default();
        let path = self.path.as_deref().unwrap_or_default();
        let to = self.to.as_deref().unwrap_or_default();
        let milliseconds = self.amount.map(Duration::from_millis);
        let mut result = String::new();
        match self.operation {
            Operation::Echo => result = text.to_owned(),
            Operation::Count => result = (COUNT.fetch_add(1, Ordering::Relaxed) + 1).to_string(),
            Operation::Loop => loop {
                black_box(());
            },
            Operation::Sleep => {
                clock::sleep(milliseconds.unwrap_or(Duration::from_hours(365 * 24)))
            }
            Operation::HogMemory => {
                let blocks = 0..self.amount.unwrap_or(u64::MAX).div_ceil(MIB);
                let mut hoard = Vec::new();
                blocks.for_each(|_| hoard.push(black_box(Vec::<u8>::with_capacity(MIB as usize))));
            }
            Operation::OverflowStack => result = descend(0).to_string(),
            Operation::Panic => panic!("{text}"),
            Operation::Log => log::line(text),
            Operation::FloodLog => {
                let line = "x".repeat(1023);
                (0..self.amount.unwrap_or(16 * MIB).div_ceil(1024)).for_each(|_| log::line(&line));
            }
            Operation::IllTyped => {
                let json = self.text.as_deref().unwrap_or(r#"{"result":1}"#);
                return serde_json::from_str(json).map_err(|error| Error::invalid("text", error));
            }
            Operation::HugeReply => result = "x".repeat(self.amount.unwrap_or(65 * MIB) as usize),
            Operation::Fail => return Err(Error::failed(text)),
            Operation::Retry => {
                return Err(Error::Retry { message: text.to_owned(), after: milliseconds });
            }
            Operation::CheckpointThenFail => {
                step::checkpoint(&Reply::of(text))?;
                return Err(Error::failed("failed after the checkpoint"));
            }
            Operation::Token => result = step::idempotency_token(),
            Operation::TimeLeft => {
                result.extend(step::remaining().map(|it| it.as_millis().to_string()))
            }
            Operation::Environment => {
                for (name, value) in wasip2::cli::environment::get_environment() {
                    result += &format!("{name}={value}\n");
                }
            }
            Operation::Variable => {
                let name = self.text.as_deref().unwrap_or_default();
                result = gabion_sdk::env::var(name).unwrap_or_else(|| "unset".into());
            }
            Operation::Read => result = String::from_utf8_lossy(&fs::read(path)?).into_owned(),
            Operation::Write => fs::write(path, text.as_bytes())?,
            Operation::ReadVerbatim => {
                let (content, _) = open(path)?.read(MIB, 0).map_err(failed)?;
                result = String::from_utf8_lossy(&content).into_owned();
            }
            Operation::Exists => result = matches!(fs::metadata(path), Ok(Some(_))).to_string(),
            Operation::List => {
                let entries = open(path)?.read_directory().map_err(failed)?;
                let mut names = Vec::new();
                while let Some(entry) = entries.read_directory_entry().map_err(failed)? {
                    names.push(entry.name);
                }
                names.sort();
                result = names.join(",");
            }
            Operation::HogFiles => loop {
                std::mem::forget(open(path)?);
            },
            Operation::UseOpenFile => result = open_file::exercise(path, to)?,
            Operation::MakeSocket => socket(create_tcp_socket(IpAddressFamily::Ipv4))?,
            Operation::MakeUdpSocket => socket(create_udp_socket(IpAddressFamily::Ipv4))?,
            Operation::LookUp => socket(resolve_addresses(&instance_network(), text))?,
            Operation::WriteBoth => {
                fs::write(path, text.as_bytes())?;
                fs::write(to, text.as_bytes())?;
            }
            Operation::Remove => drop(fs::remove_file(path)?),
            Operation::MakeDirectory => fs::create_directory(path)?,
            Operation::Rename => fs::rename(path, to)?,
            Operation::Link => {
                let from = fs::absolute(path)?;
                link(to, |root, to| root.link_at(PathFlags::empty(), &from[1..], root, to))?;
            }
            Operation::Symlink => link(to, |root, to| root.symlink_at(path, to))?,
            Operation::GetMode => result = fs::mode(path)?.to_string(),
            Operation::SetMode => fs::set_mode(path, self.amount.unwrap_or_default() as u32)?,
            Operation::Run => result = self.run_program(text, milliseconds)?,
        }
        Ok(Reply(serde_json::Value::from_iter([("result", result)])))
    }

    fn run_program(&self, stdin: &str, timeout: Option<Duration>) -> Result<String> {
        let mut command = Command::new(self.argv.iter().flatten());
        command.environment = self.environment.clone().into_iter().flatten().collect();
        command.working_directory = self.path.clone();
        command.stdin = stdin.into();
        command.timeout = timeout;
        match command.run()? {
            outcome if outcome.timed_out => Err(Error::failed("timed out")),
            outcome if outcome.exit_code != 0 => {
                Err(Error::failed(format!("exit code {}", outcome.exit_code)))
            }
            outcome => Ok(String::from_utf8_lossy(&outcome.stdout).into_owned()),
        }
    }
}

/// The work after the call keeps the compiler from turning this into a loop.
fn descend(depth: u64) -> u64 {
    if black_box(depth) == u64::MAX { depth } else { black_box(descend(depth + 1)) + 1 }
}

/// The SDK offers no links, so this asks WASI itself.
fn link(to: &str, make: impl FnOnce(&Descriptor, &str) -> Result<(), ErrorCode>) -> Result<()> {
    make(&preopen()?, &fs::absolute(to)?[1..]).map_err(|code| {
        let message = format!("cannot make the link '{to}': {}", code.name());
        match code {
            ErrorCode::NotPermitted | ErrorCode::ReadOnly => Error::Denied(message),
            _ => Error::Failed(message),
        }
    })
}

/// The SDK tidies paths, so this too asks WASI itself. `path` starts at the root.
fn open(path: &str) -> Result<Descriptor> {
    open_for(path, DescriptorFlags::READ)
}

fn open_for(path: &str, access: DescriptorFlags) -> Result<Descriptor> {
    let path = format!("{}/{path}", &fs::absolute(".")?[1..]);
    let follow = PathFlags::SYMLINK_FOLLOW;
    preopen()?.open_at(follow, &path, OpenFlags::empty(), access).map_err(failed)
}

fn preopen() -> Result<Descriptor> {
    let root = preopens::get_directories().into_iter().find(|(_, name)| name == "/");
    root.map(|(root, _)| root).ok_or_else(|| Error::Denied("`/` is not open".to_owned()))
}

fn socket<T>(made: Result<T, network::ErrorCode>) -> Result<()> {
    made.map(drop).map_err(|code| Error::failed(code.name()))
}

fn failed(code: ErrorCode) -> Error {
    Error::failed(code.name())
}
