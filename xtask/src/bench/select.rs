//! Compares `gabion select` with `jq` on one field of a large JSON file.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::{Result, ensure};

use super::figure::{CPU, MEMORY};
use super::process::isolated;
use super::summary::{Comparison, Goal};
use super::{Suite, measure, table};
use crate::conda;

const JQ: &str = "1.8.2";
const WORK: &str = "One field of 50 MB of JSON";
const FILE_BYTES: usize = 50_000_000;

pub(super) fn run(suite: &mut Suite) -> Result<()> {
    let jq = conda::fetch(&format!("jq-{JQ}"), &format!("jq={JQ}"), "bin/jq")?;
    let project = suite.gabion.project(&[])?;
    // The last record is the dearest for a reader that can stop early.
    let last = write_records(&project.root().join("large.json"))? - 1;

    let selector = format!("items.{last}.name");
    let ours = project.command(&["select", "large.json", "--format", "raw", "-S", &selector]);
    let mut theirs = isolated(&jq, project.root());
    theirs.args(["--join-output", &format!(".items[{last}].name"), "large.json"]);

    let peer = format!("jq {JQ}");
    table::title(WORK);
    table::head(&["Program"], &["Runs", CPU.name, MEMORY.name]);
    let sample = |name: &str, mut command| -> Result<_> {
        let samples = measure::repeat(suite.runs, || {
            let (usage, answer) = measure::output(&mut command)?;
            ensure!(answer == format!("host-{last}"), "{name} answered {answer:?}");
            Ok(usage)
        })?;
        let [cpu, memory] = [CPU, MEMORY].map(|figure| figure.show(figure.median(&samples)));
        table::row(&[name, &samples.len().to_string(), &cpu, &memory]);
        Ok(samples)
    };
    let (ours, theirs) = (sample("Gabion", ours)?, sample(&peer, theirs)?);
    for (figure, goal) in [(CPU, Goal::AtLeast(3.0)), (MEMORY, Goal::Over(1.0))] {
        let comparison = Comparison::of(WORK, figure, &ours, (&peer, &theirs), Some(goal));
        suite.summary.comparisons.push(comparison);
    }
    Ok(())
}

/// Returns how many records it took to fill the file.
fn write_records(path: &Path) -> Result<usize> {
    let mut file = BufWriter::new(File::create(path)?);
    let (mut count, mut bytes) = (0, 0);
    file.write_all(br#"{"items":["#)?;
    while bytes < FILE_BYTES {
        let (comma, zone) = (if count == 0 { "" } else { "," }, count % 7);
        let record = format!(
            r#"{comma}{{"id":{count},"name":"host-{count}","up":true,"load":0.{count},"ports":[22,80,443],"tags":{{"zone":"eu-{zone}","owner":null}},"note":"Café \"{count}\" serves the storefront\n"}}"#
        );
        file.write_all(record.as_bytes())?;
        (count, bytes) = (count + 1, bytes + record.len());
    }
    file.write_all(b"]}")?;
    file.flush()?;
    Ok(count)
}
