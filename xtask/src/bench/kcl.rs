//! Compares `gabion eval` with `kcl-lib` on a comprehension of schema instances.

use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::figure::WALL;
use super::summary::{Comparison, Goal};
use super::{Suite, measure, table};
use crate::python;

const WORK: &str = "KCL, 5,000 schema instances";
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

pub(super) fn run(suite: &mut Suite) -> Result<()> {
    let project = suite.gabion.project(&[("main.k", PROGRAM), ("warm.k", "a = 1\n")])?;
    let mut ours = project.command(&["eval", "main.k", "--format", "json"]);
    let mut theirs = Command::new(python::with_kcl()?);
    theirs.args(["-c", TIMER, "warm.k", "main.k"]).current_dir(project.root());

    // They take turns, so that a busy moment of the machine costs both.
    let samples = measure::repeat(suite.runs, || {
        let (usage, our_json) = measure::output(&mut ours)?;
        let (_, answer) = measure::output(&mut theirs)?;
        let (their_seconds, their_json) = answer.split_once('\n').context("there is no time")?;
        // No string of this document has a space, so only the layout is set aside.
        let is_same = our_json.split_whitespace().collect::<String>()
            == their_json.split_whitespace().collect::<String>();
        ensure!(is_same, "gabion and kcl-lib give different documents");
        Ok((usage.wall.as_secs_f64(), their_seconds.parse::<f64>()?))
    })?;
    let ours = measure::median(samples.iter().map(|it| it.0));
    let theirs = measure::median(samples.iter().map(|it| it.1));

    let (peer, runs) = (format!("kcl-lib {}", python::KCL_LIB), suite.runs.to_string());
    table::title(WORK);
    table::head(&["Program", "Timed"], &["Runs", WALL.name]);
    table::row(&["Gabion", "The whole process", &runs, &WALL.show(ours)]);
    table::row(&[&peer, "The call alone", &runs, &WALL.show(theirs)]);
    let (work, goal) = (WORK.to_owned(), Some(Goal::AtLeast(12.0)));
    suite.summary.comparisons.push(Comparison { work, figure: WALL, peer, ours, theirs, goal });
    Ok(())
}
