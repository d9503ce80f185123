//! Shows what a distant store adds to an apply, in time and in requests.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use anyhow::{Context, Result};

use super::shape::Shape;
use super::summary::{Finding, Goal};
use super::{Suite, measure, table};
use crate::{servers, workspace};

const FILES: usize = 1000;

pub(super) fn run(suite: &mut Suite) -> Result<()> {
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

    let (factory, mut samples) = (Shape::ForEach.factory(FILES), Vec::new());
    for run in 0..suite.runs {
        let stack = format!(
            "stack: {{
               factory: {{ name: 'bench' }}
               grants: {{ 'gabion:std': {{ write: ['out'] }} }}
               state: s3 {{ bucket: 'state', prefix: '{run}', aws: {{ region: 'us-east-1', endpoint-url: '{url}' }} }}
               encryption: key-file {{}}
             }}"
        );
        let project = suite.gabion.project(&[("factory.ub", &factory), ("bench.ub", &stack)])?;
        project.run(&["plan", "-o", "saved"])?;
        requests()?;
        samples.push((project.run(&["apply", "saved"])?.wall.as_secs_f64(), requests()?));
        Shape::ForEach.verify(project.root(), FILES)?;
        project.run(&["plan", "--detailed-exitcode"])?;
    }
    let requests = measure::median(samples.iter().map(|it| it.1));
    let (work, goal) = ("1,000 files with state in S3".to_owned(), Goal::AtMost(60.0));
    suite.summary.findings.push(Finding { work, figure: "Requests", value: requests, goal });
    table::title("State in S3");
    println!(
        "apply of {FILES} files on MinIO, 20 ms away: {:.2} s, {requests} requests",
        measure::median(samples.iter().map(|it| it.0)),
    );
    drop(questions);
    server.wait()?;
    Ok(())
}
