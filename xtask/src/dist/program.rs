//! What the program's archive holds. It is laid out as a prefix, such as `~/.local` or `/usr/local`.

use std::path::Path;

use anyhow::Result;

use crate::installed::Installed;
use crate::notices::{self, Build, THIRD_PARTY};
use crate::{files, js, toolchain, workspace};

pub(super) const PATH: &str = "bin/gabion";
const COMPLETIONS: [(&str, &str); 3] = [
    ("bash", "share/bash-completion/completions/gabion"),
    ("fish", "share/fish/vendor_completions.d/gabion.fish"),
    ("zsh", "share/zsh/site-functions/_gabion"),
];
/// The manual, with the examples that its commands run and the contract.
const DOCUMENTS: [&str; 4] = ["README.md", "docs", "examples", "wit"];

pub(super) fn lay_out(gabion: &Path, host: &str, prefix: &Path) -> Result<()> {
    files::copy(gabion, &prefix.join(PATH))?;
    let gabion = Installed::new(&prefix.join(PATH))?;
    for (shell, path) in COMPLETIONS {
        let script = workspace::output(&mut gabion.command(&["completion", shell]))?;
        files::write(&prefix.join(path), script)?;
    }
    workspace::run(gabion.command(&["manual"]).arg(prefix.join("share/man/man1")))?;
    write_documents(host, &prefix.join("share/doc/gabion"))
}

fn write_documents(host: &str, directory: &Path) -> Result<()> {
    // Only what Git tracks, since running an example leaves state beside it.
    let mut list = workspace::command("git");
    let paths = workspace::output(list.args(["ls-files", "-z", "--"]).args(DOCUMENTS))?;
    for path in paths.split_terminator('\0') {
        files::copy(&workspace::root().join(path), &directory.join(path))?;
    }

    let program = Build { manifest: "Cargo.toml", packages: &["gabion"], target: host };
    let built_in_providers = Build {
        manifest: "Cargo.toml",
        packages: &["gabion-std", "gabion-provider-aws"],
        target: toolchain::TARGET,
    };
    notices::copy_own(directory)?;
    notices::write_third_party(directory, &[program, built_in_providers])?;
    let path = directory.join(THIRD_PARTY);
    files::write(&path, [files::read(&path)?, js::live::notices()?.into_bytes()].concat())
}
