//! Compares `gabion select` with `jq` on one field of a large JSON file.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::num::NonZeroUsize;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::measure;

const FILE_BYTES: usize = 50_000_000;
const MEBIBYTE: f64 = 1024.0 * 1024.0;

pub(super) fn run(gabion: &Path, runs: NonZeroUsize) -> Result<()> {
    let directory = tempfile::tempdir()?;
    let file = directory.path().join("large.json");
    // The last record is the dearest for a reader that can stop early.
    let last = write_records(&file)? - 1;

    let mut ours = Command::new(gabion);
    ours.arg("select").arg(&file).args(["--format", "raw", "-S", &format!("items.{last}.name")]);
    let mut theirs = Command::new("jq");
    theirs.args(["--join-output", &format!(".items[{last}].name")]).arg(&file);

    let mut figures = Vec::new();
    for (name, mut command) in [("gabion", ours), ("jq", theirs)] {
        let answer = command.output().with_context(|| format!("cannot start {name}"))?;
        ensure!(answer.stdout == format!("host-{last}").as_bytes(), "{name} answered {answer:?}");
        let samples =
            (0..runs.get()).map(|_| measure::usage(&mut command)).collect::<Result<Vec<_>>>()?;
        let cpu = measure::median(samples.iter().map(|it| it.cpu.as_secs_f64()));
        let memory = measure::median(samples.iter().map(|it| it.peak_memory_bytes as f64));
        println!("{name:<8}{cpu:>7.3} s CPU{:>7.0} MiB", memory / MEBIBYTE);
        figures.push((cpu, memory));
    }
    let (speed, memory) = (figures[1].0 / figures[0].0, figures[0].1 / figures[1].1);
    println!("gabion is {speed:.1} times as fast, in {:.0}% of the memory", memory * 100.0);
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
