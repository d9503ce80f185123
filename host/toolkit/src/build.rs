//! Builds a provider's sources into a component, with the author's own Cargo or componentize-py.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use gabion_driver::{Error, Result};
use gabion_project::write_atomically;
use serde::Deserialize;
use wit_component::ComponentEncoder;

const TARGET: &str = "wasm32-unknown-unknown";
const COMPONENTIZE: &str = "componentize-py";
const COMPONENTIZE_VERSION: &str = "0.25.1";

/// A directory with a `Cargo.toml` or a `provider.py`.
pub struct Sources<'a> {
    pub directory: PathBuf,
    variables: &'a BTreeMap<OsString, OsString>,
}

impl<'a> Sources<'a> {
    /// The nearest from `start` upwards.
    pub fn find(start: &Path, variables: &'a BTreeMap<OsString, OsString>) -> Result<Self> {
        let is_provider =
            |it: &&Path| ["Cargo.toml", "provider.py"].iter().any(|name| it.join(name).is_file());
        let directory = start.ancestors().find(is_provider).ok_or_else(|| {
            failed(format!("there is no Cargo.toml or provider.py in or above {}", start.display()))
                .with_hint("start a provider with `gabion provider new NAME`")
        })?;
        Ok(Self { directory: directory.to_owned(), variables })
    }

    /// The tool's own messages go to standard error as they come.
    pub fn build(&self) -> Result<Vec<u8>> {
        if self.directory.join("provider.py").is_file() { self.python() } else { self.rust() }
    }

    fn rust(&self) -> Result<Vec<u8>> {
        self.require_target()?;
        let mut cargo = self.command("cargo");
        cargo.args(["build", "--lib", "--target", TARGET, "--profile", "guest"]);
        // This lets a manifest leave the profile out.
        cargo.args(["--config", "profile.guest.inherits='release'"]);
        cargo.arg("--message-format=json-render-diagnostics");
        let messages = run(&mut cargo, || no_rust("cargo"))?;

        let manifest = self.directory.join("Cargo.toml");
        let artifacts = messages.split(|byte| *byte == b'\n');
        let module = (artifacts.filter_map(|line| serde_json::from_slice::<Artifact>(line).ok()))
            .filter(|artifact| artifact.manifest_path == manifest)
            .flat_map(|artifact| artifact.filenames)
            .find(|path| path.extension().is_some_and(|it| it == "wasm"))
            .ok_or_else(|| {
                failed(format!("{} made no WebAssembly module", manifest.display()))
                    .with_hint("a provider is a package with: [lib] crate-type = [\"cdylib\"]")
            })?;
        let module = fs::read(&module).map_err(|error| Error::io("read", &module, &error))?;
        let encoded =
            ComponentEncoder::default().validate(true).module(&module).and_then(|it| it.encode());
        encoded.map_err(|error| {
            failed(format!("cannot make a component of the module: {error:#}")).with_hint(
                "a dependency that needs JavaScript or a system library cannot be in a provider",
            )
        })
    }

    fn require_target(&self) -> Result<()> {
        let rustc = self.variables.get(OsStr::new("RUSTC")).map_or("rustc".as_ref(), |it| &**it);
        let mut rustc = self.command(rustc);
        rustc.args(["--print", "target-libdir", "--target", TARGET]);
        let answer = run(&mut rustc, || no_rust("rustc"))?;
        if Path::new(String::from_utf8_lossy(&answer).trim_end()).is_dir() {
            return Ok(());
        }
        let message = format!("this Rust cannot build for {TARGET}");
        Err(failed(message).with_hint(format!("add the target:\n{}", ways_to_the_target())))
    }

    fn python(&self) -> Result<Vec<u8>> {
        let sdk = self.directory.join("gabion_sdk").canonicalize().map_err(|_| {
            failed("there is no gabion_sdk beside provider.py".to_owned()).with_hint(
                "copy it from a project that `gabion provider new --language python` writes",
            )
        })?;
        let scratch = tempfile::tempdir()
            .map_err(|error| failed(format!("cannot make a temporary directory: {error}")))?;
        let output = scratch.path().join("provider.wasm");
        let environment = self.directory.join(".venv");
        let own = environment.join("bin").join(COMPONENTIZE);
        let mut tool = self.command(if own.is_file() { &own } else { Path::new(COMPONENTIZE) });
        if environment.is_dir() {
            // The tool takes the provider's dependencies from there.
            tool.env("VIRTUAL_ENV", environment);
        }
        tool.args(["--quiet", "-d", "gabion_sdk/wit", "componentize", "gabion_sdk._exports"]);
        // The tool follows no link out of a directory, and several providers may share one SDK.
        if let Some(shared) = sdk.parent().filter(|it| *it != self.directory) {
            tool.args(["-p", ".", "-p"]).arg(shared);
        }
        run(tool.arg("-o").arg(&output), || {
            failed(format!("{COMPONENTIZE} is not installed")).with_hint(format!(
                "install it on PATH, or beside provider.py with:\n  python3 -m venv .venv\n  \
                 .venv/bin/pip install {COMPONENTIZE}=={COMPONENTIZE_VERSION}"
            ))
        })?;
        fs::read(&output).map_err(|error| Error::io("read", &output, &error))
    }

    fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.directory).env_clear().envs(self.variables);
        command.stdin(Stdio::null()).stderr(Stdio::inherit());
        command
    }
}

/// Replaces `path` in one step, so that a run never loads half a component.
pub fn save(path: &Path, component: &[u8]) -> Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))
        .and_then(|()| write_atomically(path, 0o666, |file| file.write_all(component)))
        .map_err(|error| Error::io("write", path, &error))
}

/// One of Cargo's messages.
#[derive(Deserialize)]
struct Artifact {
    manifest_path: PathBuf,
    filenames: Vec<PathBuf>,
}

/// Gives the standard output.
fn run(command: &mut Command, missing: impl FnOnce() -> Error) -> Result<Vec<u8>> {
    let program = PathBuf::from(command.get_program());
    match command.output() {
        Ok(output) if output.status.success() => Ok(output.stdout),
        Ok(output) => Err(failed(format!("{} failed ({})", program.display(), output.status))),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Err(missing()),
        Err(error) => Err(Error::io("start", &program, &error)),
    }
}

fn no_rust(program: &str) -> Error {
    let hint = format!("install Rust from https://rustup.rs, and then:\n{}", ways_to_the_target());
    failed(format!("{program} is not installed")).with_hint(hint)
}

/// Activating the Conda environment would replace the machine's linker, so only `RUSTC` is set.
fn ways_to_the_target() -> String {
    format!(
        "  rustup target add {TARGET}\n\
         or, where rustup cannot download, take a Rust that has it from conda-forge:\n  \
         micromamba create -y -c conda-forge -p ~/rust-wasm rust=1.96.0 rust-std-{TARGET}=1.96.0\n  \
         export RUSTC=~/rust-wasm/bin/rustc PATH=\"$PATH:$HOME/rust-wasm/bin\""
    )
}

fn failed(message: String) -> Error {
    Error::new("gabion.provider.build", message)
}
