//! Shows whether cost grows in step with the number of resources.

use std::fs;
use std::num::NonZeroUsize;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

use super::measure::{self, Usage};

const SMALL: usize = 1_000;
const LARGE: usize = 10_000;
const MEBIBYTE: f64 = 1024.0 * 1024.0;

const FACTORY: &str = "factory: {
  inputs: { count: { type: integer } }
  imports: { std: 'gabion:std' }
  resources: {
    file: std.fs-file {
      @for-each: { for n in @core.range(input.count): $'{{ n }}' => n }
      path: $'out/{{ @each.key }}.txt'
      content: $'File {{ @each.key }}'
      create-directory: true
    }
  }
}";

const STACK: &str = "stack: {
  factory: { inputs: { count: COUNT } }
  grants: { 'gabion:std': { write: ['out'] } }
  state: local { path: 'state' }
  encryption: key-file {}
}";

struct Phase {
    name: &'static str,
    command: &'static str,
    leaves_files: bool,
}

/// The life of one project, in order.
const PHASES: [Phase; 3] = [
    Phase { name: "create", command: "up", leaves_files: true },
    Phase { name: "no changes", command: "up", leaves_files: true },
    Phase { name: "destroy", command: "destroy", leaves_files: false },
];

struct Sample {
    usage: Usage,
    state_bytes: u64,
}

struct Figure {
    name: &'static str,
    decimals: usize,
    of: fn(&Sample) -> f64,
}

const FIGURES: [Figure; 3] = [
    Figure { name: "CPU (s)", decimals: 2, of: |sample| sample.usage.cpu.as_secs_f64() },
    Figure {
        name: "Peak memory (MiB)",
        decimals: 1,
        of: |sample| sample.usage.peak_memory_bytes as f64 / MEBIBYTE,
    },
    Figure { name: "State (bytes)", decimals: 0, of: |sample| sample.state_bytes as f64 },
];

pub(super) fn run(gabion: &Path, runs: NonZeroUsize) -> Result<()> {
    let home = tempfile::tempdir()?;
    // Compiling the provider costs the same at any size, and would flatter the ratios.
    live_through(gabion, home.path(), 1)?;

    let (mut small, mut large) = (Vec::new(), Vec::new());
    for run in 1..=runs.get() {
        eprintln!("Run {run} of {runs}");
        small.push(live_through(gabion, home.path(), SMALL)?);
        large.push(live_through(gabion, home.path(), LARGE)?);
    }

    println!("| Command | Figure | {SMALL} files | {LARGE} files | Ratio |");
    println!("| --- | --- | ---: | ---: | ---: |");
    for (position, phase) in PHASES.iter().enumerate() {
        for Figure { name, decimals, of } in FIGURES {
            let [small, large] = [&small, &large]
                .map(|lives| measure::median(lives.iter().map(|life| of(&life[position]))));
            let (phase, ratio) = (phase.name, large / small);
            println!("| {phase} | {name} | {small:.decimals$} | {large:.decimals$} | {ratio:.1} |");
        }
    }
    Ok(())
}

/// One sample for each phase of a new project with `count` files.
fn live_through(gabion: &Path, home: &Path, count: usize) -> Result<Vec<Sample>> {
    let project = tempfile::tempdir()?;
    let root = project.path();
    fs::write(root.join("factory.ub"), FACTORY)?;
    fs::write(root.join("bench.ub"), STACK.replace("COUNT", &count.to_string()))?;

    let sample = |phase: &Phase| {
        let mut command = Command::new(gabion);
        command.args([phase.command, "--yes"]).current_dir(root).env_clear().env("HOME", home);
        let usage = measure::usage(&mut command)?;
        let found = measure::file_sizes(&root.join("out"))?.len();
        let expected = if phase.leaves_files { count } else { 0 };
        ensure!(found == expected, "`{}` left {found} files, not {expected}", phase.name);
        Ok(Sample { usage, state_bytes: measure::file_sizes(&root.join("state"))?.iter().sum() })
    };
    PHASES.iter().map(sample).collect()
}
