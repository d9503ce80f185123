//! Shows whether a plan's reads overlap.

use std::fs;
use std::num::NonZeroUsize;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::Result;

use super::measure;
use crate::{components, workspace};

const FACTORY: &str = "factory: {
  imports: { slow: './slow.wasm' }
  resources: {
    object: slow.attempt {
      @for-each: { for n in @core.range(1000): $'{{ n }}' => n }
      operation: 'sleep', during: 'read', amount: 50
    }
  }
}";

const STACK: &str = "stack: { state: local { path: 'state' }, encryption: key-file {} }";

pub(super) fn run(gabion: &Path, runs: NonZeroUsize) -> Result<()> {
    components::write_for_tests()?;
    let (home, project) = (tempfile::tempdir()?, tempfile::tempdir()?);
    let root = project.path();
    fs::copy(
        workspace::root().join("target/test-components/misbehaving.wasm"),
        root.join("slow.wasm"),
    )?;
    fs::write(root.join("factory.ub"), FACTORY)?;
    fs::write(root.join("bench.ub"), STACK)?;

    let seconds = |arguments: &[&str]| -> Result<f64> {
        let mut command = Command::new(gabion);
        command.args(arguments).args(["--parallelism", "50"]).current_dir(root);
        let start = Instant::now();
        measure::usage(command.env_clear().env("HOME", home.path()))?;
        Ok(start.elapsed().as_secs_f64())
    };
    seconds(&["up", "--yes"])?;
    // With this flag, a plan that finds changes counts as a failure.
    let samples = (0..runs.get()).map(|_| seconds(&["plan", "--detailed-exitcode"]));
    let median = measure::median(samples.collect::<Result<Vec<_>>>()?.into_iter());
    println!("1000 reads of 50 ms at parallelism 50: {median:.2} s, of which 1.00 s is waiting");
    Ok(())
}
