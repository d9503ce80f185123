//! Finds or fetches the one Rust release that builds for WebAssembly.
//!
//! It is pinned because the committed components must be reproducible byte for byte.

use std::env::{self, consts::EXE_SUFFIX};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};

use crate::conda;
use crate::workspace::{self, command, run};

const VERSION: &str = "1.96.0";
pub(crate) const TARGET: &str = "wasm32-unknown-unknown";

/// An installed Rust that can build for [`TARGET`].
pub(crate) struct Toolchain {
    directory: PathBuf,
}

impl Toolchain {
    /// The toolchain in `target/tools`, which is fetched on first use.
    pub(crate) fn fetch() -> Result<Self> {
        let directory = workspace::root().join(format!("target/tools/rust-{VERSION}"));
        let toolchain = Self { directory };
        if toolchain.is_complete() {
            return Ok(toolchain);
        }
        let mut attempts = String::new();
        for installer in ["rustup", "micromamba", "conda"] {
            let outcome = match toolchain.install_with(installer) {
                Ok(()) if toolchain.is_complete() => return Ok(toolchain),
                Ok(()) => "it left an incomplete toolchain".to_owned(),
                Err(error) => format!("{error:#}"),
            };
            eprintln!("note: no Rust {VERSION} from {installer}: {outcome}");
            attempts += &format!("  {installer}: {outcome}\n");
        }
        bail!(
            "cannot fetch Rust {VERSION} with the {TARGET} target:\n{attempts}\
             Install rustup (https://rustup.rs) or, where rustup cannot download, micromamba \
             (https://mamba.readthedocs.io). Put it on PATH and run this command again."
        )
    }

    /// A Cargo subcommand for [`TARGET`], whose output does not depend on where anything is kept.
    /// `more` are further directories, each with the fixed name that the output calls it by.
    pub(crate) fn cargo(&self, subcommand: &str, more: &[(&Path, &str)]) -> Result<Command> {
        let cargo_home = env::var_os("CARGO_HOME")
            .map(PathBuf::from)
            .or_else(|| env::home_dir().map(|home| home.join(".cargo")))
            .context("cannot find Cargo's home directory; set CARGO_HOME")?;

        // Cargo is pinned too, since it picks the hashes in symbol names.
        let mut cargo = command(self.program("cargo"));
        cargo.args([subcommand, "--locked", "--target", TARGET, "--target-dir"]);
        cargo.arg(build_directory());
        for (name, _) in env::vars_os() {
            if name.to_string_lossy().starts_with("CARGO_PROFILE_") {
                cargo.env_remove(name);
            }
        }
        cargo.env("RUSTC", self.program("rustc")).env("CARGO_INCREMENTAL", "0");
        let registries = self.registry_directories(&cargo_home)?;
        // Of the prefixes that match a path, the compiler takes the last.
        let flags: Vec<_> = (more.iter().copied())
            .chain([(cargo_home.as_path(), "/cargo")])
            .chain(registries.iter().map(|directory| (directory.as_path(), "/registry")))
            .map(|(directory, name)| format!("--remap-path-prefix={}={name}", directory.display()))
            .collect();
        cargo.env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
        Ok(cargo)
    }

    /// Where Cargo unpacks crates. Each name holds a registry's host, so a mirror has another.
    fn registry_directories(&self, cargo_home: &Path) -> Result<Vec<PathBuf>> {
        // On a new machine the directory appears only with the first download.
        run(command(self.program("cargo"))
            .args(["tree", "--locked", "--quiet", "--target", TARGET, "--package", "gabion-sdk"])
            .env("RUSTC", self.program("rustc"))
            .stdout(Stdio::null()))?;
        let found = fs::read_dir(cargo_home.join("registry/src")).into_iter().flatten();
        let mut directories = found.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
        directories.sort();
        Ok(directories)
    }

    fn program(&self, name: &str) -> PathBuf {
        self.directory.join(format!("bin/{name}{EXE_SUFFIX}"))
    }

    fn is_complete(&self) -> bool {
        self.program("rustc").is_file()
            && self.program("cargo").is_file()
            && self.directory.join("lib/rustlib").join(TARGET).is_dir()
    }

    fn install_with(&self, installer: &str) -> Result<()> {
        command(installer).arg("--version").output().context("it is not installed")?;
        if self.directory.exists() {
            fs::remove_dir_all(&self.directory).context("cannot remove an unfinished install")?;
        }
        if installer == "rustup" {
            return install_with_rustup(&self.directory);
        }
        let (rust, library) = (format!("rust={VERSION}"), format!("rust-std-{TARGET}={VERSION}"));
        conda::create(installer, &self.directory, &[&rust, &library])
    }
}

/// Where the pinned toolchain builds, apart from the host's so that neither evicts the other.
pub(crate) fn build_directory() -> PathBuf {
    workspace::root().join("target/guests")
}

/// Installs through a rustup home of our own, which leaves the user's toolchains as they are.
fn install_with_rustup(directory: &Path) -> Result<()> {
    let home = directory.with_file_name("rustup");
    fs::create_dir_all(&home)?;
    run(command("rustup")
        .env("RUSTUP_HOME", &home)
        .env_remove("RUSTUP_TOOLCHAIN")
        .args(["toolchain", "install", VERSION, "--no-self-update"])
        .args(["--profile", "minimal", "--target", TARGET]))?;
    let installed =
        fs::read_dir(home.join("toolchains"))?.next().context("it installed nothing")?;
    fs::rename(installed?.path(), directory)?;
    Ok(fs::remove_dir_all(home)?)
}
