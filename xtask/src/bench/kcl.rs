//! Compares `gabion eval` with `kcl-lib` on a comprehension of schema instances.

use std::fs;
use std::num::NonZeroUsize;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};

use super::measure;
use crate::python;

const TIMER: &str = include_str!("time_kcl.py");
const PROGRAM: &str = r#"schema Resources:
    cpu: int = 100
    memory: str = "${cpu * 2}Mi"

schema Service:
    name: str
    port: int = 8080
    replicas: int = 1
    protocol: "TCP" | "UDP" = "TCP"
    url: str = "http://${name}:${port}"
    labels: {str:str} = {app = name}
    resources: Resources = Resources {}

    check:
        1 <= port <= 65535, "the port is out of range"
        replicas > 0

services = [Service {
    name = "service-${i}"
    port = 8000 + i
    replicas = i % 5 + 1
    labels.zone = "zone-${i % 3}"
    resources.cpu = 100 + i % 4 * 50
} for i in range(5000)]
"#;

pub(super) fn run(gabion: &Path, runs: NonZeroUsize) -> Result<()> {
    let python = python::with_kcl()?;
    let directory = tempfile::tempdir()?;
    fs::write(directory.path().join("main.k"), PROGRAM)?;
    fs::write(directory.path().join("warm.k"), "a = 1\n")?;
    let mut ours = Command::new(gabion);
    ours.args(["eval", "main.k", "--format", "json"]).current_dir(&directory);
    let mut theirs = Command::new(python);
    theirs.args(["-c", TIMER, "warm.k", "main.k"]).current_dir(&directory);

    // They take turns, so that a busy moment of the machine costs both.
    let mut samples = Vec::new();
    for _ in 0..runs.get() {
        let start = Instant::now();
        let our_json = output(&mut ours)?;
        let our_seconds = start.elapsed().as_secs_f64();
        let answer = output(&mut theirs)?;
        let (their_seconds, their_json) = answer.split_once('\n').context("there is no time")?;
        // No string of this document has a space, so only the layout is set aside.
        let is_same = our_json.split_whitespace().collect::<String>()
            == their_json.split_whitespace().collect::<String>();
        ensure!(is_same, "gabion and kcl-lib give different documents");
        samples.push((our_seconds, their_seconds.parse::<f64>()?));
    }
    let ours = measure::median(samples.iter().map(|it| it.0));
    let theirs = measure::median(samples.iter().map(|it| it.1));
    println!("gabion  {ours:>7.3} s, the whole process");
    println!("kcl-lib {theirs:>7.3} s, the call alone");
    println!("gabion is {:.1} times as fast", theirs / ours);
    Ok(())
}

fn output(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let ended = command.output().with_context(|| format!("cannot start {program}"))?;
    ensure!(ended.status.success(), "{program} failed: {}", String::from_utf8_lossy(&ended.stderr));
    Ok(String::from_utf8(ended.stdout)?)
}
