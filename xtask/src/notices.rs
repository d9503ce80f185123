//! The licences that must travel with a build: Gabion's own, and those of the crates that it links.
//!
//! `cargo-about` would leave out the `NOTICE` files, which the Apache licence requires.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use crate::files;
use crate::workspace::{self, cargo};

pub(crate) const OWN: [&str; 2] = ["LICENSE-APACHE", "LICENSE-MIT"];
pub(crate) const THIRD_PARTY: &str = "THIRD-PARTY-NOTICES.txt";
const PREFACE: &str = "\
Gabion contains the Rust standard library (MIT OR Apache-2.0) and the crates below. Each text is a licence or
notice from the source of the crates that are named above it.
";

/// Packages of one Cargo workspace, as they are built for one target.
pub(crate) struct Build<'a> {
    pub manifest: &'a str,
    pub packages: &'a [&'a str],
    pub target: &'a str,
}

#[derive(Deserialize)]
struct Metadata {
    packages: Vec<Crate>,
}

#[derive(Deserialize, PartialEq, Eq, PartialOrd, Ord)]
struct Crate {
    name: String,
    version: String,
    license: Option<String>,
    authors: Vec<String>,
    repository: Option<String>,
    manifest_path: PathBuf,
    /// Gabion's own crates have none.
    source: Option<String>,
}

pub(crate) fn copy_own(directory: &Path) -> Result<()> {
    OWN.iter().try_for_each(|it| files::copy(&workspace::root().join(it), &directory.join(it)))
}

pub(crate) fn write_third_party(directory: &Path, builds: &[Build]) -> Result<()> {
    let mut crates = BTreeSet::new();
    for build in builds {
        crates.extend(build.linked_crates()?);
    }
    files::write(&directory.join(THIRD_PARTY), render(&crates)?)
}

/// A part of the notices, set off from the one before.
pub(crate) fn section(heading: &str, text: &str) -> String {
    format!("\n{}\n{heading}\n{}\n\n{}\n", "=".repeat(80), "-".repeat(80), text.trim_end())
}

/// Each text appears once, however many crates have it.
fn render(crates: &BTreeSet<Crate>) -> Result<String> {
    let mut holders: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    let (mut licences_with_text, mut without_text) = (BTreeSet::new(), Vec::new());
    for linked in crates {
        let texts = linked.texts()?;
        if texts.is_empty() {
            without_text.push(linked);
        } else {
            licences_with_text.extend(&linked.license);
        }
        for text in texts {
            holders.entry(text).or_default().insert(linked.title());
        }
    }

    let heading = |titles| Vec::from_iter(titles).join("\n");
    let mut sections: Vec<_> =
        holders.into_iter().map(|(text, titles)| section(&heading(titles), &text)).collect();
    sections.sort();
    for linked in without_text {
        ensure!(
            linked.license.as_ref().is_some_and(|it| licences_with_text.contains(it)),
            "{} has no licence file, and no other crate has the text of its licence",
            linked.title()
        );
        let credits = linked.authors.iter().chain(&linked.repository);
        let credits: String = credits.map(|it| format!("\n{it}")).collect();
        let text =
            format!("This crate has no licence file. Its licence's text is above.\n{credits}");
        sections.push(section(&linked.title(), &text));
    }
    Ok(format!("{PREFACE}{}", sections.concat()))
}

impl Build<'_> {
    /// `cargo metadata` alone would add the dependencies of tests, and those of features that are off.
    fn linked_crates(&self) -> Result<Vec<Crate>> {
        let workspace = ["--locked", "--quiet", "--manifest-path", self.manifest];
        let mut tree = cargo();
        tree.arg("tree").args(workspace).args(["--target", self.target]);
        tree.args(["--edges", "normal,no-proc-macro", "--prefix", "none", "--format", "{p}"]);
        tree.args(self.packages.iter().flat_map(|package| ["--package", package]));
        let tree = workspace::output(&mut tree)?;
        let linked: BTreeSet<_> = tree.lines().filter_map(name_and_version).collect();

        let mut metadata = cargo();
        metadata.args(["metadata", "--format-version=1"]).args(workspace);
        let metadata = workspace::output(metadata.args(["--filter-platform", self.target]))?;
        let mut crates = serde_json::from_str::<Metadata>(&metadata)?.packages;
        crates.retain(|it| linked.contains(&(it.name.as_str(), it.version.as_str())));
        ensure!(
            !crates.is_empty() && crates.len() == linked.len(),
            "`cargo tree` and `cargo metadata` disagree on what {:?} links",
            self.packages
        );
        crates.retain(|it| it.source.is_some());
        Ok(crates)
    }
}

/// From a line such as `serde v1.0.0 (*)`.
fn name_and_version(line: &str) -> Option<(&str, &str)> {
    let mut words = line.split(' ');
    Some((words.next()?, words.next()?.strip_prefix('v')?))
}

impl Crate {
    fn title(&self) -> String {
        let licence = self.license.as_deref().unwrap_or("no licence declared");
        format!("{} {} ({licence})", self.name, self.version)
    }

    /// Code that a crate borrowed has its licence beside it, so the whole source is searched.
    fn texts(&self) -> Result<Vec<String>> {
        let top = self.manifest_path.parent().context("a manifest is in no directory")?;
        let read = |path: &PathBuf| {
            let bytes = files::read(&top.join(path))?;
            Ok(String::from_utf8_lossy(&bytes).replace('\r', "").trim_matches('\n').to_owned())
        };
        files::under(top)?.iter().filter(|path| is_notice(path)).map(read).collect()
    }
}

fn is_notice(path: &Path) -> bool {
    let beginnings = ["licen", "unlicense", "copying", "copyright", "notice"];
    let is_named_so = path.iter().any(|part| {
        let part = part.to_string_lossy().to_lowercase();
        beginnings.iter().any(|it| part.trim_start_matches('.').starts_with(it))
    });
    is_named_so && path.extension().is_none_or(|it| it != "rs")
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Names and texts.
    type Files<'a> = &'a [(&'a str, &'a str)];

    fn notices(crates: &[(&str, &str, Files<'_>)]) -> Result<String> {
        let top = tempfile::tempdir()?;
        let make = |&(name, licence, sources): &(&str, &str, &[(&str, &str)])| {
            for (path, text) in [("Cargo.toml", "")].iter().chain(sources) {
                files::write(&top.path().join(name).join(path), text)?;
            }
            Ok(Crate {
                name: name.into(),
                version: "1.0.0".into(),
                license: Some(licence.into()),
                authors: vec![format!("The {name} authors")],
                repository: None,
                manifest_path: top.path().join(name).join("Cargo.toml"),
                source: None,
            })
        };
        render(&crates.iter().map(make).collect::<Result<_>>()?)
    }

    #[test]
    fn every_notice_appears_once_and_no_code_does() {
        let text = notices(&[
            ("a", "MIT", &[("LICENSE", "shared\n"), ("src/copying.rs", "fn code() {}")]),
            ("b", "MIT", &[(".licenses/Someone", "shared\r\n"), ("vendor/NOTICE.md", "borrowed")]),
        ])
        .unwrap();
        let expected = [
            PREFACE,
            &section("a 1.0.0 (MIT)\nb 1.0.0 (MIT)", "shared"),
            &section("b 1.0.0 (MIT)", "borrowed"),
        ];
        assert_eq!(text, expected.concat());
    }

    #[test]
    fn a_crate_with_no_file_needs_the_text_from_another() {
        let full = ("a", "MIT", &[("LICENSE", "terms")][..]);
        assert!(notices(&[full, ("b", "MIT", &[])]).unwrap().contains("The b authors"));
        let error = notices(&[full, ("b", "Zlib", &[])]).unwrap_err().to_string();
        assert!(error.starts_with("b 1.0.0 (Zlib) has no licence file"), "{error}");
    }
}
