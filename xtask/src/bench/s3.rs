//! Shows what a distant store adds to an apply, in time and in requests.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::num::NonZeroUsize;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};

use super::measure;
use crate::{servers, workspace};

const FILES: usize = 1000;
const FACTORY: &str = "factory: {
  imports: { std: 'gabion:std' }
  resources: {
    file: std.fs-file {
      @for-each: { for n in @core.range(1000): $'{{ n }}' => n }
      path: $'out/{{ @each.key }}', content: @each.key
    }
  }
}";

pub(super) fn run(gabion: &Path, runs: NonZeroUsize) -> Result<()> {
    servers::minio()?;
    let mut server = workspace::cargo();
    server.args(["run", "--quiet", "--locked", "--package", "gabion-test-servers"]);
    // It ends when its input closes.
    let mut server = server.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let mut questions = server.stdin.take().context("standard input is no pipe")?;
    let mut answers =
        BufReader::new(server.stdout.take().context("standard output is no pipe")?).lines();
    let url = answers.next().context("the server did not start")??;
    let mut requests = || -> Result<f64> {
        writeln!(questions)?;
        Ok(answers.next().context("the server has ended")??.parse()?)
    };

    let (home, mut samples) = (tempfile::tempdir()?, Vec::new());
    for run in 0..runs.get() {
        let project = tempfile::tempdir()?;
        let root = project.path();
        fs::write(root.join("factory.ub"), FACTORY)?;
        let stack = format!(
            "stack: {{
               factory: {{ name: 'bench' }}
               grants: {{ 'gabion:std': {{ write: ['out'] }} }}
               state: s3 {{ bucket: 'state', prefix: '{run}', aws: {{ region: 'us-east-1', endpoint-url: '{url}' }} }}
               encryption: key-file {{}}
             }}"
        );
        fs::write(root.join("bench.ub"), stack)?;
        let seconds = |arguments: &[&str]| -> Result<f64> {
            let mut command = Command::new(gabion);
            command.args(arguments).current_dir(root).env_clear().env("HOME", home.path());
            command
                .env("AWS_ACCESS_KEY_ID", "dummy")
                .env("AWS_SECRET_ACCESS_KEY", "dummy-secret-key");
            let start = Instant::now();
            measure::usage(&mut command)?;
            Ok(start.elapsed().as_secs_f64())
        };
        seconds(&["plan", "-o", "saved"])?;
        requests()?;
        samples.push((seconds(&["apply", "saved"])?, requests()?));
        ensure!(measure::file_sizes(&root.join("out"))?.len() == FILES, "files are missing");
        seconds(&["plan", "--detailed-exitcode"])?;
    }
    println!(
        "apply of {FILES} files on MinIO, 20 ms away: {:.2} s, {} requests",
        measure::median(samples.iter().map(|it| it.0)),
        measure::median(samples.iter().map(|it| it.1)),
    );
    drop(questions);
    server.wait()?;
    Ok(())
}
